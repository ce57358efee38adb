"""The entities with their plain fields. Until `refinements` opens them, they are the admin's."""

import re
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from ....stacks.webapp.blueprint import MAX_ENTITIES, MAX_FIELDS, USER, Entity, Field, Permissions
from ....stacks.webapp.names import snake
from ...wording import folded, label, line, numbered, plural, stem
from ..draft import DraftField
from ..growing import changed
from ..mend.accounts import is_password
from ..mend.fields import is_supplied, without_slip
from .forms import Sketch, SketchEntity, name_of
from .notation import FieldLine, read_field
from .progress import NOBODY, Progress, Unknown, icon

_CLOSED = Permissions(read=(), create=(), update=(), delete=())


@dataclass(frozen=True)
class Table:
    id: str
    sketch: SketchEntity
    lines: dict[str, FieldLine]
    """By the field's id."""


def add_entities(work: Progress, sketch: Sketch) -> list[Table]:
    tables = _read_tables(work, sketch)
    if not tables:
        raise ValueError("; ".join(["it needs an entity with fields", *work.findings[:3]]))
    ids = {stem(table.sketch.plural): table.id for table in tables}
    ids |= {stem(table.sketch.name): table.id for table in tables} | {USER: USER}
    needs: dict[str, set[str]] = {table.id: set() for table in tables}
    # In a cycle, a link to a parent is the last to be made optional.
    for table in tables:
        for said in table.lines.values():
            if said.parent and (target := ids.get(stem(said.target))):
                _may_require(needs, table.id, target)
    plurals: set[str] = set()
    entities = []
    for table in tables:
        given, fields = table.sketch, []
        for field_id, said in table.lines.items():
            with work.part(f"The field “{said.name}” of {given.name}", name=said.name):
                field = _field(work, table, field_id, ids)
                fields.append(_unless_circular(work, table, field, needs))
        if not any(field.written and not table.lines[field.id].formula for field in fields):
            work.mends.append(f"{given.name} had no field to fill in, so it was given a note.")
            name = numbered("Note", {field.id for field in fields})
            fields.append(Field(id=snake(name, "field"), name=name, type="text"))
        entities.append(
            Entity(
                id=table.id,
                name=given.name,
                plural=numbered(given.plural, plurals),
                description=line(given.description),
                fields=tuple(fields),
                permissions=_CLOSED,
                anonymous=given.anonymous,
                nav=given.nav,
                icon=icon(given.icon),
                prefix=re.sub("[^A-Z]", "", given.prefix.upper())[:6],
            )
        )
    sign_in = sketch.sign_in or _needs_accounts(work, sketch, tables, entities)
    if sign_in and not sketch.sign_in:
        work.mends.append("Turned sign-in on, because the design needs to know who is who.")
    work.app = changed(work.app, entities=entities, sign_in=sign_in)
    return tables


def _read_tables(work: Progress, sketch: Sketch) -> list[Table]:
    tables: list[Table] = []
    taken = {USER}
    for part in sketch.entities:
        with work.part(f"The entity “{name_of(part)}”", name=name_of(part)):
            given = SketchEntity.model_validate(part)
            if not (name := label(given.name)) or len(tables) == MAX_ENTITIES:
                raise ValueError(f"an app has up to {MAX_ENTITIES} entities, each with a name")
            if stem(name) == USER:
                raise ValueError("accounts are built in; keep more about a person in a Profile")
            if any(stem(name) == stem(table.sketch.name) for table in tables):
                raise ValueError("there are two of this name")
            given = given.but(name=name, plural=label(given.plural) or plural(name))
            tables.append(Table(numbered(snake(name, "item"), taken, "_"), given, {}))
            for key in given.model_extra or ():
                with work.part(f"The key “{key}” of {name}"):
                    raise ValueError(f"an entity has only {', '.join(SketchEntity.model_fields)}")
            _read_lines(work, tables[-1])
    return tables


def _read_lines(work: Progress, table: Table) -> None:
    taken: set[str] = set()
    for text in table.sketch.fields:
        name = name_of(text).partition(":")[0]
        with work.part(f"The field “{name}” of {table.sketch.name}", name=name):
            said = read_field(text)
            where = f"“{said.name}” in {table.sketch.name}"
            draft = DraftField(name=said.name, type=said.type)
            if is_supplied(draft) and said.type in ("integer", "datetime", "reference"):
                work.mends.append(f"Left out {where}: the app fills that in by itself.")
            elif is_password(draft) and "secret" not in said.options:
                raise ValueError("a table would show a password; remove it, or make it secret")
            elif any(folded(said.name) == folded(other.name) for other in table.lines.values()):
                raise ValueError("there are two of this name")
            elif len(table.lines) == MAX_FIELDS - 1:
                raise ValueError("the entity has too many fields")
            else:
                if not said.formula and "default" not in said.options:
                    said = replace(said, type=without_slip(draft, where, work.mends.append).type)
                table.lines[numbered(snake(said.name, "field"), taken, "_")] = said


def _field(work: Progress, table: Table, field_id: str, ids: dict[str, str]) -> Field:
    said = table.lines[field_id]
    where, options = f"“{said.name}” in {table.sketch.name}", said.options
    if said.target and stem(said.target) not in ids:
        raise Unknown(said.target, "type or entity", dict.fromkeys(ids.values()))
    field = Field.model_validate(
        {
            "id": field_id,
            "name": said.name,
            "type": said.type,
            "choices": said.choices,
            "target": ids[stem(said.target)] if said.target else None,
        }
    )
    for key in ("min", "max", "default", "unique"):
        if key in options:
            with work.part(f"The option “{key}” of {where}"):
                field = changed(field, **{key: key == "unique" or _value(options[key], field)})
    required = (said.parent or "required" in options) and said.type not in ("boolean", "references")
    if required and not field.default and not options.keys().isdisjoint(("set_by", "secret")):
        if field.choices and not field.unique:
            field = changed(field, default=field.choices[0])
        else:
            work.mends.append(f"Made {where} optional, as not everyone can fill it in.")
            required = False
    return changed(field, required=required, secret="secret" in options)


def _value(text: str, field: Field) -> str:
    spellings = {choice.casefold(): choice for choice in field.choices}
    if field.type in ("date", "datetime"):
        spellings = dict.fromkeys(("today", "now"), "today" if field.type == "date" else "now")
    return spellings.get(text.casefold(), text.lower() if field.type == "boolean" else text)


def _unless_circular(
    work: Progress, table: Table, field: Field, needs: dict[str, set[str]]
) -> Field:
    if not field.required or not field.target or _may_require(needs, table.id, field.target):
        return field
    where = f"“{field.name}” in {table.sketch.name}"
    work.mends.append(f"Made {where} optional, or no first row could ever be added.")
    return changed(field, required=False)


def _may_require(needs: dict[str, set[str]], source: str, target: str) -> bool:
    """If it may, that is noted in `needs`."""
    try:
        TopologicalSorter({**needs, source: {*needs[source], target}}).prepare()
    except CycleError:
        return False
    needs[source].add(target)
    return True


def _needs_accounts(
    work: Progress, sketch: Sketch, tables: list[Table], entities: list[Entity]
) -> bool:
    """Without sign-in everything is open, which must not undo a limit that the design sets."""
    parts = (*sketch.actions, *sketch.reports, *sketch.pages)
    limits = [p.get("who") or p.get("access") for p in parts if isinstance(p, dict)]
    for table in tables:
        access = table.sketch.access
        limits += access.values() if isinstance(access, dict) else [access]
        setters = (said.options.get("set_by", "") for said in table.lines.values())
        limits += [who for who in setters if folded(who) not in NOBODY]
    return (
        bool(work.app.roles)
        or any(field.target == USER for entity in entities for field in entity.fields)
        or any(who not in (None, "anyone", ["anyone"], "public") for who in limits)
    )
