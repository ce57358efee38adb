"""JSON as models write it. Slips of syntax are mended; missing content never is."""

import json
import re
from typing import Any

from ..core.text import storable

_TOKENS = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\\n])*')"""
    r"""|(?P<comment>(?<!:)//[^\n]*|/\*.*?\*/)"""
    r"""|(?P<gap>\.\.\.|…|:\s*(?=[,}]))|(?P<mark>[{}\[\]"])""",
    re.DOTALL,
)
_DEEPEST = 60


def object_at(text: str, start: int) -> tuple[str, int]:
    """The source of the object that opens at `start`, and its end. Raises ValueError."""
    closers = []
    for token in _TOKENS.finditer(text, start):
        mark = token["mark"]
        if mark == '"':
            break
        if mark in ("{", "["):
            closers.append("}" if mark == "{" else "]")
            if len(closers) > _DEEPEST:
                raise ValueError("The JSON is nested too deeply.")
        elif mark:
            if mark != (wanted := closers.pop()):
                near = text[max(start, token.start() - 60) : token.end()]
                raise ValueError(f"The JSON lacks a {wanted} at the end of {near!r}.")
            if not closers:
                if re.match(r'\s*,\s*"[^"\n]*"\s*:', text[token.end() :]):
                    raise ValueError("The JSON closes a bracket too early.")
                return text[start : token.end()], token.end()
    raise ValueError(
        "The JSON ends inside a value or with open brackets: it is cut off, "
        'or a " inside a string is not escaped.'
    )


def parsed_object(source: str) -> dict[str, Any]:
    """What `object_at` found, fit to be stored. Raises ValueError."""
    try:
        value = json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        if (value := _mended(source)) is None:
            near = source[max(0, error.pos - 40) : error.pos + 40]
            raise ValueError(f"The JSON is faulty ({error.msg}) near {near!r}.") from None
    clean: dict[str, Any] = json.loads(storable(json.dumps(value, ensure_ascii=False)))
    return clean


def _mended(source: str) -> dict[str, Any] | None:
    from json_repair import repair_json

    if any(token["gap"] for token in _TOKENS.finditer(source)):
        return None
    source = _TOKENS.sub(lambda token: "" if token["comment"] else token[0], source)
    try:
        value = repair_json(source, return_objects=True, skip_json_loads=True)
    except (ValueError, RecursionError):
        return None
    # The mender drops what it cannot place, and says nothing.
    is_all = _letters(json.dumps(value, ensure_ascii=False)) == _letters(source)
    return value if isinstance(value, dict) and is_all else None


def _letters(text: str) -> str:
    letters = re.sub(r"\\+u[0-9a-fA-F]{4}|\\+[nrtbf]|[^A-Za-z]", "", text)
    return letters.lower().replace("none", "null")
