"""Puts the demo rows together: what they refer to, who added them and when."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from random import Random

from ..blueprint import USER
from ..names import NamedApp, NamedEntity, NamedField
from . import numbers, texts
from .accounts import accounts
from .constraints import Claim, claims, end_after_start, varied
from .covers import cover
from .dates import invent_dates
from .examples import Value, Values, read_value
from .links import link
from .moments import offset_of, relative
from .owners import World, share
from .row import CREATED_AT, CREATED_BY, Row
from .starts import example_rows

Tables = dict[str, list[Values]]
Drop = Callable[[Row, str], object]
"""Is told of a row that had to go, and why."""

_TURNS = 25
_INVENTORS: Mapping[str, Callable[[Row, NamedField], Value]] = {
    "text": texts.text,
    "long_text": texts.long_text,
    "markdown": texts.markdown,
    **dict.fromkeys(("email", "url", "phone"), texts.contact),
    **dict.fromkeys(("integer", "number", "money"), numbers.number),
    "boolean": numbers.flag,
    "choice": lambda row, field: _choice(row, field),
}


def demo_data(app: NamedApp) -> Tables:
    """The rows of each table, as app/database/demo.json holds them."""
    return tables_of(app, accounts(app), {}, lambda row, why: None)


def tables_of(
    app: NamedApp, users: list[Values], written: Mapping[str, list[Row]], drop: Drop
) -> Tables:
    """Completes the rows written for each entity, and invents those of the other entities."""
    entities = _in_order(app)
    rows: dict[str, dict[int, Row]] = {}
    for entity in entities:
        id_, parent = entity.entity.id, entity.entity.field(entity.entity.parent)
        parents = len(rows[parent.target or ""]) if parent else 0
        own = written[id_] if id_ in written else example_rows(app, entity, parents)
        rows[id_] = {row.id: row for row in own}
    world = World(app, users, rows)
    labels = {id_: {row.id: row.label for row in own.values()} for id_, own in rows.items()}
    labels[USER] = {int(str(user["id"])): str(user["name"]) for user in users}
    for entity in entities:
        for row in rows[entity.entity.id].values():
            _resolve(row, labels, written, drop)
    for entity in entities:
        _complete_rows(entity, world, drop)
    tables = {"users": users} if users else {}
    for entity in entities:
        tables[entity.plural] = [_stored(row, world) for row in rows[entity.entity.id].values()]
    return tables


def _in_order(app: NamedApp) -> list[NamedEntity]:
    """Each after all that it refers to, or failing that, after what it must refer to."""
    needs = {
        e.id: [f.target for f in e.fields if f.target and f.target not in (USER, e.id)]
        for e in app.blueprint.entities
    }
    with suppress(CycleError):
        return [app.entity(id_) for id_ in TopologicalSorter(needs).static_order()]
    return [app.entity(entity.id) for entity in app.blueprint.creation_order()]


def _resolve(
    row: Row,
    labels: Mapping[str, Mapping[int, str | None]],
    written: Mapping[str, object],
    drop: Drop,
) -> None:
    """Turns the numbers and labels in a row's references into ids."""
    keys = [(f.key, f.field.target, f.field.type) for f in row.entity.fields if f.field.target]
    for key, target, type_ in [*keys, (CREATED_BY, USER, "creator")]:
        if not isinstance(value := row.values.get(key), int | str | list):
            continue
        several = type_ == "references"
        wanted: Sequence[int | str] = value if isinstance(value, list) else [value]
        if several and isinstance(value, str) and not _id_of(value, labels[target]):
            wanted = [*value.split(",")]
        found = [_id_of(one, labels[target]) for one in wanted]
        ids = sorted({id_ for id_ in found if id_})
        if ids or not wanted:
            row.values[key] = [*ids] if several else ids[0]
        elif row.written and target in written:
            row.values[key] = [] if several else None
        else:
            del row.values[key]
            row.given.discard(key)
        if None in found and row.written and target in written:
            drop(row, f"{key} is {wanted[found.index(None)]!r}, which names no row")


def _id_of(wanted: int | str, labels: Mapping[int, str | None]) -> int | None:
    if isinstance(wanted, int):
        return wanted if wanted in labels else None
    text = wanted.strip().casefold()
    named = (id_ for id_, label in labels.items() if label and label.casefold() == text)
    return next(named, None) or next((id_ for id_ in labels if str(id_) == text), None)


def _complete_rows(entity: NamedEntity, world: World, drop: Drop) -> None:
    rows = world.rows[entity.entity.id]
    taken: set[Claim] = set()
    for row, age in zip([*rows.values()], _ages(entity, world), strict=True):
        known, contested = dict(row.values), set[str]()
        for turn in range(_TURNS):
            row.values = dict(known)
            _complete(row, world, age, turn)
            for field in entity.fields:
                if field.key in contested - row.given:
                    row.values[field.key] = varied(row, field, turn)
            end_after_start(row)
            clash = next((keys for keys, values in claims(row) if (keys, values) in taken), ())
            contested.update(clash)
            if not clash or row.given.issuperset(clash):
                break
        needed = [f for f in entity.fields if f.field.target and f.field.required]
        lost = [f for f in needed if f.field.target != USER and not world.referred(row, f)]
        if lost or clash:
            del rows[row.id]
            if clash:
                drop(row, f"an earlier row has the same {' and '.join(clash)}")
            elif not world.rows[lost[0].field.target or ""]:
                drop(row, f"{lost[0].key} is required, but its table has no rows")
        else:
            taken.update(claims(row))


def _complete(row: Row, world: World, age: timedelta, turn: int) -> None:
    fields = [f for f in row.entity.fields if f.key not in row.values and not f.field.formula]
    wanted = [field for field in fields if row.wants(field)]
    link(row, world, [f for f in wanted if f.field.target not in (None, USER)], turn)
    others = world.all_referred(row)
    row.referred = [other for other in others if other.entity is not row.entity]
    if world.users:
        share(row, world, [f for f in wanted if f.field.target == USER], turn)
    row.values.setdefault(CREATED_AT, _created(row, others, age))
    for field in fields:
        if field.field.default and field not in wanted:
            row.values[field.key] = read_value(field.field, field.field.default)
        elif field in wanted and field.field.type in _INVENTORS:
            row.values[field.key] = _INVENTORS[field.field.type](row, field)
    row.values.update(invent_dates(row))
    row.values.update({f.key: cover(row, f) for f in wanted if f.field.type in ("image", "file")})


def _ages(entity: NamedEntity, world: World) -> Iterator[timedelta]:
    """Oldest first, in bursts, and busier lately. Products and projects are older."""
    count, random = len(world.rows[entity.entity.id]), Random(entity.entity.id)
    holds = any(
        other.entity.nav or other.entity.parent != field.field.id
        for other, field in world.app.references_to(entity.entity.id)
    ) and not any(view.type in ("board", "calendar", "feed") for view in entity.entity.views)
    days = range(30, 56) if holds else range(1, 22)
    weights = [random.choice((1, 1, 4)) / (day + 6) for day in days]
    return iter(
        sorted(
            timedelta(days=-day, minutes=random.randrange(8 * 60, 18 * 60))
            for day in random.choices(days, weights, k=count)
        )
    )


def _created(row: Row, others: Sequence[Row], age: timedelta) -> str:
    """After what it refers to, and never later than the day of seeding begins."""
    for other in others:
        if (since := offset_of(str(other.values.get(CREATED_AT)))) is not None:
            age = max(age, since + timedelta(minutes=10 + 7 * row.number))
    return relative(min(age, timedelta(minutes=-1)), "datetime")


def _choice(row: Row, field: NamedField) -> str:
    choices = field.field.choices
    named = (c for c in choices if c.casefold() in (row.label or "").casefold().split())
    # Going round shows every choice; the stride keeps two fields from moving in step.
    lap = row.number // len(choices) * row.entity.fields.index(field)
    return next(named, choices[(row.number + lap) % len(choices)])


def _stored(row: Row, world: World) -> Values:
    values: Values = {"id": row.id}
    for field in (field for field in row.entity.fields if not field.field.formula):
        value, target = row.values.get(field.key), field.field.target
        # A row that an optional reference names may have been dropped since.
        kept = world.rows.get(target or "")
        if field.field.type == "references":
            ids = value if isinstance(value, list) else []
            value = [id_ for id_ in ids if kept is None or id_ in kept]
        elif kept is not None and value not in kept:
            value = None
        values[field.key] = bool(value) if field.field.type == "boolean" else value
    values[CREATED_AT] = row.values[CREATED_AT]
    if world.users:
        values[CREATED_BY] = row.values[CREATED_BY]
    return values
