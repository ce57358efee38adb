"""Schemas as servers want them, and replies as callers want them."""

import json
import re
from typing import Any

from .protocol import Message

_THINKING = re.compile(r"\s*<(think|thinking)>.*?(</\1>\s*|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r'^\{|\{\s*["}]', re.MULTILINE)


def strict_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Every field required, no defaults and no `const`: what OpenAI and Gemini both enforce."""
    if "$ref" in schema:  # strict mode allows nothing beside a reference
        schema = {key: schema[key] for key in ("$ref", "$defs") if key in schema}
    strict: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):
            strict[keyword] = {name: strict_schema(part) for name, part in value.items()}
        elif keyword in ("anyOf", "oneOf"):
            strict["anyOf"] = [strict_schema(part) for part in value]
        elif keyword == "items":
            strict[keyword] = strict_schema(value)
        elif keyword == "const":
            strict["enum"] = [value]
        elif keyword not in ("default", "discriminator"):
            strict[keyword] = value
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict


def with_schema(messages: tuple[Message, ...], schema: dict[str, Any]) -> tuple[Message, ...]:
    text = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    rule = f"Reply with one JSON object and nothing else. It must fit this JSON Schema:\n{text}"
    return with_rule(messages, rule)


def with_rule(messages: tuple[Message, ...], rule: str) -> tuple[Message, ...]:
    """Said in the one system message, since many chat templates allow no second."""
    if messages and messages[0].role == "system":
        return (Message(role="system", text=f"{messages[0].text}\n\n{rule}"), *messages[1:])
    return (Message(role="system", text=rule), *messages)


def answer_of(reply: str) -> str:
    """Without leading reasoning. A tag further on may be part of the answer, and stays."""
    # Half a surrogate pair, which JSON can carry, could not be stored.
    text = reply.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.removeprefix("\ufeff")
    while match := _THINKING.match(text):
        text = text[match.end() :]
    return text


def json_of(answer: str) -> str:
    """The object inside a fence or prose. A faulty one is not mended: the caller reports it."""
    start = _OBJECT_START.search(answer)
    if not start:
        return answer.strip()
    text = answer[start.start() :]
    try:
        return text[: json.JSONDecoder().raw_decode(text)[1]]
    except (ValueError, RecursionError):
        return text
