"""Colours as people and models name them."""

import re

import webcolors


def to_hex(colour: str) -> str | None:
    """`#rrggbb` for a hex code or a CSS name, however that is spaced."""
    text = re.sub(r"[\s_-]", "", colour).lower()
    if re.fullmatch(r"#?(?:[0-9a-f]{3}){1,2}", text):
        return str(webcolors.normalize_hex("#" + text.removeprefix("#")))
    return str(webcolors.name_to_hex(text)) if text in webcolors.names() else None


def colours_in(text: str) -> list[str]:
    """The CSS names and hex codes that `text` spells, in its order. "Dark red" is not also red."""
    names = sorted(webcolors.names(), key=len, reverse=True)
    spellings = "|".join("[ -]?".join(name) for name in names)
    found = re.findall(rf"#(?:[0-9a-f]{{3}}){{1,2}}\b|\b(?:{spellings})\b", text.lower(), re.ASCII)
    return list(dict.fromkeys(found))
