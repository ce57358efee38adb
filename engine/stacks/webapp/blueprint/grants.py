"""Follows a grant's path through the entities."""

from collections.abc import Mapping

from .basics import CREATOR, USER
from .data import Entity, Field

Hop = tuple[Entity, Field | None]
"""An entity, and the field that is followed from it. None is its creator."""


def hops_of(grant: str, entity: Entity, entities: Mapping[str, Entity]) -> tuple[Hop, ...]:
    """Empty for a grant that does not depend on the row. A `ValueError` says what is wrong."""
    if grant == CREATOR:
        return ((entity, None),)
    if not grant.startswith("via:"):
        return ()
    *through, last = grant.removeprefix("via:").split(".")
    hops: list[Hop] = []
    for name in through:
        link = entity.field(name)
        if not link or link.type != "reference" or link.target not in entities:
            raise ValueError(f"{entity.id} has no single reference {name!r} to another row")
        hops.append((entity, link))
        entity = entities[str(link.target)]
    end = entity.field(last)
    if (end and end.target != USER) or (not end and last != CREATOR):
        raise ValueError(f"{entity.id} has no field {last!r} that holds accounts")
    return (*hops, (entity, end))
