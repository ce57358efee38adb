"""design/spec.api.json: the API in OpenAPI 3.1. A test in each app compares it with the server."""

from ..backend.uses import uses
from ..names import NamedApp
from . import openapi as api
from .entities import entity_paths, entity_schemas
from .features import feature_paths
from .openapi import BOOLEAN, INTEGER, MEMBERS, NUMBER, STRING, TEXT, Json, operation, ref

_EMAIL: Json = STRING | {"maxLength": 254}
_PASSWORD: Json = STRING | {"maxLength": 1000}
_LINK = {"id": INTEGER, "label": STRING}
_ROLE = {"role": api.or_null(STRING)}


def api_spec(app: NamedApp) -> Json:
    healthy = {"type": "object", "additionalProperties": STRING}
    paths = {
        "/api/health": {"get": operation("check_health", "Health", healthy)},
        "/api/search": {"get": _search(app)},
        **_upload_paths(app),
    }
    place = api.array_of({"type": ["string", "integer"]})
    problem = api.object_of({"type": STRING, "loc": place, "msg": STRING})
    groups = api.array_of(api.object_of({"label": STRING, "value": NUMBER}))
    schemas = {
        "Link": api.object_of(_LINK),
        "Stats": api.object_of({"value": api.or_null(NUMBER), "groups": groups}),
        "Error": api.object_of({"detail": STRING}),
        "InvalidValues": api.object_of({"detail": api.array_of(problem)}),
    }
    components: Json = {"schemas": schemas}
    if app.blueprint.sign_in:
        paths |= _account_paths(app) | _people_paths(app)
        account = {"id": INTEGER, "name": STRING, "email": STRING, "is_admin": BOOLEAN}
        schemas["Account"] = api.object_of(account | _ROLE)
        schemas["Grant"] = api.object_of({"token": STRING, "user": ref("Account")})
        components["securitySchemes"] = {"HTTPBearer": {"type": "http", "scheme": "bearer"}}
    for entity in app.entities:
        paths |= entity_paths(app, entity)
        schemas |= entity_schemas(app, entity)
    paths |= feature_paths(app)
    info = {"title": app.blueprint.title, "summary": app.blueprint.summary, "version": "1.0.0"}
    return {"openapi": "3.1.0", "info": info, "paths": paths, "components": components}


def _search(app: NamedApp) -> Json:
    group = {"path": STRING, "title": STRING, "total": INTEGER, "items": api.array_of(ref("Link"))}
    return operation(
        "search_everything",
        "Search",
        api.object_of({"results": api.array_of(api.object_of(group))}),
        parameters=api.in_query({"q": TEXT | {"default": ""}}),
        security=api.security(app, ["anyone"]),
    )


def _upload_paths(app: NamedApp) -> dict[str, Json]:
    used = uses(app)
    if not used.uploads:
        return {}
    binary = api.content(STRING | {"format": "binary"}, "application/octet-stream")
    upload = operation(
        "upload_file",
        "Uploads",
        api.object_of({"url": STRING, "name": STRING, "size": INTEGER, "content_type": STRING}),
        status=201,
        parameters=api.in_query({"name": STRING | {"default": "file"}}),
        security=api.security(app, ["anyone"] if used.open_uploads else []),
        errors=[413],
    )
    address = api.in_path("token", STRING) + api.in_path("name", STRING)
    download = operation("download_file", "Uploads", None, parameters=address, errors=[404])
    return {
        "/api/uploads": {"post": upload | {"requestBody": binary}},
        "/api/uploads/{token}/{name}": {"get": download},
    }


def _account_paths(app: NamedApp) -> dict[str, Json]:
    tag, grant, account = "Accounts", ref("Grant"), ref("Account")
    offered = [role.id for role in app.blueprint.roles if role.open]
    role = api.or_null(STRING | {"enum": offered}) if offered else {"type": "null"}
    needed = {"name": TEXT, "email": _EMAIL, "password": _PASSWORD | {"minLength": 8}}
    registration = api.object_of(needed | {"role": role}, needed)
    credentials = api.object_of({"email": _EMAIL, "password": _PASSWORD})
    changes = api.object_of({"name": TEXT})
    demo = api.array_of(
        api.object_of({"id": INTEGER, "name": STRING, **_ROLE, "is_admin": BOOLEAN})
    )
    by_id = api.in_path("user_id")
    return {
        "/api/auth/register": {
            "post": operation("register", tag, grant, status=201, body=registration, errors=[409])
        },
        "/api/auth/login": {
            "post": operation("sign_in", tag, grant, body=credentials, errors=[401])
        },
        "/api/auth/logout": {
            "post": operation("sign_out", tag, None, status=204, security=[{}, *MEMBERS])
        },
        "/api/auth/me": {
            "get": operation("show_account", tag, account, security=MEMBERS),
            "patch": operation("change_account", tag, account, body=changes, security=MEMBERS),
        },
        "/api/auth/demo": {"get": operation("offer_demo_accounts", tag, demo)},
        "/api/auth/demo/{user_id}": {
            "post": operation("sign_in_as_demo", tag, grant, parameters=by_id, errors=[404])
        },
    }


def _people_paths(app: NamedApp) -> dict[str, Json]:
    person = api.object_of(_LINK | _ROLE | {"is_admin": BOOLEAN})
    query = api.in_query(api.LISTING)
    people = operation(
        "list_users", "Accounts", api.page_of(person), parameters=query, security=MEMBERS
    )
    paths = {"/api/users": {"get": people}}
    if roles := [role.id for role in app.blueprint.roles]:
        change = operation(
            "change_role",
            "Accounts",
            person,
            body=api.object_of({"role": STRING | {"enum": roles}}),
            parameters=api.in_path("user_id"),
            security=MEMBERS,
            errors=[403, 404],
        )
        paths["/api/users/{user_id}"] = {"patch": change}
    return paths
