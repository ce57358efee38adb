"""Applying edits: one place each, and all of a batch or none."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from heapq import nlargest

from .changes import Change, Delete, Whole
from .paths import is_usable
from .syntax import indent_of, plain, suffix

Span = tuple[int, int]

_ALIKE = 0.85
_SHOWN_LINES = 30
# Finding one of these in a file is no sign that an edit put it there.
_COMMONPLACE = re.compile(r"\W*(pass|break|continue|else|try|return( None| True| False)?)?\W*")


class EditError(Exception):
    """An edit cannot be applied. The message tells the model what to do."""


def resolve(
    changes: Iterable[Change], current: Callable[[str], str | None]
) -> dict[str, str | None]:
    """The new text of each file, or None to delete it. Raises one EditError for all faults."""
    result: dict[str, str | None] = {}
    faults: list[str] = []
    for change in changes:
        path = change.path
        if not is_usable(path):
            faults.append(f"The path {path!r} was refused. Use a relative one inside the project.")
        elif isinstance(change, Whole):
            result[path] = change.text
        elif isinstance(change, Delete):
            result.pop(path, None)
            if current(path) is not None:
                result[path] = None
        else:
            text = result[path] if path in result else current(path)
            if text is None and change.search.strip():
                faults.append(f"{path} does not exist. Check the path, or send the whole file.")
                continue
            try:
                result[path] = replace_once(path, text or "", change.search, change.replace)
            except EditError as error:
                faults.append(str(error))
    if faults:
        closing = "Nothing was changed. Send all the changes again, with this corrected."
        raise EditError("\n\n".join([*dict.fromkeys(faults), closing]))
    return result


def replace_once(path: str, text: str, search: str, replacement: str) -> str:
    """`text` with the one place that matches `search` replaced. A BOM and CRLF are kept."""
    before = plain(text)
    ended = before if before.endswith("\n") or not before else f"{before}\n"
    after = _replaced(path, ended, plain(search), plain(replacement))
    if after == ended:
        return text
    if ended != before:
        after = after.removesuffix("\n")
    if text.count("\r\n") * 2 > text.count("\n"):
        after = after.replace("\n", "\r\n")
    return f"\ufeff{after}" if text.startswith("\ufeff") else after


def _replaced(path: str, text: str, search: str, new: str) -> str:
    if not search.strip():
        if text.strip() and text.strip() != new.strip():
            raise EditError(
                f"The text to find in {path} is empty. Quote the lines to replace, or the line "
                "next to the new ones, or send the whole file."
            )
        return new
    if search.endswith("\n") and new and not new.endswith("\n"):
        new += "\n"
    if spans := _exact(text, search):
        span = _only(path, text, spans, _exact(text, new))
        return text[: span[0]] + new + text[span[1] :] if span else text
    if spans := _loose(text, search):
        # An edit that only indents would match its own result for ever.
        applied = _exact(text, new) if _filled(new) == _filled(search) else _loose(text, new)
        if not (span := _only(path, text, spans, applied)):
            return text
        fitted = _reindented(path, _trimmed(new, search), search, text[span[0] : span[1]])
        return text[: span[0]] + fitted + text[span[1] :]
    if spans := _occurrences(text, search.strip()):  # part of a line
        span = _only(path, text, spans, _occurrences(text, new.strip()))
        return text[: span[0]] + new.strip() + text[span[1] :] if span else text
    likeness, nearest = _nearest(text, search)
    if _is_applied(text, search, new, likeness):
        return text
    raise EditError(_miss(path, text, search, nearest if likeness > 0.4 else None))


def _occurrences(text: str, part: str) -> list[Span]:
    """Not those that start or end inside a word, as `x = 1` does in `max = 10`."""
    if not part.strip():
        return []
    head = r"(?<!\w)" if re.match(r"\w", part) else ""
    tail = r"(?!\w)" if re.match(r"\w", part[-1]) else ""
    found = re.finditer(f"{head}(?={re.escape(part)}{tail})", text)
    return [(match.start(), match.start() + len(part)) for match in found]


def _exact(text: str, part: str) -> list[Span]:
    """Whole lines match only from the start of a line."""
    spans = _occurrences(text, part)
    if part.endswith("\n") or part[:1] in (" ", "\t"):
        aligned = [span for span in spans if span[0] == 0 or text[span[0] - 1] == "\n"]
        return aligned if aligned or not part.startswith("\n") else spans
    return spans


def _filled(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _loose(text: str, part: str) -> list[Span]:
    """Where the same lines stand, whatever their indentation and the blank lines between."""
    wanted = _filled(part)
    lines = [line for line in re.finditer(r".*\n", text) if line[0].strip()]
    stripped = [line[0].strip() for line in lines]
    return [
        (lines[at].start(), lines[at + len(wanted) - 1].end())
        for at in range(len(lines))
        if wanted and stripped[at] == wanted[0] and stripped[at : at + len(wanted)] == wanted
    ]


def _only(path: str, text: str, spans: Sequence[Span], applied: Sequence[Span]) -> Span | None:
    """The one match, or None if it is part of what this very edit has already written."""
    if any(all(start <= span[0] and span[1] <= end for span in spans) for start, end in applied):
        return None
    if len(spans) > 1:
        numbers = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans[:10])
        raise EditError(
            f"The text to find occurs {len(spans)} times in {path}, at lines {numbers}. "
            "Quote more of the lines around it, so that it matches one place."
        )
    return spans[0]


def _trimmed(new: str, search: str) -> list[str]:
    """The new lines, without the blank ones that they share with the ends of `search`."""
    lines, old = new.removesuffix("\n").split("\n"), search.removesuffix("\n").split("\n")
    for end in (0, -1):
        while lines and not lines[end].strip() and not old[end].strip():
            del lines[end], old[end]
    return lines if new else []


def _reindented(path: str, lines: Sequence[str], search: str, found: str) -> str:
    """The new lines, indented as the file is and not as the model remembered it."""
    quoted, real = (
        [indent_of(line) for line in part.split("\n") if line.strip()] for part in (search, found)
    )
    if lines and not quoted[0] and len(real) > 1 and quoted[1:] == real[1:]:
        # Only the first line lost its indentation, as it does in a trimmed value.
        first = lines[0] if indent_of(lines[0]) else real[0] + lines[0]
        return "".join(f"{line}\n" for line in [first, *lines[1:]])
    levels = dict(zip(reversed(quoted), reversed(real), strict=True))
    if suffix(path) in ("py", "yaml", "yml") and [levels[q] for q in quoted] != real:
        raise EditError(
            f"The text to find is nested differently in {path}, so the new lines cannot be "
            f"placed. Copy these lines with their indentation:\n{found.rstrip()}"
        )
    shallow, deep = min(levels, key=len), max(levels, key=len)
    spread = len(deep) - len(shallow)
    scale = (len(levels[deep]) - len(levels[shallow])) / spread if spread else 0
    unit = "\t" if "\t" in "".join(real) else " "
    if scale <= 0:
        tabbed = any(line.startswith("\t") for line in lines)
        scale = 1 if tabbed == (unit == "\t") else 4 if tabbed else 1 / 4

    def moved(line: str) -> str:
        indent = indent_of(line)
        if indent in levels:
            return levels[indent] + line.lstrip()
        base = max(
            (level for level in levels if len(level) < len(indent)), key=len, default=shallow
        )
        width = len(levels[base]) + round((len(indent) - len(base)) * scale)
        return unit * width + line.lstrip()

    return "".join(f"{moved(line)}\n" if line.strip() else "\n" for line in lines)


def _is_applied(text: str, search: str, new: str, likeness: float) -> bool:
    """`search` is not in the text. Is that because of this edit, or because it is misquoted?"""
    places = _loose(text, new) or _occurrences(text, new.strip())
    if set(_filled(new)) <= set(_filled(search)):  # it only removes lines
        removed = "\n".join(line for line in _filled(search) if line not in _filled(new))
        gone = not removed or _nearest(text, removed)[0] < _ALIKE
        return gone and bool(places) if new.strip() else likeness < 0.6
    if _COMMONPLACE.fullmatch(new.strip()):
        return False
    return len(places) == 1 or (bool(places) and _likeness(search, new) > 0.6)


def _likeness(one: str, other: str) -> float:
    first, second = ("\n".join(_filled(text))[:1500] for text in (one, other))
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def _nearest(text: str, search: str) -> tuple[float, Span]:
    """How alike the most similar lines are, and their range of line indexes."""
    lines = text.split("\n")
    size = min(len(search.strip().split("\n")), len(lines))
    wanted = set(re.findall(r"\w+|\S", search))
    words = [set(re.findall(r"\w+|\S", line)) for line in lines]

    def shared(at: int) -> float:
        present = set().union(*words[at : at + size])
        return len(present & wanted) / len(present | wanted)

    likely = nlargest(5, range(len(lines) - size + 1), key=shared)
    likeness, at = max((_likeness(search, "\n".join(lines[n : n + size])), n) for n in likely)
    return likeness, (at, at + size)


def _miss(path: str, text: str, search: str, nearest: Span | None) -> str:
    start = f"The text to find, which starts with {_filled(search)[0][:80]!r}, is not in {path}."
    if not nearest:
        return f"{start} Copy it exactly from the file as it is now, or send the whole file."
    first = max(0, nearest[0] - 2)
    shown = text.removesuffix("\n").split("\n")[first : nearest[1] + 2][:_SHOWN_LINES]
    return (
        f"{start} Copy it exactly, or send the whole file. "
        f"The nearest lines are {first + 1} to {first + len(shown)}:\n"
        + "\n".join(line[:300] for line in shown)
    )
