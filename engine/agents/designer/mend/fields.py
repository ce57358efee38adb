"""Mends to single fields: their types, their choices, and those that the frame supplies."""

import re
from typing import get_args

from ....stacks.webapp.blueprint import MAX_CHOICES, FieldType
from ...wording import NAME_LENGTH, folded, line, words
from ..draft import Draft, DraftEntity, DraftField
from .steps import Note, each_field, place

_SYNONYMS = {
    "text": "str string varchar char",
    "long_text": "textarea",
    "markdown": "richtext",
    "integer": "int bigint",
    "number": "float double decimal numeric real",
    "money": "currency price",
    "boolean": "bool checkbox",
    "datetime": "timestamp",
    "url": "uri",
    "phone": "tel",
    "choice": "enum select",
    "reference": "ref relation foreignkey",
}
_TYPES = {folded(type_): type_ for type_ in get_args(FieldType)} | {
    synonym: type_ for type_, synonyms in _SYNONYMS.items() for synonym in synonyms.split()
}
# A draft's demo values are text and addresses, and its links point at one row.
_IN_A_DRAFT = {"markdown": "long_text", "image": "url", "file": "url", "references": "reference"}
# How a name ends, the types that are then a slip, the right one, and that in plain words.
_SLIPS = (
    (r"(tele)?phone( number)?|mobile number", "text integer number", "phone", "a phone number"),
    (r"e ?mail( address)?", "text", "email", "an email address"),
    (r"url|website", "text", "url", "a web address"),
    (r"zip|(zip|post|postal) ?code|isbn", "integer number", "text", "text, to keep leading zeros"),
    (r"price|cost|salary|fee", "integer number", "money", "an amount of money"),
)
_SUPPLIED = re.compile(
    r"id|uuid|pk|(created|updated|modified)(at|on|date|time)?|(date|last)(created|updated|modified)"
    r"|creation(date|time)|createdby(id)?"
)


def settle_types(draft: Draft, note: Note) -> Draft:
    def settled(entity: DraftEntity, field: DraftField) -> DraftField:
        where = place(entity, field)
        field = _with_known_type(field, where, note)
        field = _with_sound_choices(field, where, note)
        field = without_slip(field, where, note)
        return field if field.type == "reference" else field.but(target="")

    return each_field(draft, settled)


def drop_supplied_fields(draft: Draft, note: Note) -> Draft:
    def unless_supplied(entity: DraftEntity, field: DraftField) -> DraftField | None:
        name = folded(field.name)
        # As text, an "Employee ID" is a badge number that people type, and so it stays.
        own_key = name == f"{folded(entity.name)}id" and field.type in ("integer", "number")
        if own_key or is_supplied(field):
            note(f"Left out {place(entity, field)}: the app fills that in by itself.")
            return None
        return field

    return each_field(draft, unless_supplied)


def is_supplied(field: DraftField) -> bool:
    return bool(_SUPPLIED.fullmatch(folded(field.name)))


def known_type(word: str) -> str | None:
    return _TYPES.get(folded(word))


def _with_known_type(field: DraftField, where: str, note: Note) -> DraftField:
    if known := known_type(field.type):
        return field.but(type=_IN_A_DRAFT.get(known, known))
    if field.target.strip():
        note(f"{where} had a type that does not exist. It names a table, so it is a link.")
        return field.but(type="reference")
    note(f"{where} had a type that does not exist, so it is text.")
    return field.but(type="text")


def _with_sound_choices(field: DraftField, where: str, note: Note) -> DraftField:
    given = [text for choice in field.choices if (text := line(choice, NAME_LENGTH))]
    distinct: dict[str, str] = {}
    for choice in given:
        distinct.setdefault(choice.casefold(), choice)
    if field.type not in ("choice", "text"):
        return field.but(choices=())
    if not 2 <= len(distinct) <= MAX_CHOICES:
        if field.type == "choice":
            amount = "many" if len(distinct) > MAX_CHOICES else "few"
            note(f"{where} had too {amount} options to pick from, so it is free text.")
        return field.but(type="text", choices=())
    if len(distinct) < len(given):
        note(f"{where} listed an option twice, so the repeat was left out.")
    if field.type == "text":
        note(f"{where} came with options, so it is a list to pick from.")
    return field.but(type="choice", choices=tuple(distinct.values()))


def without_slip(field: DraftField, where: str, note: Note) -> DraftField:
    name = " ".join(words(field.name))
    for ending, slips, right, in_words in _SLIPS:
        if field.type in slips.split() and re.search(rf"\b(?:{ending})$", name):
            note(f"{where} is stored as {in_words}.")
            return field.but(type=right)
    return field
