"""The one port behind which all previews are. The first part of a request's host picks one."""

import json
import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, Protocol

import h11

from ..core.errors import InputError, RepowrightError
from ..core.settings import Settings
from .address import address_of
from .crowding import Crowd
from .relay import GUARDS, OWN_PATH, is_navigation, relay
from .state import Preview
from .wire import Headers, Wire, header

MAX_BODY = 50 << 20
_MAX_REPORT = 16 << 10
_MAX_CONNECTIONS = 256
_SILENCE = 60.0
_SCRIPT = Path(__file__).with_name("page.js").read_bytes()
_WAITING_PAGE = Path(__file__).with_name("waiting.html").read_bytes()
_GONE_PAGE = Path(__file__).with_name("gone.html").read_bytes()
_READING = (b"GET", b"HEAD", b"OPTIONS")
_HTML = b"text/html; charset=utf-8"
_TEXT = b"text/plain; charset=utf-8"
_BROKEN = (OSError, h11.ProtocolError, RepowrightError)


class Target(Protocol):
    @property
    def token(self) -> str:
        """The current one. Earlier ones lead on to it."""

    def view(self) -> Preview: ...

    def visit(self, *, navigating: bool) -> None: ...

    def stream(self, *, writing: bool) -> AbstractContextManager[tuple[socket.socket, str]]: ...

    def answered(self, request: str, status: int) -> None: ...

    def report(self, sent: bytes) -> None: ...


class Gateway(socketserver.ThreadingTCPServer):
    # On Windows, reuse would take a port that another program is listening on.
    allow_reuse_address = sys.platform != "win32"
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, settings: Settings, find: Callable[[str], Target | None]) -> None:
        host, port = settings.preview_host, settings.preview_port
        address_of(settings.preview_domain, port)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), socketserver.BaseRequestHandler)
        except OSError as error:
            raise InputError(
                f"Previews cannot be served on {host}, port {port} ({error.strerror}). "
                "Set REPOWRIGHT_PREVIEW_PORT to a free port, or check REPOWRIGHT_PREVIEW_HOST."
            ) from None
        self.address = address_of(settings.preview_domain, self.socket.getsockname()[1])
        self._find, self._patience = find, settings.command_timeout
        self._crowd = Crowd() if settings.hosted else None
        self._open: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.2,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for stream in list(self._open):
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return len(self._open) < _MAX_CONNECTIONS

    def finish_request(self, request: Any, client_address: Any) -> None:
        self._open.add(request)
        try:
            with suppress(*_BROKEN):
                request.settimeout(_SILENCE)
                visitor = Wire(request, serving=True)
                while isinstance(asked := visitor.next(), h11.Request):
                    with self._room_for(asked) as has_room:
                        self._answer(visitor, asked, has_room=has_room)
                    visitor.http.start_next_cycle()  # Raises unless both sides may go on.
        finally:
            self._open.discard(request)

    def _room_for(self, request: h11.Request) -> AbstractContextManager[bool]:
        token = self.address.token_in(header(request.headers, b"host").decode("latin-1"))
        target = self._find(token) if token else None
        if self._crowd is None or target is None:
            return nullcontext(True)
        size = int(header(request.headers, b"content-length") or 0)
        if header(request.headers, b"transfer-encoding"):
            size = MAX_BODY
        return self._crowd.joining(target.token, min(size, MAX_BODY))

    def _answer(self, visitor: Wire, request: h11.Request, *, has_room: bool) -> None:
        def reply(
            status: int, body: bytes, kind: bytes = _TEXT, *more: tuple[bytes, bytes]
        ) -> None:
            headers: Headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
            headers += [(b"cache-control", b"no-store"), *GUARDS, *more]
            visitor.respond(status, headers, [body] * (request.method != b"HEAD"))

        token = self.address.token_in(header(request.headers, b"host").decode("latin-1"))
        target = self._find(token) if token else None
        if target is None or not request.target.startswith(b"/"):
            if is_navigation(request):
                return reply(404, _GONE_PAGE, _HTML)
            return reply(404, b"There is no preview at this address.")
        if not has_room:
            return reply(503, b"The preview is busy. Try again.", _TEXT, (b"connection", b"close"))
        path = request.target.partition(b"?")[0].decode("latin-1")
        own, moved = path.startswith(OWN_PATH), token != target.token
        if (body := _body(visitor, request, _MAX_REPORT if own else MAX_BODY)) is None:
            return reply(413, b"This is too large to send to a preview.")

        if path == f"{OWN_PATH}page.js":
            return reply(200, _SCRIPT, b"text/javascript; charset=utf-8")
        if path == f"{OWN_PATH}state":
            view = target.view()
            state = {"state": view.state, "step": view.step, "pages": view.url is not None}
            state["version"] = "moved" if moved else view.version
            return reply(200, json.dumps(state).encode(), b"application/json")
        if moved:
            place = (b"location", f"{self.address.origin(target.token)}/".encode())
            return reply(303 if is_navigation(request) else 410, b"It has moved.", _TEXT, place)
        if own:
            # What it says may be shown, and sent to a model.
            target.report(body.replace(target.token.encode(), b"preview"))
            return reply(202, b"")

        target.visit(navigating=is_navigation(request))
        if is_navigation(request) and request.method == b"GET" and not target.view().url:
            return reply(503, _WAITING_PAGE, _HTML)
        try:
            self._relay(target, visitor, request, body, f"{request.method.decode()} {path}")
        except _BROKEN:
            reply(502, b"The preview is not answering. Load the page again.")
        return None

    def _relay(
        self, target: Target, visitor: Wire, request: h11.Request, body: bytes, line: str
    ) -> None:
        with target.stream(writing=request.method not in _READING) as (stream, version):
            stream.settimeout(self._patience)
            relay(
                visitor,
                Wire(stream, serving=False),
                request,
                body,
                address=self.address,
                version=version,
                answered=lambda status: target.answered(line, status),
            )


def _body(visitor: Wire, request: h11.Request, limit: int) -> bytes | None:
    """None past the limit."""
    if int(header(request.headers, b"content-length") or 0) > limit:
        return None
    if visitor.http.they_are_waiting_for_100_continue:
        visitor.send(h11.InformationalResponse(status_code=100, headers=[]))
    body = bytearray()
    for chunk in visitor.chunks():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)
