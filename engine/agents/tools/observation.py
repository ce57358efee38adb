"""What a tool gives back, in a form that is cheap for a model to read."""

import re
from collections.abc import Sequence

from ...core.frozen import Frozen

MAX_OUTPUT = 3000
_CONTROL = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
)
# These differ from run to run, and would hide that an agent is seeing the same thing again.
_PYTEST_TIME = re.compile(
    r"\b(passed|failed|errors?|skipped|warnings?|deselected|xfailed|xpassed|tests ran)"
    r" in \d+\.\d+s(?: \([\d:]+\))?"
)
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-f]{6,16}\b")
_FRAME = r'  File "[^"\n]*/site-packages/.*\n(?:    .*\n)*'
_LIBRARY_FRAMES = re.compile(rf"^(?:{_FRAME}){{3,}}", re.M)


class Observation(Frozen):
    text: str
    failed: bool = False
    image: str = ""
    """A PNG in base64."""


class Mistake(Exception):
    """The call cannot be carried out. The message tells the model why, and what to do."""


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def steady(output: str) -> str:
    """A program's output as a terminal would leave it, less its timings and addresses."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n"))
    text = "\n".join(printable(line).rstrip() for line in lines).strip("\n")
    return _ADDRESS.sub("…", _PYTEST_TIME.sub(r"\1", text))


def without_library_frames(log: str) -> str:
    """A web framework's dozens of frames would crowd the project's own out of a traceback."""
    return _LIBRARY_FRAMES.sub("  [frames of libraries]\n", log)


def trimmed(text: str, limit: int = MAX_OUTPUT) -> str:
    """The head and the tail. The tail is longer, since that is where errors are."""
    if len(text) <= limit:
        return text
    room = limit - 40
    head, tail = text[: room // 3], text[-(room - room // 3) :]
    # At a line's end, unless that would waste much of the room.
    if 0 <= (cut := head.rfind("\n")) > len(head) - 120:
        head = head[:cut]
    if 0 <= (cut := tail.find("\n")) < 120:
        tail = tail[cut + 1 :]
    return f"{head}\n[… {len(text) - len(head) - len(tail)} characters left out …]\n{tail}"


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(clipped(name, 100) for name in names[:most]) + more


def joined(*parts: str) -> str:
    return "\n".join(part for part in parts if part)
