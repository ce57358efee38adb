"""Edits by hand. They always apply to a project's newest revision."""

from collections.abc import Mapping
from typing import NamedTuple

from ..core.errors import InputError, NotFoundError
from ..core.recheck import Recheck
from ..core.records import Revision, Run
from ..core.report import Finding, Report
from ..pipeline import editing, refiling, text_search
from ..pipeline.editing import MAX_EDITED_BYTES, OpenFile, Overlap, OverlapError, Side
from ..pipeline.rechecking import rechecked_by
from ..pipeline.refiling import MAX_UPLOAD_MB
from ..pipeline.text_search import Hits
from ..store import blobs, locks, projects, runs
from .access import Access
from .views import ProjectView, views_of

__all__ = [
    "MAX_EDITED_BYTES",
    "MAX_UPLOAD_MB",
    "Editor",
    "Files",
    "Hits",
    "OpenFile",
    "Overlap",
    "OverlapError",
    "Side",
    "findings_of",
]


class Files(NamedTuple):
    revision: Revision
    paths: list[str]
    """Also of drafts whose file has been removed."""
    drafts: list[str]
    locked: frozenset[str]


class Editor:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._database = access.database

    # Looking

    def view(self, revision_id: str) -> ProjectView:
        project = self._access.project(self._access.revision(revision_id).project_id)
        return views_of(self._database, [project])[0]

    def last_checked(self, view: ProjectView) -> Run | None:
        """The run with the report on the newest revision, or else with the newest report."""
        project = self._access.project(view.project.id)
        if view.checked_by:
            return view.checked_by
        return next((r for r in runs.of_projects(self._database, [project.id]) if r.report), None)

    def rechecked(self, view: ProjectView) -> Recheck | None:
        """The quick check of the newest revision, until that has been checked in full."""
        self._access.project(view.project.id)
        run, newest = view.run, view.revision
        is_current = newest and run.revision_id == newest.id and view.checked_by is None
        return rechecked_by(self._database, run) if is_current and run.finished else None

    def files(self, project_id: str) -> Files:
        latest = self._latest(project_id)
        drafts = list(projects.get_drafts(self._database, project_id))
        paths = sorted({*blobs.get_listing(self._database, latest.tree), *drafts})
        return Files(latest, paths, drafts, locks.of(self._database, project_id))

    def files_at(self, project_id: str, path: str) -> list[str]:
        """The file itself, or those in the folder."""
        return refiling.files_at(self.files(project_id).paths, path)

    def open(self, project_id: str, path: str) -> OpenFile:
        return editing.open_file(self._database, self._latest(project_id), path)

    def search(self, project_id: str, words: str) -> Hits:
        return text_search.search(self._database, self._latest(project_id), words)

    # Typing

    def keep(
        self, project_id: str, path: str, text: str, seen: str, prefer: Side | None = None
    ) -> None:
        """Store the edit from `seen` to `text` in the file's draft. May raise `OverlapError`."""
        editing.keep_draft(self._database, self._latest(project_id), path, text, seen, prefer)

    def settle(self, project_id: str, path: str, prefer: Side) -> None:
        editing.settle(self._database, self._latest(project_id), path, prefer)

    # Files and folders

    def create(self, project_id: str, name: str) -> str:
        """An empty file. Returns its path."""
        path = refiling.tidy_name(name)
        refiling.add(self._database, self._latest(project_id), {path: b""})
        return path

    def upload(
        self, project_id: str, folder: str, files: Mapping[str, bytes], *, replace: bool = False
    ) -> list[str]:
        """Returns their paths."""
        prefix = refiling.tidy_name(folder).strip("/")
        added = {
            f"{prefix}/{refiling.tidy_name(name)}".removeprefix("/"): data
            for name, data in files.items()
        }
        if len(added) < len(files):
            raise InputError("Two of those files have the same name. Upload them one at a time.")
        refiling.add(self._database, self._latest(project_id), added, replace=replace)
        return list(added)

    def rename(self, project_id: str, path: str, name: str) -> str:
        """Returns the new path of the file or folder. Drafts and locks follow."""
        new = refiling.tidy_name(name)
        refiling.rename(self._database, self._latest(project_id), path, new)
        return new

    def delete(self, project_id: str, path: str) -> None:
        refiling.delete(self._database, self._latest(project_id), path)

    def set_locked(self, project_id: str, path: str, locked: bool) -> None:
        """For a folder, the files that are in it now."""
        locks.set_locked(self._database, project_id, self.files_at(project_id, path), locked)

    def _latest(self, project_id: str) -> Revision:
        latest = self._access.latest(project_id)
        if latest is None:
            raise NotFoundError("The project has no files yet.")
        return latest


def findings_of(report: Report | None) -> list[Finding]:
    """What failed checks and tests found, each once."""
    if report is None:
        return []
    failed = [one for one in report.checks if one.status == "failed"]
    found = [finding for check in failed for finding in check.findings]
    found += [finding for need in report.requirements for finding in need.findings]
    return list(dict.fromkeys(found))
