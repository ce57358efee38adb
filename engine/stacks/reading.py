"""Reads a blueprint file, or says exactly what is wrong with it."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..core.brief import MAX_BLUEPRINT_BYTES
from ..core.errors import InputError
from ..core.text import decode

Design = TypeVar("Design", bound=BaseModel)

_SHOWN_PROBLEMS = 5
_NEXT_STEP = "docs/blueprint.md describes the format."


def read_design(form: type[Design], data: bytes, name: str) -> Design:
    """`name` is what errors call the file."""
    if len(data) > MAX_BLUEPRINT_BYTES:
        raise InputError(
            f"{name} is larger than {MAX_BLUEPRINT_BYTES // 1_000_000} MB, the limit for a "
            "blueprint. Check that it is the right file."
        )
    document = _parse(decode(data, name), name)
    version = document.get("version", 1)
    newest = form.model_fields["version"].default
    if isinstance(version, int) and version > newest:
        raise InputError(
            f"{name} has format version {version}, and this Repowright reads up to version "
            f"{newest}. Upgrade Repowright."
        )
    try:
        return form.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"{name} is not a valid blueprint: {_problems(error)}. {_NEXT_STEP}"
        ) from None


def _parse(text: str, name: str) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # json keeps only the last of two equal keys, which would drop content in silence.
        result: dict[str, Any] = {}
        for key, value in pairs:
            if key in result:
                raise InputError(f"{name} has the key {key!r} twice in one object. Keep one.")
            result[key] = value
        return result

    if not text.strip():
        raise InputError(f"{name} is empty. {_NEXT_STEP}")
    try:
        document = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}. Correct it and try again."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} is nested too deeply, or holds a huge number.") from None
    if not isinstance(document, dict):
        raise InputError(f"{name} must hold one JSON object. {_NEXT_STEP}")
    return document


def _problems(error: ValidationError) -> str:
    details = error.errors()
    # A list whose items are wrong is also reported as too short, which only misleads.
    parents = {detail["loc"][:n] for detail in details for n in range(len(detail["loc"]))}
    lines = []
    for detail in details:
        if detail["type"] == "too_short" and detail["loc"] in parents:
            continue
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in detail["loc"])
        message = detail["msg"].removeprefix("Value error, ").replace("Tuple", "List")
        if detail["type"] == "extra_forbidden":
            message = "no such key"
        lines.append(f"{place[1:]}: {message}" if place else message)
    more = len(lines) - _SHOWN_PROBLEMS
    return "; ".join(lines[:_SHOWN_PROBLEMS]) + (f"; and {more} more" if more > 0 else "")
