"""shell and python: programs that stay alive in the sandbox from one call to the next."""

import json
import re
import shlex
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from ...core.cancel import CancelToken
from ...core.errors import RepowrightError, SandboxError
from ...core.frozen import Frozen
from ...sandbox import Process, Sandbox
from .inside import source
from .observation import Observation, joined, steady, trimmed

ACTIVATE = 'export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH" PYTHONHASHSEED=0'
_USUAL_SECONDS = 60
_PATIENCE = 30
_MAX_ANSWER = 1 << 20


@dataclass(frozen=True)
class Kind:
    """A worker of inside/keeper.py."""

    name: str
    script: str
    cue: str
    program: tuple[str, ...]
    keeps: str


SHELL = Kind(
    name="shell",
    script="/tmp/.shell",
    # The trap makes an interrupt leave the command, not the shell. Descriptor 9 is set aside so
    # that a command that redirects its own output does not silence the next.
    cue="[[ -e /dev/fd/9 ]] || exec 9>&2 2>/dev/null; trap 'return 130 2>/dev/null' INT; "
    ". /tmp/.shell </dev/null >&9 2>&9 9>&-; builtin echo $?; set +eux",
    program=("bash", "--noprofile", "--norc", "-s"),
    keeps="folder, variables and earlier jobs",
)
PYTHON = Kind(
    name="Python session",
    script="/tmp/.python",
    cue="",
    program=("python3", "-uPc", "import os; exec(os.environ.pop('WORKER'))", "/tmp/.python"),
    keeps="variables and imports",
)

# Less the process's number, which differs from run to run.
_JOB_ENDED = re.compile(rf"{re.escape(SHELL.script)}: line \d+: +\d+ ([A-Z][a-z]+(?: \w+)?) +")


class _Answer(Frozen):
    output: str
    status: int
    stopped_by: Literal["time", "output"] | None
    ended: bool


class Session:
    def __init__(self, kind: Kind, sandbox: Sandbox, cancel: CancelToken, limit: float) -> None:
        self._kind, self._sandbox, self._cancel, self._limit = kind, sandbox, cancel, limit
        self._keeper: Process | None = None
        self._port = 0

    def run(self, command: str, timeout: int = 0) -> Observation:
        kind, seconds = self._kind, min(timeout if timeout > 0 else _USUAL_SECONDS, self._limit)
        lost = ""
        if self._keeper and self._keeper.poll():
            lost, self._keeper = f"[The {kind.name} had ended, so this ran in a new one.]", None
        keeper = self._keeper or self._start()
        fresh = f"The {kind.name} restarts, without its {kind.keeps}."
        if not (answer := self._ask(command, seconds)):
            self._keeper, limit = None, keeper.stop().stopped_by
            why = f"Stopped at the sandbox's {limit} limit" if limit else "It was killed"
            return Observation(text=joined(lost, f"[{why}. {fresh}]"), failed=True)
        notes = []
        if answer.stopped_by:
            late = answer.stopped_by == "time"
            notes.append(f"Interrupted after {seconds:g} s." if late else "It printed too much.")
        elif answer.status and (kind is SHELL or answer.ended):
            notes.append(f"Exit status {answer.status}.")
        if answer.ended:
            self.close()
            notes.append(fresh)
        elif answer.stopped_by:
            notes.append(f"The {kind.name} is kept, with its {kind.keeps}.")
        output = _JOB_ENDED.sub(r"\1: ", answer.output).replace(f"{SHELL.script}: ", "bash: ")
        output = trimmed(steady(output))
        return Observation(
            text=joined(lost, output, f"[{' '.join(notes)}]" if notes else "") or "[No output.]",
            failed=bool(answer.status or answer.stopped_by),
        )

    def close(self) -> None:
        keeper, self._keeper = self._keeper, None
        with suppress(RepowrightError):
            if keeper:
                keeper.stop()

    def _start(self) -> Process:
        kind = self._kind
        # The sources travel in variables, so that `ps` stays readable and `pkill -f` misses them.
        env = {"KEEPER": source("keeper")}
        if kind is PYTHON:
            env["WORKER"] = source("interpreter")
        start = "import os; exec(os.environ.pop('KEEPER'))"
        arguments = shlex.join(["-ISc", start, kind.script, kind.cue, *kind.program])
        line = f'keeper=$(command -v python3); {ACTIVATE}; exec "$keeper" {arguments}'
        self._keeper = keeper = self._sandbox.spawn(line, env=env)
        deadline = time.monotonic() + _PATIENCE
        while not (found := re.search(r"^port (\d+)\n", keeper.output(), re.M)):
            if keeper.poll() or time.monotonic() > deadline:
                reason = keeper.stop().output.strip().rpartition("\n")[2] or "it did not answer"
                raise SandboxError(
                    f"The sandbox's {kind.name} did not start ({reason}). "
                    f"Check that {kind.program[0]} is installed."
                )
            self._cancel.sleep(0.005)
        self._port = int(found[1])
        return keeper

    def _ask(self, command: str, seconds: float) -> _Answer | None:
        try:
            with calling(self._sandbox, self._port, self._cancel, seconds + _PATIENCE) as stream:
                stream.sendall(json.dumps([command, seconds]).encode() + b"\n")
                with stream.makefile("rb") as answers:
                    return _Answer.model_validate_json(answers.readline(_MAX_ANSWER))
        except (OSError, ValidationError):
            self._cancel.check()
            return None


@contextmanager
def calling(
    sandbox: Sandbox, port: int, cancel: CancelToken, seconds: float
) -> Iterator[socket.socket]:
    """A stream that ends at a cancel, or after `seconds` in all, however its peer trickles."""
    with sandbox.connect(port) as stream, stream.dup() as handle:

        def hang_up() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, hang_up)
        timer.start()
        try:
            with cancel.calling(hang_up):
                yield stream
        finally:
            timer.cancel()
            timer.join()
