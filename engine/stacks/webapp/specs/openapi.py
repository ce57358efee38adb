"""The small pieces that an OpenAPI document is made of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..names import NamedApp

Json = dict[str, Any]

STRING: Json = {"type": "string"}
INTEGER: Json = {"type": "integer"}
NUMBER: Json = {"type": "number"}
BOOLEAN: Json = {"type": "boolean"}
MOMENT: Json = {"type": "string", "format": "date-time"}
TEXT: Json = {"type": "string", "maxLength": 200}
MONEY: Json = {"anyOf": [NUMBER, STRING]}
LISTING: Json = {
    "q": TEXT | {"default": ""},
    "sort": TEXT | {"default": "-id"},
    "page": INTEGER | {"minimum": 1, "default": 1},
    "page_size": INTEGER | {"minimum": 1, "maximum": 100, "default": 20},
}
MEMBERS: list[Json] = [{"HTTPBearer": []}]
_ERRORS = {
    401: "Nobody is signed in, or the credentials are wrong.",
    402: "The payment was declined.",
    403: "The caller may not do this.",
    404: "There is no such row, or the caller may not read it.",
    409: "It conflicts with other rows, or a rule refuses it.",
    413: "It is too large.",
    422: "A value is not valid.",
    502: "An outside service failed, and nothing was saved.",
}


def security(app: NamedApp, grants: Sequence[str]) -> list[Json]:
    if not app.blueprint.sign_in:
        return []
    return [{}, *MEMBERS] if "anyone" in grants else MEMBERS


def operation(
    name: str,
    tag: str,
    answer: Json | None,
    *,
    status: int = 200,
    media: str = "application/json",
    body: Json | None = None,
    parameters: list[Json] | None = None,
    security: list[Json] | None = None,
    errors: Iterable[int] = (),
) -> Json:
    codes = {
        *errors,
        *([401] if security == MEMBERS else []),
        *([422] if body or parameters else []),
    }
    done = content(answer, media) if answer else {}
    responses = {str(status): {"description": "Done.", **done}}
    for code in sorted(codes):
        shape = ref("InvalidValues" if code == 422 else "Error")
        if code == 409:
            # A duplicate names its key, as a wrong value does.
            shape = {"anyOf": [shape, ref("InvalidValues")]}
        responses[str(code)] = {"description": _ERRORS[code], **content(shape)}
    described = {
        "operationId": name,
        "summary": name.replace("_", " ").capitalize(),
        "tags": [tag],
        "security": security,
        "parameters": parameters,
        "requestBody": body and {"required": True, **content(body)},
        "responses": responses,
    }
    return {key: value for key, value in described.items() if value}


def in_query(schemas: Mapping[str, Json], required: Sequence[str] = ()) -> list[Json]:
    return [
        {"name": name, "in": "query", **({"required": True} if name in required else {})}
        | {"schema": schema}
        for name, schema in schemas.items()
    ]


def in_path(name: str, schema: Json = INTEGER) -> list[Json]:
    return [{"name": name, "in": "path", "required": True, "schema": schema}]


def content(schema: Json, media: str = "application/json") -> Json:
    return {"content": {media: {"schema": schema}}}


def page_of(item: Json) -> Json:
    counts = dict.fromkeys(("total", "page", "page_size"), INTEGER)
    return object_of({"items": array_of(item), **counts})


def object_of(properties: Mapping[str, Json], required: Iterable[str] | None = None) -> Json:
    needed = list(properties if required is None else required)
    return {"type": "object", "properties": properties, **({"required": needed} if needed else {})}


def closed(schema: Json) -> Json:
    return schema | {"additionalProperties": False}


def array_of(item: Json) -> Json:
    return {"type": "array", "items": item}


def or_null(schema: Json, nullable: bool = True) -> Json:
    if not nullable:
        return schema
    if "anyOf" in schema:
        return schema | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    return {"anyOf": [schema, {"type": "null"}]}


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}
