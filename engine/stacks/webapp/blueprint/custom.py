"""What the frame cannot express and an agent writes, each with a typed contract."""

from typing import Literal, Self

import pydantic
from pydantic import model_validator

from ....core.frozen import Frozen
from .basics import Grant, Id, Name, Prose, refuse_repeats
from .data import MAX_CHOICES
from .pages import Condition

Service = Literal["email", "sms", "payments", "llm"]
ParamType = Literal[
    "text",
    "long_text",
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
    "row",
    "object",
]


class Param(Frozen):
    id: Id
    type: ParamType
    required: bool = True
    many: int = pydantic.Field(default=0, ge=0, le=2)
    """1 is a list of these, and 2 a list of lists."""
    choices: tuple[Name, ...] = pydantic.Field(default=(), max_length=MAX_CHOICES)
    entity: Id | None = None
    """For a row: it goes in as its id, and comes out whole. `user` comes out as id and label."""
    fields: tuple["Param", ...] = pydantic.Field(default=(), max_length=30)
    """Of an object."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        for kind, part in (("choice", self.choices), ("row", self.entity), ("object", self.fields)):
            if (self.type == kind) != bool(part):
                raise ValueError(f"{self.id} has what a {kind} needs if, and only if, it is one")
        refuse_repeats("choice", self.choices)
        refuse_repeats("key", (field.id for field in self.fields))
        return self


class Action(Frozen):
    id: Id
    name: Name
    """Of its button."""
    description: Prose
    """Exactly what it does, and when it refuses."""
    kind: Literal["action", "report"] = "action"
    """A report is a GET that changes nothing."""
    entity: Id | None = None
    """It is done to one row of this, which the caller can read."""
    access: tuple[Grant, ...] = ("signed_in",)
    input: tuple[Param, ...] = pydantic.Field(default=(), max_length=30)
    output: tuple[Param, ...] = pydantic.Field(default=(), max_length=30)
    button: bool = False
    """The frame gives it a button and a form: on its row's card and page."""
    when: tuple[Condition, ...] = ()
    """A row offers it only while each field named here has one of its values."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        refuse_repeats("input", (param.id for param in self.input))
        refuse_repeats("output", (param.id for param in self.output))
        nested = any(param.fields or param.many > 1 for param in self.input)
        if self.kind == "report" and nested:
            raise ValueError("a report's input is in its address, so it cannot hold objects")
        if self.when and not self.entity:
            raise ValueError("`when` needs an entity")
        if self.button and (not self.entity or any(p.fields or p.many for p in self.input)):
            raise ValueError("a button needs an entity, and an input with no lists or objects")
        return self


class Rule(Frozen):
    id: Id
    description: Prose
    entity: Id
    when: Literal["before_save", "after_save", "before_delete"] = "before_save"
    """All of them run inside the change, so a refusal undoes it."""
