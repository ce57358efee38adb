"""Works out computed fields from the rows that the API gave, with none of the app's code."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

from ...stacks.webapp.blueprint import Field
from ...stacks.webapp.blueprint.formulas import (
    Aggregate,
    Constant,
    Days,
    Operation,
    Size,
    Term,
    Value,
    read_formula,
)
from ...stacks.webapp.names import NamedApp, NamedEntity
from ..trial import Failed
from .live import Row

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ROUNDING = {"integer": Decimal("0.5"), "money": Decimal("0.005"), "number": Decimal(0)}
_FLOAT_ERROR = Decimal("1e-6")


class _Unknown(Exception):
    """It depends on rows that were not read."""


@dataclass(frozen=True)
class Sheet:
    app: NamedApp
    rows: Mapping[str, list[Row]]
    """By entity: all of its rows. One that has too many to read is left out."""

    def require(self, entity: NamedEntity, field: Field, row: Row) -> bool:
        """Raises `Failed` if the row's value is wrong. False if that cannot be told."""
        term = read_formula(field.formula, entity.entity, self.app.blueprint.by_id)
        key = entity.field(field.id).key
        try:
            wanted = self._value(term, entity, row)
        except _Unknown:
            return False
        if key not in row or not _close(_number(row[key]), wanted, _ROUNDING[field.type]):
            shown = None if wanted is None else f"{round(wanted, 6).normalize():f}"
            raise Failed(
                f"In row {row['id']}, {key} is {row.get(key)!r}, but `{field.formula}` is {shown}."
            )
        return True

    def _value(self, term: Term, entity: NamedEntity, row: Row) -> Decimal | None:
        def read(field: Field) -> object:
            return row.get(entity.field(field.id).key)

        match term:
            case Constant(value):
                return value
            case Value(field, None):
                return _number(read(field))
            case Value(field, Field() as link):
                other = self.app.entity(str(link.target))
                found = (r for r in self._all(other) if r["id"] == read(link))
                return _number(next(found, {}).get(other.field(field.id).key))
            case Days(start, end):
                return _days(read(start), read(end))
            case Size(field):
                return Decimal(len(ids) if isinstance(ids := read(field), list) else 0)
            case Operation(sign, first, second):
                left, right = self._value(first, entity, row), self._value(second, entity, row)
                if left is None or right is None or (sign == "/" and not right):
                    return None
                return Decimal(_OPERATORS[sign](left, right))
            case Aggregate():
                return self._aggregate(term, row["id"])
        raise _Unknown

    def _aggregate(self, term: Aggregate, row_id: int) -> Decimal | None:
        other = self.app.entity(term.entity.id)
        wanted = {other.field(f.id).key: value for f, value in ((term.link, row_id), *term.where)}
        rows = [r for r in self._all(other) if all(r.get(k) == v for k, v in wanted.items())]
        if term.field is None:
            return Decimal(len(rows))
        key = other.field(term.field.id).key
        numbers = [number for row in rows if (number := _number(row.get(key))) is not None]
        total = sum(numbers, Decimal(0))
        if term.function == "sum" or not numbers:
            return total if term.function == "sum" else None
        return {"avg": total / len(numbers), "min": min(numbers), "max": max(numbers)}[
            term.function
        ]

    def _all(self, entity: NamedEntity) -> list[Row]:
        if entity.entity.id not in self.rows:
            raise _Unknown
        return self.rows[entity.entity.id]


def _close(found: Decimal | None, wanted: Decimal | None, rounding: Decimal) -> bool:
    if found is None or wanted is None:
        return found is wanted
    return abs(found - wanted) <= rounding + _FLOAT_ERROR * max(Decimal(1), abs(wanted) / 10**6)


def _number(value: object) -> Decimal | None:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _days(start: object, end: object) -> Decimal | None:
    try:
        first, last = (datetime.fromisoformat(str(moment)) for moment in (start, end))
    except ValueError:
        return None
    first, last = (m.replace(tzinfo=m.tzinfo or UTC, microsecond=0) for m in (first, last))
    return Decimal(str((last - first).total_seconds())) / 86_400
