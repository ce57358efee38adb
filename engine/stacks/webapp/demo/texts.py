"""Invents names, addresses and sentences."""

import re
import string

from ..names import NamedEntity, NamedField
from .examples import MAX_TEXT
from .row import Row
from .vocabulary import any_word, endings, look_up, vocabulary, words

# These say nothing of their own, so the word before them, or the entity, decides.
_NAMING = frozenset({"name", "title"})
_PROSE = frozenset({"content", "body", "text"})
_PICTURES = frozenset({"image", "photo", "picture", "logo", "avatar", "thumbnail", "cover"})
# The name in one of these is its sender's.
_SENT = frozenset({"enquiry", "inquiry", "message", "submission", "comment", "review", "feedback"})
PERSON = ["{person}"]
_PLAIN_NAMES = ("Riverside", "Summit", "Harbor", "Maple", "Northgate")


def options(entity: NamedEntity, field: NamedField) -> list[str] | None:
    """The vocabulary's short values for a text field, if it knows the field."""
    table, kind, name = vocabulary("texts"), words(entity.entity.name), words(field.field.name)
    if name and name[-1] in _NAMING:
        keys = ["_".join(name), *endings(name[:-1])]
        if name == ("title",) and field != entity.label_field:
            keys = ["job"]
        if name == ("name",) and not _SENT.isdisjoint(kind):
            return PERSON
        if field == entity.label_field:
            # A "Player profile" is named after its player, but a "Job alert" is no job.
            keys += endings(kind) + [key for key in any_word(kind) if table.get(key) == PERSON]
    else:
        keys = endings(name)
    return look_up(table, keys, kind)


def text(row: Row, field: NamedField) -> str | None:
    """An optional field that cannot be guessed stays empty, which beats nonsense."""
    name, is_label = words(field.field.name), field == row.entity.label_field
    known = options(row.entity, field)
    if known and (is_label or _PICTURES.isdisjoint(name[-1:])):
        return _fill(known[row.number % len(known)], row, field)[:MAX_TEXT].strip()
    if prose := _prose(row, field):
        return prose if len(prose) <= 200 else f"{prose[:199]}…"
    if is_label and not _NAMING.isdisjoint(name):
        return f"{_PLAIN_NAMES[row.number % len(_PLAIN_NAMES)]} {row.entity.entity.name}"
    if is_label or field.field.required:
        return f"{field.field.name} {string.ascii_uppercase[row.number % 26]}"
    return None


def long_text(row: Row, field: NamedField) -> str | None:
    if prose := _prose(row, field):
        return prose
    if options(row.entity, field):
        return text(row, field)
    return _sentence(vocabulary("sentences")["note"], row, field) if field.field.required else None


def markdown(row: Row, field: NamedField) -> str | None:
    opening = long_text(row, field)
    if not opening or row.entity.entity.view("comments"):
        return opening
    table = vocabulary("markdown")
    rest = look_up(table, any_word(row.kind[::-1]), ()) or table["other"]
    return f"{opening}\n\n{rest[row.number % len(rest)]}"


def contact(row: Row, field: NamedField) -> str | None:
    """An email address, a phone number or a web address."""
    facts, name = row.facts(field), words(field.field.name)
    if field.field.type != "url":
        return facts[field.field.type]
    if not _PICTURES.isdisjoint(name):
        return f"https://example.com/images/{facts['slug']}.jpg" if field.field.required else None
    if name[-1:] in (("website",), ("site",), ("homepage",)) or (
        len(name) == 1 and name[0] in ("url", "link")
    ):
        return facts["website"]
    return (
        f"https://example.com/{field.name.removesuffix('_url').replace('_', '-')}/{facts['slug']}"
    )


def _prose(row: Row, field: NamedField) -> str | None:
    table, name = vocabulary("sentences"), words(field.field.name)
    kind = (*row.kind, "person") if row.is_person else row.kind
    if name and name[-1] in _PROSE:
        keys = [*endings(name[:-1]), *any_word(row.kind[::-1]), "description"]
    else:
        keys = endings(name)
    found = look_up(table, keys, kind)
    if found == table["comment"] and row.referred:
        found = look_up(table, ["comment"], row.referred[0].kind)
    # Comments on a visit are notes, and a row with no name has little to describe.
    is_aside = found == table["comment"] and field != row.entity.label_field and "comments" in name
    if is_aside or (found == table["description"] and not row.label):
        found = table["note"]
    return _sentence(found, row, field) if found else None


def _sentence(patterns: list[str], row: Row, field: NamedField) -> str:
    usable = [pattern for pattern in patterns if row.parent or "{parent}" not in pattern]
    sentence = _fill(usable[row.number % len(usable)], row, field)
    return sentence[0].upper() + sentence[1:]


def _fill(pattern: str, row: Row, field: NamedField) -> str:
    alphabets = {"#": string.digits, "^": string.ascii_uppercase}
    pattern = re.sub("[#^]", lambda mark: row.random.choice(alphabets[mark[0]]), pattern)
    return pattern.format_map(row.facts(field)) if "{" in pattern else pattern
