"""Mends to the references between tables."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from ...wording import folded, stem, stems, words
from ..draft import Draft, DraftEntity, DraftField
from .steps import ACCOUNTS, Note, each_field, find_entity, place

_KEY_ENDING = re.compile(r"(?<=\S) (?:id|ID|Id)$")
_PEOPLE = stems(
    "assignedto assignee author buyer creator customer member organizer owner player "
    "receiver recipient reviewer seller sender"
)


def resolve_links(draft: Draft, note: Note) -> Draft:
    """Afterwards each reference's target is the exact name of a table, or the accounts."""

    def resolved(entity: DraftEntity, field: DraftField) -> DraftField:
        where = place(entity, field)
        name = _KEY_ENDING.sub("", field.name)
        if field.type == "reference":
            if target := _target(field.target, draft.entities):
                return field.but(name=name, target=target)
            if target := _nearest(field.target, draft.entities) or _target(name, draft.entities):
                note(f"{where} linked to a table that does not exist, so it links to {target}.")
                return field.but(name=name, target=target)
            if draft.sign_in and stem(field.target or name) in _PEOPLE:
                note(f"{where} linked to people who have no table, so it links to an account.")
                return field.but(name=name, target=ACCOUNTS)
            note(f"{where} linked to a table that does not exist, so it is text.")
            return field.but(name=name, type="text", target="")
        # "Company ID" as a number, or "Company" as text, beside a table of companies.
        disguises = ("text",) if name == field.name else ("text", "integer", "number")
        target = _target(name, draft.entities) if field.type in disguises else None
        if target and target != entity.name:
            note(f"{where} names a row of {target}, so it is a link to that row.")
            return field.but(name=name, type="reference", target=target)
        return field

    return each_field(draft, resolved)


def turn_lists_round(draft: Draft, note: Note) -> Draft:
    """A field holds one link, so "Jobs" in Company becomes "Company" in Job."""
    entities = {entity.name: entity for entity in draft.entities}
    for entity in draft.entities:
        for field in entity.fields:
            many = entities.get(field.target)
            if not many or many.name == entity.name or not _is_list_of(field, many):
                continue
            owner = entities[entity.name]
            entities[owner.name] = owner.but(fields=tuple(f for f in owner.fields if f != field))
            if not any(f.target == owner.name and not _is_list_of(f, owner) for f in many.fields):
                back = DraftField(name=owner.name, type="reference", target=owner.name)
                entities[many.name] = many.but(fields=(*many.fields, back))
            note(
                f"{place(entity, field)} is a list, so each {many.name} links to its {owner.name}."
            )
    return draft.but(entities=tuple(entities.values()))


def break_cycles(draft: Draft, note: Note) -> Draft:
    """Required links in a circle would leave no way to add the first row."""
    needs: dict[str, set[str]] = {entity.name: set() for entity in draft.entities}

    def unless_circular(entity: DraftEntity, field: DraftField) -> DraftField:
        if not field.required or field.target not in needs:
            return field
        needs[entity.name].add(field.target)
        try:
            TopologicalSorter(needs).prepare()
        except CycleError:
            needs[entity.name].remove(field.target)
            note(f"Made {place(entity, field)} optional, or no first row could ever be added.")
            return field.but(required=False)
        return field

    return each_field(draft, unless_circular)


def _target(name: str, entities: Sequence[DraftEntity]) -> str | None:
    if not name.strip():
        return None
    if stem(name) == stem(ACCOUNTS):
        return ACCOUNTS
    entity = find_entity(name, entities)
    return entity.name if entity else None


def _nearest(name: str, entities: Sequence[DraftEntity]) -> str | None:
    """The table "Blog post" for "Post", as long as only one table's name ends that way."""
    similar = [e.name for e in entities if list(map(stem, words(e.name)[-1:])) == [stem(name)]]
    return similar[0] if len(similar) == 1 else None


def _is_list_of(field: DraftField, entity: DraftEntity) -> bool:
    return folded(field.name) == folded(entity.plural) != folded(entity.name)
