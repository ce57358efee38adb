"""Makes a model's design hold the user's tables. It saw a sample, and this has seen every row."""

from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import Any

from inflection import pluralize, singularize
from pydantic import ValidationError

from ..blueprint import MAX_CHOICES, MAX_FIELDS, NUMERIC, Blueprint, Entity, Field, FieldType
from ..blueprint.data import TEXTS
from ..names import name_app, snake
from . import cells
from .columns import MOST, Column, Table
from .mapping import needs_a_value
from .matching import beside, entities_for, fields_for, why_unfillable
from .values import Unfit, reader_for

_PLAIN = {"choices": (), "min": None, "max": None, "default": "", "examples": ()}


def fitted(
    blueprint: Blueprint, tables: Sequence[Table], tell: Callable[[str], object]
) -> Blueprint:
    """Each table gets an entity and each column a field, as far as the design's rules allow."""
    design = _Design(blueprint, tell)
    homes = {name: entity.id for name, entity in entities_for(blueprint, tables).items()}
    for table in tables:
        if table.name not in homes and table.rows and (added := design.add_entity(table)):
            homes[table.name] = added
    for table in (table for table in tables if table.name in homes):
        design.fit(homes[table.name], table, loaded=set(homes.values()))
    return design.blueprint


class _Design:
    """Each amendment is tried alone, because a view or a formula may rest on what it changes."""

    def __init__(self, blueprint: Blueprint, tell: Callable[[str], object]) -> None:
        self.blueprint, self._tell = blueprint, tell

    def add_entity(self, table: Table) -> str | None:
        stem = snake(table.name.removesuffix(".csv"), "item").replace("_", " ")
        fields: list[Field] = []
        for column in table.columns[:MAX_FIELDS]:
            fields.append(_new_field(column, column.name, fields))
        for words in (singularize(stem), f"{singularize(stem)} record"):
            name, plural = words.capitalize(), pluralize(words).capitalize()
            entity = Entity(
                id=snake(name, "item"),
                name=name,
                plural=plural if plural != name else f"{name} list",
                fields=tuple(fields),
            )
            said = f"The design had no place for {table.name}, so {entity.plural} is added."
            if self._try((*self.blueprint.entities, entity), said):
                return entity.id
        return None

    def fit(self, id_: str, table: Table, loaded: set[str]) -> None:
        found = fields_for(self.blueprint.by_id[id_], table.columns)
        for column in table.columns:
            field = found.get(column.name)
            if field is None:
                self._add(id_, column, column.name)
            elif not field.formula and not self._widen(id_, field, column):
                self._add(id_, column, beside(column.name))
        entity = self.blueprint.by_id[id_]
        columns = {column.name: column for column in table.columns}
        filled = {
            field.id: columns[name]
            for name, field in fields_for(entity, table.columns).items()
            if not why_unfillable(entity, field)
        }
        for field in entity.fields:
            source = filled.get(field.id)
            if source is None or _has_gaps(source, field):
                self._relax(id_, field, f"{table.name} does not always give it")
            if source and field.target and field.target not in loaded:
                # Its rows are made of this column's names, and have nothing else.
                target = name_app(self.blueprint).entity(field.target)
                for other in (f for f in target.fields if f is not target.label_field):
                    self._relax(field.target, other.field, f"{table.name} gives only their names")

    def _add(self, id_: str, column: Column, name: str) -> None:
        entity = self.blueprint.by_id[id_]
        field = _new_field(column, name, entity.fields)
        grown = entity.model_copy(update={"fields": (*entity.fields, field)})
        self._replace(grown, f"{entity.name} gets the field {name}, for the column of that name.")

    def _widen(self, id_: str, field: Field, column: Column) -> bool:
        """Whether the field now takes the column."""
        entity = self.blueprint.by_id[id_]
        if field.target and not why_unfillable(entity, field):
            return True
        if field.choices and (choices := _all_choices(field, column)):
            if choices == field.choices:
                return True
            added = ", ".join(choices[len(field.choices) :])
            return self._amend(id_, field, {"choices": choices}, f"gets the choices {added}")
        if why_unfillable(entity, field):
            return False
        if (kind := _type_for(field, column)) == field.type:
            return True
        limits = {"min": field.min, "max": field.max} if kind in NUMERIC else {}
        change = {**_PLAIN, **limits, "type": kind}
        said = f"becomes {kind.replace('_', ' ')}, to hold its column"
        return self._amend(id_, field, change, said)

    def _relax(self, id_: str, field: Field, why: str) -> None:
        # Today is no stand-in for a date that the file leaves out.
        if needs_a_value(field) or (field.required and field.default in ("today", "now")):
            self._amend(id_, field, {"required": False}, f"becomes optional: {why}")

    def _amend(self, id_: str, field: Field, change: dict[str, Any], said: str) -> bool:
        entity = self.blueprint.by_id[id_]
        fields = tuple(
            f.model_copy(update=change) if f.id == field.id else f for f in entity.fields
        )
        parent = None if entity.parent == field.id else entity.parent
        amended = entity.model_copy(update={"fields": fields, "parent": parent})
        return self._replace(amended, f"{entity.name}.{field.name} {said}.")

    def _replace(self, entity: Entity, said: str) -> bool:
        entities = (entity if e.id == entity.id else e for e in self.blueprint.entities)
        return self._try(tuple(entities), said)

    def _try(self, entities: tuple[Entity, ...], said: str) -> bool:
        amended = self.blueprint.model_copy(update={"entities": entities})
        try:
            self.blueprint = Blueprint.model_validate(amended.model_dump())
        except ValidationError:
            return False
        self._tell(said)
        return True


def _new_field(column: Column, name: str, others: Sequence[Field]) -> Field:
    base, taken = snake(name, "field"), {field.id for field in others}
    ids = chain([base], (f"{base}_{number}" for number in count(2)))
    return Field(id=next(id_ for id_ in ids if id_ not in taken), name=name, type=column.type)


def _has_gaps(column: Column, field: Field) -> bool:
    marked = any(value.casefold() in cells.MISSING for value in column.sample)
    return column.gaps or (marked and field.type not in TEXTS)


def _all_choices(field: Field, column: Column) -> tuple[str, ...]:
    """Empty if the column has too many values for a choice."""
    known = {choice.casefold() for choice in field.choices}
    choices = (*field.choices, *(c for c in column.choices if c.casefold() not in known))
    fits = (column.choices or not column.sample) and len(choices) <= MAX_CHOICES
    return choices if fits else ()


def _type_for(field: Field, column: Column) -> FieldType:
    if not column.sample:
        return field.type
    if field.type in TEXTS:
        return "long_text" if field.type == "text" and column.type == "long_text" else field.type
    if field.choices or column.doubt or (column.codes and field.type in NUMERIC):
        return column.type
    # Limits are the design's own rules, so a value beyond them says nothing about the type.
    read = reader_for(field.model_copy(update={"min": None, "max": None}), column)

    def fits(text: str) -> bool:
        try:
            read(text)
        except Unfit:
            return False
        return True

    share = column.share(fits)
    if share < 1 and column.type != field.type and column.type in ("number", "money", "datetime"):
        return column.type
    # A slip in an address is no reason to lose its row.
    return field.type if share >= (1 if field.type in cells.CONTACTS else MOST) else column.type
