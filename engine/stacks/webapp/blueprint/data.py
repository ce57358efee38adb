"""Entities: their fields, who may touch them, and how their rows are shown."""

import re
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Annotated, Literal, Self

import pydantic
from pydantic import StringConstraints, model_validator

from ....core.frozen import Frozen
from .basics import CREATOR, USER, Grant, Id, Name, Sentence, refuse_repeats

MAX_FIELDS = 60
MAX_CHOICES = 50

FieldType = Literal[
    "text",
    "long_text",
    "markdown",
    "integer",
    "number",
    "money",
    "boolean",
    "date",
    "datetime",
    "email",
    "url",
    "phone",
    "choice",
    "image",
    "file",
    "reference",
    "references",
]
NUMERIC = ("integer", "number", "money")
DATES = ("date", "datetime")
PROSE = ("long_text", "markdown")
TEXTS = ("text", *PROSE)
UPLOADS = ("image", "file")
LINKS = ("reference", "references")
UNSORTED = (*PROSE, *UPLOADS, "references")
Access = Literal["public", "members", "private"]
"""Who reads an entity's rows: anyone, anyone signed in, or only the row's creator."""
Limit = Annotated[Decimal, pydantic.Field(ge=-(10**9), le=10**9, decimal_places=6)]

_READERS = {"public": "anyone", "members": "signed_in", "private": CREATOR}
_NEVER_UNIQUE = ("long_text", "markdown", "boolean", "image", "file", "references")
_PLACES = {"integer": 0, "money": 2, "number": 6}


class Role(Frozen):
    """An account has one. The admin stands above them all."""

    id: Id
    name: Name
    description: Sentence = ""
    open: bool = True
    """People may choose it when they register. The first open role is the default."""


class Transition(Frozen):
    source: Name
    target: Name
    label: Sentence = ""
    """Of its button."""
    by: tuple[Grant, ...] | None = None
    """Who, of those who may set the field, may make this move. None is all of them."""


class Field(Frozen):
    id: Id
    name: Name
    type: FieldType
    required: bool = False
    choices: tuple[Name, ...] = pydantic.Field(default=(), max_length=MAX_CHOICES)
    target: Id | None = None
    """For one reference or several: the id of an entity, or `user`."""
    examples: tuple[Sentence, ...] = pydantic.Field(default=(), max_length=20)
    """Demo values. The nth examples of an entity's fields describe the same row."""
    unique: bool = False
    min: Limit | None = None
    max: Limit | None = None
    default: Sentence = ""
    """For a new row that leaves it out. Also `today`, `now`, or `me` for accounts."""
    formula: Sentence = ""
    """Makes it computed, and never written. See `formulas.py`."""
    transitions: tuple[Transition, ...] = pydantic.Field(default=(), max_length=200)
    """If there are any, a row starts at `start`, and makes only these moves."""
    set_by: tuple[Grant, ...] | None = None
    """Who, of those who may write the row, may set this. Empty leaves the admin and custom code."""
    secret: bool = False
    """Only custom code reads and writes it. It is in no request, reply or page."""

    @property
    def start(self) -> str:
        """The choice that a new row with transitions has."""
        return self.default or self.choices[0]

    @property
    def written(self) -> bool:
        """Whether a request can hold it."""
        return not self.formula and not self.secret

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("a field has choices if, and only if, its type is choice")
        if (self.type in ("reference", "references")) != (self.target is not None):
            raise ValueError("a field has a target if, and only if, its type is reference")
        refuse_repeats("choice", self.choices)
        if self.unique and (self.type in _NEVER_UNIQUE or self.default):
            raise ValueError("a field of this type, or with a default, cannot be unique")
        if self.type == "references" and self.required:
            raise ValueError("several references cannot be required")
        self._check_limits()
        for move in self.transitions:
            if move.source == move.target or not {move.source, move.target} <= {*self.choices}:
                raise ValueError(f"{move.source} → {move.target} must join two of its choices")
        if self.transitions and not self.required:
            raise ValueError("a field with transitions must be required")
        extras = (self.required, self.unique, self.default, self.secret, self.set_by is not None)
        limited = self.min is not None or self.max is not None
        if self.formula and (self.type not in NUMERIC or limited or any(extras)):
            raise ValueError("a formula needs a numeric type, and takes no other option")
        if self.secret and (self.target or self.unique or self.transitions):
            raise ValueError("a secret field cannot be a reference, unique or have transitions")
        if self.secret and self.required and not self.default:
            raise ValueError("a secret field is optional, or has a default")
        if self.default and not self._takes(self.default):
            raise ValueError(f"the default {self.default!r} does not fit the field")
        return self

    def _check_limits(self) -> None:
        limits = [limit for limit in (self.min, self.max) if limit is not None]
        if limits and (self.type not in NUMERIC or limits != sorted(limits)):
            raise ValueError("min and max are for numbers, and min is not above max")
        if any(limit != round(limit, _PLACES[self.type]) for limit in limits):
            raise ValueError("min and max must be values of the field's type")

    def _takes(self, value: str) -> bool:
        try:
            if self.type in NUMERIC:
                number = Decimal(value)
                low = -(10**9) if self.min is None else self.min
                high = 10**9 if self.max is None else self.max
                plain = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value)
                fits = low <= number <= high and number == round(number, _PLACES[self.type])
                return bool(plain) and fits
            if self.type == "date":
                return value == "today" or date.fromisoformat(value).isoformat() == value
        except (InvalidOperation, ValueError):
            return False
        if self.target:
            return value == "me" and self.target == USER
        allowed = {"boolean": ("true", "false"), "datetime": ("now",), "choice": self.choices}
        if self.type in allowed:
            return value in allowed[self.type]
        return self.type in ("long_text", "markdown") or (self.type == "text" and len(value) <= 200)


class Permissions(Frozen):
    """To change or delete a row, one must also be able to read it."""

    read: tuple[Grant, ...] = ("signed_in",)
    create: tuple[Grant, ...] = ("signed_in",)
    """A `via` grant is tried on the new row."""
    update: tuple[Grant, ...] = (CREATOR,)
    delete: tuple[Grant, ...] = (CREATOR,)


class View(Frozen):
    type: Literal["table", "cards", "board", "calendar", "feed", "comments"]
    field: Id | None = None
    """A board's choice field, or the date at which a calendar's entries start."""
    end: Id | None = None
    """The date at which they end."""
    fields: tuple[Id, ...] = pydantic.Field(default=(), max_length=12)
    """Those to show beside a row's name. With none, the frame chooses."""


class Entity(Frozen):
    id: Id
    name: Name
    plural: Name
    description: Sentence = ""
    access: Access = "members"
    fields: tuple[Field, ...] = pydantic.Field(min_length=1, max_length=MAX_FIELDS)
    permissions: Permissions | None = None
    """In place of `access`."""
    parent: Id | None = None
    """A required reference to the row that this one is part of, and is deleted with."""
    unique_together: tuple[tuple[Id, ...], ...] = pydantic.Field(default=(), max_length=10)
    """Each a list of fields, which may include `creator`."""
    anonymous: bool = False
    """No reply says who added a row."""
    views: tuple[View, ...] = ()
    """The first is the default, also on the page of a row that these refer to. None is a table."""
    nav: bool = True
    icon: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{0,40}$")] = ""
    """A Lucide name. An unknown one is ignored."""
    prefix: Annotated[str, StringConstraints(pattern=r"^[A-Z]{0,6}$")] = ""
    """Shows row 12 as `BUG-12`."""

    def field(self, field_id: str | None) -> Field | None:
        return next((field for field in self.fields if field.id == field_id), None)

    def view(self, kind: str) -> View | None:
        return next((view for view in self.views if view.type == kind), None)

    @property
    def grants(self) -> Permissions:
        """What holds in an app with sign-in."""
        return self.permissions or Permissions(read=(_READERS[self.access],))

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        refuse_repeats("field id", (field.id for field in self.fields))
        refuse_repeats("field name", (field.name for field in self.fields))
        refuse_repeats("view", (view.type for view in self.views))
        if not any(field.written for field in self.fields):
            raise ValueError("an entity needs a field that is neither computed nor secret")
        link = self.field(self.parent)
        if self.parent and not (
            link and link.type == "reference" and link.required and link.target != USER
        ):
            raise ValueError(f"the parent {self.parent!r} must be a required reference to a row")
        for group in self.unique_together:
            refuse_repeats("field of a unique group", group)
            for name in group or ("",):
                field = self.field(name)
                fits = field.written and field.type not in _NEVER_UNIQUE if field else False
                if not fits and (field or name != CREATOR):
                    raise ValueError(f"{name!r} cannot be part of a unique group")
        for view in self.views:
            self._check_view(view)
        return self

    def _check_view(self, view: View) -> None:
        for name in (*view.fields, view.field, view.end):
            if name and (not (field := self.field(name)) or field.secret):
                raise ValueError(f"the {view.type} view names {name!r}, which is no visible field")
        main, end = self.field(view.field), self.field(view.end)
        if view.type == "board" and not (main and main.type == "choice"):
            raise ValueError("a board needs a choice as its field")
        if view.type == "calendar" and not (main and main.type in DATES):
            raise ValueError("a calendar needs a date or a datetime as its field")
        if end and not (view.type == "calendar" and main and main.type == end.type and main != end):
            raise ValueError("only a calendar has an end: another field of its start's type")
        texts = [f for f in self.fields if f.type in ("text", "long_text", "markdown")]
        if view.type == "comments" and not (self.parent and any(f.written for f in texts)):
            raise ValueError("comments need a parent and a text field")
