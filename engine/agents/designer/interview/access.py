"""Whether there are accounts, and who reads each table.

Asked table by table, a small model opens every one to everyone, and asked about sign-in it
mostly says no. So it judges only the app as a whole, and is not offered an answer that would open
up data unless the description allows for it.
"""

import re

from ....stacks.webapp.blueprint import Access, Blueprint, Entity
from ...wording import sentences, stems
from . import grammars
from .questions import Questions

_SIGN_IN = r"(?:(?:log|sign)[ -]?(?:in|on|up)s?|accounts|authentication|auth|registration)"
_NO_SIGN_IN = re.compile(
    rf"\b(?:no(?: need for| need to)?|without|(?:not|\w+n['’]t) (?:need|want|require))"
    rf"(?: any| user| a| to)* {_SIGN_IN}(?:(?:,| or| and)+(?: no)? {_SIGN_IN})*\b",
    re.IGNORECASE,
)
_NOT_FOR_EVERYONE = re.compile(
    r"\b(manag|internal|staff|employee|private|personal (?!portfolio|blog|site|website)|my own)",
    re.IGNORECASE,
)


def ask_sign_in(questions: Questions, description: str) -> bool:
    """Asked only if the description seems to decline it, and speaks of it nowhere else."""
    rest, declined = _NO_SIGN_IN.subn("", description)
    if not declined or re.search(rf"\b{_SIGN_IN}\b", rest, re.IGNORECASE):
        return True
    said = " ".join(filter(_NO_SIGN_IN.search, sentences(description)))[-300:]
    grammar = grammars.one_of(("Login.", "No login."))
    return questions.ask_by_example("accounts", [said], grammar, "Deciding on sign-in") == "Login."


def with_access(blueprint: Blueprint, questions: Questions) -> Blueprint:
    if not blueprint.sign_in:
        return blueprint
    gist = sentences(questions.description)[0][:300]
    offered = ("internal", "personal", *([] if _NOT_FOR_EVERYONE.search(gist) else ["public"]))
    grammar = grammars.one_of(offered)
    audience = questions.ask_by_example("audience", [gist], grammar, "Deciding who sees what")
    if audience == "public":
        levels = _levels_on_a_public_site(blueprint.entities)
    else:
        level: Access = "private" if audience == "personal" else "members"
        levels = {entity.id: level for entity in blueprint.entities}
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
