"""The API of one entity: its routes, and the shapes of its rows."""

from ..backend.kinds import kind
from ..backend.values import has_default
from ..names import NamedApp, NamedEntity, NamedField
from . import openapi as api
from .openapi import BOOLEAN, INTEGER, MOMENT, NUMBER, STRING, Json, operation, or_null, ref

_WORDS = api.array_of(STRING)
_MEASURING = {
    "measure": STRING | {"enum": ["count", "sum", "avg", "min", "max"], "default": "count"},
    "of": or_null(api.TEXT),
    "by": or_null(api.TEXT),
}


def entity_paths(app: NamedApp, entity: NamedEntity) -> dict[str, Json]:
    may = app.blueprint.permissions(entity.entity)
    tag, name, row = entity.entity.plural, entity.singular, ref(f"{entity.cls}Read")
    filters, by_id = api.in_query(_filters(app, entity)), api.in_path(f"{name}_id")
    reading: Json = {"security": api.security(app, may.read)}
    stats = filters + api.in_query(_MEASURING)
    create = operation(
        f"create_{name}",
        tag,
        row,
        status=201,
        body=ref(f"{entity.cls}Create"),
        security=api.security(app, may.create),
        errors=[403, 409],
    )
    changing: Json = {"parameters": by_id, "errors": [403, 404, 409]}
    update = operation(
        f"update_{name}",
        tag,
        row,
        body=ref(f"{entity.cls}Update"),
        security=api.security(app, may.update),
        **changing,
    )
    delete = operation(
        f"delete_{name}", tag, None, status=204, security=api.security(app, may.delete), **changing
    )
    listing: Json = reading | {"parameters": filters}
    return {
        f"/api/{entity.slug}": {
            "get": operation(f"list_{entity.plural}", tag, api.page_of(row), **listing),
            "post": create,
        },
        f"/api/{entity.slug}/export.csv": {
            "get": operation(f"export_{entity.plural}", tag, STRING, media="text/csv", **listing)
        },
        f"/api/{entity.slug}/stats": {
            "get": operation(
                f"{entity.plural}_stats", tag, ref("Stats"), parameters=stats, **reading
            )
        },
        f"/api/{entity.slug}/{{{name}_id}}": {
            "get": operation(f"read_{name}", tag, row, parameters=by_id, errors=[404], **reading),
            "patch": update,
            "delete": delete,
        },
    }


def entity_schemas(app: NamedApp, entity: NamedEntity) -> dict[str, Json]:
    written = {f.key: or_null(_accepted(f) | _limits(f), f.nullable) for f in entity.written}
    if entity.entity.view("board"):
        written["rank"] = NUMBER
    required = [
        f.key
        for f in entity.written
        if f.field.required and f.field.type != "boolean" and not has_default(f)
    ]
    return {
        f"{entity.cls}Create": api.closed(api.object_of(written, required)),
        f"{entity.cls}Update": api.closed(api.object_of(written, [])),
        f"{entity.cls}Read": api.object_of(_read(app, entity)),
    }


def _filters(app: NamedApp, entity: NamedEntity) -> Json:
    filters = dict.fromkeys(("created_at_min", "created_at_max"), MOMENT)
    for field in entity.fields:
        filters |= dict.fromkeys(field.filters, INTEGER if field.field.target else _accepted(field))
    if (calendar := entity.entity.view("calendar")) and calendar.field:
        start = _accepted(entity.field(calendar.field))
        filters |= {"during_from": start, "during_to": start}
    mine = {"mine": BOOLEAN | {"default": False}} if app.blueprint.sign_in else {}
    return api.LISTING | mine | {key: or_null(schema) for key, schema in filters.items()}


def _read(app: NamedApp, entity: NamedEntity) -> Json:
    read = {"id": INTEGER, "label": STRING, "created_at": MOMENT, "updated_at": MOMENT}
    if app.blueprint.sign_in:
        read["created_by"] = or_null(ref("Link"))
    read |= {"can_edit": BOOLEAN, "can_delete": BOOLEAN, "locked_keys": _WORDS}
    for field in entity.visible:
        given = {key: value for key, value in kind(field).json.items() if key != "maxLength"}
        read[field.key] = or_null(given, field.nullable)
        if field.field.type == "references":
            read[field.name] = api.array_of(ref("Link"))
        elif field.field.target:
            read[field.name] = or_null(ref("Link"), field.nullable)
    if entity.entity.view("board"):
        read["rank"] = NUMBER
    if any(field.transitions for field in entity.entity.fields):
        read["moves"] = {"type": "object", "additionalProperties": _WORDS}
    if any(action.entity is entity for action in app.actions):
        read["actions"] = _WORDS
    return read


def _accepted(field: NamedField) -> Json:
    if field.field.type == "money":
        return api.MONEY
    choices = {"enum": list(field.field.choices)} if field.field.choices else {}
    return {**kind(field).json, **choices}


def _limits(field: NamedField) -> Json:
    limits = {"minimum": field.field.min, "maximum": field.field.max}
    number = int if field.field.type == "integer" else float
    return {key: number(limit) for key, limit in limits.items() if limit is not None}
