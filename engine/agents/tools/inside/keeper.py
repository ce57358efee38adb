"""Keeps a shell or a Python session alive in the sandbox, and runs commands in it on request.

Each connection brings one command. The keeper saves it to a file and writes a cue to the worker's
standard input. The worker sends all that the command prints to its standard error, and then
writes a status to its standard output. When the worker ends, so does the keeper.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_KEPT = 30_000
_FLOOD = 20_000_000


def _parents() -> dict[int, int]:
    parents = {}
    for entry in os.scandir("/proc"):
        with suppress(OSError, ValueError, IndexError):
            status = Path(entry.path, "stat").read_bytes()
            parents[int(entry.name)] = int(status.rpartition(b")")[2].split()[1])
    return parents


class Keeper:
    def __init__(self, script: str, cue: str, program: list[str]) -> None:
        self._script, self._cue = Path(script), f"{cue}\n".encode()
        (cues, self._cues), (self._statuses, statuses) = os.pipe(), os.pipe()
        # We keep the writing ends open too, so that reading never meets an end.
        self._output, output = os.pipe()
        os.set_blocking(self._output, False)
        self._worker = subprocess.Popen(
            program, stdin=cues, stdout=statuses, stderr=output, start_new_session=True
        )
        self._head, self._tail, self._printed = b"", b"", 0
        self._status: int | None = None
        self._ended = False

    def serve(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            print(f"port {listener.getsockname()[1]}", flush=True)
            while not self._ended:
                # Background jobs print between commands too, and must not block.
                ready = select.select([listener.fileno(), self._output], [], [], 0.5)[0]
                if listener.fileno() not in ready:
                    self._drain()
                    self._reap()
                    continue
                with suppress(OSError, ValueError), listener.accept()[0] as caller:
                    caller.settimeout(5)
                    text, seconds = json.loads(caller.makefile("rb").readline())
                    caller.sendall(json.dumps(self._run(text, seconds)).encode() + b"\n")

    def _run(self, text: str, seconds: float) -> dict[str, object]:
        earlier = set(_parents()) - {self._worker.pid, os.getpid()}
        self._script.write_text(f"{text}\n", encoding="utf-8")
        self._status, stopped_by = None, None
        os.write(self._cues, self._cue)
        if not self._wait(seconds, self._printed + _FLOOD):
            stopped_by = "output" if self._printed > _FLOOD else "time"
            self._interrupt(earlier)
        self._drain()
        gap = b"\n[...]\n" * (self._printed > 2 * _KEPT)
        output = (self._head + gap + self._tail).decode(errors="replace")
        self._head, self._tail, self._printed = b"", b"", 0
        return {
            "output": output,
            "status": self._status or 0,
            "stopped_by": stopped_by,
            "ended": self._ended,
        }

    def _interrupt(self, earlier: set[int]) -> None:
        """Gently at first, so that Python says where it was. The jobs of earlier commands stay."""
        for number, seconds in [(signal.SIGINT, 1.5), *[(signal.SIGKILL, 0.25)] * 4]:
            started = self._started_since(earlier)
            _signal([self._worker.pid], signal.SIGINT)
            _signal(started, number)
            if self._wait(seconds):
                _signal(self._started_since(earlier), signal.SIGKILL)
                return
        self._ended = True

    def _started_since(self, earlier: set[int]) -> list[int]:
        parents, ours = _parents(), (self._worker.pid, os.getpid())
        started = []
        for pid in parents.keys() - set(ours):
            above = pid
            while above in parents and above not in earlier and above not in ours:
                above = parents[above]
            if above in ours:
                started.append(pid)
        return started

    def _wait(self, seconds: float, most: float = float("inf")) -> bool:
        deadline = time.monotonic() + seconds
        while self._status is None and time.monotonic() < deadline and self._printed <= most:
            ready = select.select([self._statuses, self._output], [], [], 0.02)[0]
            self._drain()
            if self._statuses in ready:
                for word in os.read(self._statuses, 4096).split():
                    self._status = int(word) if word.isdigit() else self._status
            self._reap()
        return self._status is not None

    def _reap(self) -> None:
        """Orphans come to us, and would otherwise seem to live on."""
        with suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG))[0]:
                if child[0] == self._worker.pid:
                    code = os.waitstatus_to_exitcode(child[1])
                    self._status, self._ended = code if code >= 0 else 128 - code, True

    def _drain(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._output, 1 << 20)
            room = _KEPT - len(self._head)
            self._head += data[:room]
            self._tail = (self._tail + data[room:])[-_KEPT:]
            self._printed += len(data)


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


if __name__ == "__main__":
    Keeper(sys.argv[1], sys.argv[2], sys.argv[3:]).serve()
