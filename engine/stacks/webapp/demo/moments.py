"""Dates as demo.json holds them: ISO 8601, or days from the day of seeding (`today+3 14:30`)."""

import re
from datetime import UTC, datetime, timedelta

_RELATIVE = re.compile(
    r"(?:(?P<word>today|now|tomorrow|yesterday)|(?=[+-]?\d))\s?(?P<days>[+-]\s?\d{1,5}|^\d{1,3})?d?"
    r"(?:[ T](?P<hours>[01]?\d|2[0-3]):(?P<minutes>[0-5]\d)(?::\d\d)?)?",
    re.ASCII | re.IGNORECASE,
)
_WORDS = {"tomorrow": 1, "yesterday": -1}
_MORNING = 9


def read_moment(text: str, type_: str) -> str | None:
    """The stored form of a date or a datetime, or None if the text is neither."""
    if (offset := offset_of(text)) is not None:
        return relative(offset, type_)
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo and type_ != "date":
            moment = moment.astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    # Other dates of the row are counted from this one, and need room on both sides.
    return absolute(moment, type_) if 1000 <= moment.year < 9000 else None


def offset_of(text: str) -> timedelta | None:
    """From the start of the day of seeding. None for a date that is not counted from it."""
    if not (found := _RELATIVE.fullmatch(text)):
        return None
    days = _WORDS.get((found["word"] or "").lower(), 0) + int(
        "".join((found["days"] or "0").split())
    )
    hours, minutes = int(found["hours"] or _MORNING), int(found["minutes"] or 0)
    return timedelta(days=days, hours=hours, minutes=minutes)


def relative(offset: timedelta, type_: str) -> str:
    day = f"today{max(-99_999, min(offset.days, 99_999)):+}"
    time = f"{offset.seconds // 3600:02}:{offset.seconds // 60 % 60:02}"
    return day if type_ == "date" else f"{day} {time}"


def absolute(moment: datetime, type_: str) -> str:
    return moment.date().isoformat() if type_ == "date" else f"{moment:%Y-%m-%dT%H:%M:%S}Z"


def shifted(text: str, by: timedelta, type_: str) -> str:
    if (offset := offset_of(text)) is not None:
        return relative(offset + by, type_)
    return absolute(datetime.fromisoformat(text) + by, type_)


def in_order(start: str, end: str) -> bool:
    """False also where it would depend on the day of seeding."""
    first, second = offset_of(start), offset_of(end)
    if first is None or second is None:
        return first is None and second is None and start <= end
    return first <= second
