"""Each tool's name and arguments. Every word here is paid for in every turn."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from ...llm.protocol import ToolCall, ToolSpec
from .observation import Mistake, clipped, listed


@dataclass(frozen=True)
class _Tool:
    description: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


_TOOLS = {
    "view": _Tool("Read a file or folder", ("path",), ("start", "end")),
    "write": _Tool("Write a whole file", ("path", "text")),
    "replace": _Tool("Replace one unique passage", ("path", "search", "replacement")),
    "glob": _Tool("Find files", ("pattern",)),
    "grep": _Tool("Regex search", ("pattern",), ("path",)),
    "lint": _Tool("Find static errors", (), ("path",)),
    "think": _Tool("Note a plan", ("thought",)),
    "finish": _Tool("End the task", ("summary",)),
    "dispute": _Tool("Contest a wrong acceptance test", ("test", "reason")),
    "shell": _Tool("Persistent bash, offline", ("command",), ("timeout",)),
    "python": _Tool(
        "Persistent session with show(path), search(regex), edit(path,old,new)", ("code",)
    ),
    "serve": _Tool("(Re)start a server on $PORT; default: static files", (), ("command",)),
    "request": _Tool("Call the server", ("path",), ("method", "body", "headers")),
    "browser": _Tool(
        'action: open|click|type|press|screenshot|console. target: /path, role "name", '
        "label or text. text: to type, or keys",
        ("action",),
        ("target", "text"),
    ),
}
NAMES = tuple(_TOOLS)
# A team's desk carries these out, not the bench.
_TOOLS |= {
    "ask": _Tool("Get a role's answer now", ("role", "question")),
    "tell": _Tool("Have a role act on something", ("role", "text")),
    "broadcast": _Tool("Tell every role", ("text",)),
}
_INTEGERS = ("start", "end", "timeout")
_MAY_BE_BLANK = ("text", "replacement", "search", "path")
_MAY_BE_JSON = ("body", "headers")


def specs(names: Sequence[str]) -> tuple[ToolSpec, ...]:
    return tuple(_spec(name, _TOOLS[name]) for name in names)


def _spec(name: str, tool: _Tool) -> ToolSpec:
    properties: dict[str, JsonValue] = {
        key: {"type": "integer" if key in _INTEGERS else "string"}
        for key in (*tool.required, *tool.optional)
    }
    schema: dict[str, JsonValue] = {"type": "object", "properties": properties}
    if tool.required:
        schema["required"] = list(tool.required)
    return ToolSpec(name=name, description=tool.description, parameters=schema)


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """The call's arguments, each of its declared type. Raises `Mistake`."""
    tool = _TOOLS.get(call.name)
    if not tool:
        raise Mistake(f"There is no tool {clipped(call.name, 60)!r}. Use one that you were given.")
    keys = [*tool.required, *(f"{key}?" for key in tool.optional)]
    usage = f"Call {call.name}({', '.join(keys)})."
    if call.problem:
        raise Mistake(f"The arguments could not be read: {call.problem.rstrip('.')}. {usage}")
    given = {key: value for key, value in call.arguments.items() if value is not None}
    if unknown := [key for key in given if key not in (*tool.required, *tool.optional)]:
        raise Mistake(f"Unknown argument: {listed(unknown)}. {usage}")
    missing = [
        key
        for key in tool.required
        if key not in given or (key not in _MAY_BE_BLANK and not str(given[key]).strip())
    ]
    if missing:
        raise Mistake(f"Missing argument: {listed(missing)}. {usage}")
    return {
        key: _typed(key, value, usage)
        for key, value in given.items()
        if value != "" or key in tool.required
    }


def _typed(key: str, value: JsonValue, usage: str) -> str | int:
    if key in _INTEGERS:
        # Some providers send every number as a float, and some models quote them.
        if found := re.fullmatch(r"(-?[0-9]{1,9})(\.0+)?", str(value).strip()):
            return int(found[1])
        raise Mistake(f"{key} must be a whole number. {usage}")
    if isinstance(value, dict | list) and key in _MAY_BE_JSON:
        return json.dumps(value)
    if isinstance(value, bool | dict | list):
        raise Mistake(f"{key} must be a string. {usage}")
    if "\0" in (text := str(value)):
        raise Mistake(f"{key} holds a NUL character. Write it as an escape.")
    return text.encode(errors="replace").decode()
