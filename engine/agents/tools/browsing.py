"""browser: one tab on the project's server, driven by what a person would see in it."""

import base64
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from ...core.cancel import CancelToken
from ...sandbox import Sandbox
from ...sandbox.browser import BrowserFailed, Chromium, NoBrowser
from .observation import Mistake, Observation, clipped, joined, steady, trimmed
from .serving import Server

if TYPE_CHECKING:
    from playwright.sync_api import (
        Browser,
        ConsoleMessage,
        Dialog,
        Locator,
        Page,
        Request,
        Response,
    )

_ACTIONS = ("open", "click", "type", "press", "screenshot", "console")
# As a snapshot writes it, then perhaps which of several: `button "Delete" 2`.
_TARGET = re.compile(
    r'(?:- )?(?P<role>[a-z]+)? ?(?:"(?P<name>.*)"(?: \[[^"]*\])?:?)?(?: (?P<nth>[1-9][0-9]{0,3}))?'
)
_USUAL_SECONDS = 30
_FINDING_SECONDS = 1.5
_SETTLING_SECONDS = 2.0
_MAX_KEYS = 200
_MAX_MESSAGES = 200


class Visitor:
    def __init__(self, sandbox: Sandbox, server: Server, cancel: CancelToken, limit: float) -> None:
        self._sandbox, self._server, self._cancel = sandbox, server, cancel
        self._seconds = min(limit, _USUAL_SECONDS)
        self._chromium: Chromium | None = None
        self._page: Page | None = None
        self._console: list[str] = []
        self._news: list[str] = []
        self._pending: set[Request] = set()
        self._server_broke = False

    def act(self, action: str, target: str = "", text: str = "") -> Observation:
        action, target = action.strip().lower(), target.strip()
        if action not in _ACTIONS:
            raise Mistake(f"action must be one of {', '.join(_ACTIONS)}.")
        if action == "open":
            path = self._server.target(target or text)
            target = self._server.origin + path
        elif not self._page:
            raise Mistake('No page is open. Call serve, then browser(action="open", target="/").')
        elif action in ("click", "type") and not target:
            raise Mistake(f'{action} needs a target, such as button "Save", a label or a text.')
        elif action == "press" and not 0 < len((text or target).split()) <= _MAX_KEYS:
            raise Mistake(f'press needs 1 to {_MAX_KEYS} keys in text, such as "ArrowLeft Enter".')
        self._chromium = self._chromium or Chromium(self._sandbox, self._cancel, _USUAL_SECONDS)
        self._server.news()
        try:
            return self._chromium.use(partial(self._act, action, target, text), self._seconds)
        except NoBrowser as missing:
            self.close()
            raise Mistake(joined(str(missing), steady(missing.output))) from None
        except BrowserFailed as failure:
            self.close()
            raise Mistake(
                f"{_reason(str(failure))} The page may be in an endless loop. Open it again."
            ) from None

    def close(self) -> None:
        if self._chromium:
            self._chromium.close()
        self._chromium = self._page = None

    def _act(self, action: str, target: str, text: str, browser: "Browser") -> Observation:
        """Runs in the browser's thread."""
        from playwright.sync_api import Error

        page = self._page = self._page or self._new_page(browser)
        if action == "console":
            page.wait_for_timeout(50)
            self._news.clear()
            return Observation(text=trimmed(steady("\n".join(self._console))) or "It is empty.")
        problem, image = "", ""
        try:
            if action == "screenshot":
                image = base64.b64encode(page.screenshot(animations="disabled")).decode()
            else:
                self._do(page, action, target, text)
        except Mistake as mistake:
            problem = str(mistake)
        except Error as error:
            problem = f"{action} failed. {_reason(error.message)}"
        self._settle(page)
        snapshot = trimmed(steady(page.locator("body, :root").last.aria_snapshot()), 2000)
        place = f"Page {clipped(self._local(page.url), 100)} {clipped(page.title(), 80)!r}"
        news, self._news = trimmed(steady("\n".join(dict.fromkeys(self._news))), 800), []
        broke, self._server_broke = self._server_broke, False
        log = self._server.complaint() if broke else ""
        said = joined(problem, place, snapshot, news, log, self._server.staleness())
        return Observation(text=said, failed=bool(problem), image=image)

    def _do(self, page: "Page", action: str, target: str, text: str) -> None:
        if action == "open":
            self._console.clear()
            self._pending.clear()
            # Going to the same address with a #fragment would not load the page afresh.
            if "#" in target:
                page.goto("about:blank")
            page.goto(target, timeout=self._seconds * 800)
        elif action == "click":
            _find(page, target).click()
        elif action == "type":
            field = _find(page, target)
            if field.evaluate("node => node.tagName") == "SELECT":
                field.select_option(text)
            else:
                field.fill(text)
        else:
            if target and text:
                _find(page, target).focus()
            for key in (text or target).split():
                page.keyboard.press(key)

    def _new_page(self, browser: "Browser") -> "Page":
        context = browser.new_context(
            viewport={"width": 1024, "height": 768},
            locale="en-US",
            timezone_id="UTC",
            reduced_motion="reduce",
            accept_downloads=False,
            service_workers="block",
        )
        page = context.new_page()
        page.set_default_timeout(self._seconds * 1000 / 6)
        # A file that was edited a moment ago must not come from the cache.
        devtools = context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.setCacheDisabled", {"cacheDisabled": True})
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self._on_crash(error.stack or error.message))
        page.on("dialog", self._on_dialog)
        page.on("request", lambda request: self._pending.add(request))
        page.on("requestfinished", lambda request: self._pending.discard(request))
        page.on("requestfailed", self._on_failure)
        page.on("response", self._on_response)
        return page

    def _settle(self, page: "Page") -> None:
        deadline = time.monotonic() + _SETTLING_SECONDS
        page.wait_for_timeout(100)
        while self._pending and time.monotonic() < deadline:
            while self._pending and time.monotonic() < deadline:
                page.wait_for_timeout(20)
            # The page has yet to show the answer, and may ask for more.
            page.wait_for_timeout(50)
        self._pending.clear()

    def _note(self, message: str, *, urgent: bool = True) -> None:
        message = clipped(self._local(message), 400)
        for messages in (self._console, self._news) if urgent else (self._console,):
            messages.append(message)
            # The first ones hold the cause, and the last ones the present.
            if len(messages) > _MAX_MESSAGES:
                del messages[_MAX_MESSAGES // 2]

    def _local(self, text: str) -> str:
        return text.replace(self._server.origin, "")

    def _on_console(self, message: "ConsoleMessage") -> None:
        # The network's own events say more about a failed request.
        if not message.text.startswith("Failed to load resource"):
            self._note(f"console.{message.type}: {message.text}", urgent=message.type == "error")

    def _on_crash(self, stack: str) -> None:
        self._note("Uncaught " + " ".join(line.strip() for line in stack.split("\n")[:3]))

    def _on_dialog(self, dialog: "Dialog") -> None:
        from playwright.sync_api import Error

        self._note(f"Accepted {dialog.type}: {dialog.message}")
        with suppress(Error):
            dialog.accept(dialog.default_value)

    def _on_response(self, response: "Response") -> None:
        if response.status >= 400 and not response.url.endswith("/favicon.ico"):
            self._server_broke |= response.status >= 500
            self._note(f"{response.request.method} {response.url} answered {response.status}.")

    def _on_failure(self, request: "Request") -> None:
        self._pending.discard(request)
        # A page may call off a request whose answer it no longer needs.
        if request.failure != "net::ERR_ABORTED":
            self._note(f"{request.method} {request.url} failed: {request.failure}")


def _find(page: "Page", target: str) -> "Locator":
    """The one visible element that `target` means."""
    deadline = time.monotonic() + _FINDING_SECONDS
    while True:
        for locator, spelling, nth in _readings(page, target):
            visible = locator.filter(visible=True)
            count = visible.count()
            if count > 1 and not nth:
                raise Mistake(f"{count} elements match. Say which, as in: {spelling} 2")
            if count >= max(nth, 1):
                return visible.nth(max(nth, 1) - 1)
        if time.monotonic() > deadline:
            raise Mistake(f"Nothing visible matches {clipped(target, 100)}. Use a name from below.")
        page.wait_for_timeout(100)


def _readings(page: "Page", target: str) -> Iterator[tuple["Locator", str, int]]:
    """Exact ones first. Each comes with its spelling, and which of its matches is meant, or 0."""
    parts = _TARGET.fullmatch(target)
    role, name, number = parts.group("role", "name", "nth") if parts else (None, None, None)
    name, nth = name and name.replace('\\"', '"'), int(number or 0)
    words, which = (name, nth) if name else (target, 0)
    for exact in (True, False):
        if role and name:
            yield page.get_by_role(cast(Any, role), name=name, exact=exact), f'{role} "{name}"', nth
            continue
        for locator in (
            page.get_by_label(words, exact=exact),
            page.get_by_role("button", name=words, exact=exact),
            page.get_by_role("link", name=words, exact=exact),
            page.get_by_placeholder(words, exact=exact),
            page.get_by_text(words, exact=exact),
        ):
            yield locator, f'"{words}"', which
        if exact and role:
            yield page.get_by_role(cast(Any, role)), role, nth
        if exact and re.fullmatch(r"#[A-Za-z_][\w-]*", words):
            yield page.locator(words), f'"{words}"', which


def _reason(message: str) -> str:
    """Playwright's first line, and the line of its log that says what stood in the way."""
    first, *log = message.strip().split("\n")
    causes = [x.strip(" -") for x in log if re.search(r"element is not|intercepts pointer", x)]
    return clipped(" ".join([re.sub(r"^\w+\.\w+: ", "", first), *causes[-1:]]), 400)
