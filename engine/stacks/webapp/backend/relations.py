"""How the models point at each other."""

import builtins
from typing import NamedTuple

from ..blueprint import USER
from ..names import NamedApp, NamedEntity, NamedField
from . import reserved


class ReverseList(NamedTuple):
    name: str
    entity: NamedEntity
    link: NamedField


def reverse_lists(app: NamedApp, entity: NamedEntity) -> list[ReverseList]:
    """The rows that refer to one of these, as custom code reads them: `order.order_lines`."""
    links = [p for p in app.references_to(entity.entity.id) if p[1].field.type == "reference"]
    taken = {*reserved.ATTRIBUTES, *reserved.OPTIONAL_ATTRIBUTES, *vars(builtins)}
    taken.update(name for field in entity.fields for name in (field.name, field.key))
    found = []
    for other, link in links:
        is_only = sum(owner is other for owner, _ in links) == 1
        plain = is_only or link.field.id == other.entity.parent
        name = other.plural if plain else f"{other.plural}_as_{link.name}"
        if name not in taken:
            taken.add(name)
            found.append(ReverseList(name, other, link))
    return found


def on_delete(app: NamedApp, entity: NamedEntity, field: NamedField) -> str:
    target = field.field.target
    if field.field.id == entity.entity.parent:
        return "CASCADE"
    if not field.field.required:
        return "SET NULL"
    # Checked at the end of the statement, by when both rows may have gone with one parent.
    has_parent = target and target != USER and app.entity(target).entity.parent
    return "NO ACTION" if has_parent else "RESTRICT"


def loops(app: NamedApp, entity: NamedEntity, order: dict[str, int]) -> list[NamedField]:
    """The references that close a cycle. SQLAlchemy must be told to write them last."""
    here = entity.entity.id
    return [
        field
        for field in entity.fields
        if field.field.type == "reference"
        and (target := field.field.target)
        and target != USER
        and order[target] >= order[here]
        and _reaches(app, target, here)
    ]


def _reaches(app: NamedApp, start: str, goal: str) -> bool:
    seen, waiting = {start, USER}, [start]
    while waiting and goal not in seen:
        fields = app.entity(waiting.pop()).entity.fields
        found = {f.target for f in fields if f.target and f.type == "reference"} - seen
        seen |= found
        waiting.extend(found)
    return goal in seen
