"""Whether there are accounts, and who reads each table.

Asked table by table, a small model opens every one to everyone, and asked about sign-in it
mostly says no. So it judges only the app as a whole, and is not offered an answer that would open
up data unless the description allows for it.
"""

import re
from typing import Literal

from ....stacks.webapp.blueprint import Access, Blueprint, Entity
from ...wording import sentences, stems
from . import grammars
from .questions import Questions
from .signs import is_enquiry, last_word

Audience = Literal["public", "members", "internal", "personal"]
"""`members` is for what the model calls internal, though it may as well be a community."""

_SIGN_IN = r"(?:(?:log|sign)s?[ -]?(?:in|on|up)s?|accounts|authentication|auth|registration)"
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
    if not declined or asks_for_sign_in(rest):
        return True
    said = " ".join(filter(_NO_SIGN_IN.search, sentences(description)))[-300:]
    grammar = grammars.one_of(("Login.", "No login."))
    return questions.ask_by_example("accounts", [said], grammar, "Deciding on sign-in") == "Login."


def asks_for_sign_in(clause: str) -> bool:
    return bool(re.search(rf"\b{_SIGN_IN}\b", clause, re.IGNORECASE))


def ask_audience(blueprint: Blueprint, questions: Questions, *, on_show: bool) -> Audience:
    """The model calls most sites internal, which a catalogue or a contact form overrules.

    `on_show` says that it chose such a main screen.
    """
    if not blueprint.sign_in:
        return "personal"
    gist = questions.gist
    offered: list[Audience] = ["internal", "personal"]
    offered += [] if _NOT_FOR_EVERYONE.search(gist) else ["public"]
    grammar = grammars.one_of(offered)
    answer = questions.ask_by_example("audience", [gist], grammar, "Deciding who sees what")
    if answer == "internal" and "public" in offered:
        has_visitors = any(map(is_enquiry, blueprint.entities))
        return "public" if on_show or has_visitors else "members"
    return next((audience for audience in offered if audience == answer), "members")


def with_access(blueprint: Blueprint, audience: Audience) -> Blueprint:
    if not blueprint.sign_in:
        return blueprint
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
    if is_dealing and not is_named and last_word(entity) != "listing" and "reference" in types:
        return "private"  # an order, a booking, an application
    return "members" if types & {"email", "phone"} else "public"
