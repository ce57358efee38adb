"""Who the engine acts for."""

import logging
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from .disk import is_full
from .errors import ContentsError, DiskFull, MissingToolError, SandboxError, StoreError, StoreFull
from .frozen import Frozen

LOCAL_OWNER = "local"
"""Local mode's one user. In hosted mode, the operator."""
DASHBOARD_KEY = "_REPOWRIGHT_UI_KEY"
"""The variable in which `repowright ui --host` gives local mode the key for other machines."""
NO_SANDBOX = (
    "This server has no sandbox that caps a project's memory, so nothing is run. Its operator "
    "can see how to get one with `repowright doctor`."
)
_NO_STORE = "This server cannot reach its store. Your projects are safe: try again in a minute."
_ASK_OPERATOR = "Try again. If it goes on, this server's log tells its operator why."
_ENTRY = re.compile(r"(?:([^@\s*]*)@)?([\w-]+(?:\.[\w-]+)+)")
_ORIGIN = re.compile(r"(https?)://([a-z0-9-]+(?:\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?/?")
_USUAL_PORTS = {"http": 80, "https": 443}


class Person(Frozen):
    id: str
    """The owner of all that is theirs."""
    kind: Literal["oidc", "anonymous"]
    name: str
    created_at: datetime
    seen_at: datetime
    email: str | None = None
    """Only one that the provider has verified."""


class ApiToken(Frozen):
    """All that is kept of a personal token, beside its hash."""

    id: str
    name: str
    ending: str
    created_at: datetime
    used_at: datetime | None = None


def discreetly(error: Exception) -> str:
    """For a visitor. The machine's own words name its folders and hosts, so they go to the log."""
    match error:
        case StoreFull() | ContentsError():
            return str(error)
        case StoreError():
            said = _NO_STORE
        case SandboxError() | OSError() if is_full(error):
            said = str(DiskFull())
        case MissingToolError():
            said = NO_SANDBOX
        case SandboxError():
            said = f"The sandbox stopped, or could not be opened. {_ASK_OPERATOR}"
        case OSError():
            said = f"This server could not use a file or a connection. {_ASK_OPERATOR}"
        case _:
            return str(error)
    if said != str(error):
        logging.getLogger("repowright").warning("%s", error)
    return said


def checked_entry(entry: str) -> str:
    """Of an allow-list: `name@domain`, or `@domain` for everyone there."""
    if not (found := _ENTRY.fullmatch(entry.lower())):
        raise ValueError(f"{entry!r} is not like ada@example.com, or @example.com for a domain")
    return f"{found[1] or ''}@{found[2]}"


def is_listed(email: str | None, entries: Sequence[str]) -> bool:
    """A domain does not stand for its subdomains."""
    # Some other letters turn into ASCII ones when they are lowered, as the kelvin sign does.
    email = re.sub("[A-Z]", lambda letter: letter[0].lower(), email or "")
    name, _, domain = email.partition("@")
    return bool(name) and (email in entries or f"@{domain}" in entries)


def checked_origin(url: str) -> str:
    """Spelt as a browser spells it in an Origin header."""
    found = _ORIGIN.fullmatch(url.strip().lower())
    port = int(found[3] or _USUAL_PORTS[found[1]]) if found else 0
    if not found or not 0 < port < 2**16:
        raise ValueError("it must be like https://apps.example.com, with no path")
    return f"{found[1]}://{found[2]}" + ("" if port == _USUAL_PORTS[found[1]] else f":{port}")
