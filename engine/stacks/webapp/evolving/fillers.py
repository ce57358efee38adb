"""What old rows are given for a field that they lack, as a migration's Python source."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from ..backend.tables import Column, Table
from ..blueprint import NUMERIC, USER, Field
from .crossing import label_of
from .schema import Schema, entity_key

UNASSIGNED = "Unassigned"
CREATOR = "created_by_id"
FILLER_TEXTS = {
    **dict.fromkeys(("text", "long_text", "markdown"), ("Not set", "Not set #")),
    "email": ("not-set@example.com", "not-set-#@example.com"),
    "url": ("https://example.com", "https://example.com/#"),
    "phone": ("000", "000 #"),
}
"""For all rows alike, and for each its own, where # is the row's id."""


def for_rows(field: Field, *, distinct: bool) -> str:
    """A value or a SQL expression, for `fill`."""
    if field.target:
        return f"sa.column({CREATOR!r})"
    if field.type == "datetime":
        return 'sa.column("created_at")'
    if field.type == "date":
        fixed = field.default not in ("", "today")
        return (
            f"sa.literal({_constant(field)})" if fixed else 'sa.func.date(sa.column("created_at"))'
        )
    if distinct and not field.default and field.type in FILLER_TEXTS:
        start, _, end = FILLER_TEXTS[field.type][1].partition("#")
        numbered = f'sa.literal({start!r}) + sa.cast(sa.column("id"), sa.String())'
        return f"{numbered} + {end!r}" if end else numbered
    if distinct and not field.default and field.type in NUMERIC:
        return f'{counting_from(field)} (sa.column("id") - 1)'
    return _constant(field)


def _constant(field: Field) -> str:
    if field.choices:
        return repr(field.start)
    if field.type in NUMERIC:
        return repr(usual_number(field))
    if field.type == "date" and field.default not in ("", "today"):
        day = date.fromisoformat(field.default)
        return f"dt.date({day.year}, {day.month}, {day.day})"
    fixed = {"date": "NOW.date()", "datetime": "NOW", "boolean": str(field.default == "true")}
    return fixed.get(field.type) or repr(field.default or FILLER_TEXTS.get(field.type, ("",))[0])


def usual_number(field: Field) -> float:
    """As it is stored: its default or 0, within its range."""
    number = Decimal(field.default or 0)
    number = number if field.min is None else max(number, field.min)
    return _stored(field, number if field.max is None else min(number, field.max))


def counting_from(field: Field) -> str:
    """`10 +`: the edge of its range, and the way into it."""
    downwards = field.min is None and field.max is not None
    edge = _stored(field, (field.max if downwards else field.min) or Decimal(0))
    return f"{edge} {'-' if downwards else '+'}"


def _stored(field: Field, number: Decimal) -> float:
    if field.type == "number":
        return float(number)
    return int(number * 100 if field.type == "money" else number)


def row_for(schema: Schema, reference: Field, name: str = repr(UNASSIGNED)) -> str:
    """The id of a row for `row` to refer to, which is added if need be. `name` is source too."""
    if reference.target == USER:
        return f"row[{CREATOR!r}] or an_account()"
    table = schema.tables[entity_key(reference.target or "")]
    label = label_of(schema.app, reference)
    known = {label.key: name} if label else {"created_at": "NOW"}
    if is_personal(schema, table):
        known[CREATOR] = f"row[{CREATOR!r}]"
    others = {
        column.name: _in_new_row(schema, table, column)
        for column in table.columns
        if not (column.nullable or column.primary_key or column.name in known)
    }
    if group := clashing(schema, reference):
        values = known | others
        known, others = {key: values.pop(key) for key in group}, values
    return f"row_in({table.name!r}, {_dict(known)}, {_dict(others)})"


def clashing(schema: Schema, reference: Field) -> dict[str, Field | None]:
    """Unique columns that a new row cannot vary. A row that has its values there must serve."""
    table = schema.tables[entity_key(reference.target or "")]
    label = label_of(schema.app, reference)
    fixed: dict[str, Field | None] = {CREATOR: None} if is_personal(schema, table) else {}
    for column in table.columns:
        field = schema.field(table, column)
        if field and not (column.nullable or field.target or (label and column.name == label.key)):
            fixed[column.name] = field
    group = next((group for group in table.unique if fixed.keys() >= {*group}), ())
    return {key: fixed[key] for key in group}


def tables_behind(schema: Schema, reference: Field) -> Iterator[str]:
    """The keys of the tables to which `row_for` may add a row."""
    yield entity_key(reference.target or "")
    if target := schema.app.blueprint.by_id.get(reference.target or ""):
        for field in target.fields:
            if field.target and field.required:
                yield from tables_behind(schema, field)


def is_personal(schema: Schema, table: Table) -> bool:
    """Where not everyone may read a row, a shared one would hide people's rows from them."""
    blueprint = schema.app.blueprint
    readers = blueprint.permissions(blueprint.by_id[table.entity or ""]).read
    shared_keys = any(CREATOR not in group for group in table.unique)
    return {"anyone", "signed_in"}.isdisjoint(readers) and not shared_keys


def _in_new_row(schema: Schema, table: Table, column: Column) -> str:
    if field := schema.field(table, column):
        return row_for(schema, field) if field.target else _constant(field)
    return "0" if column.name == "rank" else "NOW"


def _dict(values: dict[str, str]) -> str:
    return "{" + ", ".join(f"{name!r}: {code}" for name, code in values.items()) + "}"
