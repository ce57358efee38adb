"""Chooses an emoji to stand for a picture. Seeding draws it in a scene."""

import unicodedata

from ..names import NamedField
from .backdrops import BACKDROPS
from .row import Row
from .vocabulary import any_word, vocabulary, words

_FIRST_PICTOGRAPH = 0x1F300


def cover(row: Row, field: NamedField) -> str | None:
    """By the row's own words, else by its choices, its entity's name or the field's."""
    if field.field.type == "file":
        return "emoji:📄" if field.field.required else None
    table = vocabulary("covers")
    own = [] if row.is_person else any_word(words(row.label or ""))
    chosen = [str(row.values.get(f.key)) for f in row.entity.fields if f.field.choices]
    wider = [*any_word(words(" ".join(chosen))), *any_word(row.kind[::-1])]
    wider += ["person"] if row.is_person else any_word(words(field.field.name))
    guesses = (
        *(table.get(word) for word in own),
        *map(_named, own),
        *(table.get(word) for word in wider),
        "🖼️" if field.field.required else None,
    )
    if found := next(filter(None, guesses), None):
        emoji = found.split()[row.number % len(found.split())]
        backdrop = next((name for name, fit in BACKDROPS.items() if emoji[0] in fit), "studio")
        return f"emoji:{emoji} {backdrop}"
    return None


def _named(word: str) -> str | None:
    """Unicode knows hundreds of things by one word: cactus, violin, tomato."""
    try:
        found = unicodedata.lookup(word)
    except KeyError:
        return None
    return found if len(found) == 1 and ord(found) >= _FIRST_PICTOGRAPH else None
