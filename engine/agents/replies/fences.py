"""Markdown fences, which models nest without lengthening the outer one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .paths import named_by
from .syntax import ends_in_python_string, is_prose, suffix

_FENCE = re.compile(r"([ \t]*)(`{3,}|~{3,})([^`]*)")
_LANGUAGES = {
    "python": ("py", "pyi", "python", "python3"),
    "script": ("js", "mjs", "cjs", "jsx", "ts", "tsx", "javascript", "typescript"),
    "shell": ("sh", "bash", "shell", "zsh", "console", "cmd", "bat", "powershell"),
    "markup": ("html", "htm", "xml", "svg"),
    "style": ("css", "scss"),
    "json": ("json", "jsonc"),
    "markdown": ("md", "markdown"),
    "output": ("output", "log", "pycon", "traceback"),
}
_FAMILY = {word: family for family, words in _LANGUAGES.items() for word in words}


@dataclass(frozen=True, slots=True)
class Fence:
    indent: str
    mark: str
    info: str

    @property
    def language(self) -> str:
        return re.split(r"[\s:,{]", self.info.lower())[0]

    def path(self, expected: Sequence[str]) -> str | None:
        """As in `python:a.py`, `python title="a.py"` or just `a.py`."""
        words = re.sub(r"^\w{2,}:(?![/\\]{2})|\b\w+=|[{}]", " ", self.info).split()
        return next(filter(None, (named_by(word, expected) for word in words)), None)

    def suits(self, path: str) -> bool:
        """False for the shell command that follows a mention of main.py."""
        written, wanted = _FAMILY.get(self.language), _FAMILY.get(suffix(path))
        if written and not wanted:
            return written not in ("shell", "output") or suffix(path) in ("", "env", "example")
        return not written or written == wanted


def fence_of(line: str) -> Fence | None:
    match = _FENCE.fullmatch(line)
    return Fence(match[1], match[2], match[3].strip()) if match else None


def closing_line(lines: Sequence[str], start: int, path: str) -> int | None:
    """Where the fence that opens at `start` ends. `path` is the file in it, or empty."""
    opening = fence_of(lines[start])
    assert opening
    family = _FAMILY.get(suffix(path) or opening.language)
    rivals = [
        (at, fence)
        for at in range(start + 1, len(lines))
        if (fence := fence_of(lines[at]))
        and fence.mark.startswith(opening.mark)
        and len(fence.indent) < len(opening.indent) + 4
    ]
    inner: list[Fence] = []
    for number, (at, fence) in enumerate(rivals):
        if family == "python" and ends_in_python_string("\n".join(lines[start + 1 : at])):
            continue
        if fence.info:
            inner.append(fence)
        elif inner:
            inner.pop()
        elif (family == "markdown" or is_prose(path)) and _opens(lines, at, rivals[number + 1 :]):
            inner.append(fence)
        else:
            return at
    return None


def _opens(lines: Sequence[str], at: int, later: Sequence[tuple[int, Fence]]) -> bool:
    """Whether a bare fence in a document starts an example, rather than ends the document."""
    following = lines[at + 1] if at + 1 < len(lines) else ""
    if not following.strip() or (later and later[0][1].info):
        return False
    before = lines[at - 1].strip()
    if not before or before.endswith(":") or before.startswith("#"):
        return True
    return len(later) > 1 and not named_by(following, ())


def ends_in_fence(lines: Sequence[str]) -> bool:
    depth = 0
    for fence in filter(None, map(fence_of, lines)):
        depth += 1 if fence.info or not depth else -1
    return depth > 0


def unwrapped(lines: Sequence[str], path: str) -> list[str]:
    """A tag's body without a fence or CDATA section around it."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    if not filled:
        return []
    first, last = filled[0], filled[-1]
    if lines[first].strip() == "<![CDATA[" and lines[last].strip() == "]]>":
        return list(lines[first + 1 : last])
    opening, closing = fence_of(lines[first]), fence_of(lines[last])
    closed = closing is not None and not closing.info and last > first
    if is_prose(path):  # where a fence may be the document's own
        end = closing_line(lines, first, path) if opening else None
        wraps = opening and opening.language in ("", "md", "markdown", "rst") and end == last
        return list(lines[first + 1 : last] if wraps else lines)
    if opening:
        end = closing_line(lines, first, path)
        return list(lines[first + 1 : end if end is not None else last if closed else None])
    if closed and suffix(path) in _FAMILY and sum(map(bool, map(fence_of, lines))) == 1:
        return list(lines[:last])
    return list(lines)
