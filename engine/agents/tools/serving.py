"""serve and request: the project's server, on the sandbox's own loopback."""

import http.client
import json
import re
import shlex
import time
from contextlib import suppress
from urllib.parse import quote

from ...core.cancel import CancelToken
from ...core.errors import RepowrightError
from ...sandbox import Process, Sandbox
from ..workspace import Workspace
from .observation import (
    Mistake,
    Observation,
    clipped,
    joined,
    steady,
    trimmed,
    without_library_frames,
)
from .sessions import ACTIVATE, calling

# Away from the ports that a project's own tests and defaults tend to take.
_PORTS = range(8700, 8750)
_STATIC = 'exec python3 -I -m http.server --bind 127.0.0.1 "$PORT"'
_USUAL_SECONDS = 30
_MAX_BODY = 200_000
_TELLING_HEADERS = ("content-type", "location", "allow", "set-cookie", "www-authenticate")


class Server:
    def __init__(
        self, sandbox: Sandbox, workspace: Workspace, cancel: CancelToken, limit: float
    ) -> None:
        self._sandbox, self._workspace, self._cancel = sandbox, workspace, cancel
        self._seconds = min(limit, _USUAL_SECONDS)
        self._process: Process | None = None
        self._port = 0
        self._reported = ""
        self._loaded: dict[str, bytes] | None = None

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    def serve(self, command: str = "") -> Observation:
        self.close()
        self._port = next((port for port in _PORTS if not self._listens(port)), 0)
        if not self._port:
            raise Mistake("No port is free. End the servers that you started in the shell.")
        command = command.strip()
        self._loaded, self._reported = self._code() if command else None, ""
        # `wait`, so that a command that ends in & lives on.
        script = f"{command or _STATIC}\nstatus=$?; wait; exit $status"
        line = f"{ACTIVATE}; exec bash -c {shlex.quote(script)}"
        self._process = process = self._sandbox.spawn(line, env={"PORT": str(self._port)})
        deadline = time.monotonic() + self._seconds
        while not self._listens(self._port):
            self._require_running()
            if time.monotonic() > deadline:
                self.close()
                raise Mistake(
                    joined(
                        steady(process.output()),
                        f"[Nothing listened on 127.0.0.1:$PORT after {self._seconds:g} s, so it "
                        "was stopped. Make the command use $PORT.]",
                    )
                )
            self._cancel.sleep(0.03)
        return Observation(text=f"Listening on {self.origin}.")

    def request(
        self, path: str, method: str = "GET", body: str = "", headers: str = ""
    ) -> Observation:
        target, method = self.target(path), method.strip().upper()
        if not re.fullmatch(r"[A-Z]{1,20}", method):
            raise Mistake("method must be a word such as GET or POST.")
        sent = _headers(headers, body)
        self.news()
        began = time.monotonic()
        try:
            with calling(self._sandbox, self._port, self._cancel, self._seconds) as stream:
                connection = http.client.HTTPConnection("127.0.0.1", self._port)
                # It must never dial by itself: that would be the host's loopback.
                connection.sock, connection.auto_open = stream, False
                connection.request(method, target, body.encode() or None, sent)
                with connection.getresponse() as response:
                    data = _body(response)
        except (OSError, http.client.HTTPException, ValueError) as error:
            late = time.monotonic() - began >= self._seconds
            why = f" in {self._seconds:g} s" if late else f" ({type(error).__name__})"
            self._cancel.sleep(0.2)  # A server that is dying has yet to say why.
            self._require_running()
            raise Mistake(joined(self.news(), f"[The server gave no answer{why}.]")) from None
        lines = [f"{response.status} {response.reason}"]
        lines += [f"{k}: {v}" for k, v in response.getheaders() if k.lower() in _TELLING_HEADERS]
        if data:
            lines += ["", f"[{len(data)} bytes, not text]" if b"\0" in data else _text(data)]
        if time.monotonic() - began >= self._seconds:
            lines.append(f"[The answer had not ended after {self._seconds:g} s.]")
        broke = response.status >= 500
        log = self.complaint() if broke else ""
        answer = trimmed("\n".join(lines), 1500) if log else trimmed("\n".join(lines))
        return Observation(text=joined(answer, log, self.staleness()), failed=broke)

    def target(self, path: str) -> str:
        """`path` as it goes after the origin. Only the running server can be named."""
        self._require_running()
        own = rf"^http://(127\.0\.0\.1|localhost)(:{self._port}|:\$PORT)?(?=[/?#]|$)"
        path = re.sub(own, "", path.strip())
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|//", path):
            raise Mistake("Only your own server can be reached. Give a path, such as /items.")
        return quote(f"/{path.removeprefix('/')}", safe="/?#[]@!$&'()*+,;=:%")

    def news(self) -> str:
        """What the server has printed since this was last asked."""
        output = self._process.output() if self._process else ""
        # Once the sandbox drops the middle of the output, its old end is found by search.
        known = output.startswith(self._reported)
        new = (
            output[len(self._reported) :] if known else output.rpartition(self._reported[-200:])[2]
        )
        self._reported = output
        return without_library_frames(steady(new))

    def complaint(self) -> str:
        """The server's account of an error, which it may print only after it has answered."""
        self._cancel.sleep(0.2)
        log = self.news()
        return f"Server log:\n{trimmed(log, 1500)}" if log else ""

    def staleness(self) -> str:
        stale = self._loaded is not None and self._loaded != self._code()
        return "[The code has changed since the server started. serve restarts it.]" * stale

    def close(self) -> None:
        process, self._process = self._process, None
        with suppress(RepowrightError):
            if process:
                process.stop()

    def _code(self) -> dict[str, bytes]:
        files = self._workspace.tree.items()
        return {p: f.data for p, f in files if p.endswith(".py") and not p.startswith("tests/")}

    def _listens(self, port: int) -> bool:
        try:
            self._sandbox.connect(port).close()
        except ConnectionRefusedError:
            return False
        return True

    def _require_running(self) -> None:
        if not self._process:
            raise Mistake("No server is running. Call serve first.")
        if ended := self._process.poll():
            log, self._process = self.news(), None
            limit = ended.stopped_by
            how = f"at the sandbox's {limit} limit" if limit else f"with status {ended.exit_code}"
            raise Mistake(joined(log, f"[The server ended {how}. Mend it and call serve again.]"))


def _headers(text: str, body: str) -> dict[str, str]:
    """From a JSON object, or from `Name: value` lines."""
    try:
        pairs = [(name, str(value)) for name, value in json.loads(text).items()]
    except (ValueError, AttributeError, RecursionError):
        lines = filter(str.strip, text.split("\n"))
        pairs = [(n, v) if colon else ("", n) for n, colon, v in (x.partition(":") for x in lines)]
    headers = {name.strip().title(): value.strip() for name, value in pairs}
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[ -~]*", value):
            wrong = clipped(f"{name}: {value}" if name else value, 80)
            raise Mistake(f"{wrong!r} is no header. Give `Name: value` lines, in ASCII.")
    if body.lstrip().startswith(("{", "[")):
        headers.setdefault("Content-Type", "application/json")
    elif re.fullmatch(r"[\w%.\[\]-]+=[^\n]*", body):
        headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
    return headers


def _body(response: http.client.HTTPResponse) -> bytes:
    """As much as arrives, since a stream of events never ends."""
    data = b""
    with suppress(OSError, http.client.IncompleteRead):
        while len(data) < _MAX_BODY and (more := response.read1(_MAX_BODY)):
            data += more
    return data


def _text(data: bytes) -> str:
    return steady(data.decode("utf-8-sig", errors="replace"))
