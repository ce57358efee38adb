"""What differs between two revisions, cut to a size that a person can read."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from .errors import InputError
from .frozen import Frozen
from .text import decode
from .tree import File

MAX_COMPARED_BYTES = 1_000_000
MAX_SHOWN_LINES = 400
_MAX_LINE = 300
# difflib's time grows with the square of this, or worse.
_MAX_MATCHED_LINES = 3_000
_CONTEXT = 3
_GENERATED = re.compile(
    r"design/spec\.\w+\.json|(.*/)?([^/]*\.lock|[^/]*-lock\.(json|yaml)|[^/]*\.min\.(js|css))"
)


class Touched(Frozen):
    """A file that is not the same in two revisions."""

    path: str
    how: Literal["added", "removed", "changed"]

    @property
    def generated(self) -> bool:
        """A tool derived it from other files, so reading it tells little."""
        return bool(_GENERATED.fullmatch(self.path))


class FileDiff(Frozen):
    text: str = ""
    """Lines that begin with +, - or a space, under a heading for each place."""
    added: int = 0
    removed: int = 0
    notes: tuple[str, ...] = ()
    """What the text cannot show, or leaves out."""


def diff_file(before: File | None, after: File | None) -> FileDiff:
    notes = []
    if before and after and before.executable != after.executable:
        notes.append(f"It can {'now' if after.executable else 'no longer'} be run as a program.")
    old, new = (file.data if file else b"" for file in (before, after))
    if old == new:
        return FileDiff(notes=(*notes,) or ("It is empty." if not old else "It is the same.",))
    sizes = " → ".join(f"{len(file.data):,} bytes" for file in (before, after) if file)
    if max(len(old), len(new)) > MAX_COMPARED_BYTES:
        return FileDiff(notes=(*notes, f"It is too large to compare here: {sizes}."))
    try:
        texts = [decode(data, "") for data in (old, new)]
    except InputError:
        return FileDiff(notes=(*notes, f"It is not text, or not UTF-8: {sizes}."))
    lines = list(_hunks(*(text.removesuffix("\n").split("\n") if text else [] for text in texts)))
    if not lines:
        notes.append("Only its line ends or its encoding changed.")
    if (more := len(lines) - MAX_SHOWN_LINES) > 0:
        notes.append(f"{more:,} more lines are not shown. The download has the whole file.")
    shown = (
        line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]}…"
        for line in lines[:MAX_SHOWN_LINES]
    )
    return FileDiff(
        text="\n".join(shown),
        added=sum(line.startswith("+") for line in lines),
        removed=sum(line.startswith("-") for line in lines),
        notes=(*notes,),
    )


def _hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    if old == new:
        return
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start, spare = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - spare], new[start : len(new) - spare]
    groups: Sequence[Sequence[tuple[str, int, int, int, int]]]
    if min(len(old), len(new)) > _MAX_MATCHED_LINES:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    for group in groups:
        yield f"@@ line {start + group[0][3] + 1} @@"
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """How many lines both begin with."""
    differing = (n for n, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
