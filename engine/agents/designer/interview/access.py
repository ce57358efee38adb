"""Whether there are accounts, and who reads each table.

Asked table by table, a small model opens every one to everyone. So it is asked only who the app
is for, and the shape of each table decides the rest.
"""

import re

from ....stacks.webapp.blueprint import Access, Blueprint, Entity
from ..wording import stems
from .questions import Questions

_PURPOSE = "Deciding who sees what"
_DOUBT = re.compile(
    r"\b(no|not|without|\w+n['’]t)\b[^.]{0,30}\b((log|sign)[ -]?(in|on|up)|account|auth|regist)",
    re.IGNORECASE,
)
_AUDIENCES = ("the general public", "the staff of one organisation", "one person")


def ask_sign_in(questions: Questions, description: str) -> bool:
    """Accounts are the safe default, so the model is asked only if the description has a doubt."""
    doubt = _DOUBT.search(description)
    if not doubt:
        return True
    start = description.rfind(".", 0, doubt.start()) + 1
    sentence = description[max(start, doubt.start() - 150) :].partition(".")[0][:300].strip()
    return questions.pick("sign_in", "", ("Yes", "No"), _PURPOSE, sentence=sentence) != "No"


def with_access(blueprint: Blueprint, questions: Questions) -> Blueprint:
    if not blueprint.sign_in:
        return blueprint
    audience = questions.pick("audience", "It is for ", _AUDIENCES, _PURPOSE, answers=_AUDIENCES)
    levels: dict[str, Access]
    if audience == _AUDIENCES[0]:
        levels = _levels_on_a_public_site(blueprint.entities)
    else:
        level: Access = "members" if audience == _AUDIENCES[1] else "private"
        levels = {entity.id: level for entity in blueprint.entities}
    entities = [
        entity.model_copy(update={"access": levels[entity.id]}) for entity in blueprint.entities
    ]
    return blueprint.model_copy(update={"entities": tuple(entities)})


def _levels_on_a_public_site(entities: tuple[Entity, ...]) -> dict[str, Access]:
    levels = {entity.id: _own_level(entity) for entity in entities}
    links = [(e.id, f.target) for e in entities for f in e.fields if f.target in levels]
    # A row shows the rows that it links to, so it cannot be more open than they are.
    for _ in entities:
        for source, target in links:
            if levels[str(target)] == "private":
                levels[source] = "private"
            elif levels[str(target)] == "members" and levels[source] == "public":
                levels[source] = "members"
    return levels


def _own_level(entity: Entity) -> Access:
    types = {field.type for field in entity.fields}
    names = stems(" ".join(field.name for field in entity.fields))
    is_named = not names.isdisjoint({"name", "title"})
    is_dealing = "money" in types or not names.isdisjoint({"status", "quantity", "recipient"})
    if is_dealing and not is_named and "reference" in types:
        return "private"  # an order, a booking, an application
    return "members" if types & {"email", "phone"} else "public"
