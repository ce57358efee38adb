"""Tells a crash that the sandbox caused from one that is the project's fault."""

import re

from ...stacks.python.packages import STANDARD, any_provides
from ...stacks.python.project import Project
from ..trial import Skipped

NETWORK = re.compile(
    r"name resolution|Name or service not known|Network is unreachable|gaierror"
    r"|NameResolutionError|APIConnectionError"
)
_SCREEN = re.compile(
    r"no display name|couldn't connect to display|No module named '_?tkinter'|No available video"
    r"|could not connect to display"
)
_WANTS = {
    "the network": NETWORK,
    "another server": re.compile(r"Connection refused|Connect call failed"),
    "a screen": _SCREEN,
    "a terminal": re.compile(r"^EOFError|termios\.error|curses\.error|Inappropriate ioctl"),
    "its settings": re.compile(
        r"^KeyError: '[A-Z][A-Z0-9_]+'|ImproperlyConfigured|AppRegistryNotReady|for \w*Settings"
        r"|UndefinedValueError|(?i:api[ _-]?key|env(ironment)? var|credentials)"
        r"|\b[A-Z]+_[A-Z_]+\b.* (not set|missing|required|must be set)|(Set|Missing) [A-Z]+_[A-Z]"
    ),
    "its database tables": re.compile(r"no such table|relation .* does not exist"),
    "a file of yours": re.compile(r"^FileNotFoundError: \[Errno 2\][^']*'(?!/project/)"),
    "a system library": re.compile(r"cannot open shared object file"),
}
_ARGUMENTS = re.compile(r"argv.*\n(?:[ ~^]*\n)?(IndexError|ValueError: not enough values)")


def last_error(output: str) -> str:
    """The line that names the last exception, or else the last line."""
    lines = re.findall(r"^[A-Za-z_].*", output.rpartition("(most recent call last):")[2], re.M)
    return "" if not lines else lines[0] if "most recent call" in output else lines[-1]


def want_of(output: str, project: Project) -> str | None:
    """What a project that others wrote needed, and could not have in the sandbox."""
    error = last_error(output)
    if re.match(r"(Name|Attribute|Syntax|Import|UnboundLocal)Error", error):
        return "a system library" if "shared object" in error else None
    if _ARGUMENTS.search(output):
        return "arguments"
    if found := re.match(r"ModuleNotFoundError: No module named '(\w+)'", error):
        optional = (need.name for need in project.manifest.needs)
        return found[1] if found[1] in STANDARD or any_provides(optional, found[1]) else None
    if re.search(r"Connect(ion)?Error|URLError", error) and NETWORK.search(output):
        return "the network"
    return next((want for want, sign in _WANTS.items() if sign.search(error)), None)


def skip_if_windowed(output: str) -> None:
    if _SCREEN.search(last_error(output)):
        raise Skipped(
            "It uses a desktop window, and the sandbox has no screen and may lack Tk "
            "(sudo apt-get install python3-tk). Start it yourself to see that it works."
        )
