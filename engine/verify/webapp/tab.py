"""One browser tab that notices everything that goes wrong in it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Error, Page, Request, Response
from playwright.sync_api import TimeoutError as BrowserTimeout

from ...core.report import Finding
from ..evidence import Device, Visit
from ..findings import shortened
from ..trial import Failed, Trial
from .live import Account, Live
from .rows import REFUSALS
from .server import ORIGIN, Reply
from .windows import window

NOWHERE = "/no/such/page/exists"
LOADED = """() => document.querySelector("main h1")
    && !document.querySelector("[aria-busy=true]") && document.fonts.status === "loaded" """
# As the browser's Forward button does, by way of an unknown address, since two views of one list
# have the same heading. False if the heading stays: then nothing shows that the app has moved, and
# the address is loaded afresh.
MOVE = """async (path) => {
    const heading = () => document.querySelector("main h1")?.textContent;
    const move = async (to) => {
        const before = heading();
        history.pushState(null, "", to);
        dispatchEvent(new PopStateEvent("popstate"));
        for (let tries = 0; tries < 120 && heading() === before; tries++)
            await new Promise((go) => setTimeout(go, 5));
        return heading() !== before;
    };
    return (location.pathname === "NOWHERE" || await move("NOWHERE")) && move(path);
}""".replace("NOWHERE", NOWHERE)
_SEEN = """(selector) => ({
    heading: document.querySelector("main h1")?.textContent ?? "",
    alert: [...document.querySelectorAll("main [role=alert]")].map((n) => n.innerText).join(" "),
    found: !selector || document.querySelector(selector) !== null,
})"""


class Tab:
    def __init__(self, trial: Trial, live: Live, page: Page, device: Device, user: Account) -> None:
        self.page = page
        self._trial, self._live, self._device, self._user = trial, live, device, user
        self.refusals: list[str] | None = None
        """While it is a list, what custom code may refuse is put there and is no problem."""
        self._patience = trial.settings.command_timeout / 6
        self.is_sound = False
        self._problems: list[str] = []
        self._pending: set[Request] = set()
        self._replies: list[Response] = []
        self._scrutinised: set[str] = set()
        page.set_default_timeout(self._patience * 1000)
        self._listeners: dict[Any, Callable[[Any], None]] = {
            "pageerror": lambda error: self._problems.append(f"Uncaught error: {error}"),
            "console": self._on_console,
            "request": lambda request: self._pending.add(request),
            "requestfinished": lambda request: self._pending.discard(request),
            "requestfailed": self._on_failure,
            "response": self._on_response,
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def stop_listening(self) -> None:
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def open(self, path: str, *, shows: str = "", pictured: bool = False) -> str:
        """Go to `path`, and give its heading. `shows` selects something that it must hold.

        From a sound page it moves within the app, as a person does, which is far quicker.
        """
        self._trial.commands.append(
            Visit(
                check=self._trial.name,
                path=path,
                device=self._device,
                signed_in=bool(self._user.token),
                screenshot=pictured,
            )
        )
        was_sound, self.is_sound = self.is_sound, False
        if not (was_sound and self.page.evaluate(MOVE, path)):
            try:
                # What the last page still does must not be put down to this one.
                if self.page.url != "about:blank":
                    self.page.goto("about:blank")
                for leftovers in (self._problems, self._replies, self._pending):
                    leftovers.clear()
                self.page.goto(ORIGIN + path)
            except BrowserTimeout:
                raise Failed(f"It did not load in {self._patience:.0f} s.") from None
        heading = self.settle(shows)
        self.is_sound = True
        return heading

    def reset(self) -> None:
        """What the page does from now on is of no interest, and the next is loaded afresh."""
        self.is_sound = False

    def settle(self, shows: str = "") -> str:
        """Wait until the page has all its data, and raise `Failed` for what went wrong."""
        self.wait_for(LOADED, "It never finished loading, or has no <h1> in its <main>.")
        seen = self.page.evaluate(_SEEN, shows)
        self._raise_problems()
        self._scrutinise()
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
        if failed := [reply for reply in self._replies if reply.status >= 400]:
            raise Failed(*map(self._explained, failed[:3]))
        if self._problems:
            raise Failed(*(shortened(problem, 500) for problem in self._problems[:3]))

    def _explained(self, response: Response) -> Finding:
        reply, request = _reply(response), _describe(response.request)
        with suppress(Error, UnicodeError):
            if sent := response.request.post_data:
                request += f" with {shortened(sent, 300)}"
        if reply.status >= 500:
            return self._live.crash(reply, request)
        return Finding(message=f"{request} answered {reply.status}. {reply.excerpt}")

    def _scrutinise(self) -> None:
        replies, self._replies = self._replies, []
        for response in replies:
            if response.status >= 400:
                self._replies.append(response)
            elif response.url not in self._scrutinised:
                self._scrutinised.add(response.url)
                self._live.scrutinise(_reply(response))

    def _on_console(self, message: ConsoleMessage) -> None:
        # The network's own events say more about a failed request.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self._problems.append(f"Console error: {message.text}")

    def _on_response(self, response: Response) -> None:
        if self.refusals is not None and response.status in REFUSALS:
            self.refusals.append(f"{_describe(response.request)} answered {response.status}")
        elif response.status >= 400 or response.request.resource_type in ("fetch", "xhr"):
            self._replies.append(response)

    def _on_failure(self, request: Request) -> None:
        self._pending.discard(request)
        # A page may call off a request whose answer it no longer needs.
        if request.failure != "net::ERR_ABORTED":
            self._problems.append(f"{_describe(request)} failed: {request.failure}")


def _reply(response: Response) -> Reply:
    body = b""
    with suppress(Error):  # A page that has moved on keeps no bodies.
        body = response.body()
    return Reply(_describe(response.request), response.status, body)


def _describe(request: Request) -> str:
    return f"{request.method} {request.url.removeprefix(ORIGIN)}"


@contextmanager
def open_tab(
    trial: Trial, live: Live, browser: Browser, device: Device, user: Account
) -> Iterator[Tab]:
    with window(browser, device, ORIGIN, user.token, lambda: tab.is_sound) as page:
        tab = Tab(trial, live, page, device, user)
        try:
            yield tab
        finally:
            tab.stop_listening()
