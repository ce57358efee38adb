"""Reads numbers, dates and truths as people write them. None means that the text is not one."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from urllib.parse import urlsplit

from ....core.data import DateOrder, DecimalMark

MISSING = frozenset({"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "?"})
MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
"""What people and programs write for no value. Only text keeps it."""
TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1", "x", "ja", "wahr", "oui", "vrai", "sí"), True)
TRUTHS |= dict.fromkeys(("false", "no", "n", "f", "0", "nein", "falsch", "non", "faux"), False)

_UNIT = re.compile(r"[$€£¥₹%]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|INR)\b")
_GAPS = " \u00a0\u202f'’"
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?")
_NUMBERS = {
    mark: re.compile(
        rf"([-+]?)([0-9]{{0,30}}|[1-9][0-9]{{0,2}}(?:[{other}{_GAPS}][0-9]{{3}}){{1,9}}"
        rf"|[1-9][0-9]?(?:{other}[0-9]{{2}}){{1,9}}{other}[0-9]{{3}})"  # 1,23,456, as in India
        rf"(?:{own}([0-9]+))?([eE][-+]?[0-9]{{1,2}})?"
    )
    for mark, own, other in (("point", r"\.", ","), ("comma", ",", r"\."))
}
_ASCII = str.maketrans("−０１２３４５６７８９．，－", "-0123456789.,-")
_NOT_DIGITS = re.compile("[^0-9]")

_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], 1)
    for length in (3, 4, 9)
}
_ISO_DAY = re.compile(r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}")
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
_DAY, _MONTH = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
_NAMED = [
    re.compile(rf"(?:[a-z]+day,? |[a-z]{{3}}, )?{start},?[ /-](?P<year>[0-9]{{4}}|[0-9]{{2}})")
    for start in (f"{_DAY}[ /-]{_MONTH}", f"{_MONTH}[ /-]{_DAY}")
]
_TIME = re.compile(
    r"(?:T|,? )([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:\.[0-9]+)?))? ?([ap]m)?"
    r" ?(Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)?$",
    re.IGNORECASE,
)
_LONGEST_MOMENT = 60
# As strptime has it: 68 is 2068, and 69 is 1969.
_PIVOT = 69

# The same rules as the app's own, so that a loaded row can be saved again.
_EMAIL = re.compile(r"[^@\s<>,;]+@[^\W_][\w-]*(\.[^\W_][\w-]*)+")
_PHONE = re.compile(r"\+?[0-9 ()./-]+((x|ext\.?) ?[0-9]+)?", re.IGNORECASE)


def unit_of(text: str) -> str:
    return found[0] if (found := _UNIT.search(text)) else ""


def number(text: str, mark: DecimalMark) -> str | None:
    """As Python writes it, with no digit lost."""
    if _PLAIN.fullmatch(text) and (mark == "point" or "." not in text):
        return text
    text = text.translate(_ASCII)
    if text[-1:] == "-":
        text = f"-{text[:-1]}"
    before, _, after = text.partition(unit) if (unit := unit_of(text)) else (text, "", "")
    if before.strip(" -+(") and after.strip(" )"):
        return None
    text = before.strip() + after.strip()
    if text[:1] == "(" and text[-1] == ")":  # An accountant's minus.
        text = f"-{text[1:-1].strip()}"
    if not (found := _NUMBERS[mark].fullmatch(text)) or not (found[2] or found[3]):
        return None
    sign, whole, fraction, power = found.groups("")
    digits = _NOT_DIGITS.sub("", whole) or "0"
    return f"{sign.strip('+')}{digits}{fraction and '.'}{fraction}{power}"


def moment(text: str, order: DateOrder) -> str | None:
    """ISO 8601: a day, or a day and a time if it has one."""
    if len(text) > _LONGEST_MOMENT:
        return None
    try:
        if not (clock := _TIME.search(text) if ":" in text else None):
            return _day(text, order).isoformat()
        hour, half, zone = int(clock[1]), (clock[4] or "").lower(), (clock[5] or "").upper()
        if half and hour not in range(1, 13):
            return None
        hour = hour % 12 + 12 * (half == "pm") if half else hour
        at = f"{hour:02}:{clock[2]}:{clock[3] or '00'}{'Z' if zone.isalpha() else zone}"
        day = _day(text[: clock.start()], order)
        return datetime.combine(day, time.fromisoformat(at)).isoformat()
    except (ValueError, KeyError):
        return None


def _day(text: str, order: DateOrder) -> date:
    if _ISO_DAY.fullmatch(text):
        return date.fromisoformat(text)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = found[1], int(found[3]), int(found[4])
    elif found := _YEAR_LAST.fullmatch(text):
        year, month, day = found[4], int(found[3]), int(found[1])
        # Nobody writes the month first with dots.
        if order == "month-first" and found[2] != ".":
            month, day = day, month
    elif found := _NAMED[0].fullmatch(text.lower()) or _NAMED[1].fullmatch(text.lower()):
        year, month, day = found["year"], _MONTHS[found["month"]], int(found["day"])
    else:
        raise ValueError
    century = 0 if len(year) == 4 else 1900 if int(year) >= _PIVOT else 2000
    # A time zone must not push it out of the calendar.
    if not 1000 <= century + int(year) < 9999:
        raise ValueError
    return date(century + int(year), month, day)


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(is_web) and text.isprintable() and " " not in text


CONTACTS: dict[str, Callable[[str], object]] = {
    "email": lambda text: len(text) <= 254 and text.isprintable() and _EMAIL.fullmatch(text),
    "url": lambda text: len(text) <= 2000 and _is_url(text),
    "phone": lambda text: (
        len(text) <= 40 and _PHONE.fullmatch(text) and sum(map(str.isdigit, text)) >= 3
    ),
}
