"""What each person sees: a row, the list, its figures, its export, and the search of everything."""

import csv
import io

from ...stacks.webapp.names import NamedEntity
from ..trial import Failed, Trial
from . import rows
from .cast import Cast
from .faults import Faults
from .gates import require
from .grants import holds_without_row
from .live import Account, Row
from .rows import address
from .values import WORD


def check_sight(trial: Trial, cast: Cast, faults: Faults) -> None:
    live, judge = cast.live, cast.judge
    everything: dict[str, list[Row]] = {}
    judge.forget()
    for entity in live.app.entities:
        with faults.noting(entity.entity.name):
            everything[entity.slug] = rows.listed(live, live.admin, entity)
            judge.learn(entity, everything[entity.slug])
    entities = [entity for entity in live.app.entities if entity.slug in everything]
    for user in cast.people:
        for entity in entities:
            with faults.noting(f"By {user.who}"):
                _reads_row(cast, user, entity)
            with faults.noting(f"By {user.who}"):
                _reads_lists(cast, user, entity, everything[entity.slug])
        if live.is_current:
            with faults.noting(f"By {user.who}"):
                _searches(cast, user, entities)
    routes = "rows, lists, figures, exports and the search" if live.is_current else "rows and lists"
    trial.log.append(f"Compared what each of them sees in {routes} with the grants")


def _reads_row(cast: Cast, user: Account, entity: NamedEntity) -> None:
    row_id = cast.kept.get(entity.entity.id)
    if row_id and (row := cast.judge.row(entity, row_id)):
        reply = cast.live.call(user, "GET", address(entity, row_id))
        require(reply, cast.judge.refusal(user, entity.entity.grants.read, entity, row))
        if reply.ok and entity.entity.anonymous and reply.json().get("created_by"):
            raise Failed(f"{reply.request} says who added a row that must be anonymous.")


def _reads_lists(cast: Cast, user: Account, entity: NamedEntity, everything: list[Row]) -> None:
    live, base = cast.live, address(entity)
    others = [f"{base}/stats", f"{base}/export.csv"] if live.is_current else []
    if not user.token and not holds_without_row(
        user, live.app.blueprint.permissions(entity.entity).read
    ):
        for path in (base, *others):
            require(live.call(user, "GET", path), (401,))
        return
    page = live.call(user, "GET", f"{base}?page_size={rows.PAGE_SIZE}").expect(200)
    shown, total = {row["id"] for row in rows.rows_in(page)}, page.json().get("total")
    for row in everything if cast.judge.is_certain(entity) else ():
        if cast.judge.reads(user, entity, row) != (row["id"] in shown):
            wrong = (
                "shows a row that they may not"
                if row["id"] in shown
                else "lacks a row that they may"
            )
            raise Failed(f"GET {base} {wrong} read (#{row['id']}).")
    for path in others:
        reply = live.call(user, "GET", path).expect(200)
        count = reply.json().get("value") if path.endswith("stats") else _records(reply.body) - 1
        if count != total:
            more = "more" if isinstance(count, int | float) and count > len(shown) else "other"
            raise Failed(f"GET {path} covers {more} rows than those that they may read.")


def _records(export: bytes) -> int:
    try:
        return sum(1 for _ in csv.reader(io.StringIO(export.decode("utf-8-sig"), newline="")))
    except (csv.Error, UnicodeError) as error:
        raise Failed(f"The export is not CSV in UTF-8: {error}") from None


def _searches(cast: Cast, user: Account, entities: list[NamedEntity]) -> None:
    reply = cast.live.call(user, "GET", f"/api/search?q={WORD}").expect(200)
    try:
        found = {r["path"]: [int(i["id"]) for i in r["items"]] for r in reply.json()["results"]}
    except (KeyError, TypeError, ValueError):
        raise Failed(f"{reply.request} did not answer with results: {reply.excerpt}") from None
    for entity in filter(cast.judge.is_certain, entities):
        ids = found.get(f"/{entity.slug}", [])
        if not all(cast.judge.reads(user, entity, cast.judge.row(entity, i)) for i in ids):
            raise Failed(f"{reply.request} finds {entity.plural} that they may not read.")
        kept = cast.kept.get(entity.entity.id)
        row = cast.judge.row(entity, kept) if kept else {}
        text = row.get(entity.label_field.key) if entity.label_field else None
        if (
            entity.findable
            and WORD in str(text)
            and not ids
            and cast.judge.reads(user, entity, row)
        ):
            raise Failed(f"{reply.request} misses {entity.plural} that they may read.")
