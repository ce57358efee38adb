"""Reads the demo rows that a model wrote, and makes the app's demo.json of them.

A table is a list of its column names followed by its rows as lists, or else a list of objects,
which is what comes out. So this reads its own output, and leaves it as it is.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeVar

from ....core.report import Finding
from ..blueprint import USER, Field
from ..names import NamedApp, NamedEntity, NamedField
from .accounts import accounts, whole
from .data import Tables, demo_data, tables_of
from .examples import MAX_TEXT, Value, Values, read_value
from .moments import read_moment
from .row import CREATED_AT, CREATED_BY, Row
from .starts import begun

PATH = "app/database/demo.json"
T = TypeVar("T")
Complain = Callable[[str], object]

_MOST_ROWS = 500
_MOST_FINDINGS = 20
_MOST_ID = 10**6
_CREATOR = ("createdbyid", "createdby", "creator", "by")
_CREATED = ("createdat", "created")
_IGNORED = ("id", "rank", "updatedat")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_FORMS = {
    "date": 'days from today, such as "+3", or YYYY-MM-DD',
    "datetime": 'days from today and a time, such as "+3 14:30"',
    "reference": "a row's number or name",
    "references": "a list of row numbers",
}


def inspect_demo(text: str, app: NamedApp) -> list[Finding]:
    """What cannot be mended safely, and so would be left out."""
    problems: list[str] = []
    _tables(text, app, problems.append)
    return [Finding(path=PATH, message=m) for m in dict.fromkeys(problems)][:_MOST_FINDINGS]


def completed(text: str, app: NamedApp) -> str:
    """The app's demo.json. Whatever the text is, the app can be seeded from it."""
    tables = _tables(text, app, lambda problem: None) or demo_data(app)
    return f"{json.dumps(tables, indent=2, ensure_ascii=False)}\n"


def _tables(text: str, app: NamedApp, complain: Complain) -> Tables | None:
    document = _document(text, complain)
    names = _by_names(app.entities, lambda e: (e.plural, e.entity.id, e.entity.plural, e.singular))
    users = accounts(app)
    written: dict[str, list[Row]] = {}
    offered = False
    for name, table in document.items():
        entity = names.get(name) or names.get(_folded(name))
        if name == "users" or (not entity and _folded(name) in (USER, "users", "accounts")):
            users = _users(table, app, complain) if users else []
        elif entity:
            given = list(_given(entity, table, complain, sign_in=bool(users)))
            written[entity.entity.id] = begun(app, entity, given, written=True)
            offered = offered or bool(table)
        else:
            known = ", ".join(entity.plural for entity in app.entities)
            complain(f"There is no table {_short(name)}. The tables are {known}.")
    if not written:
        complain("It holds none of the app's tables. Write one JSON object with a key for each.")
        return None
    own = [app.entity(id_).plural for id_ in written]
    for entity in _unneeded(app, written):
        written[entity.entity.id] = []

    def drop(row: Row, why: str) -> None:
        if row.written:
            complain(f"{row.entity.plural}, row {row.id}: {why[:200]}.")

    tables = tables_of(app, users, written, drop)
    return tables if not offered or any(tables[name] for name in own) else None


def _document(text: str, complain: Complain) -> Mapping[str, Any]:
    # A fence or a sentence around the object does no harm.
    body = text[max(text.find("{"), 0) :]
    body = _TRAILING_COMMA.sub(lambda found: found[1] or "", body)
    document: object = None
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(body)
    except (ValueError, RecursionError) as error:
        from json_repair import repair_json

        near = body[max(error.pos - 40, 0) :][:60] if hasattr(error, "pos") else ""
        complain(f"It is not valid JSON: {error}, near {near!r}.")
        with suppress(ValueError, RecursionError):
            document = repair_json(body, return_objects=True)
    return document if isinstance(document, dict) else {}


def _unneeded(app: NamedApp, written: Mapping[str, list[Row]]) -> Iterator[NamedEntity]:
    """An absent table is invented only if rows must refer to it, or it has examples."""
    needed = set()
    for entity in reversed(app.blueprint.creation_order()):
        has_examples = any(field.examples for field in entity.fields)
        if written.get(entity.id, entity.id in needed or has_examples):
            needed |= {field.target for field in entity.fields if field.required}
        elif entity.id not in written:
            yield app.entity(entity.id)


def _records(name: str, table: object, complain: Complain) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row with its id, which is its number unless it names one."""
    if isinstance(table, dict) and isinstance(table.get("rows"), list):
        table = [*([table["columns"]] if "columns" in table else []), *table["rows"]]
    if not isinstance(table, list):
        complain(f"{name} must be a list: its column names, and then its rows.")
        return
    columns = table[0] if table and isinstance(table[0], list) else None
    if columns is not None and len(table) == 2 and _is_nested(table[1], len(columns)):
        table = [columns, *table[1]]
    seen = set()
    for number, row in enumerate(table[columns is not None :][:_MOST_ROWS], 1):
        if columns is not None and isinstance(row, list) and len(row) <= len(columns):
            row = dict(zip(map(str, columns), row, strict=False))
        if not isinstance(row, dict):
            complain(f"{name}, row {number}: it must be a list with one value for each column.")
            continue
        id_ = row["id"] if type(row.get("id")) is int and 0 < row["id"] < _MOST_ID else number
        if id_ in seen:
            complain(f"{name}, row {number}: an earlier row has the id {id_}.")
        else:
            seen.add(id_)
            yield id_, row


def _is_nested(rows: object, width: int) -> bool:
    """Whether the rows were put in a list of their own."""
    return isinstance(rows, list) and all(isinstance(r, list) and len(r) == width for r in rows)


def _users(table: object, app: NamedApp, complain: Complain) -> list[Values]:
    if isinstance(table, list) and all(isinstance(name, str) for name in table):
        return accounts(app, [_name(name) for name in table])
    roles = _by_names(app.blueprint.roles, lambda role: (role.id, role.name))
    given: list[Values] = []
    for id_, record in _records("users", table, complain):
        text = _text(record.get("role"))
        role = roles.get(text) or roles.get(_folded(text))
        is_admin = record.get("is_admin") is True or (not role and _folded(text) == "admin")
        name = _name(_text(record.get("name")))
        role_id = role.id if role else None
        given.append({"id": id_, "name": name, "role": role_id, "is_admin": is_admin})
    return whole(app, given) if given else accounts(app)


def _given(
    entity: NamedEntity, table: object, complain: Complain, *, sign_in: bool
) -> Iterator[tuple[int, Values]]:
    fields = _by_names(entity.fields, lambda f: (f.key, f.name, f.field.id, f.field.name))
    for id_, record in _records(entity.plural, table, complain):
        values: Values = {}
        usable = True
        for column, raw in record.items():
            is_stamp = column in ("id", CREATED_AT, CREATED_BY)
            field = None if is_stamp else fields.get(column) or fields.get(_folded(column))
            if field is None:
                if _folded(column) in _CREATOR and sign_in and (who := _pointer(raw)):
                    values[CREATED_BY] = who
                elif _folded(column) in _CREATED and (at := read_moment(_text(raw), "datetime")):
                    values[CREATED_AT] = at
                elif _folded(column) not in (*_CREATOR, *_CREATED, *_IGNORED):
                    known = ", ".join(f.name for f in entity.fields if not f.field.formula)
                    complain(f"{entity.plural} has no column {_short(column)}. It has {known}.")
            elif not field.field.formula and not _take(values, field, raw):
                complain(
                    f"{entity.plural}, row {id_}: {field.name} is {_short(raw)}, but must be "
                    f"{_form(field.field)}."
                )
                usable = usable and not field.field.required
        if usable:
            yield id_, values


def _take(values: Values, named: NamedField, raw: object) -> bool:
    """Whether it fits. A required value that is missing is left to be filled in."""
    field = named.field
    if raw is None or not _text(raw).strip():
        if not field.required:
            values[named.key] = None
        return True
    value: Value
    if field.type == "references" and isinstance(raw, list):
        value = [pointer for one in raw if (pointer := _pointer(one))]
    else:
        value = _pointer(raw) if field.target else read_value(field, _text(raw), mend=True)
    if value is None and field.type in ("image", "file"):
        return True
    values[named.key] = value
    return value is not None


def _pointer(raw: object) -> int | str | None:
    return raw if type(raw) is int else _text(raw) if isinstance(raw, str) else None


def _text(raw: object) -> str:
    if isinstance(raw, float):
        return f"{Decimal(str(round(raw, 6))):f}"
    text = raw if isinstance(raw, str) else "" if raw is None else _json(raw)
    return _UNPRINTABLE.sub("", text)


def _json(raw: object) -> str:
    return json.dumps(raw, ensure_ascii=False)


def _name(text: str) -> str:
    return " ".join(_text(text).split())[: MAX_TEXT // 2].strip() or "Sam Rivera"


def _form(field: Field) -> str:
    if field.choices:
        return f"one of {', '.join(field.choices)}"
    return _FORMS.get(field.type, f"a valid {field.type}")


def _short(raw: object) -> str:
    return repr(_text(raw)[:60])


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _by_names(things: Iterable[T], names: Callable[[T], tuple[str, ...]]) -> dict[str, T]:
    """By each name, exact or folded. Earlier names win, and exact ones before all."""
    ranked = [(rank, name, thing) for thing in things for rank, name in enumerate(names(thing))]
    ranked.sort(key=lambda entry: -entry[0])
    return {_folded(n): thing for _, n, thing in ranked} | {n: thing for _, n, thing in ranked}
