"""The values that a generated app's own tests send, and what those tests can expect.

The tests make at most two rows of each entity: a low one and a high one.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from ..blueprint import CREATOR, USER, FieldType
from ..names import NamedApp, NamedEntity, NamedField
from .values import has_default, is_limited


class Samples(NamedTuple):
    low: object
    high: object
    """Sorts after `low`, though a plain comparison of text would often say otherwise."""
    wrong: str
    """Source code for a value that must be refused."""
    search: str = ""
    """Finds `high`, and no `low` of any type."""
    beyond: tuple[object, ...] = ()
    """Just outside the field's range."""


class Plan(NamedTuple):
    settable: list[NamedField]
    """What the admin, or anyone in an app without sign-in, can set to any value."""
    samples: dict[str, Samples]
    """By key."""
    varied: list[NamedField]
    """The plain fields in which the two rows differ."""
    own_targets: list[NamedField]
    """The references that point at a different row from each of the two."""
    has_two: bool
    """Some unique fields leave room for only one row."""
    collides: bool
    """The low row cannot be added twice."""

    @property
    def searches(self) -> list[str]:
        """Words that find the high row, each once."""
        found = (self.samples[field.key].search for field in self.varied)
        return list(dict.fromkeys(filter(None, found)))


_SAMPLES: Mapping[FieldType, Samples] = {
    "text": Samples("apple", "Éclair 100%", '"x" * 201', "ÉCLAIR 100%"),
    "long_text": Samples("One line.", "Zwei Größen,\ntwo lines.", '"x" * 20_001', "GRÖSSEN"),
    "markdown": Samples("**Bold** line.", "# Fußweg\n\n- one", '"x" * 20_001', "FUSSWEG"),
    "email": Samples("amy@example.com", "Zoe@example.org", '"no-at-sign"', "zoe@"),
    "url": Samples(
        "https://example.com/a", "https://example.net/z", '"ftp://example.com"', ".NET/"
    ),
    "phone": Samples("+1 202 555 0101", "+44 20 7946 0958", '"call me"', "7946"),
    "integer": Samples(9, 10, "1.5"),
    "number": Samples(2.5, 10.25, '"many"'),
    "money": Samples("9.99", "1200.50", '"1.234"'),
    "boolean": Samples(False, True, "None"),
    "date": Samples("2030-01-31", "2030-02-01", '"2030-02-30"'),
    "datetime": Samples("2030-01-31T09:30:00Z", "2030-01-31T17:00:00Z", '"tomorrow"'),
    "image": Samples(None, None, "5"),
    "file": Samples(None, None, "5"),
    "reference": Samples(None, None, '"first"'),
    "references": Samples(None, None, '"first"'),
}


def plans(app: NamedApp) -> dict[str, Plan]:
    """By entity id."""
    found: dict[str, Plan] = {}
    for entity in app.blueprint.creation_order():
        found[entity.id] = _plan(app.entity(entity.id), app.blueprint.sign_in, found)
    return found


def outsider_has(grants: Sequence[str], role: str | None, is_creator: bool = False) -> bool:
    """Whether these let in a member whom none of a row's fields names."""
    held = {"anyone", "signed_in", f"role:{role}"}
    return not (held | {CREATOR, f"via:{CREATOR}"} if is_creator else held).isdisjoint(grants)


def _plan(entity: NamedEntity, sign_in: bool, earlier: Mapping[str, Plan]) -> Plan:
    settable = [
        f for f in entity.written if not f.field.transitions and (sign_in or f.field.set_by != ())
    ]
    samples = {field.key: _samples(field) for field in entity.written}
    samples |= _around_a_fixed_date(entity, settable, samples)
    varied = [f for f in settable if samples[f.key].low != samples[f.key].high]
    groups = [{f.field.id} for f in entity.fields if f.field.unique]
    groups += map(set, entity.entity.unique_together)
    own_targets = [
        f
        for f in settable
        if f.field.target
        and f.field.required
        and any(f.field.id in group for group in groups)
        and (f.field.target == USER or earlier[f.field.target].has_two)
    ]
    empty = {
        f.field.id
        for f in entity.written
        if f.nullable and not has_default(f) and (f.field.target or f not in settable)
    }
    filled = [group for group in groups if group.isdisjoint(empty)]
    differing = {f.field.id for f in (*varied, *own_targets)}
    has_two = all(group & differing for group in filled)
    return Plan(settable, samples, varied, own_targets, has_two, bool(filled))


def _samples(named: NamedField) -> Samples:
    field = named.field
    if choices := sorted(field.choices, key=_as_the_app_sorts):
        wrong = "Unlisted"
        while wrong in choices:
            wrong += "!"
        differ = _as_the_app_sorts(choices[0]) != _as_the_app_sorts(choices[-1])
        return Samples(choices[0], choices[-1 if differ else 0], repr(wrong))
    if not is_limited(named):
        return _SAMPLES[field.type]

    def sent(number: Decimal) -> object:
        if field.type == "money":
            return f"{number + 0:.2f}"
        return int(number) if field.type == "integer" else float(number)

    low = (field.max or Decimal(0)) - 1 if field.min is None else field.min
    high = low + 1 if field.max is None else field.max
    beyond = [low - 1] * (field.min is not None) + [high + 1] * (field.max is not None)
    wrong = _SAMPLES[field.type].wrong
    return Samples(sent(low), sent(high), wrong, beyond=tuple(map(sent, beyond)))


def _around_a_fixed_date(
    entity: NamedEntity, settable: Sequence[NamedField], samples: Mapping[str, Samples]
) -> dict[str, Samples]:
    """If only one end of a calendar's entries can be set, it must keep clear of the other."""
    view = entity.entity.view("calendar")
    if not (view and view.field and view.end):
        return {}
    start, end = entity.field(view.field), entity.field(view.end)
    if (start in settable) == (end in settable):
        return {}
    key, year = (start.key, "0002") if start in settable else (end.key, "9998")
    low, high = (year + str(value)[4:] for value in samples[key][:2])
    return {key: samples[key]._replace(low=low, high=high)}


def _as_the_app_sorts(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
