"""The routes that the running app describes, and which part of the blueprint each belongs to."""

import re
from dataclasses import dataclass
from typing import Any

from ...stacks.webapp.names import NamedAction, NamedApp, NamedEntity

_METHODS = ("get", "post", "put", "patch", "delete")
_OF_ENTITY = {
    *(("GET", end) for end in ("", "/{}", "/stats", "/export.csv")),
    *(("POST", ""), ("PATCH", "/{}"), ("DELETE", "/{}")),
}
_OF_FRAME = re.compile(
    r"/api/(health|search|users(/\{\})?|uploads(/\{\})*|services/(status|outbox)"
    r"|auth/(register|login|logout|me|demo(/\{\})?))"
)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    operation: dict[str, Any]
    entity: NamedEntity | None
    """Under whose address it lies."""
    action: NamedAction | None
    declared: bool
    """The frame or the blueprint has it. Any other is the user's own."""

    @property
    def shape(self) -> str:
        return shape_of(self.path)

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


def shape_of(path: str) -> str:
    """`/api/jobs/{}`, for a route's path and for a request's."""
    return re.sub(r"(?<=/)(\{[^/]*\}|-?\d+)(?=/|$)", "{}", path.partition("?")[0])


def entity_at(app: NamedApp, path: str) -> NamedEntity | None:
    slug = path.partition("?")[0].removeprefix("/api/").partition("/")[0]
    return next((entity for entity in app.entities if entity.slug == slug), None)


def action_at(app: NamedApp, method: str, path: str) -> NamedAction | None:
    wanted = (method, shape_of(path))
    return next((a for a in app.actions if (a.method, shape_of(f"/api{a.route}")) == wanted), None)


def routes_in(document: dict[str, Any], app: NamedApp) -> list[Route]:
    return [
        _route(app, method.upper(), path, operation)
        for path, item in document["paths"].items()
        if isinstance(item, dict)
        for method, operation in item.items()
        if method in _METHODS and isinstance(operation, dict)
    ]


def _route(app: NamedApp, method: str, path: str, operation: dict[str, Any]) -> Route:
    entity, action, shape = entity_at(app, path), action_at(app, method, path), shape_of(path)
    if _OF_FRAME.fullmatch(shape) and not (entity and shape == f"/api/{entity.slug}"):
        return Route(method, path, operation, None, None, declared=True)
    standard = entity and (method, shape.removeprefix(f"/api/{entity.slug}")) in _OF_ENTITY
    return Route(method, path, operation, entity, action, bool(action or standard))
