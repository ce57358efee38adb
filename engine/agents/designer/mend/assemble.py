"""Builds the blueprint from a draft whose tables are sound, mending what lies around them."""

import re

from ....stacks.webapp.blueprint import USER, Blueprint, Entity, Field, Requirement, Theme
from ....stacks.webapp.names import name_app, pascal, snake
from ...wording import find_quote, line, numbered
from ..colours import to_hex
from ..draft import Draft, DraftEntity
from .steps import ACCOUNTS, Note, find_entity

_MAX_EXAMPLES = 20
_MAX_LISTED = 200


def assemble(draft: Draft, description: str, note: Note) -> Blueprint:
    taken = {USER}
    ids = {e.name: numbered(snake(e.name, "item"), taken, "_") for e in draft.entities}
    plurals: set[str] = set()
    entities = tuple(
        _entity(entity, {**ids, ACCOUNTS: USER}, plurals, note) for entity in draft.entities
    )
    if not draft.title:
        note(f"The app had no title, so it is called {entities[0].plural}.")
    undelivered = dict.fromkeys(filter(None, map(line, draft.undelivered)))
    return Blueprint(
        title=draft.title or entities[0].plural,
        summary=line(draft.summary),
        requirements=_requirements(draft, description, ids, note),
        undelivered=tuple(_capped(list(undelivered), "undelivered parts", note)),
        sign_in=draft.sign_in,
        currency=currency_code(draft.currency, note),
        theme=_theme(draft, note),
        entities=entities,
    )


def tell_renames(blueprint: Blueprint, note: Note) -> None:
    """People see the names that were designed. Whoever reads the code should know of the others."""
    for named in name_app(blueprint).entities:
        entity = named.entity
        names = [
            (f"“{entity.name}”", pascal(snake(entity.name, "item")), named.cls),
            (f"“{entity.plural}”", snake(entity.plural, "items"), named.plural),
            *(
                (f"“{f.field.name}” in {entity.name}", snake(f.field.name, "field"), f.name)
                for f in named.fields
            ),
        ]
        for what, wanted, given in names:
            if wanted != given:
                note(f"{what} is called {given} in the code, where {wanted} is already taken.")


def _entity(draft: DraftEntity, ids: dict[str, str], plurals: set[str], note: Note) -> Entity:
    plural = numbered(draft.plural, plurals)
    if plural != draft.plural:
        note(f"Two lists were called {draft.plural}, so that of {draft.name} is {plural}.")
    taken: set[str] = set()
    fields = [
        Field.model_validate(
            {
                "id": numbered(snake(field.name, "field"), taken, "_"),
                "name": field.name,
                "type": field.type,
                # A checkbox always has a value, so there is nothing to require.
                "required": field.required and field.type != "boolean",
                "choices": field.choices,
                "target": ids.get(field.target),
                "examples": [line(example) for example in field.examples[:_MAX_EXAMPLES]],
            }
        )
        for field in draft.fields
    ]
    return Entity.model_validate(
        {
            "id": ids[draft.name],
            "name": draft.name,
            "plural": plural,
            "description": line(draft.description),
            "access": draft.access,
            "fields": fields,
        }
    )


def _requirements(
    draft: Draft, description: str, ids: dict[str, str], note: Note
) -> tuple[Requirement, ...]:
    distinct = {line(need.text): need for need in draft.requirements if line(need.text)}
    requirements = []
    for number, text in enumerate(_capped(list(distinct), "requirements", note), 1):
        need = distinct[text]
        quote = find_quote(need.quote, description)
        if line(need.quote) and not quote:
            note(f"R{number} quoted words that the description does not have, so its quote went.")
        found = (find_entity(name, draft.entities) for name in need.entities)
        entities = tuple(dict.fromkeys(ids[entity.name] for entity in found if entity))
        requirements.append(Requirement(id=f"R{number}", text=text, quote=quote, entities=entities))
    return tuple(requirements)


def _capped(texts: list[str], what: str, note: Note) -> list[str]:
    if len(texts) > _MAX_LISTED:
        note(f"Only the first {_MAX_LISTED} of {len(texts)} {what} are listed.")
    return texts[:_MAX_LISTED]


def currency_code(given: str, note: Note) -> str:
    code = line(given, 20).upper()
    code = {"$": "USD", "€": "EUR", "£": "GBP", "₹": "INR"}.get(code, code)
    if re.fullmatch(r"[A-Z]{3}", code):
        return code
    if code:
        note(f"“{line(given, 20)}” is not a currency code, so amounts are in US dollars.")
    return "USD"


def _theme(draft: Draft, note: Note) -> Theme:
    colours = {}
    for role, given in (("primary", draft.primary_colour), ("background", draft.background_colour)):
        if code := to_hex(given):
            colours[role] = code
        elif line(given):
            note(f"“{line(given, 30)}” is not a colour, so the {role} colour is the default one.")
    return Theme(**colours)
