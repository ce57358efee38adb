"""Plans one user's way through an app, from what its blueprint is sure to allow."""

from dataclasses import dataclass

from ..blueprint import USER
from ..blueprint.data import TEXTS
from ..names import NamedApp, NamedEntity, NamedField
from .casting import ADMIN, Cast, calendar_dates, is_free, needed, samples

_SHOWY = ("board", "calendar", "cards", "feed")


@dataclass(frozen=True)
class Showing:
    """Where a new row shows in a list."""

    view: str
    values: dict[NamedField, object]
    """What the row needs for that."""
    field: NamedField | None = None
    """The choice of its column, or the date of its day."""
    move: str | None = None
    """A column that it may be dragged to."""


@dataclass(frozen=True)
class Journey:
    named: NamedEntity
    role: str
    values: dict[NamedField, object]
    parents: list[tuple[NamedField, NamedEntity]]
    accounts: list[NamedField]
    showing: Showing
    edit: tuple[NamedField, object] | None
    form: bool
    """Whether it adds and edits in the standard form, as opposed to through the API."""
    lists: bool
    """Whether the standard list is there."""


def plan_journey(cast: Cast) -> Journey | None:
    """None if a custom rule has a say in every table."""
    free = [named for named in cast.app.entities if named.entity.id not in cast.ruled]
    if not free:
        return None
    named = max(free, key=lambda named: _appeal(cast, named))
    first = named.entity.views[0].type if named.entity.views else "table"
    showing = shown_in(named, first) or Showing("table", {})
    values = {f: found[0] for f in needed(named) if (found := samples(f.field))}
    if named.label_field and is_free(named.label_field.field):
        values = {named.label_field: samples(named.label_field.field)[0], **values}
    dates = calendar_dates(named)
    if len(dates) == 2 and dates[0] in values and dates[1].field.set_by is not None:
        values[dates[0]] = str(values[dates[0]]).replace("2041", "2001")
    if not values and (spare := edit_of(named)):
        values[spare[0]] = samples(spare[0].field)[0]
    return Journey(
        named=named,
        role=cast.actor(named, "update"),
        values=values | showing.values,
        parents=cast.parents(named),
        accounts=[f for f in needed(named) if f.field.target == USER],
        showing=showing,
        edit=edit_of(named, but=showing.field),
        form=_has_form(cast.app, named),
        lists=not is_replaced(cast.app, named, ""),
    )


def shown_in(named: NamedEntity, kind: str) -> Showing | None:
    """None if no request can put a row into this view."""
    view = named.entity.view(kind)
    if kind in ("table", "cards", "feed"):
        return Showing(kind, {})
    if kind == "calendar":
        dates = calendar_dates(named)
        if all(is_free(date.field) for date in dates):
            values = {date: samples(date.field)[place] for place, date in enumerate(dates)}
            return Showing(kind, values, dates[0])
    if kind == "board" and view and view.field:
        column = named.field(view.field)
        field = column.field
        if is_free(field):
            move = next(iter(field.choices[1:]), None)
            return Showing(kind, {column: field.choices[0]}, column, move)
        if field.transitions or field.default:
            moves = (
                m.target for m in field.transitions if m.source == field.start and m.by is None
            )
            return Showing(kind, {}, column, next(moves, None) if field.set_by is None else None)
    return None


def edit_of(named: NamedEntity, but: NamedField | None = None) -> tuple[NamedField, object] | None:
    """A field and its second sample. The row's name, if that can be changed."""
    fixed = [but, *calendar_dates(named)]
    free = [f for f in named.fields if is_free(f.field) and f not in fixed]
    free = [f for f in free if len(samples(f.field)) > 1]
    best = min(
        free, key=lambda f: (f != named.label_field, f.field.type not in TEXTS), default=None
    )
    return (best, samples(best.field)[1]) if best else None


def is_replaced(app: NamedApp, named: NamedEntity, *pages: str) -> bool:
    return any(page.path == f"/{named.slug}{end}" for page in app.blueprint.pages for end in pages)


def _has_form(app: NamedApp, named: NamedEntity) -> bool:
    uploads = any(f.field.type in ("image", "file") for f in needed(named))
    return not uploads and not is_replaced(app, named, "/new", "/:id", "/:id/edit")


def _appeal(cast: Cast, named: NamedEntity) -> tuple[object, ...]:
    first = named.entity.views[0].type if named.entity.views else "table"
    return (
        not is_replaced(cast.app, named, ""),
        _has_form(cast.app, named),
        named.entity.nav and first != "comments",
        first in _SHOWY[:2],
        first in _SHOWY,
        cast.actor(named, "update") != ADMIN,
        named.label_field is not None,
        len(named.fields),
    )
