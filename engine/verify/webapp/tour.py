"""Which pages are opened, as whom, and which of them are pictured."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from ...stacks.webapp.blueprint import View
from ...stacks.webapp.names import NamedApp, NamedEntity, NamedPage, picture_title
from ..evidence import Device
from . import rows
from .faults import Faults
from .grants import holds_without_row
from .live import NOBODY, Account, Live, Row

SUBMIT = "main button[type=submit]"
PICTURES = ("home", "board", "calendar", "cards", "custom", "dashboard", "feed", "page", "table")
"""The kinds of page, from the one that is most worth showing."""
_MOST_PICTURES = 8
_MOST_OF_A_KIND = 3


@dataclass(frozen=True)
class Stop:
    path: str
    viewer: Account
    kind: str
    """Pages of one kind are made of the same parts."""
    title: str = ""
    shows: str = ""
    """A selector of something that it must hold."""
    columns: tuple[str, ...] = ()
    device: Device = "laptop"
    file: str | None = None
    """Of a custom page."""
    picture: int | None = None
    """Its screenshot's place among the others."""

    def __str__(self) -> str:
        who = "" if self.viewer.is_admin else f", as {self.viewer.who}" if self.viewer.token else ""
        out = ", signed out" if self.kind.startswith("signed out") else ""
        return f"{self.path}{who}{out}{', on a phone' if self.device == 'phone' else ''}"


@dataclass
class Tour:
    stops: list[Stop] = field(default_factory=list)
    rows: dict[str, tuple[Account, Row]] = field(default_factory=dict)
    """By entity: the row whose page is opened, and who sees it."""


def main_entity(app: NamedApp) -> NamedEntity:
    return max(app.entities, key=liveliness)


def liveliness(entity: NamedEntity) -> tuple[bool, bool, int]:
    """Choices, amounts and links make the liveliest table."""
    kinds = {named.field.type for named in entity.written} - {"long_text"}
    return entity.entity.nav, entity.label_field is not None, len(kinds)


def pattern_of(path: str) -> str:
    return re.sub(r"(?<=/)\d+(?=/|$)", ":id", re.split("[?#]", path)[0])


def plan(live: Live, faults: Faults) -> Tour:
    """As demo accounts where there are any, so that the pictures show an app in use."""
    app, tour = live.app, Tour()
    viewers = list(dict.fromkeys([*live.demo_accounts, live.admin]))
    boss = next((user for user in viewers if user.is_admin), live.admin)
    main = main_entity(app)
    standard = [Stop("/", viewers[0], "home", "Home")]
    for entity in (main, *(other for other in app.entities if other is not main)):
        with faults.noting(entity.entity.name):
            viewer, seen = _seen(live, entity, viewers)
            if seen:
                tour.rows[entity.entity.id] = viewer, rows.fullest(seen)
            standard += _entity_stops(live, entity, viewer, boss, seen)
    standard += _frame_stops(live, tour, viewers[0], boss)
    # A page of the blueprint's takes the place of a standard one at its path.
    taken = {page.page.path for page in app.pages}
    tour.stops = [stop for stop in standard if pattern_of(stop.path) not in taken]
    if any(named.page.path == "/" and "anyone" not in named.page.access for named in app.pages):
        tour.stops += [stop for stop in standard if stop.kind == "signed out: home"]
    for page in app.pages:
        with faults.noting(page.page.title):
            tour.stops += _page_stops(live, tour, page, viewers)
    tour.stops = _pictured(_told_apart(tour.stops, app), main)
    return tour


def _seen(live: Live, entity: NamedEntity, viewers: list[Account]) -> tuple[Account, list[Row]]:
    for viewer in viewers:
        if seen := rows.demo_rows(live, viewer, entity):
            return viewer, seen
    try:
        return live.admin, [rows.some_row(live, entity)]
    except rows.Refused as refusal:
        live.notes.append(
            f"No page of a single {entity.entity.name} was opened, as there is no demo row and "
            f"every made-up one was refused ({refusal})."
        )
        return live.admin, []


def _entity_stops(
    live: Live, entity: NamedEntity, viewer: Account, boss: Account, seen: list[Row]
) -> Iterator[Stop]:
    base, name = f"/{entity.slug}", entity.entity.name
    link = f'a[href^="{base}/"]:not([href^="{base}/new"])'
    views = [view for view in entity.entity.views if view.type != "comments"]
    if not entity.entity.view("table"):
        views.append(View(type="table"))
    for view in views:
        path = base if view is views[0] else f"{base}?view={view.type}"
        title = entity.entity.plural + ("" if view is views[0] else f": {view.type}")
        stop = Stop(path, viewer, view.type, title, f"main {link}" if seen else "")
        values = [row.get(entity.field(view.field).key) for row in seen] if view.field else []
        if view.type == "board":
            choices = entity.field(str(view.field)).field.choices
            stop = replace(stop, columns=choices, shows=stop.shows if any(values) else "")
        if view.type == "calendar":
            stop = replace(stop, shows="main [data-date]")
            if days := [date.fromisoformat(str(value)[:10]) for value in values if value]:
                day = min(days, key=lambda day: abs(day - date.today()))
                path += f"{'&' if '?' in path else '?'}date={day}"
                stop = replace(stop, path=path, shows=f"main [data-date] {link}")
        yield stop
    yield Stop(f"{base}/new", boss, "form", f"{name}: form", SUBMIT)
    if seen:
        row_id = rows.fullest(seen)["id"]
        yield Stop(f"{base}/{row_id}", viewer, "details", f"{name}: details")
        yield Stop(f"{base}/{row_id}/edit", boss, "form", shows=SUBMIT)


def _frame_stops(live: Live, tour: Tour, viewer: Account, boss: Account) -> Iterator[Stop]:
    app = live.app
    slugs = {entity.slug for entity in app.entities}
    extras = {
        "search?q=e": live.is_current,
        "users": bool(app.blueprint.roles),
        "outbox": bool(app.blueprint.services),
    }
    for path, exists in extras.items():
        if exists and (name := path.partition("?")[0]) not in slugs:
            yield Stop(f"/{path}", viewer if name == "search" else boss, name)
    if not app.blueprint.sign_in:
        return
    yield Stop("/account", viewer, "account")
    yield Stop("/", NOBODY, "signed out: home")
    public = [entity for entity in app.entities if "anyone" in entity.entity.grants.read]
    closed = [entity for entity in app.entities if entity not in public]
    for entity in (*public, *closed[:1]):
        yield Stop(f"/{entity.slug}", NOBODY, "signed out")
        if entity in public and entity.entity.id in tour.rows:
            yield Stop(
                f"/{entity.slug}/{tour.rows[entity.entity.id][1]['id']}", NOBODY, "signed out"
            )
    yield Stop("/login", NOBODY, "signed out: login", shows=SUBMIT)
    yield Stop("/register", NOBODY, "signed out: register", shows=SUBMIT)


def _page_stops(live: Live, tour: Tour, named: NamedPage, viewers: list[Account]) -> Iterator[Stop]:
    page, sign_in = named.page, live.app.blueprint.sign_in
    allowed = [user for user in viewers if not sign_in or holds_without_row(user, page.access)]
    viewer, path = next(iter(allowed), live.admin), page.path
    if page.entity:
        viewer, seen = _seen(live, live.app.entity(page.entity), allowed)
        if not seen:
            return
        path = path.replace(":id", str(rows.fullest(seen)["id"]))
    charts = any(block.type in ("chart", "figure") for block in page.blocks)
    kind = "custom" if page.custom else "dashboard" if charts else "page"
    file = named.file if page.custom else None
    stop = Stop(
        path, viewer, "home" if path == "/" else kind, picture_title(live.app, named), file=file
    )
    yield stop
    public = not page.entity or "anyone" in live.app.entity(page.entity).entity.grants.read
    if sign_in and "anyone" in page.access and public:
        yield replace(stop, viewer=NOBODY, kind="signed out", title="")
    if page.custom:
        yield replace(stop, device="phone")
        # Someone who has only just registered has no rows, which a page must also cope with.
        newcomer = live.account("Nat Newcomer", "a new account with no rows")
        if sign_in and not page.entity and holds_without_row(newcomer, page.access):
            yield replace(stop, viewer=newcomer, title="")


def _told_apart(stops: list[Stop], app: NamedApp) -> list[Stop]:
    """QA finds a custom page's picture by its title, so no standard page may have that one."""
    paths = {picture_title(app, named): pattern_of(named.page.path) for named in app.pages}
    return [
        stop
        if paths.get(stop.title) in (None, pattern_of(stop.path))
        else replace(stop, title=f"{stop.title}: {stop.kind}")
        for stop in stops
    ]


def _pictured(stops: list[Stop], main: NamedEntity) -> list[Stop]:
    """Numbers the stops that get a screenshot, and adds two of them again on a phone."""
    titled = [stop for stop in stops if stop.title and stop.device == "laptop"]
    ranked = [
        stop
        for kind in PICTURES
        for number, stop in enumerate(s for s in titled if s.kind == kind)
        if number < _MOST_OF_A_KIND or stop.file
    ]
    # QA looks at every custom page.
    chosen = [stop for number, stop in enumerate(ranked) if number < _MOST_PICTURES or stop.file]
    phones = [replace(stop, device="phone") for stop in chosen[:2]]
    for kind in ("details", "form"):
        chosen += [s for s in titled if s.kind == kind and s.path.startswith(f"/{main.slug}/")]
    places = {stop: place for place, stop in enumerate([*chosen, *phones])}
    return [replace(stop, picture=places.get(stop)) for stop in dict.fromkeys([*stops, *phones])]
