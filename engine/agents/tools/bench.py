"""Carries out one agent's tool calls."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...core.cancel import CancelToken
from ...core.errors import MissingToolError
from ...core.settings import Settings
from ...llm.protocol import ToolCall
from ...sandbox import Sandbox
from ..workspace import Refused, Workspace
from . import editing, reading
from .browsing import Visitor
from .catalogue import arguments_of
from .editing import Lint
from .mirror import Mirror
from .observation import Mistake, Observation, joined, printable, trimmed
from .serving import Server
from .sessions import PYTHON, SHELL, Session

Machine = Callable[[], AbstractContextManager[Sandbox]]
_Tool = Callable[..., Observation]


@dataclass(frozen=True)
class _Running:
    mirror: Mirror
    tools: dict[str, _Tool]


class Bench:
    """Takes one call at a time."""

    def __init__(
        self,
        workspace: Workspace,
        machine: Machine,
        lint: Lint,
        settings: Settings,
        cancel: CancelToken,
        stack: ExitStack,
    ) -> None:
        self._workspace, self._machine, self._lint = workspace, machine, lint
        self._settings, self._cancel, self._stack = settings, cancel, stack
        self._first_paths = set(workspace.tree)
        self._running: _Running | MissingToolError | None = None
        self._in_memory: dict[str, _Tool] = {
            "view": partial(reading.view, workspace),
            "glob": partial(reading.glob, workspace),
            "grep": partial(reading.grep, workspace, cancel),
            "write": partial(editing.write, workspace, lint),
            "replace": partial(editing.replace, workspace, lint),
            "lint": partial(editing.check, workspace, lint, cancel),
            "think": _acknowledge,
            "finish": _acknowledge,
            "dispute": _acknowledge,
        }

    def use(self, call: ToolCall) -> Observation:
        """A model's mistake is a failed observation. Only a cancel or a real fault is raised."""
        self._cancel.check()
        seen = _observed(self._carry_out, {"call": call})
        self._cancel.check()
        return seen.model_copy(update={"text": printable(seen.text)})

    def _carry_out(self, call: ToolCall) -> Observation:
        arguments = arguments_of(call)
        if tool := self._in_memory.get(call.name):
            return tool(**arguments)
        running = self._start()
        running.mirror.push()
        seen = _observed(running.tools[call.name], arguments)
        changes = running.mirror.pull(typed=arguments.get("command") or arguments.get("code", ""))
        findings = editing.findings_in(self._workspace, self._lint, changes.kept)
        notes = trimmed(joined(changes.summary(), findings), 1200)
        return Observation(
            text=joined(seen.text, notes),
            failed=seen.failed or bool(changes.undone),
            image=seen.image,
        )

    def _start(self) -> _Running:
        if self._running is None:
            try:
                self._running = self._equip(self._stack.enter_context(self._machine()))
            except MissingToolError as missing:
                self._running = missing
        if isinstance(self._running, MissingToolError):
            why = self._settings.worded(self._running)
            raise Mistake(f"Nothing can be run here, so read and edit only. {why}")
        return self._running

    def _equip(self, sandbox: Sandbox) -> _Running:
        enter, cancel = self._stack.enter_context, self._cancel
        limit = self._settings.command_timeout
        shell = enter(closing(Session(SHELL, sandbox, cancel, limit)))
        python = enter(closing(Session(PYTHON, sandbox, cancel, limit)))
        server = enter(closing(Server(sandbox, self._workspace, cancel, limit)))
        visitor = enter(closing(Visitor(sandbox, server, cancel, limit)))
        return _Running(
            Mirror(sandbox, self._workspace, self._first_paths),
            {
                "shell": shell.run,
                "python": lambda code: python.run(code),
                "serve": server.serve,
                "request": server.request,
                "browser": visitor.act,
            },
        )


@contextmanager
def open_bench(
    workspace: Workspace, *, machine: Machine, lint: Lint, settings: Settings, cancel: CancelToken
) -> Iterator[Bench]:
    """`machine` opens a sandbox, under `cancel`, that holds the project and its `.venv`.

    It is called at most once, when a tool first has to execute something.
    """
    with ExitStack() as stack:
        yield Bench(workspace, machine, lint, settings, cancel, stack)


def _observed(tool: _Tool, arguments: dict[str, Any]) -> Observation:
    try:
        return tool(**arguments)
    except (Mistake, Refused) as mistake:
        return Observation(text=trimmed(str(mistake)), failed=True)


def _acknowledge(**_: str) -> Observation:
    return Observation(text="Noted.")
