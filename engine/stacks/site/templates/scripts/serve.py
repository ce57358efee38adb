"""Serves the site on this machine only, as a static host would. An argument names a sub-path."""

import os
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parent.parent


class Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        path = unquote(self.path.partition("?")[0])
        # Dot files, such as .git and .env, are not part of the site.
        hidden = any(part.startswith(".") and part != ".well-known" for part in path.split("/"))
        if hidden or "\0" in path or not path.startswith(self.server.prefix):
            return self.send_error(404)
        return super().send_head()

    def translate_path(self, path):
        file = super().translate_path(path[len(self.server.prefix) - 1 :])
        page = f"{file}.html"
        return page if not Path(file).exists() and Path(page).is_file() else file

    def guess_type(self, path):
        # A browser refuses a module of any other type, and systems disagree on it.
        return "text/javascript" if path.endswith((".js", ".mjs")) else super().guess_type(path)

    def list_directory(self, path):
        return self.send_error(404)

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *arguments):
        """Stay quiet: the browser's own tools show each request."""


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, port, prefix="/"):
        super().__init__(("127.0.0.1", port), partial(Handler, directory=str(ROOT)))
        self.prefix = prefix
        self.address = f"http://127.0.0.1:{self.server_port}{prefix}"

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


def main():
    port = os.environ.get("PORT") or "8000"
    try:
        server = Server(int(port), *sys.argv[1:2])
    except (OSError, OverflowError, ValueError) as error:
        sys.exit(f"Port {port} cannot be used ({error}). Set PORT to a free one.")
    print(f"Serving {server.address} until Ctrl-C.", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
