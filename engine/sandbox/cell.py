"""The host's end of one running bubblewrap. supervisor.py is the other end."""

import json
import os
import selectors
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..core.cancel import CancelToken
from ..core.errors import SandboxError
from .protocol import Limit, Result

_KILLED = 137
_FLOOD = 100
_PATIENCE = 20.0


class Cell:
    def __init__(self, command: Sequence[str], cancel: CancelToken, output_bytes: int) -> None:
        self._cancel, self._output_bytes = cancel, output_bytes
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._process: subprocess.Popen[bytes] | None = None
        self._complaint = ""
        # --die-with-parent follows the thread that started it, so that thread must stay.
        self._parent = threading.Thread(target=self._keep, args=(command, theirs), daemon=True)
        self._parent.start()

    def _keep(self, command: Sequence[str], control: socket.socket) -> None:
        try:
            with control:
                self._process = subprocess.Popen(
                    command,
                    env={},
                    stdin=control.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C is for us; we then close it in order.
                )
            self._complaint = self._process.communicate()[1].decode(errors="replace")
        except OSError as error:
            self._complaint = str(error)

    def start(self, command: str, env: Mapping[str, str]) -> "Command":
        reader, writer = os.pipe()
        try:
            # Not on a command line, where other users could read an index's password.
            with tempfile.TemporaryFile() as description:
                description.write(json.dumps([command, dict(env)]).encode())
                description.seek(0)
                channel = self._request(b"start", description.fileno(), writer)
        except BaseException:
            os.close(reader)
            raise
        finally:
            os.close(writer)
        return Command(self, channel, reader, self._output_bytes)

    def connect(self, port: int) -> socket.socket:
        with self._request(str(port).encode()) as channel:
            channel.settimeout(_PATIENCE)
            try:
                answer, descriptors, _, _ = socket.recv_fds(channel, 64, 1)
            except OSError:
                answer = b""
        if not answer:
            raise self.failure()
        if not descriptors:
            raise ConnectionRefusedError(f"Nothing listens on port {port} in the sandbox.")
        stream = socket.socket(fileno=descriptors[0])
        stream.set_inheritable(False)
        stream.setblocking(True)
        return stream

    def _request(self, request: bytes, *descriptors: int) -> socket.socket:
        self._cancel.check()
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            try:
                socket.send_fds(self._control, [request], [theirs.fileno(), *descriptors])
            except OSError:
                ours.close()
                raise self.failure() from None
        return ours

    def failure(self) -> SandboxError:
        """The error for a supervisor that is gone. Raises `Cancelled` if that is why."""
        self._cancel.check()
        self.end()
        reason = self._complaint.strip().rpartition("\n")[2] or "it was closed or killed"
        return SandboxError(f"The sandbox stopped ({reason}). Run the checks again.")

    def abort(self) -> None:
        """Have every process end, without waiting."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)

    def end(self) -> None:
        self.abort()
        self._parent.join(1)
        if self._parent.is_alive() and self._process:
            self._process.kill()
        self._parent.join(_PATIENCE)

    def close(self) -> None:
        self.end()
        self._control.close()


class Command:
    """A running command. A thread drains its output, so that it never waits for a reader."""

    def __init__(self, cell: Cell, channel: socket.socket, pipe: int, output_bytes: int) -> None:
        self._cell, self._channel, self._half = cell, channel, output_bytes // 2
        self._lock = threading.Lock()
        self._head, self._tail, self._printed = b"", b"", 0
        self._began = time.monotonic()
        self._limit: Limit | None = None
        self._result: Result | None = None
        self._over = threading.Event()
        threading.Thread(target=self._follow, args=(pipe,), daemon=True).start()

    def poll(self) -> Result | None:
        if not self._over.is_set():
            return None
        if self._result is None:
            raise self._cell.failure()
        return self._result

    def output(self) -> str:
        with self._lock:
            missing = self._printed - len(self._head) - len(self._tail)
            gap = f"\n[… {missing} bytes left out …]\n".encode() if missing else b""
            return (self._head + gap + self._tail).decode(errors="replace")

    def wait(self, timeout: float) -> Result:
        if not self._over.wait(timeout):
            self._interrupt("time")
        return self.stop()

    def stop(self) -> Result:
        self._interrupt(None)
        self._over.wait(_PATIENCE)
        if result := self.poll():
            return result
        raise self._cell.failure()

    def _interrupt(self, limit: Limit | None) -> None:
        with self._lock, suppress(OSError):
            self._limit = self._limit or limit
            self._channel.shutdown(socket.SHUT_WR)

    def _follow(self, pipe: int) -> None:
        os.set_blocking(pipe, False)
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(pipe, selectors.EVENT_READ)
                selector.register(self._channel, selectors.EVENT_READ)
                while all(key.fd == pipe for key, _ in selector.select()):
                    if not self._read(pipe):
                        selector.unregister(pipe)
            self._read(pipe)
            if answer := self._channel.recv(256):
                code, limit = json.loads(answer)
                limit = limit or self._limit
                self._result = Result(
                    exit_code=code or (_KILLED if limit else 0),
                    output=self.output(),
                    seconds=time.monotonic() - self._began,
                    stopped_by=limit,
                )
        except ConnectionError:
            pass  # With no result, whoever asks is told that the sandbox is gone.
        finally:
            os.close(pipe)
            with self._lock:
                self._channel.close()
            self._over.set()

    def _read(self, pipe: int) -> bool:
        """Take all that the pipe holds. False at its end."""
        try:
            data = os.read(pipe, 1 << 20)
        except BlockingIOError:
            return True
        with self._lock:
            room = self._half - len(self._head)
            self._head += data[:room]
            self._tail = (self._tail + data[room:])[-self._half :]
            self._printed += len(data)
        if self._printed > 2 * self._half * _FLOOD:
            self._interrupt("output")
        return bool(data)
