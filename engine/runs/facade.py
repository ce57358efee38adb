"""Everything that a door can ask of the engine, on behalf of one owner."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pydantic import JsonValue

from ..core.brief import checked_name
from ..core.cancel import CancelToken
from ..core.data import Loaded
from ..core.errors import ConflictError, InputError, NotFoundError
from ..core.events import Event
from ..core.outcome import Outcome
from ..core.people import LOCAL_OWNER as LOCAL_OWNER
from ..core.progress import Progress
from ..core.readout import Readout
from ..core.records import Draft, Project, Revision, Run, Shot
from ..core.settings import Settings, load_settings
from ..deliver import archive, folder
from ..pipeline import editing
from ..store import blobs, commissions, journal, keys, limits, projects, publications, runs
from ..store.database import unhurried
from ..store.glancing import look_again
from . import reports
from .access import Access, refuse_visitor
from .allowance import keep_tidy
from .changes import Changes
from .commissions import Commissions
from .editor import Editor
from .environments import Environments
from .erasure import Erasure
from .errands import IDLE_SECONDS
from .following import follow
from .fulfilling import Fulfilment
from .housekeeping import keep_house
from .installation import Installation
from .jobs import Jobs
from .library import Library
from .preferences import Preferences
from .previews import Previews
from .publishing import Publishing
from .reception import Reception
from .request import Accepted, Request, accept, amended, caps_for, model_for
from .reviews import Reviews
from .sharing import Sharing, Showroom
from .tokens import Tokens
from .views import ProjectView, views_of
from .waiting import Waiting, waiting_of

_WRITING = ("Writing to a folder on the server", "Download the ZIP instead.")


class Runs:
    def __init__(self, settings: Settings, *, serving: bool = False, owner: str = LOCAL_OWNER):
        installation = Installation(settings, serving=serving)
        self._opened = True
        self._attach(Access(installation, owner))
        if serving:
            self._worker()
            keep_tidy(installation)
            keep_house(installation)
        if serving and settings.workers:
            installation.errands.keep_sweeping(self._sweep)

    def acting_for(self, owner: str, since: datetime | None = None) -> "Runs":
        """The same installation, as another owner may see it. It is cheap, and needs no closing.

        With `since`, the person's `created_at`, it stores nothing once they have been deleted.
        """
        if owner == self.owner:
            return self
        refuse_visitor(self.settings, "Acting for someone else")
        view = Runs.__new__(Runs)
        view._opened = False
        view._attach(Access(self._access.installation, owner, since))
        return view

    def _attach(self, access: Access) -> None:
        self._access, installation, owner = access, access.installation, access.owner
        self.settings, self.owner, self.is_visitor = access.settings, owner, access.is_visitor
        self.default_caps = access.default_caps
        self._owner, self._database = owner, access.database
        self._worker, self._revision = access.worker, access.revision
        self.changes = Changes(access)
        self.editor = Editor(access)
        self.environments = Environments(access)
        self.preferences = Preferences(access)
        self.previews = Previews(access)
        self.library = Library(access, self.previews.stop)
        self.reviews = Reviews(access)
        self.jobs = Jobs(access)
        self.sharing, self.showroom = Sharing(access), Showroom(access)
        self.erasure = Erasure(access)
        self.reception = Reception(access)
        self.tokens = Tokens(access)
        self._errands = errands = installation.errands
        self.publishing = Publishing(access, errands)
        self.commissions = Commissions(access, errands)

    def close(self) -> None:
        """A view from `acting_for` leaves the installation open."""
        if self._opened:
            self._access.installation.close()

    def _sweep(self) -> float:
        """Moves publications and commissions on, each for its own owner."""
        for publication in publications.working(self._database):
            owner = projects.owner_of(self._database, publication.project_id)
            self.acting_for(owner).publishing.pick_up(publication)
        seconds = IDLE_SECONDS
        for view in map(self.acting_for, commissions.owners_owed(self._database)):
            fulfilment = Fulfilment(view._access, self._errands, view.publishing, view.start)
            seconds = min(seconds, fulfilment.sweep())
        return seconds

    # Starting and stopping

    def start(self, request: Request, output: Path | None = None, run_id: str | None = None) -> Run:
        """With `output`, a name whose folder there is someone else's is refused or avoided."""
        if output:
            refuse_visitor(self.settings, *_WRITING)
        accepted = accept(request, self.settings)
        limits.refuse_if_full(self._database)
        caps = caps_for(request, self.default_caps)
        brief = self.preferences.complete(accepted.brief, request, accepted.blueprint)
        wanted = self.settings.environment if request.environment is None else request.environment
        brief = brief.model_copy(update={"environment": wanted})
        worker = self._worker()
        project = self._project_for(request, accepted, output)
        given = accepted.blueprint
        run = runs.create(
            self._database,
            project,
            job="blueprint" if given else "design",
            brief=brief,
            choice=accepted.choice,
            operator=request.operator,
            caps=caps,
            worker=worker.id,
            sealed_key=keys.seal(self.settings, accepted.key),
            blueprint=blobs.put(self._database, given) if given else None,
            run_id=run_id,
        )
        worker.submit(run)
        return run

    def unsent_description(self) -> str:
        return projects.get_unsent(self._database, self._owner)

    def keep_unsent_description(self, text: str) -> None:
        projects.set_unsent(self._database, self._owner, text)

    def check_again(self, run_id: str, *, quick: bool = False) -> Run:
        """Check the newest revision of the run's project: if `quick`, what edits can affect."""
        view = self.view(run_id)
        if view.revision is None:
            raise InputError("The project has no files to check yet.")
        run = runs.create(
            self._database,
            view.project,
            job="recheck" if quick else "check",
            brief=view.build.brief.model_copy(update={"kind": view.project.kind}),
            choice=view.run.choice,
            caps=view.run.caps,
            worker=self._worker().id,
            revision_id=view.revision.id,
        )
        self._worker().submit(run)
        return run

    def cancel(self, run_id: str) -> None:
        runs.stop(self._database, self.run(run_id), "cancelled")

    def resume(self, run_id: str, request: Request) -> None:
        """Only the request's model, key and caps count. A live or finished run is left as it is."""
        run = self.run(run_id)
        if run.finished or (run.active and self._worker().is_held(run)):
            return
        choice, sealed = run.choice, runs.sealed_key(self._database, run.id)
        wanted = amended(run.choice, request.choice)
        # The environment's key must not follow an address that a visitor typed.
        operator = request.operator and (run.operator or request.choice.base_url is not None)
        if run.needs_model and (wanted != choice or request.key or not sealed):
            choice, key = model_for(replace(request, operator=operator), wanted, self.settings)
            sealed = keys.seal(self.settings, key)
        caps, worker = caps_for(request, run.caps), self._worker()
        following = runs.reopen(
            self._database, run, worker=worker.id, choice=choice, caps=caps, sealed_key=sealed
        )
        if following:
            worker.submit(following)

    def answer(self, run_id: str, answer: JsonValue) -> None:
        """Go on with a run that has asked a question. The first answer is the one that counts."""
        run = self.run(run_id)
        if run.question is None:
            raise ConflictError("The run is not waiting for an answer any more. Reload the page.")
        journal.RunLedger(self._database, run.id).keep(run.question.answer_key, json.dumps(answer))
        worker, sealed = self._worker(), runs.sealed_key(self._database, run.id)
        if following := runs.reopen(
            self._database,
            run,
            worker=worker.id,
            choice=run.choice,
            caps=run.caps,
            sealed_key=sealed,
        ):
            worker.submit(following)

    # Watching

    def run(self, run_id: str) -> Run:
        return self._access.run(run_id)

    def place(self, run_id: str) -> Waiting | None:
        """None unless the run waits for a worker."""
        return waiting_of(self.settings, self._database, self.run(run_id), self._owner)

    def events(self, run_id: str, after: int = 0, limit: int | None = None) -> list[Event]:
        return journal.read(self._database, self.run(run_id).id, after, limit)

    def progress(self, run_id: str) -> Progress:
        return self._access.progress(self.run(run_id))

    def paths_so_far(self, run_id: str) -> list[str]:
        """Of a run that has no revision yet: its frame, and what agents have begun."""
        progress = self.progress(run_id)
        frame = blobs.get_listing(self._database, progress.look) if progress.look else {}
        return sorted({*frame, *progress.written})

    def wait(
        self, run_id: str, on_event: Callable[[Event], object], cancel: CancelToken | None = None
    ) -> Run:
        """Hand over each event until the run stops. If its process dies, go on with it here."""
        return follow(self._access, run_id, on_event, cancel or CancelToken())

    def view(self, run_id: str) -> ProjectView:
        project = projects.get(self._database, self._owner, self.run(run_id).project_id)
        look_again()  # Nothing that a page reads after its view may be older than that.
        if host := self._access.installation.host:
            host.attend(project.id)
        return views_of(self._database, [project])[0]

    def named(self, name: str) -> ProjectView:
        views = views_of(
            self._database, [projects.named(self._database, self._owner, checked_name(name))]
        )
        if not views:
            raise NotFoundError(f"The project {name!r} has no run. Build it first.")
        return views[0]

    def history(self, limit: int, offset: int = 0) -> list[ProjectView]:
        return views_of(self._database, projects.newest(self._database, self._owner, limit, offset))

    def screenshot(self, run_id: str, shot: Shot) -> bytes:
        if shot not in self.run(run_id).shots:
            raise NotFoundError("The run has no such screenshot.")
        return blobs.get(self._database, shot.blob)

    def readout(self, run_id: str) -> Readout | None:
        return reports.readout(self._database, self.run(run_id))

    # Files

    def paths(self, revision_id: str) -> list[str]:
        return sorted(blobs.get_listing(self._database, self._revision(revision_id).tree))

    def read(self, revision_id: str, path: str) -> bytes:
        entry = blobs.get_listing(self._database, self._revision(revision_id).tree).get(path)
        if entry is None:
            raise NotFoundError(f"The project has no file {path}.")
        return blobs.get(self._database, entry.hash)

    def loaded(self, revision_id: str) -> tuple[Loaded, ...]:
        """What became of the tables that a web app was given."""
        return reports.loaded(self._database, self._revision(revision_id))

    def drafts(self, revision_id: str) -> dict[str, Draft]:
        return projects.get_drafts(self._database, self._revision(revision_id).project_id)

    def keep_draft(self, revision_id: str, path: str, text: str, seen: str | None = None) -> None:
        editing.keep_draft(self._database, self._revision(revision_id), path, text, seen)

    def discard_draft(self, revision_id: str, path: str) -> None:
        projects.set_draft(self._database, self._revision(revision_id).project_id, path, None)

    def save_drafts(self, revision_id: str, *, overwrite: bool = False) -> Revision:
        """They are applied to the newest revision, which may be later than this one."""
        revision = self._revision(revision_id)
        latest = projects.latest_revision(self._database, revision.project_id) or revision
        return editing.save_drafts(self._database, latest, overwrite=overwrite)

    def zip(self, revision_id: str) -> bytes:
        """Exactly the revision's files, and its report."""
        revision = self._revision(revision_id)
        project = projects.get(self._database, self._owner, revision.project_id)
        tree = reports.tree_with_report(self._database, project, revision)
        return archive.pack(tree, project.name, revision.created_at)

    def report_file(self, revision_id: str) -> bytes:
        revision = self._revision(revision_id)
        project = projects.get(self._database, self._owner, revision.project_id)
        return reports.report_file(self._database, project, revision)

    def hand_over(self, run: Run, output: Path, on_notice: Callable[[str], object]) -> Outcome:
        """Write a finished run's revision below `output`, and say how the run ended."""
        project = self._access.project(run.project_id)
        refuse_visitor(self.settings, *_WRITING)
        if run.state == "queued" or run.state == "running":
            raise ConflictError("The run has not stopped yet. Wait for it first.")
        destination = None
        if run.state == "done" and run.revision_id:
            destination = folder.Destination(output, project.name)
            if kept := folder.write(destination, self.zip(run.revision_id)):
                on_notice(f"The earlier folder had been used or changed, and is now {kept}.")
            latest = projects.latest_revision(self._database, project.id)
            if latest and latest.id != run.revision_id:
                on_notice(
                    "This is the revision that was checked. Later edits are saved in the "
                    "dashboard: download them there."
                )
        return Outcome(
            run=run.id,
            name=project.name,
            state=run.state,
            kind=run.brief.kind,
            verdict=run.verdict,
            error=run.error,
            directory=destination.folder if destination else None,
            zip=destination.zip if destination else None,
            seconds=round(run.seconds, 1),
            usage=run.usage,
            data=self.loaded(run.revision_id) if run.revision_id else (),
        ).with_report(run.report)

    def _project_for(self, request: Request, accepted: Accepted, output: Path | None) -> Project:
        # A project takes its kind from its newest build, once that has written something.
        name, kind = request.name, accepted.brief.kind or "webapp"
        database = unhurried(self._database)  # Storing its run takes the project to the disk.
        if name is not None:
            checked_name(name)
            if output:
                folder.check_destination(folder.Destination(output, name))
            created = projects.create(database, self._owner, name, kind)
            project = created or projects.named(database, self._owner, name)
            latest = projects.latest_revision(database, project.id)
            if latest and blobs.has_edits(database, latest.tree):
                raise ConflictError(
                    f"The project {name} has edits that a build would bury. Choose another name."
                )
            if latest and not request.rebuild:
                raise ConflictError(
                    f"There is a project named {name} already. Choose another name."
                )
            return project
        if output:
            folder.check_parent(output)
        return projects.create_numbered(
            database,
            self._owner,
            accepted.suggested_name,
            kind,
            lambda free: output is None or folder.Destination(output, free).unused,
        )


_sharing = threading.Lock()
_shared: Runs | None = None
_users = 0


@contextmanager
def open_runs(*, serving: bool = False) -> Iterator[Runs]:
    """The process's one `Runs`. The first caller opens it, and the last one closes it."""
    global _shared, _users
    with _sharing:
        opened = _shared = _shared or Runs(load_settings(), serving=serving)
        _users += 1
    try:
        yield opened
    finally:
        with _sharing:
            _users -= 1
            if not _users:
                _shared = None
                opened.close()
