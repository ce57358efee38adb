"""What a table's own fields say about the kind of thing that it holds."""

from ....stacks.webapp.blueprint import USER, Entity, Field
from ...wording import folded, stem, stems, words

STAGES = ("To do", "In progress", "Done")
_ENDINGS = frozenset({"done", "completed", "complete", "closed", "resolved", "finished", "shipped"})
_ENDINGS |= {"approved", "published", "inprogress", "hired", "fixed", "repaired", "solved"}
_STARTS = ("start", "starts", "begin", "appointment", "scheduled", "checkin", "arrival")
_ENDS = ("end", "ends", "finish", "checkout", "departure")
_PLACES = stems("location venue room duration")
_REMARKS = stems("comment reply review condolence feedback remark answer")


def last_word(part: Entity | Field) -> str:
    return stem("".join(words(part.name)[-1:]))


def is_named(entity: Entity) -> bool:
    return any(f.type == "text" and last_word(f) in ("name", "title") for f in entity.fields)


def types_of(entity: Entity) -> set[str]:
    return {field.type for field in entity.fields}


def links_of(entity: Entity) -> list[Field]:
    """The required references to other rows."""
    return [f for f in entity.fields if f.required and f.target not in (None, USER, entity.id)]


def workflow_of(entity: Entity) -> Field | None:
    """A status through which work moves, as opposed to one that is only on or off."""
    for field in entity.fields:
        is_status = last_word(field) in stems("status stage state column phase")
        if is_status and len(field.choices) > 2 and _ENDINGS & set(map(folded, field.choices)):
            return field
    return None


def start_of(entity: Entity) -> Field | None:
    """When a row happens. A plain date counts only beside a place or a duration."""
    dated = [field for field in entity.fields if field.type in ("date", "datetime")]
    has_place = any(last_word(field) in _PLACES for field in entity.fields)
    plain = (f for f in dated if has_place and f.type == "datetime" and _bare(f) == "")
    return next((field for field in dated if _bare(field) in _STARTS), next(plain, None))


def end_of(entity: Entity, start: Field) -> Field | None:
    ends = (f for f in entity.fields if f.type == start.type and f != start and _bare(f) in _ENDS)
    return next(ends, None)


def is_remark(entity: Entity) -> bool:
    """A text about one other row, and little else."""
    if len(links_of(entity)) != 1 or "long_text" not in types_of(entity):
        return False
    is_bare = not is_named(entity) and types_of(entity).isdisjoint({"money", "choice"})
    texts = (last_word(field) for field in entity.fields if field.type == "long_text")
    return last_word(entity) in _REMARKS or (is_bare and not _REMARKS.isdisjoint(texts))


def is_enquiry(entity: Entity) -> bool:
    """A message with an address to answer to, which needs no account and no other row."""
    has_message = any(last_word(field) in ("message", "question") for field in entity.fields)
    is_tied = any(field.target and field.required for field in entity.fields)
    return has_message and "email" in types_of(entity) and not is_tied


def is_for_sale(entity: Entity) -> bool:
    stands_alone = is_named(entity) or not links_of(entity) or last_word(entity) == "listing"
    return stands_alone and any(last_word(field) == "price" for field in entity.fields)


def _bare(field: Field) -> str:
    return "".join(word for word in words(field.name) if word not in ("date", "time", "at", "on"))
