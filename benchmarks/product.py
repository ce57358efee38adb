"""What the benchmarks share: the installed command, and a home that is not the user's."""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from engine.core.settings import load_settings

_PATIENCE_MS = 900_000
COMMAND = str(Path(sys.executable).with_name("repowright"))


@contextmanager
def scratch_home() -> Iterator[Path]:
    """The caches stay the user's, so they are warm."""
    with tempfile.TemporaryDirectory(prefix="repowright-benchmark-") as folder:
        os.environ["REPOWRIGHT_HOME"] = folder
        # Empty, so that it also hides the one in .env: that store is the user's.
        os.environ["REPOWRIGHT_DATABASE_URL"] = ""
        # The environment has benchmarks of its own.
        os.environ.setdefault("REPOWRIGHT_ENVIRONMENT", "false")
        yield Path(folder)


def positive(text: str) -> int:
    """An option's type."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def build_blueprint(blueprint: Path, home: Path) -> None:
    """A whole build, which must pass its checks."""
    output = tempfile.mkdtemp(dir=home)
    command = [COMMAND, "build", "--blueprint", str(blueprint), "--json", "--output", output]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"The build ended with status {done.returncode}:\n{done.stderr[-2000:]}")


@contextmanager
def dashboard_page() -> Iterator[tuple[Page, str, int]]:
    """A browser's page, with the address and the process id of a dashboard started for it."""
    port = free_port()
    server = subprocess.Popen(
        [COMMAND, "ui", "--port", str(port)],
        env={**os.environ, "STREAMLIT_SERVER_HEADLESS": "true"},
        stdout=subprocess.DEVNULL,
    )
    try:
        await_port(port, server)
        with sync_playwright() as playwright:
            browser = load_settings().chromium or shutil.which("chromium")
            page = playwright.chromium.launch(executable_path=browser).new_page()
            page.set_default_timeout(_PATIENCE_MS)
            yield page, f"http://127.0.0.1:{port}", server.pid
    finally:
        server.terminate()
        server.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def await_port(port: int, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit("The server did not start.")
