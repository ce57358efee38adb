"""Starts the app, and calls it over HTTP."""

import json
import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any

from ...sandbox import Process
from ...stacks.webapp.checks import PORT
from ...stacks.webapp.frame import COMMANDS
from ..findings import crashes_in, shortened
from ..trial import Failed, Trial

ORIGIN = f"http://127.0.0.1:{PORT}"
_MAX_BODY = 20 << 20
_POLL = 0.03
_TRACEBACK_WAIT = 3.0


class Unanswered(Failed):
    """The app is down or hangs, so that further calls are of no use."""


@dataclass(frozen=True)
class Reply:
    request: str
    status: int
    body: bytes

    def json(self) -> dict[str, Any]:
        try:
            document = json.loads(self.body)
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict):
            raise Failed(f"{self.request} did not answer with a JSON object: {self._excerpt()}")
        return document

    def expect(self, status: int, when: str = "") -> "Reply":
        if self.status != status:
            request = f"{self.request} {when}".strip()
            raise Failed(f"{request} answered {self.status}, not {status}. {self._excerpt()}")
        return self

    def _excerpt(self) -> str:
        return shortened(self.body[:2000].decode(errors="replace"), 300)


def call(
    trial: Trial, method: str, path: str, body: object = None, *, token: str | None = None
) -> Reply:
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    patience = trial.settings.command_timeout / 6
    try:
        with closing(HTTPConnection("127.0.0.1", PORT)) as connection:
            # With its socket given, the connection never dials the host's own loopback.
            connection.auto_open = 0
            connection.sock = trial.sandbox.connect(PORT)
            connection.sock.settimeout(patience)
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            deadline, data = time.monotonic() + patience, bytearray()
            with connection.getresponse() as response:
                while chunk := response.read1(1 << 16):
                    data += chunk
                    if len(data) > _MAX_BODY or time.monotonic() > deadline:
                        raise TimeoutError("the reply does not end")
    except (OSError, HTTPException, ValueError) as error:
        trial.cancel.check()
        raise Unanswered(f"{method} {path} got no answer: {error}") from None
    return Reply(f"{method} {path}", response.status, bytes(data))


def check_start(trial: Trial) -> Process:
    """Leaves the app running for the checks that follow."""
    server = trial.spawn(COMMANDS.start, env={"PORT": str(PORT)})
    try:
        _await_port(trial, server)
        if call(trial, "GET", "/api/health").expect(200).json().get("status") != "ok":
            raise Failed('GET /api/health did not answer {"status": "ok"}.')
        if b"<html" not in call(trial, "GET", "/").expect(200).body.lower():
            raise Failed("GET / did not answer with a page.")
        if not call(trial, "GET", "/openapi.json").expect(200).json().get("paths"):
            raise Failed("GET /openapi.json describes no addresses.")
    except Failed as failure:
        raise with_crashes(trial, failure, server) from None
    finally:
        trial.log_output(server.output())
    return server


def _await_port(trial: Trial, server: Process) -> None:
    deadline = time.monotonic() + trial.settings.command_timeout
    while time.monotonic() < deadline:
        if ended := server.poll():
            raise trial.failure(COMMANDS.start, ended)
        try:
            trial.sandbox.connect(PORT).close()
            return
        except ConnectionRefusedError:
            trial.cancel.sleep(_POLL)
    raise Failed(
        f"After {trial.settings.command_timeout:.0f} s, nothing listens on the port that PORT "
        f"names ({PORT}). If the app is only slow, raise REPOWRIGHT_COMMAND_TIMEOUT."
    )


def with_crashes(trial: Trial, failure: Failed, server: Process, seen: int = 0) -> Failed:
    """Adds where the server crashed, from what it printed after the first `seen` characters."""
    # A 500 is sent before its traceback is printed.
    expected = any("answered 500" in finding.message for finding in failure.findings)
    deadline = time.monotonic() + (_TRACEBACK_WAIT if expected else 0)
    while not (found := crashes_in(server.output()[seen:], trial.tree)):
        if time.monotonic() >= deadline:
            break
        trial.cancel.sleep(_POLL)
    return Failed(*failure.findings, *found)
