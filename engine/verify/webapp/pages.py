"""Opens every page, follows its links, and takes the screenshots."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from playwright.sync_api import Browser, Page

from ...core.report import Finding, Screenshot
from ...stacks.webapp.checks import DEMO_PATH
from ..trial import Failed, Trial
from .axe import Audit
from .faults import Faults
from .live import NOBODY, Live
from .tab import NOWHERE, Tab, open_tab
from .tour import Stop, Tour, pattern_of, plan
from .windows import DEVICES

_ENOUGH_FAULTS = 12
_MOST_LINKS = 40
_DAYS_IN_A_MONTH = 28
_GROSS_OVERFLOW = 1.25
_LINKS = """() => [...document.querySelectorAll("a[href]")]
    .filter((a) => a.origin === location.origin && a.protocol === location.protocol)
    .map((a) => [a.pathname + a.search, a.textContent.trim().slice(0, 60), !!a.closest("main")])"""
# The shell clips what sticks out, so the document's own width tells nothing. Elements in one that
# scrolls or clips on purpose are excused, as are decorations and drawers outside the flow.
_TOO_WIDE = """(limit) => {
    const excused = (n) => n.tagName !== "MAIN" && (
        ["absolute", "fixed"].includes(getComputedStyle(n).position)
        || getComputedStyle(n.parentElement).overflowX !== "visible" || excused(n.parentElement));
    const right = (n) => Math.round(n.getBoundingClientRect().right);
    const all = [...document.querySelectorAll("main *")];
    const wide = all.find((n) => right(n) > limit && !excused(n));
    return wide ? [right(wide), wide.cloneNode().outerHTML.slice(0, 250)] : null;
}"""


def check_pages(trial: Trial, live: Live, browser: Browser, tour: Tour, audit: Audit) -> None:
    """Fills in `tour` for the markup check, and runs `audit` on the pages while they are open."""
    faults = Faults()
    planned = plan(live, faults)
    tour.stops, tour.rows = planned.stops, planned.rows
    walk = _Walk(trial, live, audit, faults, {pattern_of(stop.path) for stop in tour.stops})
    tour.stops = [s for s in tour.stops if s.file in trial.spared.only_screens] or tour.stops
    try:
        for tab, stops in tabs(trial, live, browser, tour.stops):
            walk.through(tab, stops)
    finally:
        trial.screenshots.extend(picture for _, picture in sorted(walk.pictures.items()))
    faults.conclude()


def tabs(
    trial: Trial, live: Live, browser: Browser, stops: Iterable[Stop]
) -> Iterator[tuple[Tab, list[Stop]]]:
    """One for each viewer and device, since a new one must load the whole app."""
    groups: dict[object, list[Stop]] = {}
    for stop in stops:
        groups.setdefault((stop.viewer.token, stop.device), []).append(stop)
    for group in groups.values():
        with open_tab(trial, live, browser, group[0].device, group[0].viewer) as tab:
            yield tab, group


@dataclass
class _Walk:
    trial: Trial
    live: Live
    audit: Audit
    faults: Faults
    known: set[str]
    followed: set[object] = field(default_factory=set)
    pictures: dict[int, Screenshot] = field(default_factory=dict)
    not_found: str | None = None
    links_left: int = _MOST_LINKS

    def through(self, tab: Tab, stops: list[Stop]) -> None:
        if self.not_found is None:
            with self.faults.noting("An unknown address"):
                self.not_found = tab.open(NOWHERE)
        links: list[tuple[Stop, str, str]] = []
        for stop in stops:
            with self.faults.noting(str(stop), stop.file):
                self._open(tab, stop)
                links += self._new_links(tab.page, stop)
                self._inspect(tab.page, stop)
            if len(self.faults) >= _ENOUGH_FAULTS:
                raise Failed(*self.faults.findings(), "The remaining pages were not opened.")
        for source, path, text in links[: self.links_left]:
            self.links_left -= 1
            with self.faults.noting(f"{source}: the link “{text}” to {path}", source.file):
                self._follow(tab, path)

    def _open(self, tab: Tab, stop: Stop) -> None:
        heading = tab.open(stop.path, shows=stop.shows, pictured=stop.picture is not None)
        # A lost route causes no error: it shows what an unknown address shows.
        if heading == self.not_found and stop.path != "/":
            raise Failed(f"It shows “{heading}”, as an unknown address does.")
        self.trial.log.append(f"Opened {stop}")

    def _inspect(self, page: Page, stop: Stop) -> None:
        if stop.picture is not None:
            png = page.screenshot(animations="disabled")
            self.pictures[stop.picture] = Screenshot(title=stop.title, device=stop.device, png=png)
        if stop.device == "phone":
            if stop.file:
                _fits_a_phone(page)
            return
        self.audit.run(page, stop)
        for column in stop.columns:
            if not page.get_by_role("region", name=column, exact=True).count():
                raise Failed(f"The board has no column named “{column}”.")
        days = page.locator("main [data-date]")
        if stop.kind == "calendar" and days.count() < _DAYS_IN_A_MONTH:
            raise Failed(f"The calendar shows {days.count()} days, and not a month.")

    def _new_links(self, page: Page, stop: Stop) -> Iterator[tuple[Stop, str, str]]:
        """One link of each shape is followed, and of each shape again from a custom page."""
        for path, text, in_main in page.evaluate(_LINKS):
            source = stop if in_main else replace(stop, file=None)
            shape = "upload" if path.startswith("/api/uploads/") else pattern_of(path)
            key = (source.file, shape) if source.file and ":id" in shape else shape
            if key not in self.followed and key not in self.known:
                self.followed.add(key)
                yield source, path, text

    def _follow(self, tab: Tab, path: str) -> None:
        if path.startswith(("/api/", "/docs", "/openapi.json")):
            # A browser sends no token with a link.
            dead = self.live.call(NOBODY, "GET", path).status >= 400
        else:
            dead = tab.open(path) == self.not_found
        if dead:
            demo = self.live.tree.get(DEMO_PATH)
            in_demo_data = demo and f"]({path}".encode() in demo.data
            paths = sorted(known for known in self.known if not known.endswith(("/new", "/edit")))
            message = f"It leads nowhere. The app's pages include {', '.join(paths)}."
            raise Failed(Finding(path=DEMO_PATH if in_demo_data else None, message=message))
        self.trial.log.append(f"Followed a link to {path}")


def _fits_a_phone(page: Page) -> None:
    screen = DEVICES["phone"]["viewport"]["width"]
    if found := page.evaluate(_TOO_WIDE, screen * _GROSS_OVERFLOW):
        width, element = found
        raise Failed(
            f"It is {width} px wide on a screen of {screen} px, so it is cut off or scrolls "
            "sideways. Let this element and what it holds shrink or wrap, or put it in one with "
            f"overflow-x-auto: {element}"
        )
