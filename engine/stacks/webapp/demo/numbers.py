"""Invents counts, measures, prices and flags."""

from decimal import Decimal

from ..names import NamedField
from .examples import Value, stored_number
from .row import Row
from .vocabulary import any_word, look_up, vocabulary, words

_PRICES = ("price", "unit_price")
_SEQUENCES = frozenset({"rank", "ranking", "position", "order", "number", "sequence", "round"})
_USUALLY_TRUE = frozenset(
    {"active", "available", "published", "enabled", "verified", "approved", "public", "stock"}
)


def number(row: Row, field: NamedField) -> Value:
    name, type_ = words(field.field.name), field.field.type
    keys = any_word(name)
    plain = None if type_ == "money" else look_up(vocabulary("numbers", "plain"), keys, row.kind)
    money = look_up(vocabulary("numbers", "money"), keys, row.kind)
    if plain:
        amount = _within(row, field, *plain)
    elif money or type_ == "money":
        scale = vocabulary("numbers", "currencies").get(row.currency.lower(), 1)
        amount = _total(row, field) or _within(row, field, *(money or (20, 400, 5))) * scale
    elif name and name[-1] in _SEQUENCES and " of " not in field.field.name:
        amount = Decimal(row.number + 1)
    else:
        amount = _within(row, field, 1, 20, 0.5)
    return stored_number(field.field, _in_range(row, field, _price_paid(row, field) or amount))


def moved(row: Row, field: NamedField, steps: int) -> Value:
    """The field's value, some way further on."""
    amount = Decimal(str(row.values[field.key])) + steps
    return stored_number(field.field, _in_range(row, field, amount))


def _in_range(row: Row, field: NamedField, amount: Decimal) -> Decimal:
    """Drawn again if it is outside, since rows that all sit at the limit look wrong."""
    low, high = field.field.min, field.field.max
    if high is not None and amount > high:
        low = min(high, Decimal(0)) - (high <= 0) * 20 if low is None else low
    elif low is not None and amount < low:
        high = low + max(abs(low) // 20, Decimal(20)) if high is None else high
    else:
        return amount
    return round(low + (high - low) * row.random.randint(2, 10) / 10, 2)


def _price_paid(row: Row, field: NamedField) -> Decimal | None:
    """An order line's price is that of its product."""
    if field.field.type != "money" or field.name not in _PRICES:
        return None
    prices = (
        other.values.get(price.key)
        for other in row.referred
        for price in other.entity.fields
        if price.field.type == "money" and price.name in _PRICES
    )
    return next((Decimal(str(price)) for price in prices if price), None)


def flag(row: Row, field: NamedField) -> bool:
    rare = row.number % 3 == len(field.name) % 3
    return rare if _USUALLY_TRUE.isdisjoint(words(field.field.name)) else not rare


def _within(row: Row, field: NamedField, low: float, high: float, step: float) -> Decimal:
    name, steps = set(words(field.field.name)), round((high - low) / step)
    first = steps * 2 // 3 if name & {"max", "maximum", "high", "highest"} else 0
    last = steps // 3 if name & {"min", "minimum", "low", "lowest"} else steps
    return Decimal(str(low)) + row.random.randint(first, last) * Decimal(str(step))


def _total(row: Row, field: NamedField) -> Decimal | None:
    """Price times quantity, for a total that follows both."""
    if {"total", "subtotal"}.isdisjoint(words(field.field.name)):
        return None
    factors = {
        word: Decimal(str(value))
        for other in row.entity.fields
        if other.field.type in ("integer", "number", "money")
        and (value := row.values.get(other.key))
        for word in {"price", "quantity"}.intersection(words(other.field.name))
    }
    if len(factors) < 2 or abs(total := factors["price"] * factors["quantity"]) >= 10**12:
        return None
    return total
