"""Keeps rows within what the app's database and API accept."""

import re
from collections.abc import Hashable, Iterator
from datetime import timedelta

from ..names import NamedEntity, NamedField
from . import numbers
from .examples import MAX_TEXT, Value
from .moments import in_order, shifted
from .row import CREATED_BY, Row

Claim = tuple[tuple[str, ...], Hashable]
"""The keys of a unique group, and a row's values for them."""


def claims(row: Row) -> Iterator[Claim]:
    for keys in _unique_groups(row.entity):
        values = [row.values.get(key) for key in keys]
        if None not in values:
            yield keys, tuple(str(value).casefold() for value in values)


def varied(row: Row, field: NamedField, turn: int) -> Value:
    """Another value in place of an invented one that is taken."""
    value = row.values.get(field.key)
    match field.field.type:
        case _ if value is None:
            return None
        case "text":
            return f"{str(value)[: MAX_TEXT - 3].rstrip()} {turn + 1}"
        case "email":
            return re.sub("@", f"{turn + 1}@", str(value), count=1)
        case "url":
            return f"{value}/{turn + 1}"
        case "integer" | "number" | "money":
            return numbers.moved(row, field, turn)
        case "date" | "datetime":
            return shifted(str(value), timedelta(days=turn), field.field.type)
        case "choice":
            return field.field.choices[(row.number + turn) % len(field.field.choices)]
    return value


def end_after_start(row: Row) -> None:
    view = row.entity.entity.view("calendar")
    if view and view.field and view.end:
        first, last = row.entity.field(view.field), row.entity.field(view.end)
        start, end = row.values.get(first.key), row.values.get(last.key)
        if start and end and not in_order(str(start), str(end)):
            row.values[last.key] = shifted(str(start), timedelta(hours=1), last.field.type)


def _unique_groups(entity: NamedEntity) -> Iterator[tuple[str, ...]]:
    yield from ((field.key,) for field in entity.fields if field.field.unique)
    for group in entity.entity.unique_together:
        yield tuple(entity.field(n).key if entity.entity.field(n) else CREATED_BY for n in group)
