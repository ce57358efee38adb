"""A field's defaults, limits and moves, as Python source."""

from datetime import date
from decimal import Decimal

from ..blueprint import NUMERIC
from ..names import NamedField


def has_default(field: NamedField) -> bool:
    return bool(field.field.default or field.field.transitions)


def default_code(named: NamedField) -> str:
    """In terms of `now` and `user_id`."""
    field = named.field
    if field.choices:
        return repr(field.start)
    if field.type in NUMERIC:
        return number_code(Decimal(field.default), named)
    if field.type == "date" and field.default != "today":
        day = date.fromisoformat(field.default)
        return f"dt.date({day.year}, {day.month}, {day.day})"
    return {
        "date": "now.astimezone().date()",
        "datetime": "now",
        "boolean": str(field.default == "true"),
        "reference": "user_id",
        "references": "[user_id] if user_id else []",
    }.get(field.type, repr(field.default))


def number_code(number: Decimal | None, field: NamedField) -> str:
    if number is None:
        return "None"
    if field.field.type == "money":
        return f'Decimal("{number:.2f}")'
    return repr(int(number) if field.field.type == "integer" else float(number))


def is_limited(field: NamedField) -> bool:
    return field.field.min is not None or field.field.max is not None


def range_sql(field: NamedField) -> str:
    def stored(limit: Decimal) -> float:
        if field.field.type == "number":
            return float(limit)
        return int(limit * 100 if field.field.type == "money" else limit)

    limits = ((">=", field.field.min), ("<=", field.field.max))
    return " AND ".join(
        f'"{field.key}" {sign} {stored(limit)}' for sign, limit in limits if limit is not None
    )


def moves(field: NamedField) -> dict[str, list[str]]:
    """Where each choice may lead."""
    found: dict[str, list[str]] = {}
    for source, target in dict.fromkeys((m.source, m.target) for m in field.field.transitions):
        found.setdefault(source, []).append(target)
    return found


def guarded_moves(field: NamedField) -> dict[tuple[str, str], list[str]]:
    """The grants of each move that needs any. One that is listed twice takes those of both."""
    found: dict[tuple[str, str], list[str]] = {}
    for move in field.field.transitions:
        grants = ("anyone",) if move.by is None else move.by
        found.setdefault((move.source, move.target), []).extend(grants)
    return {move: grants for move, grants in found.items() if "anyone" not in grants}
