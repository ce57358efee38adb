"""Puts the demo rows together: how many, what they refer to, and who added them."""

from collections.abc import Callable, Mapping
from functools import cache
from random import Random

from ..blueprint import USER
from ..names import NamedApp, NamedEntity, NamedField, snake
from . import numbers, texts
from .dates import invent_dates
from .examples import Value, example
from .row import Row
from .vocabulary import words

Values = dict[str, Value]

_PEOPLE = 5
_ROWS = 8
_ROWS_WITH_PLAIN_NAMES = 5
_INVENTORS: Mapping[str, Callable[[Row, NamedField], Value]] = {
    "text": texts.text,
    "long_text": texts.long_text,
    **dict.fromkeys(("email", "url", "phone"), texts.contact),
    **dict.fromkeys(("integer", "number", "money"), numbers.number),
    "boolean": numbers.flag,
    "choice": lambda row, field: _choice(row, field),
}


def demo_data(app: NamedApp) -> dict[str, list[Values]]:
    """The rows of each table, as app/database/demo.json holds them."""
    sign_in = app.blueprint.sign_in
    people = _people(USER, _PEOPLE)
    entities = [app.entity(entity.id) for entity in app.blueprint.creation_order()]
    rows = {entity.entity.id: _named_rows(app, entity) for entity in entities}
    labels: dict[str, list[str | None]] = {id_: [r.label for r in rows[id_]] for id_ in rows}
    labels[USER] = list(people)
    tables = {"users": [_user(*pair) for pair in enumerate(people, 1)]} if sign_in else {}
    for place, entity in enumerate(entities):
        own = rows[entity.entity.id]
        for row in own:
            _link(row, labels, rows)
            _complete(row)
        # What others depend on was added earlier.
        newest = 1 + 30 * (len(entities) - 1 - place) // len(entities)
        tables[entity.plural] = [
            _stored(row, newest + len(own) - 1 - row.number, sign_in) for row in own
        ]
    return tables


def _named_rows(app: NamedApp, entity: NamedEntity) -> list[Row]:
    """Rows that hold their examples and their label, which other rows may mention."""
    sources = _example_rows(entity)
    label = entity.label_field
    is_person = any(
        texts.options(entity, field) in (texts.PERSON, ["{first}"])
        for field in entity.fields
        if field == label or (field.field.type == "text" and "name" in words(field.field.name))
    )
    rows = []
    for number, person in enumerate(_people(entity.entity.id, len(sources))):
        given = {f.key: example(f.field, sources[number]) for f in entity.fields}
        values: Values = {key: value for key, value in given.items() if value is not None}
        random = Random(f"{entity.entity.id} {number}")
        row = Row(entity, number, random, app.blueprint.currency, person, is_person, values=values)
        row.person = _given_name(row)
        if label and label.key not in values:
            values[label.key] = _INVENTORS[label.field.type](row, label)
        rows.append(row)
    return rows


def _example_rows(entity: NamedEntity) -> list[int]:
    """Which examples become rows. Good examples are never padded with invented rows."""
    label = entity.label_field
    most = max(len(field.field.examples) for field in entity.fields)
    if label:
        firsts = {example(label.field, row): row for row in reversed(range(most))}
        if named := sorted(row for value, row in firsts.items() if value is not None):
            return named
    if most >= 3:
        return list(range(most))
    if label is None or label.field.type == "email":
        return list(range(_ROWS))
    known = texts.options(entity, label) or []
    count = _ROWS if len(known) == 1 and "{" in known[0] else len(known)
    return list(range(count if count > 2 else _ROWS_WITH_PLAIN_NAMES))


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


def _link(row: Row, labels: Mapping[str, list[str | None]], rows: Mapping[str, list[Row]]) -> None:
    references = [(f, f.field.target) for f in row.entity.fields if f.field.target]
    used: set[tuple[str, int]] = set()
    guessed = []
    for place, (field, target) in enumerate(references):
        names = [(label or "").casefold() for label in labels[target]]
        wanted = str(row.values.pop(field.key, "")).casefold()
        if wanted and wanted in names:
            number = names.index(wanted)
        elif target == row.entity.entity.id:
            # A shallow tree: the first two rows lead the others.
            if row.number < 2:
                continue
            number = row.number % 2
        else:
            # Each lap shifts, so that pairs do not repeat, and nobody plays against themselves.
            number = (row.number + place * (1 + row.number // len(names))) % len(names)
            number = (number + ((target, number) in used)) % len(names)
            guessed.append((field, target))
        used.add((target, number))
        row.values[field.key] = number + 1
    targets = [target for _, target in references]
    for field, target in guessed:
        if target != USER and targets.count(target) == 1:
            row.values[field.key] = _shared(row, target, rows) or row.values[field.key]
    parents = (
        labels[target][int(str(row.values[field.key])) - 1]
        for field, target in references
        if target not in (USER, row.entity.entity.id)
    )
    row.parent = next(parents, None)


def _shared(row: Row, target: str, rows: Mapping[str, list[Row]]) -> Value:
    """A task's project is that of its milestone, if it has both."""
    for field in row.entity.fields:
        via, id_ = field.field.target, row.values.get(field.key)
        if via and via not in (USER, target) and isinstance(id_, int):
            other = rows[via][id_ - 1]
            for link in other.entity.fields:
                # Until a row is linked, it holds its example's text here.
                if link.field.target == target and isinstance(other.values.get(link.key), int):
                    return other.values[link.key]
    return None


def _complete(row: Row) -> None:
    for field in row.entity.fields:
        if field.key not in row.values and field.field.type in _INVENTORS:
            row.values[field.key] = _INVENTORS[field.field.type](row, field)
    row.values.update(invent_dates(row))


def _choice(row: Row, field: NamedField) -> str:
    choices = field.field.choices
    named = (c for c in choices if c.casefold() in (row.label or "").casefold().split())
    # Going round shows every choice; the stride keeps two fields from moving in step.
    lap = row.number // len(choices) * row.entity.fields.index(field)
    return next(named, choices[(row.number + lap) % len(choices)])


def _stored(row: Row, days_ago: int, sign_in: bool) -> Values:
    values: Values = {"id": row.number + 1}
    values |= {field.key: row.values.get(field.key) for field in row.entity.fields}
    values["created_at"] = (
        f"today-{days_ago} {row.random.randint(8, 17):02}:{row.random.randrange(60):02}"
    )
    if sign_in:
        people = (values[f.key] for f in row.entity.fields if f.field.target == USER)
        values["created_by_id"] = next(people, row.random.randint(1, _PEOPLE))
    return values


def _user(id_: int, name: str) -> Values:
    # A domain of their own leaves name@example.com free for whoever tries the app.
    email = f"{snake(name, 'user').replace('_', '.')}@demo.example.com"
    return {"id": id_, "name": name, "email": email, "created_at": "today-60 09:00"}


def _people(seed: str, count: int) -> list[str]:
    random, (firsts, lasts) = Random(seed), _common_names()
    pairs = zip(random.sample(firsts, count), random.sample(lasts, count), strict=True)
    return [f"{first} {last}" for first, last in pairs]


@cache
def _common_names() -> tuple[list[str], list[str]]:
    from faker.providers.person.en_US import Provider  # Slow to import.

    return list(Provider.first_names), list(Provider.last_names)
