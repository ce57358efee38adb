"""What an entity has beyond plain fields: access, workflows, formulas, groups and views."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from ....stacks.webapp.blueprint import Entity, Field, Transition, View
from ....stacks.webapp.blueprint.data import DATES
from ...wording import folded
from ..growing import changed, with_entity, with_field
from .entities import Table
from .forms import SketchAccess
from .notation import read_move, read_view
from .progress import Progress, Unknown, column, field_of, find

_LEVELS = {"public": "anyone", "members": "signed_in", "private": "creator"}
_ADMIN_ONLY = "only the admin may"


def refine(work: Progress, tables: Sequence[Table]) -> None:
    for table in tables:
        _add_parent(work, table)
    _add_formulas(work, tables)
    for table in tables:
        name = table.sketch.name
        if work.app.sign_in:
            _add_access(work, table)
        else:
            work.app = with_entity(work.app, table.id, permissions=None, access="public")
        _add_moves(work, table)
        _add_setters(work, table)
        for group in table.sketch.unique:
            with work.part(f"The unique group {', '.join(group)} of {name}"):
                entity = work.app.by_id[table.id]
                groups = (*entity.unique_together, [column(part, entity) for part in group])
                work.app = with_entity(work.app, table.id, unique_together=groups)
        for text in table.sketch.views:
            with work.part(f"The view “{text}” of {name}", name=read_view(text).type):
                entity = work.app.by_id[table.id]
                views = (*entity.views, _view(work, text, entity))
                work.app = with_entity(work.app, table.id, views=views)


def _add_parent(work: Progress, table: Table) -> None:
    entity = work.app.by_id[table.id]
    links = [f for f in entity.fields if f.id in table.lines and table.lines[f.id].parent]
    # One that holds an account, or that a cycle made optional, stays a plain reference.
    links = [link for link in links if link.required and link.target in work.app.by_id]
    if links:
        work.app = with_entity(work.app, table.id, parent=links[0].id)
    if len(links) > 1:
        work.mends.append(f"{entity.name} can have one parent, which is its {links[0].name}.")


def _add_formulas(work: Progress, tables: Sequence[Table]) -> None:
    """Each is a plain number until its turn, so their order does not matter."""
    for table in tables:
        for field_id, said in table.lines.items():
            entity = work.app.by_id[table.id]
            if not said.formula or not entity.field(field_id):
                continue
            what = f"The formula of “{said.name}” in {entity.name}"
            with work.part(what, name=said.name, instead="only the admin fills it in"):
                work.app = with_field(work.app, table.id, field_id, set_by=())
                formula = _formula(work, said.formula, entity)
                work.app = with_field(work.app, table.id, field_id, formula=formula, set_by=None)


def _formula(work: Progress, text: str, entity: Entity) -> str:
    """With ids in place of names."""
    parts: list[Entity | Field] = [*work.app.entities]
    parts += [field for other in work.app.entities for field in other.fields]
    odd = sorted({p.name for p in parts if re.search(r"[^\w ]", p.name)}, key=len, reverse=True)
    name = "|".join([*map(re.escape, odd), r"[^\W\d]\w*(?: +\w+)*"])
    pattern = rf"""("[^"]*"|'[^']*')|({name})(?:\.({name}))?(\s*\(|\s*=+)?"""
    function, rows = "", entity

    def with_ids(found: re.Match[str]) -> str:
        nonlocal function, rows
        quoted, first, second, after = found.groups("")
        if quoted or first.lower() in ("true", "false"):
            return quoted or first.lower()
        if "(" in after:
            function = first.lower()
            return f"{function}("
        if after:
            return f"{field_of(first, rows).id}="
        aggregated, function = function not in ("", "days"), ""
        own = find(first, entity.fields)
        if aggregated and not (own and own.type == "references" and not second):
            rows = work.entity(first)
            return f"{rows.id}.{field_of(second, rows).id}" if second else rows.id
        link = field_of(first, entity)
        if not second:
            return link.id
        return f"{link.id}.{field_of(second, work.entity(link.target or first)).id}"

    return re.sub(pattern, with_ids, text)


def _add_access(work: Progress, table: Table) -> None:
    name, given = table.sketch.plural, table.sketch.access
    if isinstance(given, str) and given in _LEVELS:
        given = {"read": _LEVELS[given]}
    with work.part(f"Access to {name}", instead=f"{_ADMIN_ONLY} use them"):
        access = SketchAccess.model_validate(given or {})
        if access.read is None:
            work.findings.append(f"{table.sketch.name} needs an `access` that says who may read.")
            work.mends.append(f"It was unclear who may see {name}, so only their creators do.")
        for operation in ("read", "create", "update", "delete"):
            default = "signed_in" if operation == "create" else "creator"
            shared = None if operation == "read" else access.write
            who = next(w for w in (getattr(access, operation), shared, default) if w is not None)
            with work.part(f"The right to {operation} {name} (“{who}”)", instead=_ADMIN_ONLY):
                entity = work.app.by_id[table.id]
                permissions = changed(entity.grants, **{operation: work.grants(who, entity)})
                work.app = with_entity(work.app, table.id, permissions=permissions)


def _add_moves(work: Progress, table: Table) -> None:
    failed = list(table.sketch.moves)
    for text in table.sketch.moves:
        with work.part(f"The move “{text}” of {table.sketch.name}"):
            _add_move(work, text, work.app.by_id[table.id])
            failed.remove(text)
    said = " ".join(failed).casefold()
    for field in work.app.by_id[table.id].fields:
        # With no move at all, every move would be allowed.
        if not field.transitions and any(choice.casefold() in said for choice in field.choices):
            work.mends.append(f"Only the admin may set “{field.name}” in {table.sketch.name}.")
            table.lines[field.id].options["set_by"] = "admin"


def _add_move(work: Progress, text: str, entity: Entity) -> None:
    move = read_move(text)
    ends = {folded(end) for end in (*move.sources, *move.targets)}
    field = next((f for f in entity.fields if ends and ends <= set(map(folded, f.choices))), None)
    if not field:
        raise ValueError("no choice field has all of these values")
    spelt = {folded(choice): choice for choice in field.choices}
    by = None if move.by is None else work.grants(move.by, entity)
    moves = {(old.source, old.target): old for old in field.transitions}
    for pair in product(move.sources, move.targets):
        source, target = (spelt[folded(end)] for end in pair)
        if source != target:
            moves[source, target] = Transition(
                source=source, target=target, label=move.label, by=by
            )
    work.app = with_field(
        work.app, entity.id, field.id, required=True, transitions=tuple(moves.values())
    )


def _add_setters(work: Progress, table: Table) -> None:
    for field in work.app.by_id[table.id].fields:
        said = table.lines.get(field.id)
        if not said or "set_by" not in said.options:
            continue
        what = f"The set_by of “{field.name}” in {table.sketch.name}"
        with work.part(what, instead=f"{_ADMIN_ONLY} set it"):
            if field.choices and not field.default and field.required:
                with suppress(ValueError):
                    work.app = with_field(work.app, table.id, field.id, default=field.start)
            work.app = with_field(work.app, table.id, field.id, set_by=())
            grants = work.grants(said.options["set_by"], work.app.by_id[table.id])
            work.app = with_field(work.app, table.id, field.id, set_by=grants)


def _view(work: Progress, text: str, entity: Entity) -> View:
    said = read_view(text)
    types = {"board": ("choice",), "calendar": DATES}.get(said.type, ())
    fitting = [field.id for field in entity.fields if field.type in types]
    main = field_of(said.field, entity).id if said.field and types else next(iter(fitting), None)
    shown = []
    for name in said.shown:
        try:
            shown.append(field_of(name, entity).id)
        except Unknown:
            work.mends.append(f"{entity.name} has no field “{name}” for its {said.type} to show.")
    end = field_of(said.end, entity).id if said.end else None
    return View.model_validate({"type": said.type, "field": main, "end": end, "fields": shown[:12]})
