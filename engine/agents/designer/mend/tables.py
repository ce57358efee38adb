"""Mends to names, repeats and sizes."""

from ....stacks.webapp.blueprint import MAX_ENTITIES, MAX_FIELDS
from ...wording import NAME_LENGTH, folded, label, line, plural, stem
from ..draft import Draft, DraftEntity, DraftField
from .steps import Note, place


def tidy_names(draft: Draft, note: Note) -> Draft:
    entities = []
    for entity in draft.entities:
        name = label(entity.name)
        if not name:
            note("Left out a table that had no name.")
            continue
        fields = [field.but(name=label(field.name)) for field in entity.fields]
        named = tuple(field for field in fields if field.name)
        if len(named) < len(fields):
            note(f"Left out the fields of {name} that had no name.")
        entities.append(
            entity.but(name=name, plural=label(entity.plural) or plural(name), fields=named)
        )
    return draft.but(entities=tuple(entities), title=line(draft.title, NAME_LENGTH))


def merge_repeats(draft: Draft, note: Note) -> Draft:
    merged: dict[str, DraftEntity] = {}
    for entity in draft.entities:
        if first := merged.get(stem(entity.name)):
            note(f"{first.name} was designed twice, so the two were merged.")
            known = {folded(field.name) for field in first.fields}
            new = tuple(field for field in entity.fields if folded(field.name) not in known)
            entity = first.but(fields=first.fields + new)
        merged[stem(entity.name)] = entity
    if len(merged) <= MAX_ENTITIES:
        return draft.but(entities=tuple(merged.values()))
    entities = tuple(merged.values())
    names = ", ".join(entity.name for entity in entities[MAX_ENTITIES:])
    loss = f"An app holds at most {MAX_ENTITIES} tables, so these were left out: {names}."
    note(loss)
    return draft.but(entities=entities[:MAX_ENTITIES], undelivered=(*draft.undelivered, loss))


def fill_and_trim(draft: Draft, note: Note) -> Draft:
    """Leaves each table with distinct fields: at least one, and no more than the limit."""
    entities, losses = [], []
    for entity in draft.entities:
        fields = _distinct_fields(entity, note)
        if not fields:
            note(f"{entity.name} had no field to fill in, so it was given a name.")
            fields = [DraftField(name="Name", required=True)]
        if extra := ", ".join(field.name for field in fields[MAX_FIELDS:]):
            losses.append(
                f"A table holds at most {MAX_FIELDS} fields, so {entity.name} lacks: {extra}."
            )
            note(losses[-1])
        entities.append(entity.but(fields=tuple(fields[:MAX_FIELDS])))
    return draft.but(entities=tuple(entities), undelivered=(*draft.undelivered, *losses))


def _distinct_fields(entity: DraftEntity, note: Note) -> list[DraftField]:
    kept: dict[str, DraftField] = {}
    for field in entity.fields:
        if folded(field.name) in kept:
            note(f"{place(entity, field)} was listed twice, so one was left out.")
        kept.setdefault(folded(field.name), field)
    return list(kept.values())
