"""The editor works on plain text. A file gets its byte-order mark and line ends back when saved."""

import codecs
import re
from collections import Counter
from itertools import takewhile

from ..core.errors import InputError
from ..core.text import decode

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-8"),
)
_LINE_END = re.compile(r"(\r\n|\r|\n)")


def as_text(data: bytes) -> str | None:
    """With LF line ends and no mark. None if it is not Unicode text."""
    try:
        return decode(data, "The file")
    except InputError:
        return None


def written_like(original: bytes, text: str) -> bytes:
    """Where line ends are mixed, the lines before and after the edited part keep their own."""
    if as_text(original) is None:
        return text.encode()
    mark, codec = next(pair for pair in _MARKS if original.startswith(pair[0]))
    pieces = _LINE_END.split(original.removeprefix(mark).decode(codec))
    old, old_ends = pieces[:-1:2], pieces[1::2]
    text = text.removeprefix("\ufeff") if mark else text
    *new, last = text.split("\n")
    usual = Counter(old_ends).most_common(1)[0][0] if old_ends else "\n"
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    ends = [*old_ends[:head], *[usual] * (len(new) - head - tail), *old_ends[len(old) - tail :]]
    written = "".join(line + end for line, end in zip(new, ends, strict=True)) + last
    if _LINE_END.sub("\n", written) != text:
        # A kept CR and an empty line's LF would read as one CRLF.
        written = text.replace("\n", usual)
    return mark + written.encode(codec)


def _alike(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
