"""Values for a JSON schema: one that fits, those at its edges, and those that are wrong."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from .values import WORD

Schema = Mapping[str, Any]
_DEEPEST = 5
_LONGEST = 20_000
_TEXTS = (
    "",
    " ",
    "0",
    "'\"\\%_;--",
    "{0} {{x}} ${y} %s",
    "é名🌿\u202e",
    "a\r\nb",
    "=1+1",
    "\0",
    "\ud800",
)
_NUMBERS = (0, -1, 1, 2, 10**9)
_EDGES: dict[str, tuple[object, ...]] = {
    "date": ("0001-01-01", "9999-12-31", "2024-02-29", "2031-02-30"),
    "date-time": (
        "0001-01-01T00:00:00+14:00",
        "9999-12-31T23:59:59Z",
        "2031-03-30T02:30:00",
        "2020-01-01T00:00:00-11:30",
    ),
    "boolean": (True, False),
    "integer": (*_NUMBERS, 2**63),
    "number": (*_NUMBERS, 0.001, 1e308, "NaN"),
}
WRONG: tuple[object, ...] = (None, "word", 1.5, True, [], [None], {"a": 1})


@dataclass(frozen=True)
class Schemas:
    document: Schema
    """What `$ref` points into."""
    chance: random.Random

    def resolved(self, schema: object) -> Schema:
        """With references followed, and the first alternative that is not null taken."""
        for _ in range(_DEEPEST * 2):
            if not isinstance(schema, dict):
                break
            options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
            if isinstance(reference := schema.get("$ref"), str):
                schema = self.document
                for part in reference.split("/")[1:]:
                    schema = schema.get(part) if isinstance(schema, dict) else None
            elif isinstance(options, list):
                schema = next((option for option in options if option != {"type": "null"}), None)
            else:
                return schema
        return {}

    def properties(self, schema: object) -> dict[str, Any]:
        found = self.resolved(schema).get("properties")
        return found if isinstance(found, dict) else {}

    def required(self, schema: object) -> list[Any]:
        return _list(self.resolved(schema).get("required"))

    def valid(self, schema: object, name: str = "", depth: int = 0) -> Any:
        """As far as the schema tells. A format that it leaves out is guessed from the name."""
        rules = self.resolved(schema)
        kind = _kind(rules)
        if options := _options(rules):
            return self.chance.choice(options)
        if kind in ("object", "array") and depth >= _DEEPEST:
            return {} if kind == "object" else []
        if kind == "object":
            return {k: self.valid(v, k, depth + 1) for k, v in self.properties(rules).items()}
        if kind == "array":
            return [self.valid(rules.get("items"), name, depth + 1) for _ in range(2)]
        if kind in ("integer", "number"):
            number = self.chance.randint(1, 3)
            number = max(number, _limit(rules, "minimum", number))
            number = min(number, _limit(rules, "maximum", number))
            return int(number) if kind == "integer" else number
        if kind == "boolean":
            return self.chance.random() < 0.5
        day = date.today() + timedelta(days=self.chance.randint(1, 20))
        known = {"date": f"{day}", "date-time": f"{day}T10:00:00Z"}
        return known.get(kind) or _text_for(f"{kind} {name}", self.chance.randint(1, 10**6))

    def edges(self, schema: object, valid: Any, depth: int = 0) -> Iterator[Any]:
        """Each differs from `valid` in one place."""
        rules = self.resolved(schema)
        kind = _kind(rules)
        if options := _options(rules):
            yield from options[:12]
        elif kind == "object" and isinstance(valid, dict) and depth < _DEEPEST:
            for key, inner in self.properties(rules).items():
                yield {other: value for other, value in valid.items() if other != key}
                for value in self.edges(inner, valid.get(key), depth + 1):
                    yield {**valid, key: value}
        elif kind == "array" and depth < _DEEPEST:
            first = valid[0] if isinstance(valid, list) and valid else None
            yield from ([], [first], [first] * 30)
            yield from ([value] for value in self.edges(rules.get("items"), first, depth + 1))
        else:
            yield from _EDGES.get(kind, _TEXTS)
            for key, step in (("minimum", -1), ("maximum", 1)):
                # The frame's own limits on whole numbers are far beyond any that mean something.
                if abs(limit := _limit(rules, key, 10**10)) <= 10**9:
                    limit = int(limit) if kind == "integer" else limit
                    yield from (limit, limit + step)
            if length := int(min(_limit(rules, "maxLength", 0), _LONGEST)):
                yield from ("x" * length, "x" * (length + 1))


def _text_for(hint: str, number: int) -> str:
    guesses = {
        "email": f"input{number}@example.com",
        **dict.fromkeys(("url", "uri"), f"https://example.com/{number}"),
        "phone": "+1 202 555 0143",
        "password": f"password-{number}",
    }
    words = hint.replace("_", " ").split()
    return next((text for word, text in guesses.items() if word in words), f"{WORD} {number}")


def _kind(rules: Schema) -> str:
    kind = rules.get("format") if rules.get("type") == "string" else None
    return str(kind or rules.get("type") or ("object" if "properties" in rules else "string"))


def _options(rules: Schema) -> list[Any]:
    return [rules["const"]] if "const" in rules else _list(rules.get("enum"))


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _limit(rules: Schema, key: str, otherwise: float) -> Any:
    value = rules.get(key)
    return value if isinstance(value, int | float) and abs(value) < 1e300 else otherwise
