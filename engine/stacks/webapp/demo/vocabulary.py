"""Looks up demo values by what fields and entities are called."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..names import snake

T = TypeVar("T")
Words = tuple[str, ...]


@cache
def vocabulary(name: str, section: str | None = None) -> Mapping[str, Any]:
    """A TOML file of this folder, with each word of its keys as a key of its own."""
    document = tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))
    entries = document[section] if section else document
    return {word: value for key, value in entries.items() for word in key.split()}


@cache
def words(name: str) -> Words:
    """The words of a name, with the one that says most at the end: birth, date."""
    found = snake(re.sub(r"\(.*\)", "", name), "x").split("_")
    for joint in ("of", "per", "in", "for"):
        if joint in found[1:-1]:
            place = found.index(joint, 1)
            found = found[place + 1 :] + found[:place]
    return tuple(word for word in found if not word.isdigit())


def endings(name: Words) -> list[str]:
    """What to try for a name, most exact first: postal_code, code."""
    return [form for size in (2, 1) if name for form in _forms("_".join(name[-size:]))]


def any_word(name: Words) -> list[str]:
    return [form for word in reversed(name) for form in _forms(word)]


def look_up(table: Mapping[str, T], keys: Sequence[str], entity: Words) -> T | None:
    """The first entry for this very entity, else the first for any entity, else None."""
    candidates = [*(f"{word}.{key}" for key in keys for word in entity), *keys]
    return next((table[key] for key in candidates if key in table), None)


def _forms(word: str) -> tuple[str, ...]:
    return word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)
