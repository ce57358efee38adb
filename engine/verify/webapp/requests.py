"""Requests for any route, from its schema and from what the blueprint adds to that."""

import json
import random
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from urllib.parse import quote, urlencode

from ...stacks.webapp.blueprint import USER, Field, Param
from . import rows
from .live import Live, Row
from .routes import Route
from .schemas import WRONG, Schemas
from .values import sample

Request = tuple[str, str, object]
"""Its method, its path with the query, and its body."""
_ODD_IDS = (0, -1, 2_000_000_000, 2**63, "x", "1.5", "é", "\0")
_ODD_BODIES: tuple[object, ...] = (None, {}, [], "word", b"{", b"\xff\xfe", {"no_such_key": 1})


@dataclass(frozen=True)
class Parts:
    path: Row
    query: Row
    body: Any


@dataclass
class Requests:
    live: Live
    chance: random.Random
    ids: Mapping[str, list[int]]
    """By entity: the rows to choose from."""

    @property
    def schemas(self) -> Schemas:
        return Schemas(self.live.openapi, self.chance)

    def valid(self, route: Route, row_id: int | None = None, *, least: bool = False) -> Request:
        """With `least`, all that is optional is left out."""
        return _request(route, self._parts(route, row_id, least=least))

    def odd(self, route: Route, most: int) -> list[Request]:
        """Boundary values first, then wrong ones; each in one place of a valid request."""
        edges = self._some(self._edges(route), most - most // 4)
        wrong = self._some(self._wrong(route), max(most - len(edges), 0))
        return [_request(route, parts) for parts in (*edges, *wrong)]

    def _some(self, cases: Iterable[Parts], most: int) -> list[Parts]:
        every = list(cases)
        return self.chance.sample(every, min(most, len(every)))

    def _edges(self, route: Route) -> Iterator[Parts]:
        parts = self._parts(route, None, least=route.method == "GET" and not route.action)
        for name, schema in _parameters(route, "query").items():
            values = list(self.schemas.edges(schema, self.schemas.valid(schema, name)))
            if route.entity and not route.action and name in ("sort", "by", "of"):
                keys = [named.key for named in route.entity.fields] + ["created_at", "created_by"]
                values = [*keys, *(f"-{key}" for key in keys if name == "sort"), ""]
            measure = {"measure": self.chance.choice(("sum", "avg", "min", "max"))}
            for value in values:
                query = (
                    parts.query
                    | {name: value}
                    | (measure if name == "of" and not route.action else {})
                )
                yield replace(parts, query=query)
        if schema := _body_schema(route):
            for body in self.schemas.edges(schema, parts.body):
                yield replace(parts, body=self._left_to_code(route, body))

    def _wrong(self, route: Route) -> Iterator[Parts]:
        parts = self._parts(route, None, least=route.method == "GET")
        for name in parts.path:
            yield from (replace(parts, path=parts.path | {name: odd}) for odd in _ODD_IDS)
        for name in _parameters(route, "query"):
            yield from (replace(parts, query=parts.query | {name: odd}) for odd in WRONG[1:4])
        if route.method not in ("GET", "DELETE"):
            yield from (replace(parts, body=odd) for odd in _ODD_BODIES)
        for key in parts.body if isinstance(parts.body, dict) else ():
            yield from (replace(parts, body=parts.body | {key: odd}) for odd in WRONG)

    def _parts(self, route: Route, row_id: int | None, *, least: bool) -> Parts:
        schemas, schema = self.schemas, _body_schema(route)
        path = {name: schemas.valid(s, name) for name, s in _parameters(route, "path").items()}
        for name in list(path)[:1] if route.entity else ():
            path[name] = row_id or self._id(route.entity.entity.id if route.entity else "")
        asked = _parameters(route, "query", required=least)
        query = {name: schemas.valid(inner, name) for name, inner in asked.items()}
        body = schemas.valid(schema) if schema else None
        if route.action:
            given = self._inputs(route.action.action.input, least=least)
            query, body = (given, None) if route.method == "GET" else ({}, given)
        elif route.entity and route.declared and schema:
            targets = {key: self._id(key) for key, ids in self.ids.items() if ids}
            body = rows.made_up(self.live, route.entity) | rows.links(route.entity, targets)
            # A row that is past its first state would refuse the whole change.
            moving = [n.key for n in route.entity.written if n.field.transitions and path]
            body = self._left_to_code(route, {k: v for k, v in body.items() if k not in moving})
        elif route.shape == "/api/uploads":
            query, body = {"name": "input.png"}, rows.PNG
        if least and isinstance(body, dict) and not route.action:
            body = {key: body[key] for key in body if key in schemas.required(schema)}
        return Parts(path, query, body)

    def _left_to_code(self, route: Route, body: Any) -> Any:
        """Custom code may trust a field that only it sets."""
        if not (route.entity and route.declared and not route.action and isinstance(body, dict)):
            return body
        own = {named.key for named in route.entity.fields if named.field.set_by == ()}
        return {key: value for key, value in body.items() if key not in own}

    def _id(self, entity_id: str) -> int:
        return self.chance.choice(self.ids.get(entity_id) or [self.live.admin.id or 1])

    def _inputs(self, params: Iterable[Param], *, least: bool) -> Row:
        """Later dates come later, as the end of a span does."""
        return {
            param.id: self._input(param, param.many, place, least=least)
            for place, param in enumerate(params)
            if param.required or not least
        }

    def _input(self, param: Param, many: int, place: int, *, least: bool) -> object:
        if many:
            return [self._input(param, many - 1, place, least=least) for _ in range(2 - least)]
        if param.type == "object":
            return self._inputs(param.fields, least=least)
        if param.type == "row":
            return self._id(param.entity or USER)
        if param.type == "integer":
            return self.chance.randint(1, 3)
        field = Field(id=param.id, name="Input", type=param.type, choices=param.choices)
        timed = param.type in ("date", "datetime")
        return sample(field, 2 + 2 * place if timed else self.chance.randint(0, 50), date.today())


def _parameters(route: Route, place: str, *, required: bool = False) -> Row:
    listed = route.operation.get("parameters")
    return {
        str(parameter.get("name")): parameter.get("schema")
        for parameter in (listed if isinstance(listed, list) else ())
        if isinstance(parameter, dict) and parameter.get("in") == place
        if parameter.get("required") or not required
    }


def _body_schema(route: Route) -> object:
    try:
        return route.operation["requestBody"]["content"]["application/json"]["schema"]
    except (KeyError, TypeError):
        return None


def _request(route: Route, parts: Parts) -> Request:
    filled = re.sub(
        r"\{([^/{}]*)\}|[^{]+",
        lambda found: (
            quote(_text(parts.path.get(found[1], 1)), safe="") if found[1] else quote(found[0])
        ),
        route.path,
    )
    pairs = [
        (name, _text(value))
        for name, given in parts.query.items()
        for value in (given if isinstance(given, list) else [given])
    ]
    return route.method, f"{filled}?{urlencode(pairs)}" if pairs else filled, parts.body


def _text(value: object) -> bytes:
    # A longer address would be cut off before it reached the app.
    text = value[:2000] if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="surrogatepass")
