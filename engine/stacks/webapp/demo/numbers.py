"""Invents counts, measures, prices and flags."""

from decimal import Decimal

from ..names import NamedField
from .examples import Value
from .row import Row
from .vocabulary import any_word, look_up, vocabulary, words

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
    if type_ == "money":
        return f"{amount:.2f}"
    return round(amount) if type_ == "integer" else float(amount)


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
