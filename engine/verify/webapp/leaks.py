"""Finds what no reply may hold: a password's hash, or a secret field."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...stacks.webapp.blueprint import Param
from ...stacks.webapp.names import NamedApp, NamedEntity
from .routes import action_at, entity_at
from .server import Reply

_HASH = re.compile(rb'\$argon2(id|i|d)\$v=|\$2[aby]\$\d\d\$[./\w]{53}|"password_hash" ?: ?"')


def leaks_in(app: NamedApp, reply: Reply) -> Iterator[str]:
    method, _, path = reply.request.partition(" ")
    if path == "/openapi.json":
        return
    found = _HASH.search(reply.body)
    # An entity may have a field of that name, whose text is the user's own affair.
    if found and not (found[0].startswith(b'"') and _is_visible(app.entities, "password_hash")):
        yield "a password's hash"
    action = action_at(app, method, path)
    promised = set(_keys(action.action.output)) if action else set()
    for entity in app.entities:
        for named in entity.fields:
            if not named.field.secret or named.key in promised:
                continue
            if "/export.csv" in path and entity_at(app, path) is entity:
                heading = reply.body.decode("utf-8-sig", "replace").partition("\n")[0].strip()
                shown = {named.field.name, named.key} & set(next(csv.reader([heading]), ()))
            else:
                shown = _shown(app, entity, named.key, reply)
            if shown:
                yield f"the secret field {entity.entity.name}.{named.field.name} ({named.key})"


def _shown(app: NamedApp, entity: NamedEntity, key: str, reply: Reply) -> set[str]:
    """Where another entity shows a field of this name, only a whole row of this one tells."""
    if f'"{key}"'.encode() not in reply.body:
        return set()
    owners = [other for other in app.entities if _is_visible([other], key)]
    for item in _objects(reply.document()):
        theirs = any(_is_row(other, item) for other in owners)
        if {key, "id"} <= item.keys() and not theirs and (not owners or _is_row(entity, item)):
            return {key}
    return set()


def _is_row(entity: NamedEntity, item: dict[str, Any]) -> bool:
    return all(named.key in item for named in entity.visible)


def _is_visible(entities: Iterable[NamedEntity], key: str) -> bool:
    return any(key in (named.key, named.name) for entity in entities for named in entity.visible)


def _keys(params: Iterable[Param]) -> Iterator[str]:
    for param in params:
        yield param.id
        yield from _keys(param.fields)


def _objects(document: Any) -> Iterator[dict[str, Any]]:
    waiting = [document]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
