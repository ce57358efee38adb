"""The host's end of one running bubblewrap. supervisor.py is the other end."""

import json
import os
import selectors
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ..core.cancel import CancelToken
from ..core.errors import ContentsError, SandboxError
from .command import PATIENCE, Command


class Cell:
    def __init__(
        self,
        command: Sequence[str],
        cancel: CancelToken,
        output_bytes: int,
        ran_out_of_memory: Callable[[], bool] | None = None,
    ) -> None:
        self._ran_out_of_memory = ran_out_of_memory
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

    def start(self, command: str, env: Mapping[str, str]) -> Command:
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
        return _Follower(self, channel, reader, self._output_bytes).command

    def connect(self, port: int) -> socket.socket:
        with self._request(str(port).encode()) as channel:
            channel.settimeout(PATIENCE)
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
        sort: type[SandboxError] = SandboxError
        if self._ran_out_of_memory and self._ran_out_of_memory():
            sort, reason = ContentsError, "the project went past its memory limit"
        return sort(f"The sandbox stopped ({reason}). Run the checks again.")

    def abort(self) -> None:
        """Have every process end, without waiting."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)

    def end(self) -> None:
        self.abort()
        self._parent.join(1)
        if self._parent.is_alive() and self._process:
            self._process.kill()
        self._parent.join(PATIENCE)

    def close(self) -> None:
        self.end()
        self._control.close()


class _Follower:
    """A thread drains a command's output, so that it never waits for a reader."""

    def __init__(self, cell: Cell, channel: socket.socket, pipe: int, output_bytes: int) -> None:
        self._channel, self._pipe = channel, pipe
        self._lock = threading.Lock()
        self.command = Command(self._interrupt, cell.failure, output_bytes)
        threading.Thread(target=self._follow, daemon=True).start()

    def _interrupt(self) -> None:
        with self._lock, suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)

    def _follow(self) -> None:
        pipe, answer = self._pipe, b""
        os.set_blocking(pipe, False)
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(pipe, selectors.EVENT_READ)
                selector.register(self._channel, selectors.EVENT_READ)
                while all(key.fd == pipe for key, _ in selector.select()):
                    if not self._read():
                        selector.unregister(pipe)
            self._read()
            with suppress(ConnectionError):
                answer = self._channel.recv(256)
        finally:
            os.close(pipe)
            with self._lock:
                self._channel.close()
            self.command.ended(answer)

    def _read(self) -> bool:
        """Take all that the pipe holds. False at its end."""
        try:
            data = os.read(self._pipe, 1 << 20)
        except BlockingIOError:
            return True
        self.command.printed(data)
        return bool(data)
