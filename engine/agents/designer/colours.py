"""Colours as people and models name them."""

import colorsys
import re

import webcolors

_CODES: dict[str, str] = {
    **{name: webcolors.name_to_hex(name) for name in webcolors.names()},
    # Everyday names that CSS lacks.
    "amber": "#d97706",
    "burgundy": "#800020",
    "charcoal": "#36454f",
    "cream": "#fffdd0",
    "emerald": "#047857",
    "mint": "#d1fae5",
    "navyblue": "#000080",
    "offwhite": "#faf9f6",
}
# Longest first, so that "dark red" is not also red.
_SPELLINGS = "|".join("[ -]?".join(name) for name in sorted(_CODES, key=len, reverse=True))


def to_hex(colour: str) -> str | None:
    """`#rrggbb` for a hex code or a name, however that is spaced."""
    text = re.sub(r"[\s_-]", "", colour).lower()
    if re.fullmatch(r"#?(?:[0-9a-f]{3}){1,2}", text):
        return str(webcolors.normalize_hex("#" + text.removeprefix("#")))
    return _CODES.get(text)


def colours_in(text: str) -> list[str]:
    """The names and hex codes that `text` spells, in its order."""
    found = re.findall(rf"#(?:[0-9a-f]{{3}}){{1,2}}\b|\b(?:{_SPELLINGS})\b", text.lower())
    return list(dict.fromkeys(found))


def lightness(colour: str) -> float:
    """From 0 for black to 1 for white."""
    rgb = webcolors.hex_to_rgb(to_hex(colour) or colour)
    return colorsys.rgb_to_hls(*(part / 255 for part in rgb))[1]
