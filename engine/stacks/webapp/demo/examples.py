"""Reads text, from a blueprint's examples or from a model, as values of their fields."""

import re
import unicodedata
from decimal import Decimal

from ..blueprint import Field
from .backdrops import BACKDROPS
from .moments import read_moment

Value = str | int | float | bool | list[int | str] | None
Values = dict[str, Value]

MAX_TEXT = 200
_MAX_LONG_TEXT = 10_000
_MAX_URL = 500
_AMOUNT = re.compile(r"(-?)[^\w\s.,-]? ?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(\.\d{1,6})?", re.ASCII)
_EMAIL = re.compile(r"([\w.+-]{1,64})@([a-z0-9][a-z0-9-]{0,62})((?:\.[a-z0-9]+)+)", re.ASCII)
_URL = re.compile(r"https?://[a-z0-9-]+(\.[a-z0-9-]+)+([/?#][!-~]*)?", re.ASCII | re.IGNORECASE)
_PHONE = re.compile(r"(?=(\D*\d){3})\+?[0-9 ()./-]{3,39}")
_COVER = re.compile(r"(?:emoji:)?\s*([^\x00-\x7f][^!-~]{0,47})([ -~]{0,60})")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def example(field: Field, row: int) -> Value:
    """The field's example for this row, or None if it has none that the app would accept."""
    return read_value(field, field.examples[row]) if row < len(field.examples) else None


def read_value(field: Field, text: str, *, mend: bool = False) -> Value:
    """With `mend`, a long text is cut, and a number is brought into its range."""
    text = text.strip()
    match field.type:
        case _ if not text:
            return None
        case "text" if len(text) > MAX_TEXT:
            return f"{text[: MAX_TEXT - 1]}…" if mend else None
        case "text" | "long_text" | "markdown" | "reference" | "references":
            return text[:_MAX_LONG_TEXT].rstrip()
        case "choice":
            return _choice(field, text)
        case "boolean":
            return _BOOLEANS.get(text.lower())
        case "integer" | "number" | "money":
            return _number(field, text, mend)
        case "date" | "datetime":
            return read_moment(text, field.type)
        case "email":
            return _email(text)
        case "url":
            return text if _URL.fullmatch(text) and len(text) <= _MAX_URL else None
        case "phone":
            return text if _PHONE.fullmatch(text) else None
        case "image" | "file":
            return _cover(text)


def stored_number(field: Field, amount: Decimal) -> Value:
    """Within the field's range, and as demo.json holds its type."""
    amount = amount if field.min is None else max(amount, field.min)
    amount = (amount if field.max is None else min(amount, field.max)) + 0
    if field.type == "money":
        return f"{round(amount, 2) + 0:.2f}"
    return round(amount) if field.type == "integer" else float(amount)


def _number(field: Field, text: str, mend: bool) -> Value:
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    amount = Decimal("".join(found.groups("")).replace(",", ""))
    value = stored_number(field, amount)
    exact = round(amount, 2) if field.type == "money" else amount
    return value if mend or Decimal(str(value)) == exact else None


def _choice(field: Field, text: str) -> str | None:
    for form in (str.casefold, lambda name: re.sub(r"[\s_-]", "", name).casefold()):
        if found := next((c for c in field.choices if form(c) == form(text)), None):
            return found
    return None


def _cover(text: str) -> str | None:
    found = _COVER.fullmatch(text)
    emoji = "".join(found[1].split()) if found else ""
    # Emoji that are newer than this Python's tables count as unassigned.
    if (
        not found
        or not emoji
        or {*map(unicodedata.category, emoji)} - {"So", "Sk", "Mn", "Cf", "Cn"}
    ):
        return None
    backdrops = [word for word in re.findall("[a-z]+", found[2].lower()) if word in BACKDROPS]
    colours = re.findall("#[0-9a-fA-F]{6}", found[2])
    return " ".join([f"emoji:{emoji}", *backdrops[:1], *colours[:1]])


def _email(text: str) -> str | None:
    """An invented address may be somebody's real one, so it moves to a reserved domain."""
    if len(text) > 200 or not (found := _EMAIL.fullmatch(text.lower())):
        return None
    name, host, rest = found.groups()
    reserved = re.search(r"\.example(\.(com|org|net))?$", f".{host}{rest}")
    return found[0] if reserved else f"{name}@{host}.example.com"
