"""Whether there are accounts, and who reads each table.

Asked table by table, a small model opens every one to everyone, and asked about sign-in it
always says no. So it judges only the app as a whole, and any doubt keeps data behind sign-in.
"""

import re

from ....stacks.webapp.blueprint import Access, Blueprint, Entity
from ..wording import sentences, stems
from . import grammars
from .questions import Questions

_SIGN_IN = r"(?:(?:log|sign)[ -]?(?:in|on|up)s?|accounts|authentication|auth|registration)"
_NO_SIGN_IN = re.compile(
    rf"\b(?:no(?: need for| need to)?|without|(?:not|\w+n['’]t) (?:need|want|require))"
    rf"(?: any| user| a| to)* {_SIGN_IN}(?:(?:,| or| and)+(?: no)? {_SIGN_IN})*\b",
    re.IGNORECASE,
)
_INTERNAL = re.compile(r"\b(manag|internal|staff|employee)", re.IGNORECASE)
_PERSONAL = re.compile(
    r"\b(private|personal (?!portfolio|blog|site|website)|my own)", re.IGNORECASE
)


def wants_sign_in(description: str) -> bool:
    """False only if the description declines it, and speaks of it nowhere else."""
    rest, declined = _NO_SIGN_IN.subn("", description)
    return not declined or bool(re.search(rf"\b{_SIGN_IN}\b", rest, re.IGNORECASE))


def with_access(blueprint: Blueprint, questions: Questions) -> Blueprint:
    if not blueprint.sign_in:
        return blueprint
    gist = sentences(questions.description)[0][:300]
    level: Access = "private" if _PERSONAL.search(gist) else "members"
    levels = {entity.id: level for entity in blueprint.entities}
    if level == "members" and not _INTERNAL.search(gist):
        grammar = grammars.one_of(("public", "internal"))
        if (
            questions.ask_by_example("audience", [gist], grammar, "Deciding who sees what")
            == "public"
        ):
            levels = _levels_on_a_public_site(blueprint.entities)
    entities = [e.model_copy(update={"access": levels[e.id]}) for e in blueprint.entities]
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
