"""Roles, the tasks that they are given, and what comes of one."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from ..core.cancel import CancelToken
from ..core.errors import MissingToolError
from ..core.events import Notify
from ..core.frozen import Frozen
from ..core.models import Memo
from ..core.report import Finding
from ..core.settings import Settings
from ..core.tree import File, Tree
from ..llm import Model, ToolCall
from ..sandbox import Sandbox
from .tools import Machine as Machine
from .tools import Observation
from .workspace import Workspace


@dataclass(frozen=True)
class Crew:
    """What every task of a run shares."""

    model: Model
    settings: Settings
    memo: Memo
    notify: Notify
    cancel: CancelToken


@dataclass(frozen=True)
class Role:
    name: str
    """Also its template's, in `prompts/`."""
    turns: int
    tools: tuple[str, ...] = ()
    must_change: bool = True
    """A reply that changes nothing does not end its task."""


class Note(Frozen):
    """What one role of a team tells another."""

    sender: str
    to: str
    text: str
    test: str = ""
    """The acceptance test that it disputes."""


class Desk(Protocol):
    """Carries out the calls by which a role speaks to the rest of its team."""

    notes: list[Note]

    def use(self, call: ToolCall) -> Observation | None:
        """None if the call is not for it."""

    def has_passed_on_all(self) -> bool:
        """Whether its messages leave the role nothing to do."""


def no_machine() -> AbstractContextManager[Sandbox]:
    raise MissingToolError("Nothing can be run in this task.")


@dataclass(frozen=True)
class Task:
    role: Role
    title: str
    """Shown to the user, and unique within the run."""
    context: Mapping[str, object]
    """For the role's template."""
    workspace: Workspace
    lint: Callable[[str, Tree], list[Finding]]
    owed: tuple[str, ...] = ()
    """Files that must exist when it ends."""
    focus: tuple[str, ...] = ()
    """Files that it is about. With just one, code that names no file is taken to be for that."""
    disputable: tuple[str, ...] = ()
    """The names of the tests that it may dispute."""
    machine: Machine = no_machine
    desk: Desk | None = None


class Dispute(Frozen):
    test: str
    reason: str


class Result(Frozen):
    changes: dict[str, str | None]
    """The new text by path, or None for a file that is deleted."""
    summary: str = ""
    stopped: str = ""
    """Why it ended unfinished, as the end of a sentence."""
    dispute: Dispute | None = None
    notes: tuple[Note, ...] = ()

    def applied_to(self, tree: Tree) -> dict[str, File]:
        files = {path: file for path, file in tree.items() if path not in self.changes}
        for path, text in self.changes.items():
            if text is not None:
                files[path] = File(text.encode(), text.startswith("#!"), "agent")
        return files
