"""design/spec.api.json: the API in OpenAPI 3.1. A test in each app compares it with the server."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..backend.kinds import kind
from ..names import NamedApp, NamedEntity, NamedField

Json = dict[str, Any]

_STRING: Json = {"type": "string"}
_INTEGER: Json = {"type": "integer"}
_BOOLEAN: Json = {"type": "boolean"}
_MOMENT: Json = {"type": "string", "format": "date-time"}
_TEXT: Json = {"type": "string", "maxLength": 200}
_EMAIL: Json = {"type": "string", "maxLength": 254}
_PASSWORD: Json = {"type": "string", "maxLength": 1000}
_LISTING: Json = {
    "q": _TEXT | {"default": ""},
    "sort": _TEXT | {"default": "-id"},
    "page": _INTEGER | {"minimum": 1, "default": 1},
    "page_size": _INTEGER | {"minimum": 1, "maximum": 100, "default": 20},
}
_MEMBERS: list[Json] = [{"HTTPBearer": []}]
_ERRORS = {
    401: "Nobody is signed in, or the credentials are wrong.",
    403: "Only the row's creator or the admin may do this.",
    404: "There is no such row, or the caller may not read it.",
    409: "It conflicts with other rows.",
    422: "A value is not valid.",
}


def api_spec(app: NamedApp) -> Json:
    sign_in = app.blueprint.sign_in
    healthy = {"type": "object", "additionalProperties": _STRING}
    paths = {"/api/health": {"get": _operation("check_health", "Health", healthy)}}
    problem = _object(
        {"type": _STRING, "loc": _array({"type": ["string", "integer"]}), "msg": _STRING}
    )
    schemas = {
        "Link": _object({"id": _INTEGER, "label": _STRING}),
        "Error": _object({"detail": _STRING}),
        "InvalidValues": _object({"detail": _array(problem)}),
    }
    components: Json = {"schemas": schemas}
    if sign_in:
        paths |= _account_paths()
        account = {"id": _INTEGER, "name": _STRING, "email": _STRING, "is_admin": _BOOLEAN}
        schemas["Account"] = _object(account)
        schemas["Grant"] = _object({"token": _STRING, "user": _ref("Account")})
        components["securitySchemes"] = {"HTTPBearer": {"type": "http", "scheme": "bearer"}}
    for entity in app.entities:
        paths |= _entity_paths(entity, sign_in)
        schemas |= _entity_schemas(entity, sign_in)
    info = {"title": app.blueprint.title, "summary": app.blueprint.summary, "version": "1.0.0"}
    return {"openapi": "3.1.0", "info": info, "paths": paths, "components": components}


def _account_paths() -> dict[str, Json]:
    tag, grant, account = "Accounts", _ref("Grant"), _ref("Account")
    registration = _object(
        {"name": _TEXT, "email": _EMAIL, "password": _PASSWORD | {"minLength": 8}}
    )
    credentials = _object({"email": _EMAIL, "password": _PASSWORD})
    people = _page(_ref("Link"))
    return {
        "/api/auth/register": {
            "post": _operation("register", tag, grant, status=201, body=registration, errors=[409])
        },
        "/api/auth/login": {
            "post": _operation("sign_in", tag, grant, body=credentials, errors=[401])
        },
        "/api/auth/logout": {
            "post": _operation("sign_out", tag, None, status=204, security=[{}, *_MEMBERS])
        },
        "/api/auth/me": {
            "get": _operation("show_account", tag, account, security=_MEMBERS),
            "patch": _operation(
                "change_account", tag, account, body=_object({"name": _TEXT}), security=_MEMBERS
            ),
        },
        "/api/users": {
            "get": _operation(
                "list_users", tag, people, parameters=_query(_LISTING), security=_MEMBERS
            )
        },
    }


def _entity_paths(entity: NamedEntity, sign_in: bool) -> dict[str, Json]:
    writers = _MEMBERS if sign_in else []
    readers = [{}, *writers] if sign_in and entity.entity.access == "public" else writers
    refusals = [403, 404] if sign_in else [404]
    tag, name, row = entity.entity.plural, entity.singular, _ref(f"{entity.cls}Read")
    filters = {key: _or_null(_accepted(f)) for f in entity.fields for key in f.filters}
    query = _query(_LISTING | filters)
    by_id = [{"name": f"{name}_id", "in": "path", "required": True, "schema": _INTEGER}]
    create, update = _ref(f"{entity.cls}Create"), _ref(f"{entity.cls}Update")
    change: Json = {"parameters": by_id, "security": writers}
    return {
        f"/api/{entity.slug}": {
            "get": _operation(
                f"list_{entity.plural}", tag, _page(row), parameters=query, security=readers
            ),
            "post": _operation(
                f"create_{name}", tag, row, status=201, body=create, security=writers
            ),
        },
        f"/api/{entity.slug}/{{{name}_id}}": {
            "get": _operation(
                f"read_{name}", tag, row, parameters=by_id, security=readers, errors=[404]
            ),
            "patch": _operation(f"update_{name}", tag, row, body=update, errors=refusals, **change),
            "delete": _operation(
                f"delete_{name}", tag, None, status=204, errors=[*refusals, 409], **change
            ),
        },
    }


def _entity_schemas(entity: NamedEntity, sign_in: bool) -> dict[str, Json]:
    written = {f.key: _or_null(_accepted(f), f.nullable) for f in entity.fields}
    required = [f.key for f in entity.fields if f.field.required and f.field.type != "boolean"]
    read = {"id": _INTEGER, "label": _STRING, "created_at": _MOMENT, "updated_at": _MOMENT}
    if sign_in:
        read["created_by"] = _or_null(_ref("Link"))
    read["can_edit"] = _BOOLEAN
    for field in entity.fields:
        given = {key: value for key, value in kind(field).json.items() if key != "maxLength"}
        read[field.key] = _or_null(given, field.nullable)
        if field.field.target:
            read[field.name] = _or_null(_ref("Link"), field.nullable)
    closed = {"additionalProperties": False}
    return {
        f"{entity.cls}Create": _object(written, required) | closed,
        f"{entity.cls}Update": _object(written, []) | closed,
        f"{entity.cls}Read": _object(read),
    }


def _accepted(field: NamedField) -> Json:
    if field.field.type == "money":
        return {"anyOf": [{"type": "number"}, _STRING]}
    choices = {"enum": list(field.field.choices)} if field.field.choices else {}
    return {**kind(field).json, **choices}


def _operation(
    name: str,
    tag: str,
    answer: Json | None,
    *,
    status: int = 200,
    body: Json | None = None,
    parameters: list[Json] | None = None,
    security: list[Json] | None = None,
    errors: Iterable[int] = (),
) -> Json:
    codes = {
        *errors,
        *([401] if security == _MEMBERS else []),
        *([422] if body or parameters else []),
    }
    responses = {str(status): {"description": "Done.", **(_content(answer) if answer else {})}}
    for code in sorted(codes):
        shape = _ref("InvalidValues" if code == 422 else "Error")
        responses[str(code)] = {"description": _ERRORS[code], **_content(shape)}
    operation = {
        "operationId": name,
        "summary": name.replace("_", " ").capitalize(),
        "tags": [tag],
        "security": security,
        "parameters": parameters,
        "requestBody": body and {"required": True, **_content(body)},
        "responses": responses,
    }
    return {key: value for key, value in operation.items() if value}


def _query(schemas: Mapping[str, Json]) -> list[Json]:
    return [{"name": name, "in": "query", "schema": schema} for name, schema in schemas.items()]


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _page(item: Json) -> Json:
    counts = dict.fromkeys(("total", "page", "page_size"), _INTEGER)
    return _object({"items": _array(item), **counts})


def _object(properties: Mapping[str, Json], required: Iterable[str] | None = None) -> Json:
    needed = list(properties if required is None else required)
    return {"type": "object", "properties": properties, **({"required": needed} if needed else {})}


def _array(item: Json) -> Json:
    return {"type": "array", "items": item}


def _or_null(schema: Json, nullable: bool = True) -> Json:
    return {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]} if nullable else schema


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}
