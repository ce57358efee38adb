"""What old rows are given for a field that they lack, as `fillers` decides it, in SQL."""

from collections.abc import Iterator

from ...backend.tables import Column, Table
from ...blueprint import NUMERIC, USER, Field
from ...sql.dialects import POSTGRES, text_literal
from ..crossing import label_of
from ..fillers import (
    CREATOR,
    FILLER_TEXTS,
    UNASSIGNED,
    clashing,
    counting_from,
    is_personal,
    usual_number,
)
from ..schema import Schema, entity_key

NOW = "(now() AT TIME ZONE 'UTC')"
_NAMELESS = text_literal(UNASSIGNED)
_AN_ACCOUNT = "(SELECT id FROM users ORDER BY is_admin DESC, password_hash IS NULL, id LIMIT 1)"
_quoted = POSTGRES.quoted


def for_rows(field: Field, *, distinct: bool) -> str:
    if field.target:
        return CREATOR
    if field.type == "datetime":
        return "created_at"
    if field.type == "date" and field.default in ("", "today"):
        return "CAST(created_at AS DATE)"
    if distinct and not field.default and field.type in FILLER_TEXTS:
        start, _, end = FILLER_TEXTS[field.type][1].partition("#")
        return f"{text_literal(start)} || id" + (f" || {text_literal(end)}" if end else "")
    if distinct and not field.default and field.type in NUMERIC:
        return f"{counting_from(field)} (id - 1)"
    return _constant(field)


def _constant(field: Field) -> str:
    if field.choices:
        return text_literal(field.start or "")
    if field.type in NUMERIC:
        return repr(usual_number(field))
    if field.type == "date" and field.default not in ("", "today"):
        return f"DATE {text_literal(field.default)}"
    truth = "TRUE" if field.default == "true" else "FALSE"
    fixed = {"date": f"CAST({NOW} AS DATE)", "datetime": NOW, "boolean": truth}
    return fixed.get(field.type) or text_literal(
        field.default or FILLER_TEXTS.get(field.type, ("",))[0]
    )


def linking(
    schema: Schema, table: Table, column: Column, reference: Field, name: str, wanted: str = ""
) -> Iterator[str]:
    """Gives a reference to each row that has none and meets `wanted`.

    `name` is that of the row to refer to, which is added if need be. Both may use `_row`.
    """
    lacking = f"_row.{_quoted(column.name)} IS NULL" + (f" AND {wanted}" if wanted else "")
    rows = f"{_quoted(table.name)} AS _row"
    yield from _adding(schema, reference, name, rows, lacking)
    found = _finding(schema, reference, name)
    yield f"UPDATE {rows}\n    SET {_quoted(column.name)} = {found}\n    WHERE {lacking};"


def _adding(schema: Schema, reference: Field, name: str, rows: str, lacking: str) -> Iterator[str]:
    if reference.target == USER:
        yield (
            "INSERT INTO users (name, email, is_admin, created_at, updated_at)\n"
            f"    SELECT {_NAMELESS}, 'unassigned@example.com', FALSE, {NOW}, {NOW}\n"
            "    WHERE NOT EXISTS (SELECT FROM users)\n"
            f"    AND EXISTS (SELECT FROM {rows} WHERE {lacking});"
        )
        return
    table = schema.tables[entity_key(reference.target or "")]
    values = _given(schema, reference, name)
    varying = ", ".join(v for v in _known(schema, reference, name).values() if "_row." in v)
    missing = f"{lacking} AND {_finding(schema, reference, name)} IS NULL"
    for column in table.columns:
        if column.nullable or column.primary_key or column.name in values:
            continue
        field = schema.field(table, column)
        if field and field.target:
            yield from _adding(schema, field, _NAMELESS, rows, missing)
            values[column.name] = _finding(schema, field, _NAMELESS)
        else:
            own = "0" if column.name == "rank" else NOW
            values[column.name] = _constant(field) if field else own
    firsts = f"SELECT min(_row.id) FROM {rows} WHERE {missing}"
    yield (
        f"INSERT INTO {_quoted(table.name)} ({', '.join(map(_quoted, values))})\n"
        f"    SELECT {', '.join(values.values())}\n    FROM {rows}\n"
        f"    WHERE _row.id IN ({firsts}{varying and f' GROUP BY {varying}'})\n"
        "    ORDER BY _row.id;"
    )


def _finding(schema: Schema, reference: Field, name: str) -> str:
    if reference.target == USER:
        return f"coalesce(_row.{CREATOR}, {_AN_ACCOUNT})"
    table = schema.tables[entity_key(reference.target or "")]
    same = " AND ".join(
        f"_other.{_quoted(key)} {'IS NOT DISTINCT FROM' if key == CREATOR else '='} {value}"
        for key, value in _known(schema, reference, name).items()
    )
    return f"(SELECT min(_other.id) FROM {_quoted(table.name)} AS _other WHERE {same})"


def _known(schema: Schema, reference: Field, name: str) -> dict[str, str]:
    """The values by which the row to refer to is found."""
    group = clashing(schema, reference).items()
    fixed = {key: _constant(field) if field else f"_row.{CREATOR}" for key, field in group}
    return fixed or _given(schema, reference, name)


def _given(schema: Schema, reference: Field, name: str) -> dict[str, str]:
    label = label_of(schema.app, reference)
    known = {label.key: name} if label else {"created_at": NOW}
    if is_personal(schema, schema.tables[entity_key(reference.target or "")]):
        known[CREATOR] = f"_row.{CREATOR}"
    return known
