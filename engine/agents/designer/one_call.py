"""Reads a whole design that comes in one reply, with its requirements and demo rows."""

from collections.abc import Mapping

from pydantic import ValidationError

from ..wording import label
from .draft import Draft
from .growing import explained

_SKETCH_KEYS = frozenset({"met_by", "pages", "actions", "reports", "rules", "roles", "theme"})


def whole_draft(data: Mapping[str, object]) -> Draft | None:
    """None if it is in another form. A `ValueError` says what is wrong with one in this form."""
    entities = data.get("entities")
    if not isinstance(entities, list) or not _SKETCH_KEYS.isdisjoint(data):
        return None
    lists = [entity.get("fields") for entity in entities if isinstance(entity, dict)]
    fields = [field for listed in lists if isinstance(listed, list) for field in listed]
    if not any(isinstance(field, dict) for field in fields):
        return None
    try:
        draft = Draft.model_validate(data)
    except ValidationError as error:
        raise ValueError(explained(error)) from None
    if not any(label(entity.name) and entity.fields for entity in draft.entities):
        raise ValueError("it has no entity with a name and fields")
    return draft
