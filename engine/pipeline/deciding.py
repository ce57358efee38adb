"""A conflict as its user sees it, and what either decision does."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from ..core.errors import ConflictError, InputError
from ..core.frozen import Frozen
from ..core.merging import merge_trees
from ..core.records import Revision
from ..core.text import decode
from ..core.tree import File
from ..store import blobs, chains, locks
from ..store.conflicts import Stored
from ..store.database import Database
from .past import open_conflicts

_MOST_PLACES = 5
_MOST_LINES = 30
_MOST_COMPARED = 3_000
_BOTH = (
    "You and a change both added lines at the same place. Both were kept, yours first. Taking the "
    "new removes yours."
)


class Place(Frozen):
    line: int
    mine: str
    new: str


class Conflict(Frozen):
    path: str
    why: str
    places: tuple[Place, ...]
    """The first few where the sides differ. A file that is not text has none."""
    exists: bool
    """The project has the file now."""
    both_kept: bool
    """Each side only added lines, so the file has both, in an order that is a guess."""


def conflict_note(path: str, *, locked: bool) -> str:
    if locked:
        return f"{path} is locked, so it was left as it is, though a change would have altered it."
    return f"A change clashes with your own edit of {path}. Your lines were kept."


def conflicts_in(database: Database, latest: Revision) -> list[Conflict]:
    """Without those that the user has since put right by hand."""
    if not (stored := open_conflicts(database, latest.project_id)):
        return []
    listing, locked = (
        blobs.get_listing(database, latest.tree),
        locks.of(database, latest.project_id),
    )
    found = []
    for each in stored:
        mine = _blob(database, listing[each.path].hash if each.path in listing else None)
        if (new := _taken(database, each, mine)) != mine:
            places = tuple(islice(_places(mine, new), _MOST_PLACES))
            both = each.path not in locked and _has_both(database, each, mine, places)
            why = _BOTH if both else _why(mine, new, locked=each.path in locked)
            exists = mine is not None
            found.append(
                Conflict(path=each.path, why=why, places=places, exists=exists, both_kept=both)
            )
    return found


def decide(database: Database, latest: Revision, path: str, *, take_new: bool) -> None:
    stored = next((c for c in open_conflicts(database, latest.project_id) if c.path == path), None)
    if stored is None:
        raise ConflictError(f"The conflict about {path} has been settled already.")
    tree_hash = latest.tree
    if take_new:
        tree, frame = blobs.get_tree(database, latest.tree), blobs.get_tree(database, latest.frame)
        mine = tree.pop(path, None)
        new = _taken(database, stored, mine.data if mine else None)
        if path in frame and new == frame[path].data:
            tree[path] = frame[path]
        elif new is not None:
            tree[path] = File(new, mine.executable if mine else new.startswith(b"#!"), "user")
        tree_hash = blobs.put_tree(database, tree)
    chains.settle(database, latest, path, tree_hash, f"Took the new version of {path}")


def _taken(database: Database, stored: Stored, mine: bytes | None) -> bytes | None:
    """The change's side where the two clash, with the user's other edits."""
    base, theirs = _blob(database, stored.base), _blob(database, stored.theirs)
    if base is None or mine is None or theirs is None:
        return theirs
    old, winning, losing = ({stored.path: File(data)} for data in (base, theirs, mine))
    return merge_trees(old, winning, losing).tree[stored.path].data


def _has_both(
    database: Database, stored: Stored, mine: bytes | None, places: Sequence[Place]
) -> bool:
    base, theirs = _blob(database, stored.base), _blob(database, stored.theirs)
    if base is None or theirs is None or mine is None or not places:
        return False
    only_added = len(theirs) > len(base) and set(base.splitlines()) <= set(theirs.splitlines())
    return only_added and not any(place.new for place in places)


def _why(mine: bytes | None, new: bytes | None, *, locked: bool) -> str:
    if mine is None:
        return "You deleted this file, and a change needs to write in it. It is still gone."
    wish = "remove it" if new is None else "alter it"
    if locked:
        return f"You locked this file, and a change needs to {wish}. It was left as it is."
    if new is None:
        return "You edited this file, and a change would remove it. It was kept."
    return "You and a change both edited the same lines. Yours were kept."


def _places(mine: bytes | None, new: bytes | None) -> Iterator[Place]:
    try:
        left, right = (decode(data or b"", "").splitlines() for data in (mine, new))
    except InputError:
        return
    start = next((n for n, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), 0)
    left, right = left[start : start + _MOST_COMPARED], right[start : start + _MOST_COMPARED]
    for tag, first, last, new_first, new_last in SequenceMatcher(None, left, right).get_opcodes():
        if tag != "equal":
            sides = _cut(left[first:last]), _cut(right[new_first:new_last])
            yield Place(line=start + first + 1, mine=sides[0], new=sides[1])


def _cut(lines: list[str]) -> str:
    more = [f"… and {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
    return "\n".join([*(line[:300] for line in lines[:_MOST_LINES]), *more])


def _blob(database: Database, hash_: str | None) -> bytes | None:
    return None if hash_ is None else blobs.get(database, hash_)
