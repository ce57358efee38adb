"""Stores markup in every text field, and sees that the pages show it as text."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from playwright.sync_api import Browser

from ...stacks.webapp.blueprint.data import TEXTS
from ...stacks.webapp.names import NamedEntity, NamedField
from ..trial import Failed, Trial
from . import rows
from .faults import Faults
from .live import Account, Live, Row
from .pages import tabs
from .tour import Tour

_ROWS_FOR_CUSTOM_PAGES = 20
_ROWS_FOR_VIEWS = 2
_KEPT_TEXT = 30
_SEEN = """() => ({
    ran: window.markupRan ?? null,
    element: document.querySelector("[data-markup]")?.getAttribute("data-markup") ?? null,
    link: [...document.querySelectorAll("a[href]")].some(
        (a) => a.protocol === "javascript:" && a.href.includes("markupRan")),
    shown: document.body.textContent.includes("data-markup"),
})"""


def check_markup(trial: Trial, live: Live, browser: Browser, tour: Tour) -> None:
    faults, shown = Faults(), 0
    showing = [s for s in tour.stops if (s.title and s.kind != "form") or s.kind == "search"]
    stops = [stop for stop in showing if stop.device == "laptop"]
    with _marked(trial, live, tour, {stop.viewer for stop in stops}) as fields:
        if not fields:
            trial.log.append("No field took markup, so there is none that a page could show")
            return
        for tab, group in tabs(trial, live, browser, stops):
            for stop in group:
                # A page may rightly reject such text. Its other faults are the `pages` check's.
                with suppress(Failed):
                    tab.open(stop.path)
                seen = tab.page.evaluate(_SEEN)
                shown += seen["shown"]
                with faults.noting(str(stop), stop.file):
                    _require_text(seen, fields)
                if seen["ran"] is not None:
                    tab.page.evaluate("() => delete window.markupRan")
    trial.log.append(f"Opened {len(stops)} pages, of which {shown} showed the markup as text")
    faults.conclude()
    if not shown:
        live.notes.append("No page showed the stored markup, so its escaping was not checked.")


def _require_text(seen: Row, fields: list[str]) -> None:
    advice = "Put stored text into the page as text, never as HTML."
    if seen["link"]:
        raise Failed(f"A javascript: address in stored Markdown became a link. {advice}")
    for key, what in (("ran", "ran as a script"), ("element", "became an element")):
        if seen[key] is not None:
            names = dict(enumerate(fields))
            field = names.get(int(seen[key])) if str(seen[key]).isdigit() else None
            raise Failed(f"Markup stored in {field or 'a text field'} {what}. {advice}")


def _markup(number: int, kind: str = "text") -> str:
    """The number tells which field it was stored in."""
    link = f"\n\n[link](javascript:markupRan={number})" if kind == "markdown" else ""
    return f'"><img data-markup={number} src=data:, onerror=markupRan={number}>{link}'


@contextmanager
def _marked(trial: Trial, live: Live, tour: Tour, viewers: set[Account]) -> Iterator[list[str]]:
    """Gives the fields' names. It goes into the rows that pages show, and comes out again."""
    fields: list[str] = []
    undo: list[tuple[Account, str, Row]] = []

    def store(user: Account, path: str, marked: Row, before: Row) -> bool:
        # A rule that crashes on such text is left for the `inputs` check to report.
        with Faults().noting():
            if live.call(user, "PATCH", path, marked).ok:
                undo.append((user, path, {key: before.get(key) for key in marked}))
                return True
        return False

    for entity in live.app.entities:
        texts = {len(fields) + n: named for n, named in enumerate(_texts(entity))}
        fields += [f"{entity.entity.name}.{named.field.name}" for named in texts.values()]
        stored: set[str] = set()
        for row in _shown_rows(live, tour, entity) if texts else ():
            path = rows.address(entity, row["id"])
            marked = {
                named.key: f"{str(row.get(named.key) or '')[:_KEPT_TEXT]} {row['id']} "
                + _markup(number, named.field.type)
                for number, named in texts.items()
            }
            if store(live.admin, path, marked, row):
                stored |= marked.keys()
            elif len(marked) > 1:
                stored |= {k for k, v in marked.items() if store(live.admin, path, {k: v}, row)}
        for named in texts.values():
            outcome = "holds markup" if named.key in stored else "took no markup, so was not tried"
            trial.log.append(f"{entity.entity.name}.{named.field.name} {outcome}")
    if people := sorted((user for user in viewers if user.token), key=lambda user: user.id):
        fields.append("an account's name")
    for user in people:
        account = live.call(user, "GET", "/api/auth/me").expect(200).json()
        store(user, "/api/auth/me", {"name": _markup(len(fields) - 1)}, account)
    yield fields if undo else []
    for user, path, before in reversed(undo):
        with Faults().noting():
            live.call(user, "PATCH", path, before)


def _texts(entity: NamedEntity) -> list[NamedField]:
    return [named for named in entity.written if named.field.type in TEXTS]


def _shown_rows(live: Live, tour: Tour, entity: NamedEntity) -> list[Row]:
    """Nothing tells which rows a custom page shows, so then many are marked."""
    if entity.entity.id not in tour.rows:
        return []
    viewer, opened = tour.rows[entity.entity.id]
    custom = any(stop.file for stop in tour.stops)
    most = _ROWS_FOR_CUSTOM_PAGES if custom or entity.entity.parent else _ROWS_FOR_VIEWS
    found = rows.listed(live, live.admin if custom else viewer, entity, most)
    return list({row["id"]: row for row in (opened, *found)}.values())
