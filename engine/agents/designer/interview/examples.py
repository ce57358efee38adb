"""Asks a small model for the demo values that plain code cannot guess."""

import csv
import re
from concurrent.futures import Executor

from ....stacks.webapp.blueprint import Blueprint, Entity, Field
from ....stacks.webapp.demo.texts import options
from ....stacks.webapp.names import NamedEntity, name_app
from ...wording import line
from . import grammars
from .questions import Questions

_ROWS = 4
# Each column costs a second or two.
_COLUMNS = 11
_COLUMNS_PER_TABLE = 3


def with_examples(blueprint: Blueprint, questions: Questions, pool: Executor) -> Blueprint:
    wanted = [_wanted(named) for named in name_app(blueprint).entities]
    # Every table gets its first column before any gets a second.
    ranked = sorted((rank, table) for table, fs in enumerate(wanted) for rank in range(len(fs)))
    granted = [table for _, table in ranked[:_COLUMNS]]
    entities = [
        pool.submit(with_rows, entity, wanted[table][: granted.count(table)], questions)
        for table, entity in enumerate(blueprint.entities)
    ]
    return blueprint.model_copy(update={"entities": tuple(each.result() for each in entities)})


def _wanted(named: NamedEntity) -> list[Field]:
    """The label first, then what has to agree with it."""
    label = named.label_field
    texts = [f for f in named.fields if f.field.type == "text" and f != label]
    unknown = [f.field for f in texts if not options(named, f)]
    if not label or label.field.type != "text":
        return unknown[:2]
    # The frame fills in the names of people, and codes, by itself.
    if not unknown and any("{" in option for option in options(named, label) or ()):
        return []
    prices = [f.field for f in named.fields if f.field.type == "money"]
    return [label.field, *prices[:1], *unknown][:_COLUMNS_PER_TABLE]


def with_rows(entity: Entity, columns: list[Field], questions: Questions) -> Entity:
    rows = _ask_rows(entity, columns, questions) if len(columns) > 1 else []
    if columns and not rows:
        columns = columns[:1]
        rows = _ask_rows(entity, columns, questions)
    values = {column.id: tuple(row[n] for row in rows) for n, column in enumerate(columns)}
    fields = [f.model_copy(update={"examples": values.get(f.id, ())}) for f in entity.fields]
    return entity.model_copy(update={"fields": tuple(fields)})


def _ask_rows(entity: Entity, columns: list[Field], questions: Questions) -> list[list[str]]:
    """Rows whose first values differ, or none if too few are any good."""
    is_list = len(columns) == 1
    reply = questions.ask(
        "values" if is_list else "rows",
        grammars.values(_ROWS) if is_list else grammars.rows(_ROWS, columns),
        f"Inventing example {entity.plural.lower()}",
        count=_ROWS,
        entity=entity,
        columns=columns,
    )
    lines = list(csv.reader(reply.splitlines(), skipinitialspace=True))
    given = [[value] for cells in lines[:1] for value in cells] if is_list else lines[1:]
    rows = [[_usable(value, entity) for value in row] for row in given if len(row) == len(columns)]
    distinct = list({row[0]: row for row in rows if row[0]}.values())
    return distinct if len(distinct) >= _ROWS - 1 else []


def _usable(value: str, entity: Entity) -> str:
    """Nothing for "Hive 1", a column's heading, or a value that the grammar cut short."""
    names = "|".join(re.escape(name) for name in (entity.name, *(f.name for f in entity.fields)))
    placeholder = rf"(?:(?:{names}|example) ?)+(?:\d+|[a-e])?"
    is_cut = len(value) > grammars.LONGEST_VALUE - 10  # it may stop a token short of the bound
    if is_cut or re.fullmatch(placeholder, value, re.IGNORECASE):
        return ""
    return line(re.sub(rf"^(?:{placeholder}:|\d\.) ", "", value, flags=re.IGNORECASE))
