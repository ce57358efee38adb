"""Turns a cell into a field's value, within the limits that the app's own API has."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from ..blueprint import NUMERIC, Field
from ..blueprint.data import TEXTS
from . import cells
from .columns import MAX_TEXT, Column

Value = str | int | float | bool | None
Reader = Callable[[str], Value]
"""Takes a cell that is not empty. None is no value, and `Unfit` rejects the row."""

_REMEMBERED = 20_000
_MAX_LONG_TEXT = 20_000
_MAX_INTEGER = 2**53 - 1
_MAX_MONEY = 10**13
_CONTACTS = {"email": "an email address", "url": "a web address", "phone": "a phone number"}


class Unfit(Exception):
    """Its text is the reason, as the list of rejected rows gives it."""


class ColumnReader:
    """Reads many cells at once, and each text only once: dates, prices and choices repeat."""

    def __init__(self, field: Field, read: Reader) -> None:
        self._field, self._read, self._blank = field, read, _for_a_blank(field)
        self._known: dict[str, Value] = {}

    def read(self, texts: Sequence[str]) -> tuple[list[Value], dict[int, str]]:
        """A value for each, and by its place the reason why a cell is unfit."""
        if self._field.type in TEXTS and all(texts) and max(map(len, texts)) <= MAX_TEXT:
            return list(texts), {}
        known, unfit = self._known, {}
        if len(known) > _REMEMBERED:
            known.clear()
        for text in set(texts).difference(known):
            try:
                value = self._read(text) if text else None
                if value is None and (value := self._blank) is None and self._field.required:
                    raise Unfit("it is required, but empty")
                known[text] = value
            except Unfit as reason:
                unfit[text] = str(reason)
        reasons = (
            {at: unfit[text] for at, text in enumerate(texts) if text in unfit} if unfit else {}
        )
        return list(map(known.get, texts)), reasons


def _for_a_blank(field: Field) -> Value:
    """An empty cell stays empty, unless the field must have a value and has a fixed default."""
    if field.type == "boolean":
        return field.default == "true"
    if not field.required or field.target:
        return None
    default = field.start if field.transitions else field.default
    if not default or (field.type in ("date", "datetime") and default in ("today", "now")):
        return None
    return reader_for(field, Column("", {}, True, False, 0, decimals="point"))(default)


def reader_for(field: Field, column: Column) -> Reader:
    if field.type in TEXTS:
        return _text(MAX_TEXT if field.type == "text" else _MAX_LONG_TEXT)
    if field.type in NUMERIC:
        return _or_missing(_number(field, column))
    if field.type in ("date", "datetime"):
        return _or_missing(_moment(field, column))
    if field.type == "boolean":
        return one_of(cells.TRUTHS.get, "it is neither yes nor no")
    if field.choices:
        choices = {choice.casefold(): choice for choice in field.choices}
        return one_of(choices.get, "it is not one of the field's choices")
    fits, what = cells.CONTACTS[field.type], _CONTACTS[field.type]

    def contact(text: str) -> Value:
        if not fits(text):
            raise Unfit(f"it is not {what}")
        return text

    return _or_missing(contact)


def one_of(find: Callable[[str], Value], otherwise: str) -> Reader:
    def read(text: str) -> Value:
        if (value := find(text.casefold())) is None:
            raise Unfit(otherwise)
        return value

    return _or_missing(read)


def _or_missing(read: Reader) -> Reader:
    """Tried second, because "None" may be a choice."""

    def lenient(text: str) -> Value:
        try:
            return read(text)
        except Unfit:
            if text.casefold() in cells.MISSING:
                return None
            raise

    return lenient


def _text(most: int) -> Reader:
    def read(text: str) -> Value:
        if len(text) > most:
            raise Unfit(f"it has over {most:,} characters")
        return text

    return read


def _number(field: Field, column: Column) -> Reader:
    mark, kind, low, high = column.decimals, field.type, field.min, field.max

    own = "," if mark == "comma" else r"\."
    usual = re.compile(rf"[1-9][0-9]{{0,11}}{own}[0-9]{{2}}")
    is_price = mark and kind == "money" and not low and high is None

    def read(text: str) -> Value:
        # Most prices, which seldom repeat, need none of what follows.
        if is_price and usual.fullmatch(text):
            return text.replace(",", ".")
        plain = cells.number(text, mark or "point")
        if plain is None:
            raise Unfit("it is not a number")
        if mark is None and not text.isdigit() and plain != cells.number(text, "comma"):
            raise Unfit("its decimal mark is unclear: give --decimals")
        exact = Decimal(plain)
        if low is not None and exact < low:
            raise Unfit(f"it is below {low}")
        if high is not None and exact > high:
            raise Unfit(f"it is above {high}")
        if kind == "number":
            return float(plain)
        if abs(exact) >= (_MAX_MONEY if kind == "money" else _MAX_INTEGER):
            raise Unfit("it is too large")
        if kind == "money":
            if exact != (cents := round(exact, 2)):
                raise Unfit("it has more than two decimal places")
            return str(cents)
        if exact != (whole := int(exact)):
            raise Unfit("it is not a whole number")
        return whole

    return read


def _moment(field: Field, column: Column) -> Reader:
    order = column.dates

    def read(text: str) -> Value:
        moment = cells.moment(text, order or "day-first")
        if order is None and text[4:5] != "-" and moment != cells.moment(text, "month-first"):
            raise Unfit("the order of day and month is unclear: give --dates")
        if moment is None:
            raise Unfit("it is not a date")
        if field.type == "datetime":
            return moment if "T" in moment else f"{moment}T00:00:00"
        if moment[10:19] not in ("", "T00:00:00"):
            raise Unfit("it has a time, and the field takes only a day")
        return moment[:10]

    return read
