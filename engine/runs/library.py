"""An owner's projects and their past: search, history, restore, import, export and examples."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ..core.brief import Brief, Kind, checked_name
from ..core.diffs import FileDiff, Touched, diff_file
from ..core.errors import ConflictError, InputError, NotFoundError
from ..core.examples import Example
from ..core.models import ModelChoice
from ..core.records import Project, Revision, Run
from ..core.text import storable
from ..core.tree import File
from ..deliver import archive
from ..deliver.unzipping import MAX_FILES, MAX_UNPACKED_BYTES, MAX_ZIP_BYTES
from ..pipeline.past import open_conflicts
from ..store import blobs, catalogue, collecting, erasing, limits, lineage, projects, runs
from . import reports, workflow_records
from .access import Access
from .library_entries import Entry, entries
from .request import Request
from .views import ProjectView, views_of

__all__ = ["MAX_FILES", "MAX_TITLE", "MAX_UNPACKED_BYTES", "MAX_ZIP_BYTES", "Entry", "Library"]

MAX_TITLE = 80
_MAX_STEM = 50


class Library:
    def __init__(self, access: Access, stop_preview: Callable[[str], object] | None = None) -> None:
        self._access = access
        self._database = access.database
        self._stop_preview = stop_preview

    # Projects

    def search(self, text: str, limit: int, offset: int = 0) -> list[ProjectView]:
        """Projects with every word of `text` in their name, title or description, newest first."""
        found = catalogue.search(self._database, self._access.owner, text, limit, offset)
        return views_of(self._database, found)

    def rename(self, project_id: str, *, title: str, name: str | None = None) -> Project:
        """The name is that of its folder and ZIP. No file of the project changes."""
        project, title = self._access.project(project_id), " ".join(storable(title).split())
        if not 0 < len(title) <= MAX_TITLE:
            raise InputError(f"Give the project a title of 1 to {MAX_TITLE} characters.")
        name = project.name if name is None else checked_name(name.strip())
        catalogue.rename(self._database, project.id, name, title)
        return self._access.project(project.id)

    def duplicate(self, project_id: str) -> Run:
        """A new project of the newest revision. It keeps the verdict, or else is checked."""
        source = self._access.project(project_id)
        view = next(iter(views_of(self._database, [source])), None)
        if view is None or view.revision is None:
            raise InputError("The project has no files to copy yet.")
        latest, title = view.revision, f"{source.title[: MAX_TITLE - 7]} (copy)"
        stem = f"{source.name[:_MAX_STEM].rstrip(' .-')}-copy"
        with self._new_project(stem, title, source.kind) as copy:
            note = f"Copied from {source.title}, revision {latest.number}"
            revision = lineage.begin(
                self._database, copy.id, tree=latest.tree, frame=latest.frame, note=note
            )
            clashing = open_conflicts(self._database, source.id)
            catalogue.copy_belongings(self._database, source.id, revision, clashing)
            brief = view.build.brief.model_copy(update={"kind": source.kind, "change": None})
            if view.checked_by is None:
                run = self._check(copy, revision, brief, view.run.choice)
            else:
                kept = {"brief": brief, "choice": view.run.choice, "operator": view.run.operator}
                checked = view.checked_by.model_copy(update=kept)
                run = self._access.run(lineage.adopt_check(self._database, revision, checked))
            collecting.claim(self._database, copy)
            # Had it been deleted before the claim, its files would have gone with it.
            self._access.project(source.id)
            return run

    def delete(self, project_id: str) -> None:
        """For good. Its run is cancelled, and its preview stopped."""
        project = self._access.project(project_id)
        for run in runs.of_projects(self._database, [project.id]):
            if run.active:
                runs.stop(self._database, run, "cancelled")
        if self._stop_preview:
            self._stop_preview(project.id)
        attempts = erasing.remove_project(self._database, project)
        self._access.installation.end_what_was_deleted()
        collecting.tidy(self._database, project.owner)
        workflow_records.forget(self._database, attempts)

    # Revisions

    def revisions(self, project_id: str, limit: int | None = None, offset: int = 0) -> list[Entry]:
        """Newest first."""
        return entries(self._database, self._access.project(project_id).id, limit, offset)

    def stack(self, revision_id: str) -> str:
        """What a web app's revision is built in, or nothing if its blueprint does not say."""
        from ..stacks.plan import BLUEPRINT_PATH
        from ..stacks.webapp.choice import stack_in

        entry = self._listing(revision_id).get(BLUEPRINT_PATH)
        return str(stack_in(blobs.get(self._database, entry.hash)) or "") if entry else ""

    def touched(self, before_id: str | None, after_id: str) -> list[Touched]:
        """With no revision before, every file counts as added."""
        old, new = self._listing(before_id), self._listing(after_id)
        return [
            Touched(path=p, how="added" if p not in old else "changed" if p in new else "removed")
            for p in sorted({*old, *new})
            if p not in old or p not in new or old[p][:2] != new[p][:2]
        ]

    def diff(self, before_id: str | None, after_id: str, path: str) -> FileDiff:
        found = [self._listing(revision_id).get(path) for revision_id in (before_id, after_id)]
        if not any(found):
            raise NotFoundError(f"Neither revision has a file {path}.")
        before, after = (
            File(blobs.get(self._database, entry.hash), entry.executable) if entry else None
            for entry in found
        )
        return diff_file(before, after)

    def restore(self, revision_id: str) -> Revision:
        """A new revision with exactly that one's files, so that what came between is not lost."""
        wanted = self._access.revision(revision_id)
        return self._restore(wanted, f"Restored revision {wanted.number}")

    def undo(self, run_id: str) -> Revision:
        """Restore the revision that a change started from."""
        run = self._access.run(run_id)
        if run.job != "change" or run.brief.change is None:
            raise InputError("Only a change can be undone. Restore a revision in the history.")
        base, request = run.brief.change.base, " ".join(run.brief.change.request.split())
        said = request if len(request) <= 200 else f"{request[:199]}…"
        return self._restore(self._access.revision(base), storable(f"Undid: {said}"))

    # In and out

    def import_zip(self, filename: str, data: bytes, name: str | None = None) -> Run:
        """A new project of the ZIP's files, and the run that checks it. No model is asked."""
        from ..pipeline.importing import read_project  # It brings the stacks, slow to import.

        if name is not None:
            checked_name(name)
        limits.refuse_if_full(self._database)
        found = read_project(filename, data)
        tree, frame = (blobs.put_tree(self._database, each) for each in (found.tree, found.frame))
        title = found.title[:MAX_TITLE]
        with self._new_project(name or found.name, title, found.kind, exact=bool(name)) as project:
            revision = lineage.begin(
                self._database, project.id, tree=tree, frame=frame, note=found.note
            )
            brief = Brief(description=found.description, kind=found.kind)
            return self._check(project, revision, brief, ModelChoice(), found.notices)

    def notices(self, run_id: str) -> list[str]:
        """What an import left out."""
        return lineage.notices(self._database, self._access.run(run_id).id)

    def zip_with_history(self, revision_id: str) -> bytes:
        """The revision's ZIP as a git repository, with a commit for each revision up to it."""
        from ..deliver.git_history import Step, git_folder

        revision = self._access.revision(revision_id)
        project = self._access.project(revision.project_id)
        steps, asked = [], set()
        for entry in self.revisions(project.id)[::-1][: revision.number]:
            # A run's later revisions are repairs, which their notes describe better.
            message = entry.revision.note if entry.run_id in asked else entry.request
            asked.add(entry.run_id)
            listing = blobs.get_listing(self._database, entry.revision.tree)
            steps.append(Step(message or entry.revision.note, entry.revision.created_at, listing))
        tree = reports.tree_with_report(self._database, project, revision)
        untracked = sorted(tree.keys() - steps[-1].listing.keys())
        git = git_folder(steps, partial(blobs.get, self._database), untracked)
        return archive.pack(tree, project.name, revision.created_at, git)

    # The gallery

    def examples(self) -> Sequence[Example]:
        from ..stacks.webapp.examples import examples

        return examples()

    def example_request(self, example_id: str) -> Request:
        """What `Runs.start` needs to build an example, with no model."""
        from ..stacks.webapp.examples import blueprint_of

        example = next((each for each in self.examples() if each.id == example_id), None)
        if example is None:
            raise NotFoundError("There is no such example. The gallery shows those that exist.")
        return Request(
            description=f"A saved example, built with no model: {example.summary}",
            blueprint=(f"{example.id}.json", blueprint_of(example.id)),
        )

    def _listing(self, revision_id: str | None) -> blobs.Listing:
        if revision_id is None:
            return {}
        return blobs.get_listing(self._database, self._access.revision(revision_id).tree)

    def _restore(self, wanted: Revision, note: str) -> Revision:
        project = self._access.project(wanted.project_id)
        latest = self._access.latest(project.id) or wanted
        made = lineage.restore(self._database, latest, wanted, note)
        # A project that was built again may have been of another kind then.
        if any(
            r.brief.kind != project.kind for r in runs.of_projects(self._database, [project.id])
        ):
            from ..stacks.kinds import kind_of

            kind = kind_of(blobs.get_tree(self._database, made.tree))
            projects.retitle(self._database, project.id, project.title, kind)
        return made

    @contextmanager
    def _new_project(
        self, name: str, title: str, kind: Kind, *, exact: bool = False
    ) -> Iterator[Project]:
        """It is removed again if it cannot be filled."""
        database, owner = self._database, self._access.owner
        if not exact:
            project = projects.create_numbered(database, owner, name, kind, lambda _: True)
        elif created := projects.create(database, owner, name, kind):
            project = created
        else:
            raise ConflictError(f"There is a project named {name} already. Choose another name.")
        try:
            projects.retitle(database, project.id, title)
            yield project
        except Exception:
            erasing.remove_project(database, project)
            raise

    def _check(
        self,
        project: Project,
        revision: Revision,
        brief: Brief,
        choice: ModelChoice,
        notices: Sequence[str] = (),
    ) -> Run:
        worker = self._access.worker()
        run = runs.create(
            self._database,
            project,
            job="import",
            brief=brief,
            choice=choice,
            caps=self._access.default_caps,
            worker=worker.id,
            revision_id=revision.id,
        )
        lineage.keep_notices(self._database, run.id, notices)
        worker.submit(run)
        return run
