"""As much of the Hugging Face hub as the product needs. Point HF_ENDPOINT at its `origin`."""

import hashlib
import re
from urllib.parse import parse_qs, unquote, urlsplit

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


class DatasetHub(Loopback):
    """`datasets` maps a name to its `files`, and perhaps `license`, `description` and `gated`."""

    def __init__(self, datasets):
        self.datasets = datasets
        self.sent = 0
        """The bytes of files."""
        self.searches, self.tokens = [], set()

    def handle(self, exchange):
        address = urlsplit(exchange.path)
        path, query = unquote(address.path), parse_qs(address.query)
        self.tokens.add(exchange.headers.get("Authorization"))
        if path == "/api/datasets":
            self.searches.append(words := query["search"][0])
            return exchange.answer(200, [self._info(n) for n in self.datasets if words in n])
        found = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/([\w-]+)/\w+/?(.*))?", path)
        if not found or found[1] not in self.datasets:
            return exchange.answer(401, {"error": "Not found"}, {"X-Error-Code": "RepoNotFound"})
        name, call, rest = found.groups()
        files = self.datasets[name]["files"]
        entries = [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for path, data in files.items()
        ]
        if call == "tree":
            within = [entry for entry in entries if entry["path"].rpartition("/")[0] == rest]
            return exchange.answer(200, within)
        if call == "paths-info":
            form = parse_qs(exchange.rfile.read(int(exchange.headers["Content-Length"])).decode())
            return exchange.answer(200, [e for e in entries if e["path"] in form["paths"]])
        if call != "resolve":
            return exchange.answer(200, self._info(name))
        if self.datasets[name].get("gated"):
            return exchange.answer(403, {"error": "Restricted"}, {"X-Error-Code": "GatedRepo"})
        return self._send_range(exchange, files[rest])

    def _info(self, name):
        dataset = self.datasets[name]
        card = {"license": dataset["license"]} if "license" in dataset else {}
        return {
            "id": name,
            "sha": _COMMIT,
            "gated": dataset.get("gated", False),
            "description": dataset.get("description", ""),
            "downloads": 7,
            "cardData": card,
            "tags": [f"license:{licence}" for licence in card.values()],
            "siblings": [{"rfilename": path} for path in dataset["files"]],
        }

    def _send_range(self, exchange, data):
        first, last = map(int, re.findall(r"\d+", exchange.headers["Range"]))
        part = data[first : last + 1]
        self.sent += len(part)
        span = f"bytes {first}-{first + len(part) - 1}/{len(data)}"
        exchange.begin(206, {"Content-Length": len(part), "Content-Range": span})
        exchange.wfile.write(part)
