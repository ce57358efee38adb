"""Invents the dates of a row together, so that it starts before it ends.

They are written as days from the day of seeding (`today+3 14:30`), and so never go stale.
"""

from datetime import timedelta

from ..names import NamedField
from .moments import relative, shifted
from .row import CREATED_AT, Row
from .vocabulary import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BIRTH = _set("birth birthday birthdate born dob")
_LONG_AGO = _set("founded established hire hired joined join since built release released")
_EARLIER = _set(
    "created posted published publication submitted applied registered registration enrolled "
    "enrollment issued issue ordered order booked requested sent added uploaded last death died"
)
_END = _set("end ends ended finish until to out checkout return returned arrival completed")
_LATER = _set("due deadline expiry expires expiration closes closing renewal next follow target")
_PLANNED = _set(
    "event appointment booking reservation meeting session class lesson trip tour flight match "
    "contest tournament workshop interview shift schedule surgery funeral reminder milestone "
    "scheduled departure delivery travel"
)
_BRIEF = _set("appointment meeting session class lesson match workshop shift surgery funeral")
_LONG = _set("project policy contract lease subscription membership course goal campaign")
_OVER = _set(
    "completed complete done finished closed delivered paid returned resolved ended won lost"
)
_HAPPENED = _set("score result winner outcome started ended")
_AHEAD = _set("scheduled upcoming planned booked confirmed")
_STAYS = _set("stay trip rental leave vacation holiday absence sprint")
_CALENDAR_DAYS = (0, 1, -1, 3, -3, 6, 2, -7, 10, 0, -10, 14, -5, 8, 4, 18)


def invent_dates(row: Row) -> dict[str, str]:
    """A value for each date of the row that has none yet, and wants one."""
    fields = [f for f in row.entity.fields if f.field.type in ("date", "datetime")]
    start, length = _start(row, fields), _length(row, fields)
    offsets = {field.key: _offset(row, field, start, length) for field in fields}
    calendar = row.entity.entity.view("calendar")
    shown = row.entity.field(calendar.field).key if calendar and calendar.field else None
    if calendar and shown:
        offsets = _around_today(row, offsets, shown, start)
        if calendar.end:
            offsets[row.entity.field(calendar.end).key] = offsets[shown] + length
    # A given date fixes the row in the calendar, and the others keep their distance from it.
    anchor = next(
        (
            field.key
            for field in sorted(fields, key=lambda field: field.key != shown)
            if row.values.get(field.key) and _BIRTH.isdisjoint(words(field.field.name))
            if not shown or field.key == shown
        ),
        None,
    )
    dates = {}
    for field in (f for f in fields if f.key not in row.values and row.wants(f)):
        type_ = field.field.type
        if field.field.default in ("now", "today") and field.key != shown:
            dates[field.key] = shifted(str(row.values[CREATED_AT]), timedelta(), type_)
        elif anchor:
            by = offsets[field.key] - offsets[anchor]
            dates[field.key] = shifted(str(row.values[anchor]), by, type_)
        else:
            dates[field.key] = relative(offsets[field.key], type_)
    return dates


def _around_today(
    row: Row, offsets: dict[str, timedelta], shown: str, start: timedelta
) -> dict[str, timedelta]:
    """Moves the row into this week or month, on the side of today that its status allows."""
    day, states = _CALENDAR_DAYS[row.number % len(_CALENDAR_DAYS)], _states(row)
    day = -abs(day) - 1 if states & _OVER else abs(day) if states & _AHEAD else day
    by = timedelta(days=day - offsets[shown].days)
    moved = {key: at + by if at >= start else min(at, at + by) for key, at in offsets.items()}
    return moved | {shown: offsets[shown] + by}


def _states(row: Row) -> set[str]:
    return {
        word
        for field in row.entity.fields
        if field.field.choices
        for word in words(str(row.values.get(field.key)))
    }


def _start(row: Row, fields: list[NamedField]) -> timedelta:
    states = _states(row)
    about = {*row.kind, *(word for field in fields for word in words(field.field.name))}
    recorded = {word for field in row.entity.fields for word in words(field.field.name)}
    if states & _OVER:
        days = -row.random.randint(8, 25) - (300 if about & _LONG else 0)
    elif states & _AHEAD or (about & _PLANNED and not recorded & _HAPPENED):
        days = row.random.randint(1, 28)
    else:
        days = -row.random.randint(1, 12)
    return timedelta(days=days, hours=row.random.randint(9, 15), minutes=row.random.choice((0, 30)))


def _length(row: Row, fields: list[NamedField]) -> timedelta:
    if not _LONG.isdisjoint(row.kind):
        return timedelta(days=row.random.choice((60, 90, 180)))
    is_timed = all(field.field.type == "datetime" for field in fields)
    is_entry = row.entity.entity.view("calendar") and _STAYS.isdisjoint(row.kind)
    is_timed = is_timed or bool(is_entry and any(f.field.type == "datetime" for f in fields))
    if is_timed and (is_entry or not (_BRIEF | {"event"}).isdisjoint(row.kind)):
        return timedelta(hours=row.random.randint(1, 2))
    return timedelta(days=row.random.randint(2, 6), hours=1)


def _offset(row: Row, field: NamedField, start: timedelta, length: timedelta) -> timedelta:
    name = set(words(field.field.name))
    if name & _BIRTH:
        return timedelta(days=-_age(row) * 365.25 // 1 - row.random.randint(20, 340))
    if name & _LONG_AGO:
        return timedelta(days=-row.random.randint(400, 1500), hours=10)
    if name & {"registration", "application", "entry"} and name & _LATER:
        return start - timedelta(days=1)
    if name & _LATER:
        return start + length + timedelta(days=0 if start.days < -12 else 12)
    if name & _END:
        return start + length
    if name & _EARLIER:
        return start - timedelta(days=max(start.days, 0) + row.random.randint(1, 4))
    return start


def _age(row: Row) -> int:
    age = row.values.get("age")
    if isinstance(age, int) and 0 <= age <= 120:
        return age
    if not {"pet", "animal", "child"}.isdisjoint(row.kind):
        return row.random.randint(1, 11)
    if not {"student", "player"}.isdisjoint(row.kind):
        return row.random.randint(18, 28)
    return row.random.randint(70, 94) if "obituary" in row.kind else row.random.randint(23, 64)
