"""One browser tab that notices everything that goes wrong in it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Error, Page, Request, Response
from playwright.sync_api import TimeoutError as BrowserTimeout

from ...core.report import Screenshot
from ..evidence import Device, Visit
from ..findings import shortened
from ..trial import Failed, Trial
from .server import ORIGIN

DEVICES: dict[Device, dict[str, Any]] = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 390, "height": 844},
        "device_scale_factor": 2,
        "is_mobile": True,
        "has_touch": True,
    },
}
LOADED = """() => document.querySelector("main h1")
    && !document.querySelector("[aria-busy=true]") && document.fonts.status === "loaded" """
# As the browser's Forward button does. False if the heading stays: then nothing shows that the
# app has moved, and the address is loaded afresh.
MOVE = """async (path) => {
    const heading = () => document.querySelector("main h1")?.textContent;
    const before = heading();
    history.pushState(null, "", path);
    dispatchEvent(new PopStateEvent("popstate"));
    for (let tries = 0; tries < 60 && heading() === before; tries++)
        await new Promise((go) => setTimeout(go, 10));
    return heading() !== before;
}"""
_SEEN = """(selector) => ({
    heading: document.querySelector("main h1")?.textContent ?? "",
    alert: [...document.querySelectorAll("main [role=alert]")].map((n) => n.innerText).join(" "),
    found: !selector || document.querySelector(selector) !== null,
})"""


class Tab:
    def __init__(self, trial: Trial, page: Page, device: Device, *, signed_in: bool) -> None:
        self.page = page
        self._trial, self._device, self._signed_in = trial, device, signed_in
        self._patience = trial.settings.command_timeout / 6
        self._sound = False
        self._problems: list[str] = []
        self._pending: set[Request] = set()
        page.set_default_timeout(self._patience * 1000)
        page.on("pageerror", lambda error: self._problems.append(f"Uncaught error: {error}"))
        page.on("console", self._on_console)
        page.on("request", lambda request: self._pending.add(request))
        page.on("requestfinished", lambda request: self._pending.discard(request))
        page.on("requestfailed", self._on_failure)
        page.on("response", self._on_response)

    def open(self, path: str, *, shows: str = "", screenshot: str = "") -> str:
        """Go to `path`, and give its heading. `shows` selects something that it must hold.

        From a sound page it moves within the app, as a person does, which is far quicker.
        """
        self._trial.commands.append(
            Visit(
                check=self._trial.name,
                path=path,
                device=self._device,
                signed_in=self._signed_in,
                screenshot=bool(screenshot),
            )
        )
        was_sound, self._sound = self._sound, False
        if not was_sound:
            self._problems.clear()
        if not (was_sound and self.page.evaluate(MOVE, path)):
            self._pending.clear()
            try:
                self.page.goto(ORIGIN + path)
            except BrowserTimeout:
                raise Failed(f"It did not load in {self._patience:.0f} s.") from None
        heading = self.settle(shows)
        self._sound = True
        if screenshot:
            png = self.page.screenshot(animations="disabled")
            self._trial.screenshots.append(
                Screenshot(title=screenshot, device=self._device, png=png)
            )
        return heading

    def settle(self, shows: str = "") -> str:
        """Wait until the page has all its data, and raise `Failed` for what went wrong."""
        self.wait_for(LOADED, "It never finished loading, or has no <h1> in its <main>.")
        seen = self.page.evaluate(_SEEN, shows)
        self._raise_problems()
        if seen["alert"].strip():
            raise Failed(f"It shows an error: {shortened(' '.join(seen['alert'].split()), 300)}")
        if not seen["found"]:
            raise Failed(
                f"It shows “{shortened(seen['heading'], 80)}”, with nothing like `{shows}`."
            )
        return str(seen["heading"])

    def wait_for(self, condition: str, complaint: str) -> None:
        """Until `condition` holds with no request in flight. Gives up at the first problem."""
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            self._raise_problems()
            with suppress(BrowserTimeout):
                self.page.wait_for_function(condition, timeout=1000, polling=15)
                if not self._pending:
                    return
        raise Failed(complaint)

    def _raise_problems(self) -> None:
        if self._problems:
            raise Failed(*(shortened(problem, 500) for problem in self._problems[:3]))

    def _on_console(self, message: ConsoleMessage) -> None:
        # The network's own events say more about a failed request.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self._problems.append(f"Console error: {message.text}")

    def _on_response(self, response: Response) -> None:
        if response.status >= 400:
            self._problems.append(f"{_describe(response.request)} answered {response.status}.")

    def _on_failure(self, request: Request) -> None:
        self._pending.discard(request)
        # A page may call off a request whose answer it no longer needs.
        if request.failure != "net::ERR_ABORTED":
            self._problems.append(f"{_describe(request)} failed: {request.failure}")


def _describe(request: Request) -> str:
    return f"{request.method} {request.url.removeprefix(ORIGIN)}"


@contextmanager
def open_tab(trial: Trial, browser: Browser, device: Device, token: str | None) -> Iterator[Tab]:
    context = browser.new_context(
        **DEVICES[device],
        locale="en-US",
        timezone_id="UTC",
        reduced_motion="reduce",
        accept_downloads=False,
    )
    try:
        if token:
            context.add_init_script(f"localStorage.setItem('token', {json.dumps(token)})")
        yield Tab(trial, context.new_page(), device, signed_in=bool(token))
    finally:
        with suppress(Error):
            context.close()
