"""A blueprint without the access, formulas, transitions or constraints that some parts name."""

from collections.abc import Sequence
from itertools import permutations

from ..blueprint import Blueprint, Entity, Field, Permissions, Transition
from .parts import split

_ANYONE = ("anyone",)
_OPEN = Permissions(read=_ANYONE, create=_ANYONE, update=_ANYONE, delete=_ANYONE)


def loosened(blueprint: Blueprint, parts: Sequence[str]) -> Blueprint | None:
    """None if these parts restrict and compute nothing."""
    entities = blueprint.by_id
    for kind, first, second in map(split, parts):
        if kind == "access":
            entities[first] = _opened(entities[first])
        elif kind == "field":
            entities[first] = _unconstrained(entities[first], second)
    if entities == blueprint.by_id:
        return None
    return blueprint.model_copy(update={"entities": tuple(entities.values())})


def _opened(entity: Entity) -> Entity:
    fields = tuple(
        field.model_copy(
            update={
                "set_by": None,
                "transitions": tuple(m.model_copy(update={"by": None}) for m in field.transitions),
            }
        )
        for field in entity.fields
    )
    return entity.model_copy(update={"permissions": _OPEN, "anonymous": False, "fields": fields})


def _unconstrained(entity: Entity, field_id: str) -> Entity:
    fields = tuple(_free(field) if field.id == field_id else field for field in entity.fields)
    groups = tuple(group for group in entity.unique_together if field_id not in group)
    return entity.model_copy(update={"fields": fields, "unique_together": groups})


def _free(field: Field) -> Field:
    if field.formula:
        return field.model_copy(update={"formula": "0"})
    # Every move is allowed, and not none listed, so that replies keep their shape.
    pairs = permutations(field.choices, 2) if field.transitions else ()
    moves = tuple(Transition(source=source, target=target) for source, target in pairs)
    free = {"unique": False, "min": None, "max": None, "set_by": None, "transitions": moves}
    return field.model_copy(update=free)
