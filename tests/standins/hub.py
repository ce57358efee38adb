"""As much of the Hugging Face hub as a download needs. Point HF_ENDPOINT at its `origin`."""

import hashlib
import re

from .loopback import Loopback

_COMMIT = "1" * 40


class Hub(Loopback):
    """`repos` maps a name to its files' bytes. Any other name is refused with 403."""

    def __init__(self, repos, *, stall=0):
        self.repos = repos
        self.stall = stall
        """Seconds of silence in the middle of each file."""
        self.requests = []

    def handle(self, exchange):
        path = exchange.path.partition("?")[0]
        self.requests.append((exchange.command, path))
        listing = re.fullmatch(r"/api/models/([^/]+/[^/]+)", path)
        file = re.fullmatch(r"/([^/]+/[^/]+)/resolve/\w+/(.+)", path)
        if listing and listing[1] in self.repos:
            siblings = [{"rfilename": name} for name in self.repos[listing[1]]]
            exchange.answer(200, {"id": listing[1], "sha": _COMMIT, "siblings": siblings})
        elif file and file[2] in self.repos.get(file[1], ()):
            self._send(exchange, self.repos[file[1]][file[2]])
        else:
            exchange.answer(403, {"error": "Forbidden"})

    def _send(self, exchange, data):
        etag = f'"{hashlib.sha256(data).hexdigest()}"'
        exchange.begin(200, {"Content-Length": len(data), "ETag": etag, "X-Repo-Commit": _COMMIT})
        if exchange.command == "GET":
            exchange.wfile.write(data[: len(data) // 2])
            exchange.pause(self.stall)
            exchange.wfile.write(data[len(data) // 2 :])
