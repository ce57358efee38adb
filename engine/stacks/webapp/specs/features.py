"""The API of an app's actions, reports and outside services."""

from collections.abc import Iterable

from ..blueprint import USER, Param
from ..names import NamedAction, NamedApp
from . import openapi as api
from .openapi import Json

_LENGTHS = {"text": 200, "long_text": 20_000, "email": 254, "url": 2000, "phone": 40}
_PLAIN = {
    "integer": api.INTEGER,
    "number": api.NUMBER,
    "boolean": api.BOOLEAN,
    "date": api.STRING | {"format": "date"},
    "datetime": api.MOMENT,
}


def feature_paths(app: NamedApp) -> dict[str, Json]:
    paths = _service_paths(app) if app.blueprint.services else {}
    for named in app.actions:
        row = f"{{{named.entity.singular}_id}}" if named.entity else ""
        path = f"/api{named.route.replace('{id}', row)}"
        paths[path] = {named.method.lower(): _action(app, named)}
    return paths


def _action(app: NamedApp, named: NamedAction) -> Json:
    action, services = named.action, app.blueprint.services
    parameters = api.in_path(f"{named.entity.singular}_id") if named.entity else []
    body = _input(action.input) if action.input else None
    needed = [param.id for param in action.input if param.required]
    if body and action.kind == "report":
        parameters, body = parameters + api.in_query(body["properties"], needed), None
    errors = [403, 404, 409, 422, *[402] * ("payments" in services), *[502] * bool(services)]
    described = api.operation(
        f"run_{named.name}",
        "Actions and reports",
        _output(app, action.output),
        body=body and api.or_null(body, not needed),
        parameters=parameters,
        security=api.security(app, action.access),
        errors=errors,
    )
    if body and not needed:
        described["requestBody"]["required"] = False
    return described | {"summary": action.name, "description": action.description}


def _input(params: tuple[Param, ...]) -> Json:
    properties = {}
    for param in params:
        schema = _input(param.fields) if param.fields else _accepted(param)
        for _ in range(param.many):
            schema = api.array_of(schema) | {"maxItems": 1000}
        properties[param.id] = api.or_null(schema, not param.required and not param.many)
    return api.closed(api.object_of(properties, [p.id for p in params if p.required]))


def _accepted(param: Param) -> Json:
    if param.type in _LENGTHS:
        return api.STRING | {"maxLength": _LENGTHS[param.type]}
    return {"money": api.MONEY, "row": api.INTEGER}.get(param.type) or _plain(param)


def _output(app: NamedApp, params: Iterable[Param]) -> Json:
    properties = {}
    for param in params:
        schema = _output(app, param.fields) if param.fields else _plain(param)
        if param.entity:
            name = "Link" if param.entity == USER else f"{app.entity(param.entity).cls}Read"
            schema = api.ref(name)
        for _ in range(param.many):
            schema = api.array_of(schema)
        properties[param.id] = api.or_null(schema, not param.required)
    return api.object_of(properties)


def _plain(param: Param) -> Json:
    choices = {"enum": list(param.choices)} if param.choices else {}
    return _PLAIN.get(param.type, api.STRING) | choices


def _service_paths(app: NamedApp) -> dict[str, Json]:
    tag = "Outside services"
    status = api.array_of(api.object_of({"name": api.STRING, "fake": api.BOOLEAN}))
    texts = dict.fromkeys(("service", "to", "subject", "text"), api.STRING)
    entry = api.object_of(texts | {"amount": api.or_null(api.STRING), "at": api.MOMENT})
    outbox = api.operation(
        "show_outbox",
        tag,
        api.array_of(entry),
        security=api.security(app, ()),
        errors=[403] * app.blueprint.sign_in,
    )
    return {
        "/api/services/status": {"get": api.operation("show_services", tag, status)},
        "/api/services/outbox": {"get": outbox},
    }
