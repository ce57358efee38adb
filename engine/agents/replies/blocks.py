"""Cuts a reply into tagged blocks, fenced blocks and prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from . import paths
from .fences import Fence, closing_line, ends_in_fence, fence_of, unwrapped
from .syntax import REASONING, ends_in_python_string, indent_of, is_prose, suffix

SEARCH = re.compile(r"\s*<{3,9} ?(SEARCH|ORIGINAL)>?\s*", re.I)
REPLACE = re.compile(r"\s*>{3,9} ?(REPLACE|UPDATED)\s*|>{7}\s*", re.I)
CLOSER = re.compile(r"\s*(<|&lt;)\s*[/\\]\s*(file|edit)\s*(>|&gt;)?\s*", re.I)

_OPENER = re.compile(
    r"(?:<|&lt;)\s*(?P<kind>file|edit|delete)(?![\w.-])(?P<attributes>[^<>]*?)"
    r"(?:(?P<empty>/)?(?P<end>>|&gt;)|$)",
    re.I,
)
_PATH = re.compile(
    r"""\b(?:(?:file_?)?(?:path|name)|file|src)\s*[=:]\s*("[^"]*"|'[^']*'|.+)""", re.I
)
_GLUED_CLOSER = re.compile(r"</(file|edit)>\s*$")
_THINKING = re.compile(rf"\s*<({REASONING})>", re.I)
_THOUGHT = re.compile(rf"</({REASONING})>(?![`\"'])", re.I)


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["file", "edit", "delete", "fence"]
    path: str
    """Empty if it has none."""
    start: int
    end: int
    """The line after it."""
    body: Sequence[str]
    ending: Literal["closed", "interrupted", "missing"] = "closed"
    """`interrupted`: the next tag came before its closing one."""
    fence: Fence | None = None
    guessed: bool = False
    """Its path was only mentioned in the sentence before it."""


@dataclass(frozen=True, slots=True)
class Tag:
    kind: Literal["file", "edit", "delete"]
    path: str
    empty: bool
    rest: str


def tag_of(line: str, *, in_prose: bool = False) -> Tag | None:
    """Inside a file a tag must start its line. In prose it may also end a sentence."""
    match = _OPENER.search(line[:1000])
    if not match:
        return None
    before, rest = line[: match.start()], line[match.end() :]
    if in_prose and not rest.strip("`* "):
        before, rest = "", ""
    if before.strip():
        return None
    attributes = match["attributes"].strip()
    named = _PATH.search(attributes)
    path = paths.undecorated(named[1] if named else attributes.lstrip(":="))
    kind = match["kind"].lower()
    if kind == "delete":
        if not path and (inner := re.match(r"([^<]+)</delete>", rest)):
            path = paths.undecorated(inner[1])
        # Cut short, the path could be that of another file.
        return Tag("delete", path if match["end"] else "", True, "")
    if not named and not paths.named_by(path, ()):
        path = ""
    return Tag("file" if kind == "file" else "edit", path, bool(match["empty"]), rest)


def split(text: str, expected: Sequence[str] = ()) -> tuple[list[Block], list[str]]:
    """The blocks, and the lines of prose. Reasoning is in neither, nor are the drafts in it."""
    lines = text.split("\n")
    blocks: list[Block] = []
    prose: list[str] = []
    since = at = 0  # the prose after the last block starts at prose[since]
    while at < len(lines):
        line = lines[at]
        if thinking := _THINKING.match(line):
            at = _past_reasoning(lines, at, f"</{thinking[1].lower()}>")
        elif block := _block_at(lines, at, prose[since:], expected):
            blocks.append(block)
            at, since = block.end, len(prose)
        elif thought := _THOUGHT.search(line):  # the chat template had opened it
            blocks, prose, since = [], [], 0
            lines[at] = line[thought.end() :]
        else:
            if not CLOSER.fullmatch(line):
                prose += [] if fence_of(line) or line.strip() == "</delete>" else [line]
            elif any(map(str.strip, prose[since:])):
                # One file was put in the middle of another, whose first part is not all of it.
                blocks = [
                    replace(b, ending="missing") if b.ending == "interrupted" else b for b in blocks
                ]
            at += 1
    return blocks, prose


def _past_reasoning(lines: list[str], start: int, closer: str) -> int:
    for at in range(start, len(lines)):
        if found := re.search(f"{closer}(?![`\"'])", lines[at], re.I):
            lines[at] = lines[at][found.end() :]
            return at
    return len(lines)


def _block_at(
    lines: Sequence[str], at: int, prose: Sequence[str], expected: Sequence[str]
) -> Block | None:
    if tag := tag_of(lines[at], in_prose=True):
        alone = lines[at].strip().startswith(("<", "&lt;"))
        return _tagged(lines, at, tag) if tag.path or alone else None
    if fence := fence_of(lines[at]):
        return _fenced(lines, at, fence, prose, expected)
    if SEARCH.fullmatch(lines[at]):
        end = next((n for n in range(at, len(lines)) if REPLACE.fullmatch(lines[n])), len(lines))
        path, _ = _label(prose, expected)
        ending: Literal["closed", "missing"] = "closed" if end < len(lines) else "missing"
        return Block("edit", path, at, end + 1, lines[at : end + 1], ending)
    return None


def _tagged(lines: Sequence[str], start: int, tag: Tag) -> Block:
    if tag.empty:
        return Block(tag.kind, tag.path, start, start + 1, ())
    if glued := _GLUED_CLOSER.search(tag.rest):
        only = tag.rest[: glued.start()]
        return Block(tag.kind, tag.path, start, start + 1, [only] if only else [])
    head = [tag.rest] if tag.rest.strip() else []
    stops = _stops(lines, start)
    # A marker inside a string or an example is text, unless the model forgot to close that.
    unquoted = (at for at in stops if not _is_quoted(lines[start + 1 : at], tag))
    end = next(unquoted, stops[0] if stops and CLOSER.fullmatch(lines[stops[0]]) else len(lines))
    body = [*head, *lines[start + 1 : end]]
    if end < len(lines) and CLOSER.fullmatch(lines[end]):
        return Block(tag.kind, tag.path, start, end + 1, body)
    for at in reversed(range(len(head), len(body))):
        glued = _GLUED_CLOSER.search(body[at])
        if glued and f"<{glued[1]}" not in body[at] and not CLOSER.fullmatch(body[at]):
            body = [*body[:at], body[at][: glued.start()]]
            return Block(tag.kind, tag.path, start, start + 2 + at - len(head), body)
    if end < len(lines):
        return Block(tag.kind, tag.path, start, end, body, "interrupted")
    fence = fence_of(body[0]) if body else None
    if fence and not is_prose(tag.path) and (closing := closing_line(body, 0, tag.path)):
        return Block(
            tag.kind, tag.path, start, start + 2 + closing - len(head), body[: closing + 1]
        )
    return Block(tag.kind, tag.path, start, end, body, "missing", fence)


def _stops(lines: Sequence[str], start: int) -> list[int]:
    """The lines that could end a tag. An XML document's own <file> elements do not."""
    stops, depth = [], 0
    for at in range(start + 1, len(lines)):
        if CLOSER.fullmatch(lines[at]):
            if depth and lines[at][0].isspace():
                depth -= 1
            else:
                stops.append(at)
        elif tag := tag_of(lines[at]):
            if tag.path and indent_of(lines[start]).startswith(indent_of(lines[at])):
                stops.append(at)
            elif not tag.empty and not _GLUED_CLOSER.search(tag.rest):
                depth += 1
    return stops


def _is_quoted(body: Sequence[str], tag: Tag) -> bool:
    if tag.kind != "file":  # an edit may hold half a string
        return False
    if is_prose(tag.path):
        return ends_in_fence(unwrapped(body, tag.path))
    return suffix(tag.path) == "py" and ends_in_python_string("\n".join(body))


def _label(prose: Sequence[str], expected: Sequence[str]) -> tuple[str, bool]:
    """The path that the prose before a block gives, and whether that is only a guess."""
    filled = [line for line in prose if line.strip()][-3:]
    if not filled:
        return "", False
    if path := paths.named_by(filled[-1], expected):
        return path, False
    headed = (paths.named_by(line, expected) for line in reversed(filled))
    return next(filter(None, headed), None) or paths.mentioned_in(filled[-1], expected) or "", True


def _fenced(
    lines: Sequence[str], start: int, fence: Fence, prose: Sequence[str], expected: Sequence[str]
) -> Block | None:
    """None for a fence that only wraps tags."""
    path, guessed = _label(prose, expected)
    if not fence.suits(path):
        path = ""
    first = lines[start + 1] if start + 1 < len(lines) else ""
    second = lines[start + 2] if start + 2 < len(lines) else ""
    inside = paths.named_by(first, expected) if SEARCH.fullmatch(second) else None
    if not inside and not is_prose(path):  # there it would be a heading
        inside = paths.in_comment(first, expected)
    if on_fence := fence.path(expected):
        path, guessed = on_fence, False
    elif inside and fence.suits(inside) and (guessed or not path):
        path, guessed = inside, False
    skipped = int(bool(inside) and f"/{path}".endswith(f"/{inside}"))
    shape = path or (expected[0] if len(expected) == 1 and fence.suits(expected[0]) else "")
    is_edit = SEARCH.fullmatch(first) or SEARCH.fullmatch(second)
    end = _end_of_edits(lines, start) if is_edit else closing_line(lines, start, shape)
    body = [line.removeprefix(fence.indent) for line in lines[start + 1 + skipped : end]]
    searched = body[:1] if path and not guessed else body
    if any((tag := tag_of(line)) and tag.path and line == line.lstrip() for line in searched):
        return None
    if end is None:
        return Block("fence", path, start, len(lines), body, "missing", fence, guessed)
    if len(body) == 1 and not path and not fence.info and paths.named_by(body[0], expected):
        following = next((line for line in lines[end + 1 :] if line.strip()), "")
        if fence_of(following):  # a name in a fence of its own
            block = _block_at(lines, lines.index(following, end + 1), body, expected)
            return block and replace(block, start=start)
    return Block("fence", path, start, end + 1, body, "closed", fence, guessed)


def _end_of_edits(lines: Sequence[str], start: int) -> int | None:
    """An edit may hold half of a string or of a fenced example, so only its markers count."""
    editing = False
    for at in range(start + 1, len(lines)):
        if SEARCH.fullmatch(lines[at]) or REPLACE.fullmatch(lines[at]):
            editing = bool(SEARCH.fullmatch(lines[at]))
        elif not editing and fence_of(lines[at]):
            return at
    return closing_line(lines, start, "")
