"""Settles, before any row is read, where each table and column goes, and why not."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ....core.data import Loaded, Mapped
from ..blueprint import NUMERIC, Entity, Field
from ..blueprint.data import TEXTS
from ..names import NamedApp
from .columns import Column, Table
from .matching import entities_for, fields_for, why_unfillable
from .values import Value


@dataclass(frozen=True)
class Placed:
    table: Table
    entity: Entity | None
    columns: tuple[Mapped, ...] = ()
    problem: str = ""
    in_doubt: bool = False
    """The problem is a column that can be read in two ways."""
    fillers: tuple[tuple[str, Value], ...] = ()
    """The id and the value of each field that a change has required since."""


def placed(app: NamedApp, tables: Sequence[Table], before: Mapping[str, Loaded]) -> list[Placed]:
    """Each after those that it refers to. What was mapped `before` stays, by its ids."""
    by_id = app.blueprint.by_id
    homes = {name: by_id[was.entity] for name, was in before.items() if was.entity in by_id}
    new = [table for table in tables if table.name not in homes]
    homes |= entities_for(app.blueprint, new, {entity.id for entity in homes.values()})
    order = _order(app)
    waiting = sorted((t for t in tables if t.name in homes), key=lambda t: order[homes[t.name].id])
    result: list[Placed] = []
    for table in waiting:
        done = {each.entity.id for each in result if each.entity and not each.problem}
        absent = {entity.id for entity in homes.values()} - done
        result.append(_place(app, table, homes[table.name], before.get(table.name), done, absent))
    problem = "No entity has its name, or fields named like half of its columns."
    return result + [Placed(t, None, problem=problem) for t in tables if t.name not in homes]


def needs_a_value(field: Field) -> bool:
    """Whether a row cannot be added without it. A loaded row has no creator for `me`."""
    given = field.default not in ("", "me") or field.transitions or field.type == "boolean"
    return field.required and not given


def _order(app: NamedApp) -> dict[str, int]:
    entities = app.blueprint.entities
    needs = {e.id: [f.target for f in e.fields if f.target and f.target != e.id] for e in entities}
    ids = [entity.id for entity in app.blueprint.creation_order()]
    with suppress(CycleError):
        ids = list(TopologicalSorter(needs).static_order())
    return {id_: place for place, id_ in enumerate(ids)}


def _place(
    app: NamedApp,
    table: Table,
    entity: Entity,
    was: Loaded | None,
    done: set[str],
    absent: set[str],
) -> Placed:
    kept = {m.column: f for m in (was.columns if was else ()) if (f := entity.field(m.field))}
    free = tuple(field for field in entity.fields if field not in kept.values())
    others = [column for column in table.columns if column.name not in kept]
    fields = kept | fields_for(entity.model_copy(update={"fields": free}), others)
    columns = []
    for column in table.columns:
        field = fields.get(column.name)
        why = why_unfillable(entity, field) if field else "No field has this name."
        if field and field.target and not why and field.target not in done:
            why = _why_not_by_name(app, field.target, absent)
        if why or field is None:
            columns.append(Mapped(column=column.name, note=why))
            continue
        if column.doubt and field.type in (*NUMERIC, "date", "datetime"):
            problem = f"The column {column.name} is unclear. {column.doubt}"
            return Placed(table, entity, problem=problem, in_doubt=True)
        note = " ".join(_notes(app, column, field, done))
        columns.append(
            Mapped(column=column.name, field=field.id, name=field.name, type=field.type, note=note)
        )
    filled = {mapped.field for mapped in columns}
    problem = "" if any(filled) else f"No field of {entity.name} is named like one of its columns."
    unfilled = [f for f in entity.fields if needs_a_value(f) and f.id not in filled]
    fillers = {f.id: _filler(f) if was and was.loaded else None for f in unfilled}
    if lacking := [f.name for f in unfilled if fillers[f.id] is None]:
        problem = (
            f"No column fills what {entity.name} requires: {', '.join(lacking)}. Add such a "
            "column, or give the field a default, or make it optional."
        )
    return Placed(table, entity, tuple(columns), problem, fillers=tuple(fillers.items()))


def _filler(field: Field) -> Value:
    """What the change's migration gives the rows of a database that exists already."""
    if field.unique:
        return None
    if field.type in NUMERIC:
        number = max(0, field.min or 0)
        number = number if field.max is None else min(number, field.max)
        if field.type == "money":
            return str(number)
        return int(number) if field.type == "integer" else float(number)
    return field.start if field.choices else "Not set" if field.type in TEXTS else None


def _why_not_by_name(app: NamedApp, target_id: str, absent: set[str]) -> str:
    """With no table of its own, the target gets a row for each name in the column."""
    target = app.entity(target_id)
    if target_id in absent:
        return f"It refers to {target.entity.plural}, which are not loaded before it."
    others = (named.field for named in target.fields if named is not target.label_field)
    if target.label_field is None or any(map(needs_a_value, others)):
        return f"{target.entity.plural} need more than a name. Attach a table of them too."
    return ""


def _notes(app: NamedApp, column: Column, field: Field, done: set[str]) -> Iterator[str]:
    if field.target:
        plural = app.blueprint.by_id[field.target].plural
        yield f"Looked up in {plural}." if field.target in done else f"Each name joins {plural}."
    elif column.doubt:
        yield f"Kept as written. {column.doubt}"
    elif field.type in ("date", "datetime") and column.dates:
        yield f"The {column.dates.removesuffix('-first')} comes first."
    elif field.type in NUMERIC:
        if column.decimals == "comma":
            yield "With a decimal comma."
        if column.unit:
            yield f"Without its {column.unit}."
        if column.codes:
            yield "As numbers they lose leading zeros, which a text field would keep."
