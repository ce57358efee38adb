"""Carries demo.json over to a new blueprint: its rows stay, and what is new is made up."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from ..blueprint import Field
from ..demo.accounts import accounts, whole
from ..demo.data import tables_of
from ..demo.examples import Value, Values, example, read_value
from ..demo.moments import relative
from ..demo.row import CREATED_AT, CREATED_BY
from ..demo.starts import begun
from ..names import NamedApp, NamedEntity, NamedField
from .carrying import usual_role
from .crossing import crossing, recoded, truth_choices, words_for_yes

Document = dict[str, list[dict[str, Any]]]
_STORED = {"type", "required", "choices", "target", "unique", "min", "max", "formula"}


def carried_demo(data: bytes, before: NamedApp, after: NamedApp) -> bytes:
    """The same bytes if the rows need no change, or if they are not rows at all."""
    if _shape(before) == _shape(after) or (document := _read(data)) is None:
        return data
    try:
        tables = _carried(document, before, after)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        # A value that was typed by hand is not of its field's kind. The checks will name it.
        return data
    if tables == document:
        return data
    return f"{json.dumps(tables, indent=2, ensure_ascii=False)}\n".encode(errors="replace")


def _carried(document: Document, before: NamedApp, after: NamedApp) -> Document:
    users = _users(document.get("users", []), before, after)
    known = {
        entity.entity.id: list(_rows(document, before, after, entity))
        for entity in after.entities
        if entity.entity.id in before.blueprint.by_id
    }
    for entity in reversed(after.blueprint.creation_order()):
        for field in entity.fields:
            # Rows that must refer to an empty table would have to go, so it is filled.
            if (
                field.required
                and known.get(entity.id, True)
                and known.get(field.target or "") == []
            ):
                del known[field.target or ""]
    begins = {
        id_: begun(after, after.entity(id_), [(n, values) for n, values, _ in rows], written=False)
        for id_, rows in known.items()
    }
    tables: Document = dict(tables_of(after, users, begins, lambda row, why: None))
    for id_, rows in known.items():
        extras = {number: extra for number, _, extra in rows}
        for row in tables[after.entity(id_).plural]:
            row |= {key: value for key, value in extras[row["id"]].items() if key not in row}
        _let_some_pass(tables[after.entity(id_).plural], before.entity(id_), after.entity(id_))
    ours = {"users", *(entity.plural for entity in before.entities)}
    return tables | {name: rows for name, rows in document.items() if name not in (*ours, *tables)}


def _let_some_pass(rows: list[dict[str, Any]], was: NamedEntity, entity: NamedEntity) -> None:
    """A new date that lies ahead in every row would never show what happens once it has passed."""
    bound = {id_ for view in entity.entity.views for id_ in (view.field, view.end)}
    bound.update(*entity.entity.unique_together, (named.field.id for named in was.fields))
    for named in entity.fields:
        field = named.field
        is_free = field.id not in bound and not (field.unique or field.examples or field.default)
        ahead = all(str(row.get(named.key)).startswith("today+") for row in rows)
        if field.type in ("date", "datetime") and is_free and ahead:
            for number, row in enumerate(rows[1::3]):
                row[named.key] = relative(timedelta(days=-2 - number, hours=17), field.type)


def _shape(app: NamedApp) -> object:
    """All that decides whether a demo row fits."""
    entities = {
        e.entity.id: (
            e.plural,
            e.entity.unique_together,
            [(view.type, view.field, view.end) for view in e.entity.views],
            {f.field.id: (f.key, f.field.model_dump(include=_STORED)) for f in e.fields},
        )
        for e in app.entities
    }
    return entities, app.blueprint.sign_in, [role.id for role in app.blueprint.roles]


def _read(data: bytes) -> Document | None:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return None
    fits = isinstance(document, dict) and all(
        isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
        for rows in document.values()
    )
    return document if fits else None


def _numbered(rows: list[dict[str, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """A row that names no id gets the next one, as it does in the database."""
    last = 0
    for row in rows:
        number = row["id"] if type(row.get("id")) is int else last + 1
        last = max(last, number)
        yield number, row


def _users(rows: list[dict[str, Any]], before: NamedApp, after: NamedApp) -> list[Values]:
    if not (before.blueprint.sign_in and after.blueprint.sign_in and rows):
        return accounts(after)
    roles, usual = [role.id for role in after.blueprint.roles], usual_role(after.blueprint)
    users: list[Values] = []
    for number, row in _numbered(rows):
        user = {"id": number, "name": "", **row, "is_admin": bool(row.get("is_admin"))}
        user["role"] = row["role"] if row.get("role") in roles else usual
        users.append({key: value for key, value in user.items() if roles or key != "role"})
    # The demo accounts of version 1 had no admin.
    if roles == [role.id for role in before.blueprint.roles] and any(u["is_admin"] for u in users):
        return users
    return users + whole(after, users)[len(users) :]


def _rows(
    document: Document, before: NamedApp, after: NamedApp, entity: NamedEntity
) -> Iterator[tuple[int, Values, dict[str, Any]]]:
    """Each row's id, the values that it keeps, and its keys that the blueprint knows nothing of."""
    was = before.entity(entity.entity.id)
    sources = {named.field.id: named for named in was.fields if not named.field.formula}
    own = {"id", CREATED_AT, CREATED_BY, *(named.key for named in was.fields)}
    own |= set() if entity.entity.view("board") else {"rank"}
    stamps = (CREATED_AT, CREATED_BY) if after.blueprint.sign_in else (CREATED_AT,)
    taken: set[object] = set()
    for place, (number, row) in enumerate(_numbered(document.get(was.plural, []))):
        values: Values = {key: row[key] for key in stamps if row.get(key)}
        for named in (named for named in entity.fields if not named.field.formula):
            field, source = named.field, sources.get(named.field.id)
            if source is None or crossing(source.field, field, before, after).way == "drop":
                value = example(field, place)
            elif (value := row.get(source.key)) is not None:
                value = _converted(value, source, field, document, before)
            elif not field.required and (source.key in row or not field.default):
                values[named.key] = None
            if value is not None:
                values[named.key] = value
        _make_way(entity, values, taken)
        yield number, values, {key: value for key, value in row.items() if key not in own}


def _converted(
    value: Any, source: NamedField, new: Field, document: Document, before: NamedApp
) -> Value:
    """None leaves the value to be made up."""
    old = source.field
    if old.target and old.target == new.target:
        ids = value if isinstance(value, list) else [value]
        return ids if new.type == "references" else next(iter(ids), None)
    if old.target:
        target = before.entity(old.target)
        row = dict(_numbered(document.get(target.plural, []))).get(value, {})
        return row.get(target.label_field.key) if target.label_field else None
    if old.choices and new.choices:
        return recoded(old, new).get(str(value), str(value))
    if (old.type, old.min, old.max) == (new.type, new.min, new.max):
        kept: Value = value
        return kept
    if old.type == "boolean" and new.choices and (pair := truth_choices(old, new)):
        return pair[0] if value else pair[1]
    if new.type == "boolean":
        return str(value).casefold() in words_for_yes(new)
    text = ("Yes" if value else "No") if old.type == "boolean" else str(value)
    return read_value(new, text, mend=True)


def _make_way(entity: NamedEntity, values: Values, taken: set[object]) -> None:
    """Values that an earlier row has, where that is no longer allowed, are made up again."""
    groups = [(f.field.id,) for f in entity.fields if f.field.unique]
    for group in (*groups, *entity.entity.unique_together):
        keys = [entity.field(id_).key if entity.entity.field(id_) else CREATED_BY for id_ in group]
        held = [values.get(key) for key in keys]
        claim = (group, *(str(value).casefold() for value in held))
        if None not in held and claim in taken:
            for key in keys:
                del values[key]
        taken.add(claim)
