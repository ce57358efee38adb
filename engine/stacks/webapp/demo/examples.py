"""Reads a blueprint's examples, which are text, as values of their fields."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal

from ..blueprint import Field

Value = str | int | float | bool | None

_AMOUNT = re.compile(r"(-?)[^\w\s.,-]? ?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(\.\d{1,6})?", re.ASCII)
_EMAIL = re.compile(r"([\w.+-]{1,64})@([a-z0-9][a-z0-9-]{0,62})((?:\.[a-z0-9]+)+)", re.ASCII)
_URL = re.compile(r"https?://[a-z0-9-]+(\.[a-z0-9-]+)+([/?#][!-~]*)?", re.ASCII | re.IGNORECASE)
_PHONE = re.compile(r"(?=(\D*\d){3})\+?[0-9 ()./-]{3,39}")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def example(field: Field, row: int) -> Value:
    """The field's example for this row, or None if it has none that the app would accept."""
    text = field.examples[row].strip() if row < len(field.examples) else ""
    match field.type:
        case _ if not text:
            return None
        case "text":
            return text if len(text) <= 200 else None
        case "long_text" | "reference":
            return text
        case "choice":
            return next((c for c in field.choices if c.casefold() == text.casefold()), None)
        case "boolean":
            return _BOOLEANS.get(text.lower())
        case "integer" | "number" | "money":
            return _number(field, text)
        case "date" | "datetime":
            return _moment(field, text)
        case "email":
            return _email(text)
        case "url":
            return text if _URL.fullmatch(text) else None
        case "phone":
            return text if _PHONE.fullmatch(text) else None


def _number(field: Field, text: str) -> Value:
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    amount = Decimal("".join(found.groups("")).replace(",", ""))
    if field.type == "number":
        return float(amount)
    if field.type == "money":
        return f"{amount:.2f}"
    return int(amount) if amount == int(amount) else None


def _moment(field: Field, text: str) -> str | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    # Other dates of the row are counted from this one, and need room on both sides.
    if not date(1000, 1, 1) <= moment.date() < date(9000, 1, 1):
        return None
    if field.type == "date":
        return moment.date().isoformat()
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"


def _email(text: str) -> str | None:
    """An invented address may be somebody's real one, so it moves to a reserved domain."""
    if len(text) > 200 or not (found := _EMAIL.fullmatch(text.lower())):
        return None
    name, host, rest = found.groups()
    reserved = re.search(r"\.example(\.(com|org|net))?$", f".{host}{rest}")
    return found[0] if reserved else f"{name}@{host}.example.com"
