"""Made-up values that fit a field, and how to compare what comes back."""

from datetime import date, datetime, timedelta
from decimal import Decimal, InvalidOperation

from ...stacks.webapp.blueprint import NUMERIC, Field
from ...stacks.webapp.names import NamedEntity
from ..trial import Failed
from .live import Row

WORD = "Check"
"""Every made-up text starts with it, so that a search finds them."""
FILES = ("image", "file")
DATES = ("date", "datetime")
FIRST_DAY = date(2031, 1, 15)
_STEPS = {"integer": Decimal(1), "money": Decimal("0.01"), "number": Decimal("0.000001")}
_FRACTIONS = {"integer": Decimal(0), "money": Decimal("0.5"), "number": Decimal("0.25")}


def sample(field: Field, variant: int, day: date = FIRST_DAY) -> object:
    """For any field but a reference or an upload. Neighbouring variants differ where they can."""
    if field.type == "choice":
        return field.choices[-variant % len(field.choices)]
    if field.type in NUMERIC:
        return as_sent(field, _number(field, variant))
    day += timedelta(days=variant)
    return {
        "text": f"{WORD} {variant} <b>&amp;</b> 'é' \"名\"",
        "long_text": f"{WORD} {variant}, line one.\nLine two: 100% {{plain}} text.",
        "markdown": f"{WORD} {variant}, in **bold**.\n\n- 100% {{plain}} text",
        "boolean": variant % 2 == 1,
        "date": f"{day}",
        "datetime": f"{day}T09:30:00Z",
        "email": f"check{variant}@example.com",
        "url": f"https://example.com/check/{variant}",
        "phone": f"+1 202 555 {100 + variant:04}",
    }[field.type]


def _number(field: Field, variant: int) -> Decimal:
    usual = 2 + variant + _FRACTIONS[field.type]
    if (field.min is None or field.min <= usual) and (field.max is None or usual <= field.max):
        return usual
    if field.min is None or field.max is None:
        return field.min + variant if field.min is not None else (field.max or 0) - Decimal(variant)
    span = field.max - field.min
    step = Decimal(1) if span >= 2 else _STEPS[field.type]
    return field.min + step * (variant % (int(span / step) + 1))


def as_sent(field: Field, number: Decimal) -> object:
    if field.type == "money":
        return f"{number:.2f}"
    return int(number) if field.type == "integer" else float(number)


def beyond(field: Field) -> list[object]:
    """The nearest values outside its range."""
    ends = ((field.min, -1), (field.max, 1))
    return [as_sent(field, end + way * _STEPS[field.type]) for end, way in ends if end is not None]


def samples(entity: NamedEntity, variant: int, day: date = FIRST_DAY) -> Row:
    """Each date is later than the one before it, and a calendar's end is the latest."""
    calendar = entity.entity.view("calendar")
    plain = [n for n in entity.written if not n.field.target and n.field.type not in FILES]
    dates = [named.field.id for named in plain if named.field.type in DATES]
    dates.sort(key=lambda name: bool(calendar and name == calendar.end))
    later = {name: timedelta(days=number) for number, name in enumerate(dates)}
    return {
        named.key: named.field.start
        if named.field.transitions
        else sample(named.field, variant, day + later.get(named.field.id, timedelta()))
        for named in plain
    }


def other_value(field: Field, current: object, variant: int) -> object:
    """One that is not `current`, if the field has another."""
    values = [sample(field, variant + step) for step in (0, 1)]
    return next((value for value in values if not same(field, current, value)), values[0])


def same(field: Field, found: object, wanted: object) -> bool:
    try:
        if found is None or wanted is None:
            return found == wanted
        if field.type == "datetime":
            return datetime.fromisoformat(str(found)) == datetime.fromisoformat(str(wanted))
        if field.type in NUMERIC:
            return Decimal(str(found)) == Decimal(str(wanted))
    except (ValueError, InvalidOperation):
        return False
    if isinstance(found, list) and isinstance(wanted, list):
        return sorted(map(str, found)) == sorted(map(str, wanted))
    return found == wanted


def require_values(entity: NamedEntity, row: Row, wanted: Row, where: str) -> None:
    for named in entity.written:
        key = named.key
        if key in wanted and not same(named.field, row.get(key), wanted[key]):
            raise Failed(f"{where}, {key} is {row.get(key)!r} where {wanted[key]!r} was saved.")
