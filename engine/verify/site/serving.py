"""Serves a site inside the sandbox: by its own command, and from a sub-path for the browser."""

import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from ...sandbox import Process
from ...stacks.site.frame import COMMANDS, SERVER_PATH, pristine
from ..trial import Failed, Trial

_START_PORT = 8123
"""Not the site's default, so that a script which ignores PORT is caught."""
_PORT = 8124
_SUB_PATH = "/some/folder/"
_OUR_SERVER = ".checks/serve.py"
ORIGIN = f"http://127.0.0.1:{_PORT}"
BASE = ORIGIN + _SUB_PATH


def serve(trial: Trial) -> None:
    """Leaves the sandbox's files served at `BASE`, by a server that the project cannot edit."""
    trial.sandbox.put({_OUR_SERVER: pristine(SERVER_PATH)})
    _listening(trial, f"python3 -I {_OUR_SERVER} {_SUB_PATH}", _PORT)


def check_start(trial: Trial) -> None:
    server = _listening(trial, COMMANDS.start, _START_PORT)
    home = trial.tree["index.html"].data
    try:
        with closing(HTTPConnection("127.0.0.1", _START_PORT)) as connection:
            # With its socket given, the connection never dials the host's own loopback.
            connection.auto_open = 0
            connection.sock = trial.sandbox.connect(_START_PORT)
            connection.sock.settimeout(trial.settings.command_timeout / 6)
            connection.request("GET", "/")
            with connection.getresponse() as response:
                if response.status != 200 or response.read(len(home)) != home:
                    raise Failed(f"GET / answered {response.status}, and not with index.html.")
    except (OSError, HTTPException) as error:
        trial.cancel.check()
        raise Failed(f"GET / got no answer: {error}") from None
    finally:
        trial.log_output(server.stop().output)


def _listening(trial: Trial, command: str, port: int) -> Process:
    server = trial.spawn(command, env={"PORT": str(port)})
    patience = trial.settings.command_timeout / 6
    deadline = time.monotonic() + patience
    while not (ended := server.poll()):
        try:
            trial.sandbox.connect(port).close()
            return server
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                server.stop()
                raise Failed(
                    f"After {patience:.0f} s, `{command}` does not listen on the port that PORT "
                    f"names ({port})."
                ) from None
            trial.cancel.sleep(0.02)
    raise trial.failure(command, ended)
