"""Chooses the rows that a row refers to."""

from collections.abc import Sequence

from ..names import NamedField
from .examples import Value
from .owners import World
from .row import Row


def link(row: Row, world: World, fields: Sequence[NamedField], turn: int) -> None:
    """Fill these references to other rows. `turn` rises while the row clashes with another."""
    used = {(f.field.target, str(row.values.get(f.key))) for f in row.entity.fields}
    for place, field in enumerate(fields):
        ids = [*world.rows[field.field.target or ""]]
        is_own = field.field.target == row.entity.entity.id
        if field.field.type == "references":
            ids = [id_ for id_ in ids if not is_own or id_ < row.id]
            count = min(len(ids), 1 + row.number % 2)
            row.values[field.key] = sorted(row.random.sample(ids, count))
        elif is_own:
            # A shallow tree: the first two rows lead the others.
            leads = [id_ for id_ in ids[:2] if id_ < row.id]
            row.values[field.key] = leads[row.number % 2] if leads[1:] else None
        elif ids:
            # Each lap shifts, so that pairs do not repeat, and nobody plays against themselves.
            number = row.number + place * (1 + row.number // len(ids))
            number = row.random.randrange(len(ids)) if turn else number
            number += (field.field.target, str(ids[number % len(ids)])) in used
            row.values[field.key] = ids[number % len(ids)]
            used.add((field.field.target, str(row.values[field.key])))
    targets = [field.field.target for field in row.entity.fields]
    for field in fields:
        alone = targets.count(field.field.target) == 1 and field.field.type == "reference"
        if alone and not turn and field.field.target != row.entity.entity.id:
            row.values[field.key] = _shared(row, field, world) or row.values.get(field.key)


def _shared(row: Row, field: NamedField, world: World) -> Value:
    """A task's project is that of its milestone, if it has both."""
    for other in world.all_referred(row):
        if other.entity.entity.id not in (field.field.target, row.entity.entity.id):
            for onward in other.entity.fields:
                if onward.field.target == field.field.target and (
                    found := world.referred(other, onward)
                ):
                    return found.id
    return None
