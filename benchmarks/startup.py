"""Seconds until `repowright --help` has printed, and until a new dashboard takes a description.

The dashboard's time runs from starting `repowright ui` until text has been typed into its first
page. Chromium is open already, with an empty cache. The first start also makes the store.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from statistics import median

from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.product import COMMAND, await_port, free_port, positive, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.settings import load_settings

_HELPS = 20
_TYPED = "A calendar app"


def _command(*line: str) -> float:
    began = time.perf_counter()
    subprocess.run(line, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def _dashboard(browser: Browser) -> tuple[float, float]:
    """Until it listens, and until it is usable."""
    port = free_port()
    with browser.new_context() as context:
        page, began = context.new_page(), time.perf_counter()
        server = subprocess.Popen(
            [COMMAND, "ui", "--port", str(port)],
            env={**os.environ, "STREAMLIT_SERVER_HEADLESS": "true"},
            stdout=subprocess.DEVNULL,
        )
        try:
            await_port(port, server)
            listening = time.perf_counter() - began
            page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
            # A locator would look only twice a second by then.
            page.wait_for_function("() => document.querySelector('textarea:enabled')", polling=25)
            box = page.get_by_label("Description")
            box.fill(_TYPED)
            usable = time.perf_counter() - began
            expect(box).to_have_value(_TYPED)
            return listening, usable
        finally:
            server.terminate()
            server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--starts", type=positive, default=5, help="of the dashboard, after its first"
    )
    add_results_option(parser, "startup")
    arguments = parser.parse_args()
    with scratch_home():
        bare = [_command(sys.executable, "-c", "") for _ in range(_HELPS)]
        helps = [_command(COMMAND, "--help") for _ in range(_HELPS)]
        with sync_playwright() as playwright:
            path = load_settings().chromium or shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=path)
            first, *later = (_dashboard(browser) for _ in range(arguments.starts + 1))
    command = {"Python alone": median(bare), "median": median(helps), "worst": max(helps)}
    dashboard = {
        "listening, median": median(listening for listening, _ in later),
        "usable, median": median(usable for _, usable in later),
        "usable, worst": max(usable for _, usable in later),
        "usable, first start": first[1],
    }
    result = {
        name: {label: round(seconds, 3) for label, seconds in figures.items()}
        for name, figures in (("help", command), ("dashboard", dashboard))
    }
    panels = [
        Panel(title, bars_of(result[name] | {"target": target}))
        for name, title, target in (("help", "--help", 0.3), ("dashboard", "The dashboard", 3))
    ]
    publish(arguments.results, result, "Seconds to start", panels)


if __name__ == "__main__":
    main()
