"""Asks a small model for the demo values that plain code cannot guess."""

import csv
import re

from ....stacks.webapp.blueprint import Blueprint, Entity, Field
from ....stacks.webapp.demo.texts import options
from ....stacks.webapp.names import NamedEntity, name_app
from ..wording import line
from . import grammars
from .questions import Questions

_ROWS = 4
# Each column costs a second or two.
_COLUMNS = 9
_COLUMNS_PER_TABLE = 3


def with_examples(blueprint: Blueprint, questions: Questions) -> Blueprint:
    wanted = [_wanted(named) for named in name_app(blueprint).entities]
    # Every table gets its first column before any gets a second.
    ranked = sorted((rank, table) for table, fs in enumerate(wanted) for rank in range(len(fs)))
    granted = [table for _, table in ranked[:_COLUMNS]]
    entities = [
        _with_rows(entity, wanted[table][: granted.count(table)], questions)
        for table, entity in enumerate(blueprint.entities)
    ]
    return blueprint.model_copy(update={"entities": tuple(entities)})


def _wanted(named: NamedEntity) -> list[Field]:
    """The label first, then what has to agree with it. The frame invents people by itself."""
    label = named.label_field
    if not label or label.field.type != "text":
        return []
    texts = [f for f in named.fields if f.field.type == "text" and f != label]
    if any("{" in option for option in options(named, label) or ()):
        return [f.field for f in texts if not options(named, f)][:1]
    unknown = [f.field for f in texts if not any("{" in o for o in options(named, f) or ())]
    prices = [f.field for f in named.fields if f.field.type == "money"]
    return [label.field, *prices[:1], *unknown][:_COLUMNS_PER_TABLE]


def _with_rows(entity: Entity, columns: list[Field], questions: Questions) -> Entity:
    if not columns:
        return entity
    reply = questions.ask(
        "rows",
        grammars.rows(_ROWS, columns),
        f"Inventing example {entity.plural.lower()}",
        count=_ROWS,
        entity=entity,
        columns=columns,
    )
    rows = {
        row[0]: row
        for row in csv.reader(reply.splitlines()[1:], skipinitialspace=True)
        if len(row) == len(columns) and not _is_placeholder(row[0], entity, columns[0])
    }
    if len(rows) < _ROWS - 1:
        return entity
    values = {
        column.id: tuple("" if _is_placeholder(v, entity, column) else line(v) for v in given)
        for column, given in zip(columns, zip(*rows.values(), strict=True), strict=True)
    }
    fields = [f.model_copy(update={"examples": values.get(f.id, ())}) for f in entity.fields]
    return entity.model_copy(update={"fields": tuple(fields)})


def _is_placeholder(value: str, entity: Entity, field: Field) -> bool:
    """Whether it is "Hive 1", "Name A" or the column's heading."""
    names = "|".join(re.escape(name) for name in (entity.name, field.name))
    return bool(re.fullmatch(rf"(?:(?:{names})\s*)+(?:\d+|[a-e])?", value, re.IGNORECASE))
