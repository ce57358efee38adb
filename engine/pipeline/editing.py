"""Edits by hand: drafts, how they meet other edits of the same file, and saving them."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ..core.errors import ConflictError, InputError, NotFoundError
from ..core.frozen import Frozen
from ..core.merging import merge_text
from ..core.records import Draft, Revision
from ..core.text import storable
from ..core.tree import digest
from ..store import blobs, drafts, projects
from ..store.blobs import Entry
from ..store.database import Database
from . import refiling
from .line_ends import as_text, written_like

MAX_EDITED_BYTES = 1_000_000
Side = Literal["mine", "theirs"]
_NO_FILE = ""
"""The base of a draft that brings a removed file back."""


class Difference(NamedTuple):
    line: int
    mine: str
    theirs: str


class Overlap(Frozen):
    """Two edits of the same lines. Each side also has all of the other's that does not overlap."""

    mine: str
    theirs: str | None
    """None if the file was removed."""

    @property
    def only_order(self) -> bool:
        """Both added lines at one place. Either side has them all, its own first."""
        return self.theirs is not None and sorted(self.mine.split("\n")) == sorted(
            self.theirs.split("\n")
        )

    @property
    def differences(self) -> list[Difference]:
        mine, theirs = self.mine.split("\n"), (self.theirs or "").split("\n")
        return [
            Difference(start + 1, "\n".join(mine[start:end]), "\n".join(theirs[first:last]))
            for sort, start, end, first, last in SequenceMatcher(None, mine, theirs).get_opcodes()
            if sort != "equal"
        ]


class OverlapError(ConflictError):
    """What was typed is not stored, because another tab's draft has other text in those lines."""

    def __init__(self, path: str, overlap: Overlap) -> None:
        super().__init__(f"The same lines of {path} are being edited in another tab too.")
        self.overlap = overlap


class OpenFile(Frozen):
    path: str
    size: int
    text: str | None
    """With its draft. None if it is not text, or is too large to edit."""
    overlap: Overlap | None = None
    """With a revision that was made after the draft began."""


class _Standing(NamedTuple):
    """A file's text with its draft, brought up to date with the file as far as they merge."""

    text: str | None
    base: str
    overlap: Overlap | None = None


def open_file(database: Database, revision: Revision, path: str) -> OpenFile:
    entry = blobs.get_listing(database, revision.tree).get(path)
    draft = drafts.get(database, revision.project_id, path)
    if entry is None and draft is None:
        raise NotFoundError(f"The project has no file {path}.")
    size = blobs.sizes(database, [entry.hash])[entry.hash] if entry else 0
    standing = _standing(database, entry, draft)
    return OpenFile(path=path, size=size, text=standing.text, overlap=standing.overlap)


def keep_draft(
    database: Database,
    revision: Revision,
    path: str,
    text: str,
    seen: str | None = None,
    prefer: Side | None = None,
) -> None:
    """Remember `text` as an edit of `path` as it is in `revision`.

    With `seen`, the text that the edit started from, it is merged with whatever was typed or saved
    since. `prefer` settles an `OverlapError`.
    """
    text = _tidy(text)
    if len(text.encode()) > MAX_EDITED_BYTES:
        raise InputError(
            f"{path} would be larger than {MAX_EDITED_BYTES // 1_000_000} MB, the editor's limit. "
            "Undo that, or download the project and edit it there."
        )
    while True:
        earlier = drafts.get(database, revision.project_id, path)
        if seen is not None:
            revision = projects.latest_revision(database, revision.project_id) or revision
        entry = blobs.get_listing(database, revision.tree).get(path)
        if seen is not None:
            draft = _merged(database, entry, earlier, path, text, _tidy(seen), prefer)
        elif entry:
            draft = Draft(path=path, text=text, base=earlier.base if earlier else entry.hash)
        else:
            raise InputError(f"The project has no file {path}.")
        if _store(database, revision, entry, earlier, draft):
            return


def settle(database: Database, latest: Revision, path: str, prefer: Side) -> None:
    """Ends the overlap of a draft with a later revision."""
    entry = blobs.get_listing(database, latest.tree).get(path)
    earlier = drafts.get(database, latest.project_id, path)
    overlap = _standing(database, entry, earlier).overlap
    if overlap is None:
        return
    text = overlap.mine if prefer == "mine" else overlap.theirs
    if text is None:
        done = drafts.swap(database, latest.project_id, path, earlier, None)
    else:
        draft = Draft(path=path, text=text, base=entry.hash if entry else _NO_FILE)
        done = _store(database, latest, entry, earlier, draft)
    if not done:
        raise ConflictError(f"{path} has just been edited in another tab. Look at it again.")


def save_drafts(database: Database, latest: Revision, *, overwrite: bool = False) -> Revision:
    """All drafts become one revision. With `overwrite`, one that overlaps replaces its file."""
    saved = list(projects.get_drafts(database, latest.project_id).values())
    if not saved:
        raise InputError("There are no edits to save.")
    before = blobs.get_listing(database, latest.tree)
    listing, contents = dict(before), []
    for draft in saved:
        entry = listing.get(draft.path)
        text, _, overlap = _standing(database, entry, draft)
        if overlap and not overwrite:
            raise ConflictError(
                f"{draft.path} has changed since you began to edit it. Open it and choose which "
                "version to keep. Your edits are kept."
            )
        if entry is None:
            refiling.refuse_taken(listing, [draft.path])
        data = written_like(blobs.get(database, entry.hash) if entry else b"", text or "")
        if entry is None or entry.hash != digest(data):
            listing[draft.path] = Entry(digest(data), bool(entry and entry.executable), "user")
            contents.append(data)
    if listing == before:
        for draft in saved:
            drafts.swap(database, latest.project_id, draft.path, draft, None)
        return latest
    tree = blobs.put_listing(database, listing, contents)
    return drafts.commit(database, latest, tree, _note(saved), saved=saved)


def _note(saved: Sequence[Draft]) -> str:
    return "Edited " + ", ".join(draft.path for draft in saved)


def _tidy(text: str) -> str:
    # A paste from Windows must not turn a script's first line into "#!/bin/sh\r".
    return storable(text.replace("\r\n", "\n").replace("\r", "\n"))


def _text(database: Database, hash_: str) -> str | None:
    if blobs.sizes(database, [hash_]).get(hash_, MAX_EDITED_BYTES + 1) > MAX_EDITED_BYTES:
        return None
    return as_text(blobs.get(database, hash_))


def _standing(database: Database, entry: Entry | None, draft: Draft | None) -> _Standing:
    now = entry.hash if entry else _NO_FILE
    if draft and draft.base == now:
        return _Standing(draft.text, now)
    theirs = _text(database, now)
    if draft is None:
        return _Standing(theirs, now)
    if theirs is None:
        return _Standing(draft.text, draft.base, Overlap(mine=draft.text, theirs=None))
    merged = _merge(_text(database, draft.base) or "", draft.text, theirs)
    if isinstance(merged, Overlap):
        return _Standing(draft.text, draft.base, merged)
    return _Standing(merged, now)


def _merge(base: str, mine: str, theirs: str) -> str | Overlap:
    if theirs in (base, mine):
        return mine
    text, conflicted = merge_text(base, mine, theirs)
    return Overlap(mine=text, theirs=merge_text(base, theirs, mine)[0]) if conflicted else text


def _merged(
    database: Database,
    entry: Entry | None,
    earlier: Draft | None,
    path: str,
    text: str,
    seen: str,
    prefer: Side | None,
) -> Draft:
    standing = _standing(database, entry, earlier)
    merged = None if standing.text is None else _merge(seen, text, standing.text)
    if earlier and isinstance(merged, Overlap):
        if prefer is None:
            raise OverlapError(path, merged)
        merged = merged.mine if prefer == "mine" else merged.theirs
    if isinstance(merged, str):
        return Draft(path=path, text=merged, base=standing.base)
    # The file was changed or removed under the editor. The draft waits for its owner to choose.
    if entry is None:
        refiling.checked_name(path)
    return Draft(path=path, text=text, base=blobs.put(database, seen.encode()))


def _store(
    database: Database, revision: Revision, entry: Entry | None, old: Draft | None, new: Draft
) -> bool:
    changes_nothing = entry is not None and new.text == _text(database, entry.hash)
    return drafts.swap(
        database, revision.project_id, new.path, old, None if changes_nothing else new
    )
