"""A tool call from what a model wrote for it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from .mending import object_at, parsed_object
from .protocol import ToolCall, ToolSpec


def call_from_json(name: str, source: str, tools: Sequence[ToolSpec], id: str = "") -> ToolCall:
    try:
        return call_from_values(name, _object_in(source), tools, id)
    except ValueError as error:
        return ToolCall(id=id, name=name, arguments={}, problem=str(error))


def call_from_values(
    name: str, values: Mapping[str, Any], tools: Sequence[ToolSpec], id: str = ""
) -> ToolCall:
    """A text becomes the number, flag or list that the tool wants, if it spells one."""
    name = name.removeprefix("functions.")
    forms = next((tool.parameters.get("properties") for tool in tools if tool.name == name), None)
    forms = forms if isinstance(forms, dict) else {}
    arguments = {key: _typed(value, types_of(forms.get(key))) for key, value in values.items()}
    return ToolCall(id=id, name=name, arguments=arguments)


def types_of(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    own = schema.get("type") or []
    others = [kind for part in schema.get("anyOf", ()) for kind in types_of(part)]
    return [own, *others] if isinstance(own, str) else [*own, *others]


def _typed(value: Any, types: Sequence[str]) -> Any:
    if isinstance(value, str) and types and "string" not in types:
        word = value.strip()
        word = {"True": "true", "False": "false", "None": "null"}.get(word, word)
        with suppress(ValueError):
            source = f'{{"value": {word}}}'
            whole, end = object_at(source, 0)
            return parsed_object(whole)["value"] if end == len(source) else value
    return value


def _object_in(source: str) -> dict[str, Any]:
    source = source.strip()
    if source.startswith('"'):  # encoded twice
        with suppress(ValueError):
            source = json.loads(source, strict=False).strip()
    if source in ("", "null"):
        return {}
    start = source.find("{")
    if start < 0 or source[:start].strip("` \n") not in ("", "json"):
        raise ValueError("They must be one JSON object.")
    whole, end = object_at(source, start)
    if source[end:].strip("`} \n"):
        raise ValueError("They must be one JSON object, with nothing after it.")
    return parsed_object(whole)
