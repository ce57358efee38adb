"""Edits by hand: drafts, and the revision that saving them makes."""

from dataclasses import replace

from ..core.errors import ConflictError, InputError
from ..core.records import Draft, Revision
from ..core.text import storable
from ..core.tree import digest
from ..store import blobs, projects
from ..store.database import Database

MAX_EDITED_BYTES = 1_000_000


def keep_draft(
    database: Database, revision: Revision, path: str, text: str, seen: str | None = None
) -> None:
    """Remember `text` as an edit of `path` as it is in `revision`.

    `seen` is the text that the editor last loaded or stored. With it, a draft that someone else
    has typed since is not overwritten.
    """
    earlier = projects.get_drafts(database, revision.project_id).get(path)
    if earlier and seen is not None and earlier.text != _tidy(seen):
        raise ConflictError(f"{path} is being edited in another tab too.")
    entry = blobs.get_listing(database, revision.tree).get(path)
    if entry is None:
        raise InputError(f"The project has no file {path}.")
    text = _tidy(text)
    if len(text.encode()) > MAX_EDITED_BYTES:
        raise InputError(
            f"{path} would be larger than {MAX_EDITED_BYTES // 1_000_000} MB, the editor's limit. "
            "Download the project and edit it there."
        )
    draft = Draft(path=path, text=text, base=earlier.base if earlier else entry.hash)
    changed = digest(text.encode()) != entry.hash
    projects.set_draft(database, revision.project_id, path, draft if changed else None)


def _tidy(text: str) -> str:
    # A paste from Windows must not turn a script's first line into "#!/bin/sh\r".
    return storable(text.replace("\r\n", "\n"))


def save_drafts(database: Database, latest: Revision, *, overwrite: bool = False) -> Revision:
    """All drafts become one revision. `overwrite` accepts those whose file has changed since."""
    drafts = list(projects.get_drafts(database, latest.project_id).values())
    if not drafts:
        raise InputError("There are no edits to save.")
    tree = blobs.get_tree(database, latest.tree)
    for draft in drafts:
        if draft.path not in tree:
            raise InputError(f"{draft.path} is no longer in the project. Discard that edit.")
        if digest(tree[draft.path].data) != draft.base and not overwrite:
            raise ConflictError(f"{draft.path} has changed since you began to edit it.")
        tree[draft.path] = replace(tree[draft.path], data=draft.text.encode(), origin="user")
    return projects.add_edited_revision(database, latest, blobs.put_tree(database, tree), drafts)
