"""Three-way merges of texts and of trees. `mine` is the user's side, and stays where they clash."""

import codecs
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from .tree import File, Origin, Tree

_BOM = "\ufeff"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# difflib is quadratic at best. A larger stretch with no line to anchor on counts as one edit.
_MOST_PAIRS = 250_000


@dataclass(frozen=True)
class Clash:
    """The three whole versions of a file. None is an absent one."""

    path: str
    base: bytes | None
    mine: bytes | None
    theirs: bytes | None


@dataclass(frozen=True)
class Merged:
    tree: dict[str, File]
    conflicts: tuple[Clash, ...] = ()


class _Edit(NamedTuple):
    """The base's lines from `start` to `end` became one side's from `first` to `last`."""

    start: int
    end: int
    first: int
    last: int
    is_mine: bool


def merge_text(base: str, mine: str, theirs: str) -> tuple[str, bool]:
    """The text with both sides' edits, and whether any of them clashed.

    Line endings and a BOM are no edits. The result has those of `mine`.
    """
    if theirs in (base, mine):
        return mine, False
    if mine == base:
        return theirs, False
    own = _LINE.findall(mine.removeprefix(_BOM))
    old, ours, new = _bare(base), _bare(mine), _bare(theirs)
    ending = "\r\n" if 2 * mine.count("\r\n") > mine.count("\n") else "\n"
    edits = sorted([*_edits(old, ours, is_mine=True), *_edits(old, new, is_mine=False)])
    lines: list[str] = []
    done = shift = 0
    conflicted = False
    for group in _groups(edits, ours, new):
        start, end = group[0].start, max(edit.end for edit in group)
        grown = [sum(_growth(e) for e in group if e.is_mine == side) for side in (True, False)]
        if not any(edit.is_mine for edit in group):
            lines += own[done : start + shift]
            lines += (line + ending for line in new[group[0].first : group[0].last])
            done = end + shift
        elif other := next((edit for edit in group if not edit.is_mine), None):
            offset = other.first - other.start
            wanted = new[start + offset : end + offset + grown[1]]
            held = ours[start + shift : end + shift + grown[0]]
            conflicted |= wanted != held
            if start == end and wanted != held and not any(map(str.strip, {*wanted} & {*held})):
                # Both only added, so both can stay. Their order is a guess, which is reported.
                lines += own[done : (done := end + shift + grown[0])]
                lines += (line + ending for line in wanted)
        shift += grown[0]
    lines += own[done:]
    text = "".join(line if line.endswith("\n") else line + ending for line in lines)
    if _is_open(theirs if _is_open(mine) == _is_open(base) else mine):
        text = text.removesuffix("\n").removesuffix("\r")
    return _BOM * mine.startswith(_BOM) + text, conflicted


def merge_trees(base: Tree, mine: Tree, theirs: Tree) -> Merged:
    """A file that holds the user's lines keeps the origin "user"."""
    tree: dict[str, File] = {}
    clashes = []
    folders = {str(folder) for path in mine for folder in PurePosixPath(path).parents}
    for path in sorted({*base, *mine, *theirs}):
        versions = base.get(path), mine.get(path), theirs.get(path)
        file, conflicted = _merge_file(*versions)
        if file and path not in mine and _is_in_the_way(path, folders, base, mine, theirs):
            file, conflicted = None, True
        if file:
            tree[path] = file
        if conflicted:
            clashes.append(Clash(path, *(file.data if file else None for file in versions)))
    return Merged(tree, tuple(clashes))


def _is_in_the_way(path: str, folders: set[str], base: Tree, mine: Tree, theirs: Tree) -> bool:
    """Whether a file of the user's stays where `path` needs a folder, or the other way round."""
    others = [str(folder) for folder in PurePosixPath(path).parents]
    if path in folders:
        others += (other for other in mine if other.startswith(f"{path}/"))
    return any(p in mine and _merge_file(base.get(p), mine[p], theirs.get(p))[0] for p in others)


def _merge_file(
    base: File | None, mine: File | None, theirs: File | None
) -> tuple[File | None, bool]:
    if _same(theirs, base) or _same(theirs, mine):
        return mine, False
    if mine is None or theirs is None:
        return (theirs, False) if _same(mine, base) or _only_saved(base, mine) else (mine, True)
    if base is None:
        return mine, mine.data != theirs.data and not _only_saved(theirs, mine)
    data, conflicted = _merge_data(base.data, mine.data, theirs.data)
    executable = theirs.executable if mine.executable == base.executable else mine.executable
    origin: Origin = theirs.origin
    if mine.origin == "user" or (theirs.origin == "frame" and mine.data != base.data):
        origin = mine.origin
    return File(data, executable, origin), conflicted


def _merge_data(base: bytes, mine: bytes, theirs: bytes) -> tuple[bytes, bool]:
    if base in (mine, theirs) or mine == theirs:
        return (theirs if mine == base else mine), False
    old, ours, new = _decoded(base), _decoded(mine), _decoded(theirs)
    if old is None or ours is None or new is None:
        return mine, True
    text, conflicted = merge_text(old, ours, new)
    return text.encode(_WIDE.get(mine[:2], "utf-8")), conflicted


def _same(one: File | None, other: File | None) -> bool:
    if one is None or other is None:
        return one is other
    return (one.data, one.executable) == (other.data, other.executable)


def same_lines(one: bytes, other: bytes) -> bool:
    """Whether two files differ at most in how they were saved: line endings, a BOM, UTF-16."""
    if one == other:
        return True
    first, second = _decoded(one), _decoded(other)
    return first is not None and second is not None and _bare(first) == _bare(second)


def _only_saved(before: File | None, after: File | None) -> bool:
    return before is not None and after is not None and same_lines(before.data, after.data)


def _decoded(data: bytes) -> str | None:
    """None for what is not text."""
    try:
        text = data.decode(_WIDE.get(data[:2], "utf-8"))
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text


def _bare(text: str) -> list[str]:
    lines = _LINE.findall(text.removeprefix(_BOM))
    return [line.removesuffix("\n").removesuffix("\r") for line in lines]


def _is_open(text: str) -> bool:
    """Whether it lacks a final newline."""
    return bool(text.removeprefix(_BOM)) and not text.endswith("\n")


def _growth(edit: _Edit) -> int:
    return (edit.last - edit.first) - (edit.end - edit.start)


def _groups(
    edits: Sequence[_Edit], ours: Sequence[str], new: Sequence[str]
) -> Iterator[list[_Edit]]:
    """Edits that cannot be applied one without regard to the other."""

    def added(edit: _Edit) -> set[str]:
        return {*(ours if edit.is_mine else new)[edit.first : edit.last]}

    def tangled(one: _Edit, other: _Edit) -> bool:
        if one.end != other.start:
            return one.end > other.start
        # Neighbours are apart, unless their order is open, one adds to what the other took
        # away, or a line would come twice.
        inserts = [edit.start == edit.end for edit in (one, other)]
        deletes = any(edit.first == edit.last for edit in (one, other))
        return all(inserts) or (any(inserts) and deletes) or bool(added(one) & added(other))

    group: list[_Edit] = []
    latest: dict[bool, _Edit] = {}
    for edit in edits:
        other = latest.get(not edit.is_mine)
        if group and not (other and tangled(other, edit)):
            yield group
            group, latest = [], {}
        group.append(edit)
        latest[edit.is_mine] = edit
    if group:
        yield group


def _edits(old: Sequence[str], new: Sequence[str], *, is_mine: bool) -> Iterator[_Edit]:
    start = first = 0
    for end, last in (*sorted(_matches(old, new)), (len(old), len(new))):
        if (start, first) != (end, last):
            yield _Edit(start, end, first, last, is_mine)
        start, first = end + 1, last + 1


def _matches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of the lines that stayed, by patience diff: unique lines are matched first."""
    waiting = [(0, len(old), 0, len(new))]
    while waiting:
        start, end, first, last = waiting.pop()
        while start < end and first < last and old[start] == new[first]:
            yield start, first
            start, first = start + 1, first + 1
        while start < end and first < last and old[end - 1] == new[last - 1]:
            end, last = end - 1, last - 1
            yield end, last
        before, after = old[start:end], new[first:last]
        if anchors := [(start + a, first + b) for a, b in _anchors(before, after)]:
            yield from anchors
            for a, b in (*anchors, (end, last)):
                waiting.append((start, a, first, b))
                start, first = a + 1, b + 1
        elif 0 < len(before) * len(after) <= _MOST_PAIRS:
            for a, b, size in SequenceMatcher(None, before, after).get_matching_blocks():
                yield from ((start + a + step, first + b + step) for step in range(size))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The most lines that occur once on each side, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: b for b, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    piles: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((a, places[line]) for a, line in enumerate(old) if line in places):
        pile = bisect_left(piles, pair[1], key=lambda top: top[1])
        previous[pair] = piles[pile - 1] if pile else None
        piles[pile : pile + 1] = [pair]
    found, link = [], piles[-1] if piles else None
    while link:
        found.append(link)
        link = previous[link]
    return found[::-1]
