"""Begins an entity's rows: how many there are, and what is known of each before it is linked."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from ..names import NamedApp, NamedEntity
from . import texts
from .accounts import people
from .examples import Values, example
from .row import Row
from .vocabulary import words

_ROWS = 8
_ROWS_WITH_PLAIN_NAMES = 5
_MOST_ROWS = 24
_NAMES = 100


def example_rows(app: NamedApp, entity: NamedEntity, parents: int) -> list[Row]:
    """A reference holds its example's text, until the rows that it may name are known."""
    calendar = entity.entity.view("calendar")
    given: list[Values] = []
    for source in _sources(entity, parents):
        found = {f.key: example(f.field, source) for f in entity.fields if not f.field.formula}
        for field in entity.fields:
            # A fixed date would leave the calendar empty a month later.
            fixed = not str(found.get(field.key)).startswith("today")
            if calendar and field.field.id in (calendar.field, calendar.end) and fixed:
                found[field.key] = None
        given.append({key: value for key, value in found.items() if value is not None})
    rows = begun(app, entity, list(enumerate(given, 1)), written=False)
    _fill_every_column(entity, rows)
    return rows


def begun(
    app: NamedApp, entity: NamedEntity, given: Sequence[tuple[int, Values]], *, written: bool
) -> list[Row]:
    """Rows with these ids and values, and with a label, which other rows may mention."""
    label, board = entity.label_field, entity.entity.view("board")
    is_person = any(
        texts.options(entity, field) in (texts.PERSON, ["{first}"])
        for field in entity.fields
        if field == label or (field.field.type == "text" and "name" in words(field.field.name))
    )
    columns = len(entity.field(board.field).field.choices) if board and board.field else 0
    names = people(entity.entity.id, min(len(given), _NAMES))
    rows = []
    for number, (id_, values) in enumerate(given):
        random = Random(f"{entity.entity.id} {number}")
        row = Row(entity, number, random, app.blueprint.currency, names[number % _NAMES], is_person)
        row.id, row.values, row.given, row.written = id_, dict(values), {*values}, written
        row.favoured = max(columns, -(-2 * len(given) // 3))
        row.person = _given_name(row)
        if label and label.key not in values and row.wants(label):
            invent = texts.text if label.field.type == "text" else texts.contact
            row.values[label.key] = invent(row, label)
        rows.append(row)
    return rows


def _sources(entity: NamedEntity, parents: int) -> list[int]:
    """Which examples become rows. Good ones are padded only where a view would look empty."""
    label, board = entity.label_field, entity.entity.view("board")
    most = max(len(field.field.examples) for field in entity.fields)
    columns = len(entity.field(board.field).field.choices) if board and board.field else 0
    children = min(_MOST_ROWS, parents * 3 // 2 + 1) if parents else 0
    firsts = {example(label.field, row): row for row in reversed(range(most))} if label else {}
    if named := sorted(row for value, row in firsts.items() if value is not None):
        return named + list(range(most, most + columns - len(named)))
    if most >= 3:
        count = max(most, columns, children if entity.entity.view("comments") else 0)
    elif label is None or label.field.type == "email" or entity.entity.view("comments"):
        count = max(_ROWS, 2 * columns, children)
    else:
        known = texts.options(entity, label) or []
        count = _ROWS if len(known) == 1 and "{" in known[0] else len(known)
        count = max(count if count > 2 else _ROWS_WITH_PLAIN_NAMES, columns)
    return list(range(count))


def _fill_every_column(entity: NamedEntity, rows: Sequence[Row]) -> None:
    """Among the rows that the first account is sure to see."""
    if not (board := entity.entity.view("board")) or not board.field:
        return
    field, seen = entity.field(board.field), rows[: rows[0].favoured]
    for choice in field.field.choices:
        counts = Counter(row.values.get(field.key) for row in seen)
        if choice not in counts:
            fullest = None if None in counts else counts.most_common(1)[0][0]
            spare = next(row for row in seen if row.values.get(field.key) == fullest)
            spare.values[field.key] = choice


def _given_name(row: Row) -> str:
    """The person's name as the examples have it, so that the email address fits."""
    first, last = row.person.split()
    for field in row.entity.fields:
        if field.field.type == "text" and (value := row.values.get(field.key)):
            match texts.options(row.entity, field):
                case texts.PERSON:
                    return str(value)
                case ["{first}"]:
                    first = str(value)
                case ["{last}"]:
                    last = str(value)
    return f"{first} {last}"[:200]
