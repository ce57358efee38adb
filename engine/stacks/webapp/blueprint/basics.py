"""The small types that every part of a blueprint uses."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

USER = "user"
"""The id by which a reference points at the built-in accounts."""
CREATOR = "creator"
"""Stands for the account that added a row, wherever no field has this id."""
ID = r"[a-z][a-z0-9_]*"


def _one_line(text: str) -> str:
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text):
        raise ValueError("must be one line, with no control characters")
    return text


def _plain(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if any(unicodedata.category(char) in ("Cc", "Cs") and char not in "\n\t" for char in text):
        raise ValueError("must have no control characters")
    return text


_Line = AfterValidator(_one_line)
Id = Annotated[str, StringConstraints(pattern=rf"^{ID}$", max_length=60)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60), _Line]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=600), _Line]
Prose = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=8000), AfterValidator(_plain)
]
Colour = Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$", to_lower=True)]
Grant = Annotated[
    str,
    StringConstraints(pattern=rf"^(anyone|signed_in|creator|role:{ID}|via:{ID}(\.{ID}){{0,3}})$"),
]
"""Who may do something. One grant of a list is enough, and the admin needs none.

`via:project.members` follows references from the row. It ends at a field that holds one account
or several, or at `creator`.
"""


def refuse_repeats(what: str, values: Iterable[str]) -> None:
    for value, count in Counter(value.casefold() for value in values).items():
        if count > 1:
            raise ValueError(f"the {what} {value!r} is used more than once")
