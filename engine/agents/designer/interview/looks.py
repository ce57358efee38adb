"""Colours and currency: those that the description spells, or else fitting ones."""

import re

from ..colours import colours_in, lightness
from ..wording import sentences
from .questions import Questions

_PALETTE = {
    "blue": ("#1d4ed8", "#f8fafc"),
    "teal": ("#0f766e", "#f6faf9"),
    "green": ("#15803d", "#f7faf7"),
    "purple": ("#6d28d9", "#faf9fe"),
    "orange": ("#c2410c", "#fdfaf6"),
    "red": ("#be123c", "#fdf9f9"),
}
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
_PURPOSE = "Choosing the colours"
_PALE = 0.8


def ask_colours(questions: Questions, description: str) -> tuple[str, str]:
    """The primary colour and the background. An empty one takes the default."""
    wish = " ".join(filter(_is_about_colours, sentences(description)))[:400]
    named = colours_in(wish)[:6]
    if not named:
        return _PALETTE[questions.pick("palette", "The best colour is ", _PALETTE, _PURPOSE)]
    if len(named) == 1:
        is_background = lightness(named[0]) > _PALE or "background" in wish.lower()
        return ("", named[0]) if is_background else (named[0], "")
    background = questions.pick("background", "The background is ", named, _PURPOSE, wish=wish)
    return min((colour for colour in named if colour != background), key=lightness), background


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
