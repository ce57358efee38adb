"""Rows for the checks, read and made through the app's own API."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from ...core.report import Finding
from ...stacks.webapp.blueprint import NUMERIC, USER
from ...stacks.webapp.checks import DEMO_PATH
from ...stacks.webapp.names import NamedApp, NamedEntity, NamedField
from ..trial import Failed
from .live import Account, Live, Row, is_row
from .server import Reply
from .values import DATES, FILES, as_sent, samples

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
REFUSALS = (400, 402, 403, 409, 422)
"""How custom code says no."""
PAGE_SIZE = 100
_DEMO_ROWS_TRIED = 4
_MORE_TRIED = 20


class Refused(Exception):
    """A rule, or a field that must be unique, rightly refused every row that was tried."""


def address(entity: NamedEntity, row_id: object = None) -> str:
    return f"/api/{entity.slug}" if row_id is None else f"/api/{entity.slug}/{row_id}"


def row_in(reply: Reply) -> Row:
    if not is_row(row := reply.json()):
        raise Failed(f"{reply.request} answered with a row that has no id.")
    return row


def rows_in(reply: Reply) -> list[Row]:
    items = reply.json().get("items")
    if not isinstance(items, list) or not all(map(is_row, items)):
        raise Failed(f"{reply.request} did not answer with a page of rows.")
    return items


def listed(live: Live, user: Account, entity: NamedEntity, size: int = PAGE_SIZE) -> list[Row]:
    """The newest rows that this account reads."""
    reply = live.call(user, "GET", f"{address(entity)}?page_size={size}")
    return [] if reply.status == 401 and not user.token else rows_in(reply.expect(200))


def demo_rows(live: Live, user: Account, entity: NamedEntity) -> list[Row]:
    """As `listed`, before anything is added: a crash then comes from the demo data."""
    try:
        return listed(live, user, entity, 20)
    except Failed as failure:
        cause, demo = failure.findings[0], live.tree.get(DEMO_PATH)
        if not (cause.line and demo and demo.origin == "agent"):
            raise
        message = f"The rows of {entity.plural} cannot be read: {cause.message}"
        raise Failed(Finding(path=DEMO_PATH, message=message)) from None


def fullest(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: sum(value not in (None, [], 0) for value in row.values()))


def in_order(app: NamedApp) -> list[NamedEntity]:
    """Each after those that it must refer to and, cycles aside, after those that it may."""
    waiting = [app.entity(entity.id) for entity in app.blueprint.creation_order()]
    ordered: list[NamedEntity] = []
    while waiting:
        ids = {named.entity.id for named in waiting}
        free = (
            named
            for named in waiting
            if not {field.target for field in named.entity.fields} & ids - {named.entity.id}
        )
        ordered.append(next(free, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


def upload(live: Live) -> str:
    if "image" not in live.uploads:
        reply = live.call(live.admin, "POST", "/api/uploads?name=check.png", PNG).expect(201)
        live.uploads["image"] = str(reply.json().get("url"))
    return live.uploads["image"]


def links(entity: NamedEntity, targets: Mapping[str, int]) -> Row:
    """Values for its references, given a row's id for each entity that has one."""
    return {
        named.key: [targets[target]] if named.field.type == "references" else targets[target]
        for named in entity.written
        if (target := named.field.target or "") in targets
    }


def must_send(named: NamedField) -> bool:
    field = named.field
    return field.required and not (field.default or field.transitions or field.type == "boolean")


def lacks_a_link(entity: NamedEntity, values: Row) -> bool:
    return any(n.field.target and must_send(n) and n.key not in values for n in entity.written)


def is_constrained(entity: NamedEntity) -> bool:
    return bool(entity.entity.unique_together) or any(f.unique for f in entity.entity.fields)


def made_up(live: Live, entity: NamedEntity, *, restricted: bool = True) -> Row:
    """All but references. Without `restricted`, only fields that any writer may set."""
    values = samples(entity, next(live.serial))
    values |= {n.key: upload(live) for n in entity.written if n.field.type in FILES}
    return values if restricted else unrestricted(entity, values)


def unrestricted(entity: NamedEntity, values: Row) -> Row:
    barred = {named.key for named in entity.fields if named.field.set_by is not None}
    return {key: value for key, value in values.items() if key not in barred}


def may_refuse(live: Live, entity: NamedEntity, reply: Reply) -> bool:
    """Whether a valid row may rightly get this answer."""
    ruled = reply.status in REFUSALS and live.has_rule(entity)
    return ruled or (reply.status == 409 and is_constrained(entity))


def add(
    live: Live, user: Account, entity: NamedEntity, values: Row, *, relink: bool = False
) -> tuple[Row, Row]:
    """What was sent, and the new row. If `values` are rightly refused, likelier ones are tried.

    With `relink`, those may refer to other rows than `values` do.
    """
    for sent in variations(live, entity, values, relink=relink):
        reply = live.call(user, "POST", address(entity), sent)
        if not may_refuse(live, entity, reply):
            return sent, row_in(reply.expect(201, f"by {user.who}" if user.token else ""))
    raise Refused(f"{reply.status} {reply.excerpt}")


def variations(live: Live, entity: NamedEntity, values: Row, *, relink: bool) -> Iterator[Row]:
    yield values
    fields = {named.key: named.field for named in entity.written if named.key in values}
    soon = samples(entity, next(live.serial) % 20, date.today())
    modest = values | {key: soon[key] for key in soon.keys() & values.keys()}
    for key, field in fields.items():
        if field.type in NUMERIC and not field.unique:
            one = Decimal(1) if field.max is None else min(field.max, Decimal(1))
            modest[key] = as_sent(field, one if field.min is None else max(field.min, one))
    yield modest
    yield {
        named.key: modest[named.key]
        for named in entity.written
        if named.key in modest and (must_send(named) or named.field.target)
    }
    # The demo rows belong to the domain, so a rule is likelier to accept their values.
    for number, row in enumerate(listed(live, live.admin, entity)[::-1][:_DEMO_ROWS_TRIED]):
        copied = {
            key: row[key]
            for key, field in fields.items()
            if key in row and not (field.transitions or field.type in FILES)
            if not field.unique and (relink or not field.target)
        }
        yield modest | copied
        if dates := [key for key in copied if fields[key].type in DATES and copied[key]]:
            weeks = 8 + 5 * number + next(live.serial) % 30
            yield modest | copied | {key: _later(copied[key], weeks) for key in dates}
    # The demo rows may have taken most values of a narrow field that must be unique.
    for _ in range(_MORE_TRIED if is_constrained(entity) else 1):
        fresh = samples(entity, next(live.serial))
        yield values | {key: fresh[key] for key in fresh.keys() & values.keys()}


def _later(moment: str, weeks: int) -> str:
    with suppress(ValueError, OverflowError, TypeError):
        return f"{date.fromisoformat(moment[:10]) + timedelta(weeks=weeks)}{moment[10:]}"
    return moment


def existing_targets(live: Live, entity: NamedEntity) -> dict[str, int]:
    """A row for each reference that it must have, made if there is none."""
    targets = {USER: live.admin.id} if live.app.blueprint.sign_in else {}
    for named in entity.written:
        if must_send(named) and (target := named.field.target) and target not in targets:
            targets[target] = some_row(live, live.app.entity(target))["id"]
    return targets


def some_row(live: Live, entity: NamedEntity) -> Row:
    """The fullest of the newest rows, or a new one where the app has no demo data."""
    if rows := demo_rows(live, live.admin, entity):
        return fullest(rows)
    values = made_up(live, entity) | links(entity, existing_targets(live, entity))
    return add(live, live.admin, entity, unrestricted(entity, values))[1]
