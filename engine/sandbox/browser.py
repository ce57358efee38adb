"""Chromium runs in the sandbox, beside the app. Playwright drives it from outside."""

import asyncio
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, TypeVar

from ..core.cancel import CancelToken
from ..core.errors import MissingToolError, RepowrightError
from .devtools import relay
from .protocol import Process, Sandbox

if TYPE_CHECKING:
    from playwright.sync_api import Browser

# Chromium's own sandbox needs user namespaces, which ours withholds; ours is the boundary.
CHROMIUM_FLAGS = (
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-startup-window",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--hide-scrollbars",
    "--disable-software-rasterizer",
    "--disable-field-trial-config",
    "--disable-component-extensions-with-background-pages",
    # Even headless, each window would render its address bar's pop-ups, at a second apiece.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "BackForwardCache,Translate,OptimizationHints,MediaRouter",
)
_COMMAND = (
    f"exec chromium {' '.join(CHROMIUM_FLAGS)} --remote-debugging-port=0 "
    '--user-data-dir="$(mktemp -d)"'
)
_LISTENING = re.compile(r"DevTools listening on ws://127\.0\.0\.1:(\d+)(/[\w/-]+)\n")
_ADVICE = (
    "Install Chromium or Google Chrome (not as a snap), or set REPOWRIGHT_CHROMIUM to its "
    "program, then check again."
)
_NOT_FOUND = 127
_GLANCE_SECONDS = 0.1
_T = TypeVar("_T")


class NoBrowser(MissingToolError):
    """There is no browser to work with, through no fault of the page at hand."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """What Chromium printed, if it failed to start."""


class BrowserFailed(Exception):
    """The work did not succeed on this page."""


class Chromium:
    """Playwright belongs to the thread that starts it, so all work is sent to that thread.

    It starts at once, to be ready by the time that the app is.
    """

    def __init__(self, sandbox: Sandbox, cancel: CancelToken, patience: float) -> None:
        self._sandbox, self._cancel, self._patience = sandbox, cancel, patience
        self._stack = ExitStack()
        self._chromium = sandbox.spawn(_COMMAND)
        self._interrupt: Callable[[], object] = lambda: None
        self._thread = ThreadPoolExecutor(1, "browser")
        self._browser = self._thread.submit(self._connect)

    def use(self, work: Callable[["Browser"], _T], timeout: float) -> _T:
        from playwright.sync_api import Error

        browser = self._browser.result()
        if self._chromium.poll():
            raise NoBrowser("The browser did not survive an earlier check.")
        working, deadline = self._thread.submit(work, browser), time.monotonic() + timeout
        while not wait([working], _GLANCE_SECONDS).done:
            self._cancel.check()
            if time.monotonic() > deadline:
                self._chromium.stop()
                raise BrowserFailed(f"The browser was still busy after {timeout:.0f} s.")
        try:
            return working.result()
        except Error as error:
            self._cancel.check()
            raise BrowserFailed(error.message) from None

    def close(self) -> None:
        with suppress(RepowrightError):
            self._chromium.stop()
        # Most calls end with Chromium, but one that met its death halfway may wait for ever.
        idle = self._thread.submit(lambda: None)
        while not wait([idle], _GLANCE_SECONDS).done:
            self._interrupt()
        self._thread.submit(self._stack.close)
        self._thread.shutdown()

    def _connect(self) -> "Browser":
        port, path = _await_devtools(self._chromium, self._cancel, self._patience)
        from playwright.sync_api import Error, sync_playwright

        try:
            playwright = self._stack.enter_context(sync_playwright())
        except Exception:  # Playwright has no class of its own for this.
            if problem := driver_problem():
                raise NoBrowser(problem) from None
            raise
        address = self._stack.enter_context(relay(self._sandbox, port, path))
        try:
            browser = playwright.chromium.connect_over_cdp(address, timeout=self._patience * 1000)
        except Error as error:
            self._cancel.check()
            reason = error.message.partition("\n")[0]
            raise NoBrowser(f"The browser could not be driven ({reason}). {_ADVICE}") from None
        self._interrupt = _interrupter()
        return browser


def driver_problem() -> str:
    """Why Playwright cannot start, or nothing. Its own Node.js runs outside any sandbox."""
    command = [sys.executable, "-P", "-m", "playwright", "--version"]
    try:
        trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return ""  # The machine may only be busy.
    if trial.returncode == 0:
        return ""
    said = trial.stderr.decode(errors="replace").strip()
    start = "Playwright, which drives the browser, cannot start"
    if "libatomic" in said:
        return f"{start}. Install the system package libatomic1 (libatomic), then check again."
    reason = said.rpartition("\n")[2] or f"exit status {trial.returncode}"
    return f"{start} ({reason})."


def _interrupter() -> Callable[[], object]:
    """Lets another thread end this one's Playwright calls, each of which is a task on its loop."""
    loop = asyncio.get_running_loop()
    lasting = asyncio.all_tasks(loop)

    def cancel_calls() -> None:
        for task in asyncio.all_tasks(loop) - lasting:
            task.cancel()

    return lambda: loop.call_soon_threadsafe(cancel_calls)


def _await_devtools(chromium: Process, cancel: CancelToken, patience: float) -> tuple[int, str]:
    deadline = time.monotonic() + patience
    while not (found := _LISTENING.search(chromium.output())):
        ended = chromium.poll()
        if ended and ended.exit_code == _NOT_FOUND and "not found" in ended.output:
            raise NoBrowser(f"No browser was found. {_ADVICE}")
        if ended or time.monotonic() > deadline:
            raise NoBrowser(f"The browser did not start. {_ADVICE}", chromium.output())
        cancel.sleep(0.03)
    return int(found[1]), found[2]
