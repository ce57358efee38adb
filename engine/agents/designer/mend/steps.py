"""What the mending steps have in common."""

from collections.abc import Callable, Iterable

from ...wording import folded, stem
from ..draft import Draft, DraftEntity, DraftField

Note = Callable[[str], object]
"""Tells the user of one mend."""

ACCOUNTS = "User"
"""In a draft, the target that stands for the built-in accounts."""


def each_field(
    draft: Draft, change: Callable[[DraftEntity, DraftField], DraftField | None]
) -> Draft:
    """The draft with `change` applied to every field. None removes the field."""

    def changed(entity: DraftEntity) -> DraftEntity:
        fields = (change(entity, field) for field in entity.fields)
        return entity.but(fields=tuple(field for field in fields if field))

    return draft.but(entities=tuple(map(changed, draft.entities)))


def find_entity(name: str, entities: Iterable[DraftEntity]) -> DraftEntity | None:
    """The entity that goes by `name`, in the singular or the plural."""
    by_plural = None
    for entity in entities:
        if stem(entity.name) == stem(name):
            return entity
        if folded(entity.plural) == folded(name):
            by_plural = entity
    return by_plural


def place(entity: DraftEntity, field: DraftField) -> str:
    return f"“{field.name}” in {entity.name}"
