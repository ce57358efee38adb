"""The entities that the rows describe, without whatever depended on a part that has gone."""

import re
from collections.abc import Callable, Mapping

from pydantic import ValidationError

from ...rows import Remarks, Row, Rows, key_of, of_sort
from ..blueprint import CREATOR, USER, Blueprint, Entity, Field, Permissions, View
from ..blueprint.formulas import read_formula
from ..blueprint.grants import hops_of
from .fields import field_of, renamed_choices
from .listing import VIEW_NAMES

Entities = Mapping[str, Entity]
_DOING = {"read": "see", "create": "add", "update": "change", "delete": "delete"}


def entities_of(app: Blueprint, rows: Rows, said: Remarks) -> tuple[Entity, ...]:
    """`rows` include the removed ones."""
    tables = of_sort(rows, "table")
    entities = {row.id: _entity(app, row, rows, said) for row in tables if not row.removed}
    entities = _with_renamed_choices(app, entities)
    plurals = {row.id: row.plural for row in tables}
    while (fewer := _without_dangling(entities, plurals, said)) != entities:
        entities = fewer
    entities = {id_: _with_fitting_options(app, e, said) for id_, e in entities.items()}
    if app.sign_in:
        entities = {id_: _with_grants(e, entities, said) for id_, e in entities.items()}
    return tuple(entities.values())


def lasting(grants: tuple[str, ...], entity: Entity, entities: Entities) -> tuple[str, ...]:
    """The grants whose links are still there."""

    def leads_to_someone(grant: str) -> bool:
        try:
            hops_of(grant, entity, entities)
        except ValueError:
            return False
        return True

    return tuple(filter(leads_to_someone, grants))


def _named(field: str, plural: str) -> str:
    return f"“{field}” of {plural}"


def _entity(app: Blueprint, table: Row, rows: Rows, said: Remarks) -> Entity:
    old = app.by_id.get(table.id)
    fields = tuple(
        field_of(row, old.field(row.id) if old else None, _named(row.name, table.plural), said)
        for row in of_sort(rows, "field", table.id)
        if not row.removed
    )
    if old is None:
        # In an app where each person sees only their own, so they do in a new table.
        personal = all(entity.grants.read == (CREATOR,) for entity in app.entities)
        return Entity.model_construct(
            id=table.id,
            name=table.name,
            plural=table.plural,
            fields=fields,
            access="private" if personal else "members",
        )
    return old.model_copy(update={"name": table.name, "plural": table.plural, "fields": fields})


def _with_renamed_choices(app: Blueprint, entities: Entities) -> dict[str, Entity]:
    def formula_of(field: Field) -> str:
        counted = re.findall(r"\b(?:count|sum|avg|min|max)\(\s*(\w+)", field.formula)

        def condition(found: re.Match[str]) -> str:
            for table in counted:
                old = app.by_id[table].field(found[1]) if table in app.by_id else None
                new = entities[table].field(found[1]) if table in entities else None
                if old and new and (now := renamed_choices(old.choices, new.choices).get(found[3])):
                    return f"{found[1]}={now!r}"
            return found[0]

        return re.sub(r"""(\w+)\s*=\s*(["'])(.*?)\2""", condition, field.formula)

    return {
        id_: _with_fields(entity, lambda f: f.model_copy(update={"formula": formula_of(f)}))
        for id_, entity in entities.items()
    }


def _with_fields(entity: Entity, change: Callable[[Field], Field]) -> Entity:
    return entity.model_copy(update={"fields": tuple(map(change, entity.fields))})


def _without_dangling(
    entities: Entities, plurals: Mapping[str, str], said: Remarks
) -> dict[str, Entity]:
    result = {}
    for entity in entities.values():
        kept = []
        for field in entity.fields:
            if why := _why_it_goes(field, entity, entities, plurals):
                what = f"The field {_named(field.name, entity.plural)}"
                said.drop(key_of("field", field.id, entity.id), what, why)
            else:
                kept.append(field)
        if len(kept) < len(entity.fields) and not any(field.written for field in kept):
            what = f"The table {entity.plural}"
            said.drop(key_of("table", entity.id), what, "nothing in it is left to fill in")
        else:
            result[entity.id] = entity.model_copy(update={"fields": tuple(kept)})
    return result


def _why_it_goes(
    field: Field, entity: Entity, entities: Entities, plurals: Mapping[str, str]
) -> str:
    if field.target and field.target != USER and field.target not in entities:
        return f"it links to {plurals[field.target]}"
    try:
        if field.formula:
            read_formula(field.formula, entity, entities)
    except ValueError:
        return "it is worked out from something that has gone or changed"
    return ""


def _with_fitting_options(app: Blueprint, entity: Entity, said: Remarks) -> Entity:
    """The entity's own validator judges each option, so no rule of its is repeated here."""
    result = entity.model_copy(update={"parent": None, "unique_together": (), "views": ()})
    old = app.by_id.get(entity.id)

    def take(**option: object) -> bool:
        nonlocal result
        try:
            result = Entity.model_validate({**dict(result), **option})
        except ValidationError:
            return False
        return True

    was, now = old.field(entity.parent) if old else None, entity.field(entity.parent)
    if was and not (now and now.target == was.target and take(parent=entity.parent)):
        whole = app.by_id[str(was.target)].plural
        said.note(f"{entity.plural} now stand on their own, and are not deleted with {whole}.")
    for group in entity.unique_together:
        if not take(unique_together=(*result.unique_together, group)):
            names = [f.name for f in (old.fields if old else ()) if f.id in group]
            said.note(f"{entity.plural} may now repeat the same {' and '.join(names)}.")
    for view in entity.views:
        if not any(take(views=(*result.views, form)) for form in _forms(view, entity)):
            word = VIEW_NAMES.get(view.type, "comment thread").lower()
            said.note(f"{entity.plural} lose their {word}, whose field has gone or changed.")
    return result


def _forms(view: View, entity: Entity) -> list[View]:
    shown = view.model_copy(update={"fields": tuple(filter(entity.field, view.fields))})
    return [shown, shown.model_copy(update={"end": None})]


def _with_grants(entity: Entity, entities: Entities, said: Remarks) -> Entity:
    """A grant that has lost its link is dropped, which opens nothing to anyone new."""

    def narrowed(grants: tuple[str, ...] | None, field: Field) -> tuple[str, ...] | None:
        kept = grants and lasting(grants, entity, entities)
        if kept != grants:
            who = "fewer people" if kept else "only the admin"
            what = _named(field.name, entity.plural)
            said.note(f"Some changes to {what} are now open to {who}: a link has gone.")
        return kept

    def mended(field: Field) -> Field:
        moves = (m.model_copy(update={"by": narrowed(m.by, field)}) for m in field.transitions)
        changes = {"set_by": narrowed(field.set_by, field), "transitions": tuple(moves)}
        return field.model_copy(update=changes)

    entity = _with_fields(entity, mended)
    if entity.permissions is None:
        return entity
    grants = {doing: lasting(listed, entity, entities) for doing, listed in entity.permissions}
    changed = [doing for doing, listed in entity.permissions if grants[doing] != listed]
    emptied = [doing for doing in changed if not grants[doing]]
    # With no grant left the table would be of no use, so each person gets rows of their own.
    grants |= {doing: ("signed_in",) if doing == "create" else (CREATOR,) for doing in emptied}
    if changed:
        text = f"Who may {_verbs(changed)} {entity.plural} depended on a link that has gone."
        own = f" Now each person may {_verbs(emptied)} their own." if emptied else ""
        said.note(text + (own or " Those who were let in through it no longer are."))
    return entity.model_copy(update={"permissions": Permissions(**grants)})


def _verbs(doings: list[str]) -> str:
    *others, last = (_DOING[doing] for doing in doings)
    return f"{', '.join(others)} and {last}" if others else last
