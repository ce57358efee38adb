"""A JSON object from a reply. Slips of syntax are mended; missing content never is."""

import json
import re
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...core.text import storable
from .syntax import REASONING, plain, without_leading_reasoning

T = TypeVar("T", bound=BaseModel)

_START = re.compile(r"""\{\s*(["'}“]|\w+\s*:|/[/*]|\Z)""")
_TOKENS = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\\n])*')"""
    r"""|//[^\n]*|/\*.*?\*/|(?P<gap>\.\.\.|…|:\s*(?=[,}]))|(?P<mark>[{}\[\]"])""",
    re.DOTALL,
)
_AGAIN = "Send the whole JSON object again"
_SHOWN_ERRORS = 12


def read_json(text: str, form: type[T]) -> T:
    """Raises ValueError with a message for the model."""
    text = without_leading_reasoning(plain(text))
    text = re.split(rf"(?m)^</(?:{REASONING})>", text)[-1]
    sources = list(_objects(text))
    if not sources:
        raise ValueError("The reply holds no JSON object. Reply with one, and nothing else.")
    # A much smaller object is a remark. Of the others, a later one corrects an earlier one.
    longest = max(map(len, sources))
    errors = []
    for source in reversed([source for source in sources if 2 * len(source) >= longest]):
        try:
            return _validated(_parsed(source), form)
        except ValueError as error:
            errors.append((len(source), str(error)))
    raise ValueError(max(errors)[1])


def _objects(text: str) -> Iterator[str]:
    at = 0
    while start := _START.search(text, at):
        at = _end(text, start.start())
        if re.match(r'\s*,\s*"[^"\n]*"\s*:', text[at:]):
            raise ValueError(f"The JSON closes a bracket too early. {_AGAIN}.")
        yield text[start.start() : at]


def _end(text: str, start: int) -> int:
    closers = []
    for token in _TOKENS.finditer(text, start):
        mark = token["mark"]
        if mark == '"':
            break
        if mark in ("{", "["):
            closers.append("}" if mark == "{" else "]")
        elif mark:
            if mark != (wanted := closers.pop()):
                near = text[max(start, token.start() - 60) : token.end()]
                raise ValueError(f"The JSON lacks a {wanted} at the end of {near!r}. {_AGAIN}.")
            if not closers:
                return token.end()
    raise ValueError(
        f"The JSON ends inside a value or with open brackets. {_AGAIN}, shorter if need be, and "
        'with each " inside a string escaped.'
    )


def _parsed(source: str) -> object:
    try:
        return json.loads(source, strict=False)
    except RecursionError:
        raise ValueError(f"The JSON is nested too deeply. {_AGAIN}.") from None
    except json.JSONDecodeError as error:
        near = source[max(0, error.pos - 40) : error.pos + 40]
        complaint = f"The JSON is faulty ({error.msg}) near {near!r}. {_AGAIN}."
    from json_repair import repair_json

    tokens = list(_TOKENS.finditer(source))
    if any(token["gap"] for token in tokens):
        raise ValueError(complaint)
    try:
        mended = repair_json(source, return_objects=True, skip_json_loads=True)
    except (ValueError, RecursionError):
        raise ValueError(complaint) from None
    # The mender drops what it cannot place, and says nothing.
    kept = _letters(json.dumps(mended, ensure_ascii=False))
    if not all(_letters(token["string"] or "") in kept for token in tokens):
        raise ValueError(complaint)
    return mended


def _letters(text: str) -> str:
    return re.sub(r"\\+u[0-9a-fA-F]{4}|\\+[nrtbf]|[^0-9A-Za-z]", "", text)


def _validated(value: object, form: type[T]) -> T:
    if isinstance(value, dict) and len(value) == 1:
        ((name, inner),) = value.items()
        known = {*form.model_fields, *(field.alias for field in form.model_fields.values())}
        if name not in known and isinstance(inner, dict) and known & set(inner):
            value = inner  # as in {"plan": {...}}
    try:
        return form.model_validate_json(storable(json.dumps(value, ensure_ascii=False)))
    except ValidationError as error:
        faults = [
            f"- {'.'.join(map(str, fault['loc'])) or 'the object'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
    if len(faults) > _SHOWN_ERRORS:
        faults[_SHOWN_ERRORS:] = [f"- and {len(faults) - _SHOWN_ERRORS} more"]
    raise ValueError("\n".join([f"The JSON does not fit the form. {_AGAIN}, mending:", *faults]))
