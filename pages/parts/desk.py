"""What one browser tab has typed, and how much of it the store has.

The browser sends each edited file whole, with the text that its edit started from, until it is told
that the store has it. So a message may be lost, or heard twice.
"""

import secrets
import threading
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import streamlit as st

from engine.core.errors import InputError
from engine.runs import Runs
from engine.runs.editor import Hits, OverlapError, Side


class Dialog(NamedTuple):
    name: Literal["new", "upload", "rename", "delete"]
    path: str


@dataclass(frozen=True)
class Typed:
    path: str
    start: int
    """Changes whenever the editor takes a text from the store."""
    serial: int
    seen: str
    text: str
    problem: InputError | None = None

    @property
    def stored(self) -> str:
        return self.seen if self.problem else self.text


@dataclass
class Desk:
    project_id: str
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    """Messages name it, because a browser repeats its last ones to a server that has restarted."""
    typed: dict[str, Typed] = field(default_factory=dict)
    done: dict[str, int] = field(default_factory=dict)
    jumps: int = 0
    dialog: Dialog | None = None
    notice: str = ""
    previewed: dict[str, bool] = field(default_factory=dict)
    search: tuple[object, Hits] | None = None
    # A rerun that was interrupted goes on for a moment beside the one that replaces it.
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def unstored(self) -> list[str]:
        return [path for path, typed in self.typed.items() if typed.problem]

    def key(self, part: str) -> str:
        return f"{part}-{self.project_id}"

    def message(self, part: str) -> dict[str, Any]:
        sent = (st.session_state.get(self.key(part)) or {}).get("message") or {}
        return sent if sent.get("desk") == self.id else {}

    def order(self, part: str) -> dict[str, Any]:
        """What a part of the page has asked for, the first time that this is called for it."""
        order = self.message(part).get("order")
        if not order or order["serial"] <= self.done.get(part, 0):
            return {}
        self.done[part] = order["serial"]
        return dict(order)


def desk_for(project_id: str) -> Desk:
    desks: dict[str, Desk] = st.session_state.setdefault("desks", {})
    return desks.setdefault(project_id, Desk(project_id))


def hear(runs: Runs, desk: Desk) -> None:
    for sent in desk.message("code").get("typed", ()):
        with desk.lock:
            typed, last = Typed(**sent), desk.typed.get(sent["path"])
            if last is None or (typed.serial > last.serial and typed.start != last.start):
                _keep(runs, desk, typed)
            elif typed.serial > last.serial:
                _keep(runs, desk, replace(typed, seen=last.stored))
            elif isinstance(last.problem, OverlapError):
                _keep(runs, desk, last)  # The other tab may have given way since.


def choose(runs: Runs, desk: Desk, path: str, prefer: Side) -> None:
    """Settles an overlap with another tab."""
    with desk.lock:
        _keep(runs, desk, desk.typed[path], prefer)


def forget(desk: Desk, path: str) -> None:
    """Lets the editor drop what could not be stored."""
    if typed := desk.typed.get(path):
        desk.typed[path] = replace(typed, problem=None)


def _keep(runs: Runs, desk: Desk, typed: Typed, prefer: Side | None = None) -> None:
    problem = None
    try:
        runs.editor.keep(desk.project_id, typed.path, typed.text, typed.seen, prefer)
    except InputError as error:
        problem = error
    desk.typed[typed.path] = replace(typed, problem=problem)
