"""Which of the back end's parts an app needs, so that it ships no others."""

from typing import NamedTuple

from ..blueprint import USER, Entity, Param
from ..names import NamedApp
from .values import has_default, is_limited


class Uses(NamedTuple):
    boards: bool
    periods: bool
    """A calendar's entries have an end."""
    defaults: bool
    formulas: bool
    locks: bool
    many: bool
    moves: bool
    ranges: bool
    unique: bool
    uploads: bool
    open_uploads: bool
    people: bool
    """Somebody besides the admin has to choose another's account."""


def uses(app: NamedApp) -> Uses:
    entities = app.blueprint.entities
    named = [field for entity in app.entities for field in entity.fields]
    fields = [field.field for field in named]
    calendars = [view for entity in entities if (view := entity.view("calendar"))]
    uploading = [e for e in entities if any(f.type in ("image", "file") for f in e.fields)]
    return Uses(
        boards=any(entity.view("board") for entity in entities),
        periods=any(view.end for view in calendars),
        defaults=any(map(has_default, named)),
        formulas=any(field.formula for field in fields),
        locks=any(field.set_by is not None for field in fields),
        many=any(field.type == "references" for field in fields),
        moves=any(field.transitions for field in fields),
        ranges=any(map(is_limited, named)),
        unique=any(f.unique for f in fields) or any(e.unique_together for e in entities),
        uploads=bool(uploading),
        open_uploads=any("anyone" in app.blueprint.permissions(e).create for e in uploading),
        people=any(_asks_for_a_person(entity) for entity in entities)
        or any(each.access and _takes_a_person(each.input) for each in app.blueprint.actions),
    )


def _asks_for_a_person(entity: Entity) -> bool:
    return bool(entity.grants.create or entity.grants.update) and any(
        field.target == USER and field.written and field.set_by != () for field in entity.fields
    )


def _takes_a_person(params: tuple[Param, ...]) -> bool:
    return any(param.entity == USER or _takes_a_person(param.fields) for param in params)
