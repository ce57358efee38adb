"""Opens a page of the site, and notices all that goes wrong while it loads."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from playwright.sync_api import Browser, ConsoleMessage, Error, Page, Request, Response
from playwright.sync_api import TimeoutError as BrowserTimeout

from ...core.report import Finding, Screenshot
from ...stacks.site.files import references_in, text_in
from ..evidence import Device, Visit
from ..findings import shortened
from ..trial import Trial
from .serving import BASE, ORIGIN

_DEVICES: dict[Device, dict[str, Any]] = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 390, "height": 844},
        "device_scale_factor": 2,
        "is_mobile": True,
    },
}
_OUTSIDE = re.compile(f"^(?!{re.escape(ORIGIN)}/)https?:")
_PLACE = re.compile(rf"{re.escape(BASE)}([^\s:?#]+)[^\s:]*:(\d{{1,9}})")
_QUIET_MS = 250
"""How long a loaded page is watched for errors of its timers and first frames."""
_SETTLING = 3.0
_MAX_FINDINGS = 20
_SEEN = """() => ({
    ids: [...document.querySelectorAll("[id], a[name]")]
        .flatMap((node) => [node.getAttribute("id"), node.getAttribute("name")]).filter(Boolean),
    links: [...document.querySelectorAll("a[href], area[href]")]
        .filter((link) => typeof link.href === "string")
        .map((link) => [link.href, link.getAttribute("href"),
            link.getAttributeNames().some((name) => /^(on|data-|role|aria-controls)/.test(name))]),
    blank: !document.body || (!document.body.innerText.trim()
        && getComputedStyle(document.body).backgroundImage === "none"
        && ![...document.body.querySelectorAll("*")].some((node) => {
            const box = node.getBoundingClientRect();
            return box.width && box.height;
        })),
})"""


@dataclass(frozen=True)
class Link:
    address: str
    written: str
    scripted: bool
    """It looks like a control that a script handles."""


@dataclass
class Seen:
    """One page, once it has loaded."""

    findings: list[Finding] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    links: list[Link] = field(default_factory=list)
    blank: bool = False
    hung: bool = False


class Tab:
    def __init__(self, trial: Trial, page: Page, device: Device, *, services: bool) -> None:
        self._trial, self._page, self._device, self._services = trial, page, device, services
        self._patience = trial.settings.command_timeout / 6
        self._path, self._seen = "", Seen()
        self._pending: set[Request] = set()
        page.set_default_timeout(self._patience * 1000)
        page.on("pageerror", self._on_error)
        page.on("console", self._on_console)
        page.on("request", self._on_request)
        page.on("requestfinished", lambda request: self._pending.discard(request))
        page.on("requestfailed", lambda request: self._pending.discard(request))
        page.on("response", self._on_response)

    def open(self, path: str, *, screenshot: str = "") -> Seen:
        self._trial.commands.append(
            Visit(
                check=self._trial.name,
                path=BASE.removeprefix(ORIGIN) + path,
                device=self._device,
                signed_in=False,
                screenshot=bool(screenshot),
            )
        )
        self._path, self._seen = path, Seen()
        self._pending.clear()
        try:
            self._load(path)
            if screenshot:
                png = self._page.screenshot(animations="disabled")
                shot = Screenshot(title=screenshot, device=self._device, png=png)
                self._trial.screenshots.append(shot)
        except BrowserTimeout:
            self._seen.hung = True
            self._note(f"It was still busy after {self._patience:.0f} s. A script may never end.")
        seen, self._seen = self._seen, Seen()
        return seen

    def _load(self, path: str) -> None:
        try:
            self._page.goto(BASE + quote(path))
        except Error as error:
            # A page may send its visitor on before it has loaded.
            if not re.search("interrupted by another navigation|ERR_ABORTED", error.message):
                raise
        deadline = time.monotonic() + _SETTLING
        while True:
            self._page.wait_for_timeout(_QUIET_MS)
            # Unlike evaluate, this has a time limit, and outlives a redirect.
            handle = self._page.wait_for_function(f"() => JSON.stringify(({_SEEN})())")
            seen = json.loads(handle.json_value())
            waiting = self._pending or (seen["blank"] and not self._seen.findings)
            if not waiting or time.monotonic() > deadline:
                break
        if self._page.url.startswith(BASE):
            self._seen.ids, self._seen.blank = set(seen["ids"]), seen["blank"]
            self._seen.links = [Link(*link) for link in seen["links"]]

    def _note(self, message: str, place: str = "") -> None:
        """At the first line of the site's own that `place` names, or else at the page."""
        places = ((unquote(found[1]), int(found[2])) for found in _PLACE.finditer(place))
        own = (where for where in places if where[0] in self._trial.tree)
        path, line = next(own, (self._path, None))
        said = shortened(message.replace(BASE, "").replace(ORIGIN, ""), 500)
        finding = Finding(path=path, line=line, message=said)
        if finding not in self._seen.findings and len(self._seen.findings) < _MAX_FINDINGS:
            self._seen.findings.append(finding)

    def _on_error(self, error: Error) -> None:
        self._note(f"Uncaught {error.name or 'error'}: {error.message}", error.stack or "")

    def _on_console(self, message: ConsoleMessage) -> None:
        # The network's own events say more about a failed request.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            place = f"{message.location['url']}:{message.location['lineNumber'] + 1}"
            self._note(f"Console error: {message.text}", place)

    def _on_request(self, request: Request) -> None:
        if not _OUTSIDE.match(request.url):
            self._pending.add(request)
            return
        leaving = request.is_navigation_request() and request.frame == self._page.main_frame
        faked = self._services and request.resource_type in ("fetch", "xhr")
        if not (leaving or faked or self._is_icon(request)):
            self._note(f"It asks another site for {request.url}, so it would not work offline.")

    def _on_response(self, response: Response) -> None:
        if response.status < 400 or self._is_icon(response.request):
            return
        if response.url.startswith(BASE):
            self._note(f"It asks for {response.url}, which answers {response.status}.")
        else:
            self._note(f"It asks for {response.url}, which is outside the site's sub-path.")

    def _is_icon(self, request: Request) -> bool:
        own = references_in(self._path, text_in(self._trial.tree, self._path))
        names = (ref.address.rpartition("/")[2] for ref in own if ref.use == "icon")
        return request.url.rpartition("/")[2] in {"favicon.ico", *filter(None, names)}


@contextmanager
def open_tab(trial: Trial, browser: Browser, device: Device, *, services: bool) -> Iterator[Tab]:
    """With `services`, a script may try an outside address, as long as it copes with no answer."""
    context = browser.new_context(
        **_DEVICES[device], locale="en-US", timezone_id="UTC", accept_downloads=False
    )
    try:
        context.route(_OUTSIDE, lambda route: route.abort())
        yield Tab(trial, context.new_page(), device, services=services)
    finally:
        with suppress(Error):
            context.close()
