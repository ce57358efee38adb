"""The host's end of one running container. relay.py is the other end."""

import io
import itertools
import json
import queue
import socket
import threading
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from docker import APIClient

from ...core.cancel import CancelToken
from ...core.errors import ContentsError, MissingToolError, SandboxError
from ..command import Command
from .engine import FAULTS
from .frames import Kind, frame, take_frames
from .leftovers import remove_container
from .link import Link
from .tunnel import Tunnel

# The relay comes on standard input, so any image with Python will do, and none is ever outdated.
BOOT = """\
import os, sys
if sys.version_info < (3, 11): sys.exit("its Python is " + sys.version.split()[0])
with open("/tmp/relay.zip", "wb") as file:
    file.write(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))
sys.path.append(file.name)
from inside.sandbox.docker.relay import main
os.remove(sys.path.pop())
main()
"""
_PACKAGES = ("", "core/", "sandbox/", "sandbox/docker/")
_MODULES = (
    *("core/errors", "core/tree", "sandbox/files", "sandbox/ownership", "sandbox/supervisor"),
    *("sandbox/docker/frames", "sandbox/docker/relay"),
)
_CALL_SECONDS = 600.0
_Receiver = Callable[[Kind, bytes], None]
_Inbox = queue.SimpleQueue[tuple[Kind, bytes]]


class Container:
    def __init__(self, api: APIClient, name: str, cancel: CancelToken, output_bytes: int) -> None:
        self.name = name
        self._api, self._cancel, self._output_bytes = api, cancel, output_bytes
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._greeting: _Inbox = queue.SimpleQueue()
        self._receivers: dict[int, _Receiver] = {0: lambda *said: self._greeting.put(said)}
        self._gone = self._aborted = False
        self._link = Link(api, name)
        threading.Thread(target=self._listen, daemon=True).start()

    def boot(self) -> bool:
        """Starts it, and tells whether it can write the package caches."""
        self._api.start(self.name)
        self._link.send(_relay())
        try:
            return bool(json.loads(self._await(self._greeting, self._api.timeout)[1]))
        except SandboxError:
            raise MissingToolError(self._last_words()) from None

    def call(self, kind: Kind, payload: bytes) -> bytes:
        inbox: _Inbox = queue.SimpleQueue()
        self._begin(next(self._numbers), kind, payload, lambda *said: inbox.put(said))
        outcome, answer = self._await(inbox, _CALL_SECONDS)
        if outcome == Kind.FAILED:
            raise ContentsError(answer.decode())
        return answer

    def start(self, line: str, env: Mapping[str, str]) -> Command:
        number = next(self._numbers)
        stop = partial(self._send, number, Kind.STOP, b"")
        command = Command(stop, self.failure, self._output_bytes)

        def receive(kind: Kind, payload: bytes) -> None:
            if kind == Kind.DATA:
                command.printed(payload)
            else:
                command.ended(payload if kind == Kind.DONE else b"")

        self._begin(number, Kind.START, json.dumps([line, dict(env)]).encode(), receive)
        return command

    def connect(self, port: int) -> socket.socket:
        number, tunnel = next(self._numbers), Tunnel()
        self._begin(number, Kind.CONNECT, b"%d" % port, tunnel.receive)
        if self._await(tunnel.inbox, _CALL_SECONDS)[0] == Kind.FAILED:
            raise ConnectionRefusedError(f"Nothing listens on port {port} in the sandbox.")
        return tunnel.open(partial(self._send, number))

    def failure(self) -> SandboxError:
        """The error for a relay that is gone. Raises `Cancelled` if that is why."""
        self._cancel.check()
        self.abort()
        return SandboxError(f"The sandbox stopped ({self._last_words()}). Run the checks again.")

    def abort(self) -> None:
        """Have every process end and the container removed, without waiting."""
        with self._lock:
            if not self._aborted:
                self._aborted = True
                threading.Thread(target=self._remove, daemon=True).start()
        self._link.hang_up()
        self._lose()

    def _remove(self) -> None:
        with suppress(*FAULTS):
            remove_container(self._api, self.name)

    def _last_words(self) -> str:
        said = self._link.complaint.decode(errors="replace").strip().rpartition("\n")[2]
        return said or "it was closed or killed, or the connection to Docker broke"

    def _begin(self, number: int, kind: Kind, payload: bytes, receiver: _Receiver) -> None:
        self._cancel.check()
        with self._lock:
            if not (gone := self._gone):
                self._receivers[number] = receiver
        if gone:
            raise self.failure()
        self._send(number, kind, payload)

    def _send(self, number: int, kind: Kind, payload: bytes) -> None:
        self._link.send(frame(kind, number, payload))
        if kind == Kind.CLOSE:
            self._receivers.pop(number, None)

    def _await(self, inbox: _Inbox, seconds: float) -> tuple[Kind, bytes]:
        with suppress(queue.Empty):
            if (answer := inbox.get(timeout=seconds))[0] != Kind.CLOSE:
                return answer
        raise self.failure()

    def _listen(self) -> None:
        buffer = bytearray()
        try:
            for data in self._link.output():
                buffer += data
                for kind, number, payload in take_frames(buffer):
                    if receiver := self._receivers.get(number):
                        receiver(kind, payload)
                    if kind in (Kind.DONE, Kind.FAILED, Kind.CLOSE):
                        self._receivers.pop(number, None)
        finally:
            self._link.hang_up()
            self._lose()

    def _lose(self) -> None:
        with self._lock:
            self._gone, receivers, self._receivers = True, self._receivers, {}
        for receiver in list(receivers.values()):
            receiver(Kind.CLOSE, b"")


@cache
def _relay() -> bytes:
    engine, buffer = Path(__file__).parents[2], io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for package in _PACKAGES:
            archive.writestr(f"inside/{package}__init__.py", "")
        for module in _MODULES:
            archive.writestr(f"inside/{module}.py", (engine / f"{module}.py").read_bytes())
    return b"%d\n%b" % (len(buffer.getvalue()), buffer.getvalue())
