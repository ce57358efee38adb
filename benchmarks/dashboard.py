"""The dashboard's peak memory while it runs builds that a visitor watches and downloads."""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.product import COMMAND, scratch_home
from engine.core.settings import load_settings

_PATIENCE_MS = 900_000


def _megabytes(pid: int, figure: str) -> int:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.findall(rf"{figure}:\s+(\d+)", status)[0]) // 1024


def _build(page: Page, url: str, description: str, blueprint: Path | None) -> None:
    page.goto(url)
    page.get_by_label("Description").fill(description)
    if blueprint:
        page.get_by_text("More options").click()
        page.locator("input[type=file]").set_input_files(blueprint)
        page.get_by_text(blueprint.name, exact=True).wait_for()
    page.get_by_role("button", name="Build it").click()
    with page.expect_download():
        page.get_by_role("button", name="Download ZIP").click()
    page.get_by_role("tab", name="Files").click()
    page.frame_locator("iframe").locator(".ace_content").wait_for()


def _await_port(port: int, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit("The dashboard did not start.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("description", help="built with the default model")
    parser.add_argument("--blueprint", type=Path, help="built after that, with no model")
    parser.add_argument("--rounds", type=int, default=5, help="how often the blueprint is built")
    arguments = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with scratch_home(), sync_playwright() as playwright:
        server = subprocess.Popen(
            [COMMAND, "ui", "--port", str(port)],
            env={**os.environ, "STREAMLIT_SERVER_HEADLESS": "true"},
            stdout=subprocess.DEVNULL,
        )
        try:
            _await_port(port, server)
            browser = load_settings().chromium or shutil.which("chromium")
            page = playwright.chromium.launch(executable_path=browser).new_page()
            page.set_default_timeout(_PATIENCE_MS)
            after_each = []
            blueprints = [arguments.blueprint] * arguments.rounds if arguments.blueprint else []
            for blueprint in [None, *blueprints]:
                _build(page, f"http://127.0.0.1:{port}", arguments.description, blueprint)
                after_each.append(_megabytes(server.pid, "VmRSS"))
            print(
                json.dumps(
                    {"peak_mb": _megabytes(server.pid, "VmHWM"), "after_each_mb": after_each}
                )
            )
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
