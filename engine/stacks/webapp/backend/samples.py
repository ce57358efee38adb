"""The values that a generated app's own tests send."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..blueprint import FieldType
from ..names import NamedField


class Samples(NamedTuple):
    low: object
    high: object
    """Sorts after `low`, though a plain comparison of text would often say otherwise."""
    wrong: str
    """Source code for a value that must be refused."""
    search: str = ""
    """Finds `high`, and no `low` of any type."""


_SAMPLES: Mapping[FieldType, Samples] = {
    "text": Samples("apple", "Éclair 100%", '"x" * 201', "ÉCLAIR 100%"),
    "long_text": Samples("One line.", "Zwei Größen,\ntwo lines.", '"x" * 20_001', "GRÖSSEN"),
    "markdown": Samples("**Bold** line.", "# Zwei Maße\n\n- one", '"x" * 20_001', "MASSE"),
    "image": Samples(None, None, "5"),
    "file": Samples(None, None, "5"),
    "references": Samples(None, None, '"first"'),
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
    "reference": Samples(None, None, '"first"'),
}


def samples(field: NamedField) -> Samples:
    if choices := sorted(field.field.choices, key=_as_the_app_sorts):
        wrong = "Unlisted"
        while wrong in choices:
            wrong += "!"
        return Samples(choices[0], choices[-1], repr(wrong))
    return _SAMPLES[field.field.type]


def varied(fields: Iterable[NamedField]) -> list[NamedField]:
    """Those that have two values to tell apart, which a single choice has not."""
    return [f for f in fields if len({_as_the_app_sorts(c) for c in f.field.choices}) != 1]


def _as_the_app_sorts(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
