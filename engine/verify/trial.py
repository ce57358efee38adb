"""What one check works with, and how it says that it did not pass."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.cancel import CancelToken
from ..core.report import Finding, Screenshot
from ..core.settings import Settings
from ..core.tree import Tree
from ..sandbox import Process, Result, Sandbox
from .evidence import Ran, Visit
from .findings import ending, findings_in
from .spared import NOTHING, Spared

_LOGGED_OUTPUT = 4000


class Failed(Exception):
    """The project is at fault."""

    def __init__(self, *findings: Finding | str) -> None:
        self.findings = [Finding(message=f) if isinstance(f, str) else f for f in findings]


class Skipped(Exception):
    """The check cannot run on this machine. The message says why, and what to do."""


@dataclass(frozen=True)
class Trial:
    name: str
    tree: Tree
    sandbox: Sandbox
    settings: Settings
    cancel: CancelToken
    commands: list[Ran | Visit]
    screenshots: list[Screenshot]
    log: list[str] = field(default_factory=list)
    spared: Spared = NOTHING

    def run(
        self,
        command: str,
        *,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        network: bool = False,
    ) -> Result:
        self._record(command, env or {}, background=False)
        timeout = timeout or self.settings.command_timeout
        result = self.sandbox.run(command, timeout=timeout, env=env, network=network)
        self.log_output(result.output)
        return result

    def spawn(self, command: str, *, env: Mapping[str, str]) -> Process:
        self._record(command, env, background=True)
        return self.sandbox.spawn(command, env=env)

    def log_output(self, output: str) -> None:
        if text := ending(output, _LOGGED_OUTPUT):
            self.log.append(text)

    def failure(self, command: str, result: Result, setting: str = "COMMAND_TIMEOUT") -> Failed:
        """Why `command` did not succeed."""
        if result.stopped_by == "time":
            return Failed(
                f"`{command}` was stopped after {result.seconds:.0f} s. If it is only slow, "
                f"raise REPOWRIGHT_{setting}."
            )
        if result.refusal:
            return Failed(
                f"A package is to be fetched from an address of its own, and {result.refusal} Use "
                "another package, or have the operator add it to REPOWRIGHT_INSTALL_NETWORKS."
            )
        if result.stopped_by:
            return Failed(f"`{command}` was stopped at the sandbox's {result.stopped_by} limit.")
        findings = findings_in(result.output, self.tree)
        if not findings:
            return Failed(f"`{command}` ended with status {result.exit_code}.")
        return Failed(*findings)

    def _record(self, command: str, env: Mapping[str, str], *, background: bool) -> None:
        ran = Ran(check=self.name, command=command, env=dict(env), background=background)
        self.commands.append(ran)
        variables = "".join(f"{name}={shlex.quote(value)} " for name, value in env.items())
        self.log.append(f"$ {variables}{command}")
