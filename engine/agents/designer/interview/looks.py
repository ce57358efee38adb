"""The colours and the currency that a description spells.

A small model is not asked: it mixes up which colour is the background.
"""

import re

from ...wording import sentences
from ..colours import colours_in, lightness

_ABOUT_LOOKS = re.compile(
    r"colou?r|background|theme|style|button|accent|palette|scheme|\bpage|\bui\b|\bmake it\b|#",
    re.IGNORECASE,
)
_CURRENCIES = {
    "EUR": r"€|\beur(os?)?\b",
    "GBP": r"£|\bgbp\b|\bsterling\b",
    "INR": r"₹|\binr\b|\brupees?\b",
    "JPY": r"\bjpy\b|\byen\b",
    "CNY": r"\bcny\b|\byuan\b|\brmb\b",
    "CHF": r"\bchf\b|\bswiss francs?\b",
    "CAD": r"\bcanadian dollars?\b",
    "AUD": r"\baud\b|\baustralian dollars?\b",
    "BRL": r"\bbrl\b|\breais\b",
}
_BACKGROUND = re.compile(r"background|backdrop|\bpages?\b", re.IGNORECASE)
_PALE = 0.7


def colours_wished(description: str) -> tuple[str, str]:
    """The primary colour and the background. An empty one takes the default."""
    wish = " ".join(filter(_is_about_colours, sentences(description)))
    named = colours_in(wish)
    clauses = re.split(r"[.,;:]|\b(?:and|with|while|but)\b", wish)
    behind = colours_in(", ".join(filter(_BACKGROUND.search, clauses)))
    pale = [colour for colour in named if lightness(colour) > _PALE]
    background = max(behind or pale, key=lightness, default="")
    others = [colour for colour in named if colour != background]
    return min(others, key=lightness, default=""), background


def without_colour_wishes(description: str) -> str:
    """A small model would name tables after colours. A longer sentence may ask for more."""
    first, *rest = sentences(description)
    return " ".join([first, *(s for s in rest if len(s) > 110 or not _is_about_colours(s))])


def _is_about_colours(sentence: str) -> bool:
    """A shop for red wine asks for no theme."""
    count = len(colours_in(sentence))
    return count > 1 or (count == 1 and bool(_ABOUT_LOOKS.search(sentence)))


def currency_in(description: str) -> str:
    found = (code for code, cues in _CURRENCIES.items() if re.search(cues, description, re.I))
    return next(found, "")
