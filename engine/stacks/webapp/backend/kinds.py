"""How each type of field is held in Python, in the database and in JSON."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..blueprint import FieldType
from ..names import NamedField, pascal


@dataclass(frozen=True)
class Kind:
    python: str
    stored: str
    """The plain SQLAlchemy type, as a migration names it."""
    accepted: str
    """The type that checks a request's value."""
    json: Mapping[str, object]
    decorator: str | None = None
    """The app's own column type, over the plain one."""

    @property
    def column(self) -> str:
        return f"column_types.{self.decorator}" if self.decorator else f"sa.{self.stored}"


def _string(accepted: str, length: int) -> Kind:
    return Kind("str", f"String({length})", accepted, {"type": "string", "maxLength": length})


_KINDS: Mapping[FieldType, Kind] = {
    "text": _string("valid.Text", 200),
    "email": _string("valid.Email", 254),
    "url": _string("valid.Url", 2000),
    "phone": _string("valid.Phone", 40),
    "long_text": Kind("str", "Text", "valid.LongText", {"type": "string", "maxLength": 20_000}),
    "markdown": Kind("str", "Text", "valid.LongText", {"type": "string", "maxLength": 20_000}),
    "image": _string("valid.Upload", 2000),
    "file": _string("valid.Upload", 2000),
    "choice": Kind("str", "String(200)", "Choice", {"type": "string"}),
    "integer": Kind("int", "BigInteger", "valid.Integer", {"type": "integer"}),
    "number": Kind("float", "Float", "valid.Number", {"type": "number"}),
    "money": Kind("Decimal", "BigInteger", "valid.Money", {"type": "string"}, "Money"),
    "boolean": Kind("bool", "Boolean", "bool", {"type": "boolean"}),
    "date": Kind("dt.date", "Date", "valid.Date", {"type": "string", "format": "date"}),
    "datetime": Kind(
        "dt.datetime",
        "DateTime",
        "valid.DateTime",
        {"type": "string", "format": "date-time"},
        "UtcDateTime",
    ),
    "reference": Kind("int", "Integer", "valid.Id", {"type": "integer"}),
    "references": Kind(
        "RowIds", "Integer", "valid.Ids", {"type": "array", "items": {"type": "integer"}}
    ),
}


def kind(field: NamedField) -> Kind:
    return _KINDS[field.field.type]


def accepted(field: NamedField) -> str:
    """Each choice field has a type of its own: `StatusChoice`."""
    return (pascal(field.name) if field.field.choices else "") + kind(field).accepted
