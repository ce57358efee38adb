"""The JSON object in a reply, as the form that was asked for."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ...llm.mending import object_at, parsed_object
from .syntax import REASONING, plain, without_leading_reasoning

T = TypeVar("T", bound=BaseModel)

_START = re.compile(r"""\{\s*(["'}“]|\w+\s*:|/[/*]|\Z)""")
_SHOWN_ERRORS = 12


def read_json(text: str, form: type[T]) -> T:
    """Raises ValueError with a message for the model."""
    text = without_leading_reasoning(plain(text))
    text = re.split(rf"(?m)^</(?:{REASONING})>", text)[-1]
    try:
        return _best(list(_objects(text)), form)
    except ValueError as error:
        raise ValueError(f"{error}\nSend the whole JSON object again, and nothing else.") from None


def _objects(text: str) -> Iterator[str]:
    at = 0
    while start := _START.search(text, at):
        source, at = object_at(text, start.start())
        yield source


def _best(sources: list[str], form: type[T]) -> T:
    """A much smaller object is a remark. Of the others, a later one corrects an earlier one."""
    if not sources:
        raise ValueError("The reply holds no JSON object.")
    longest = max(map(len, sources))
    errors = []
    for source in reversed([source for source in sources if 2 * len(source) >= longest]):
        try:
            return _validated(parsed_object(source), form)
        except ValueError as error:
            errors.append((len(source), str(error)))
    raise ValueError(max(errors)[1])


def _validated(value: dict[str, Any], form: type[T]) -> T:
    if len(value) == 1:
        ((name, inner),) = value.items()
        known = {*form.model_fields, *(field.alias for field in form.model_fields.values())}
        if name not in known and isinstance(inner, dict) and known & set(inner):
            value = inner  # as in {"plan": {...}}
    try:
        return form.model_validate_json(json.dumps(value))
    except ValidationError as error:
        faults = [
            f"- {'.'.join(map(str, fault['loc'])) or 'the object'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
    if len(faults) > _SHOWN_ERRORS:
        faults[_SHOWN_ERRORS:] = [f"- and {len(faults) - _SHOWN_ERRORS} more"]
    raise ValueError("\n".join(["The JSON does not fit the form:", *faults]))
