"""Changes to a blueprint that its own validators must accept, so that it is valid at each step."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...stacks.webapp.blueprint import Blueprint
from ..wording import line

Part = TypeVar("Part", bound=BaseModel)


def changed(part: Part, /, **changes: object) -> Part:
    """Like `model_copy`, but it raises a `ValueError` if the result is invalid."""
    return part.model_validate({**dict(part), **changes})


def with_entity(app: Blueprint, entity_id: str, /, **changes: object) -> Blueprint:
    entities = [changed(e, **changes) if e.id == entity_id else e for e in app.entities]
    return changed(app, entities=entities)


def with_field(app: Blueprint, entity_id: str, field_id: str, /, **changes: object) -> Blueprint:
    fields = [changed(f, **changes) if f.id == field_id else f for f in app.by_id[entity_id].fields]
    return with_entity(app, entity_id, fields=fields)


def explained(error: ValueError) -> str:
    """On one line, with the place of each problem."""
    if not isinstance(error, ValidationError):
        return line(str(error))
    problems = (
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors()[:4]
    )
    return line("; ".join(f"{place}: {text}" if place else text for place, text in problems))
