"""The typed, versioned plan of a web app.

Names are what people read, in any language; `names.py` derives the identifiers. Ids never
change, so that a later rename can be told from a removal.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

import pydantic
from pydantic import AfterValidator, StringConstraints, model_validator

from ...core.frozen import Frozen

USER = "user"
"""The id by which a reference points at the built-in accounts."""
MAX_ENTITIES = 100
MAX_FIELDS = 60
MAX_CHOICES = 50

FieldType = Literal[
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
    "reference",
]
Access = Literal["public", "members", "private"]
"""Who reads an entity's rows: anyone, anyone signed in, or only the row's creator."""


def _one_line(text: str) -> str:
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text):
        raise ValueError("must be one line, with no control characters")
    return text


_Line = AfterValidator(_one_line)
Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60), _Line]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=600), _Line]
Colour = Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$", to_lower=True)]


def _refuse_repeats(what: str, values: Iterable[str]) -> None:
    for value, count in Counter(value.casefold() for value in values).items():
        if count > 1:
            raise ValueError(f"the {what} {value!r} is used more than once")


class Field(Frozen):
    id: Id
    name: Name
    type: FieldType
    required: bool = False
    choices: tuple[Name, ...] = pydantic.Field(default=(), max_length=MAX_CHOICES)
    target: Id | None = None
    """For a reference: the id of an entity, or `user`."""
    examples: tuple[Sentence, ...] = pydantic.Field(default=(), max_length=20)
    """Demo values. The nth examples of an entity's fields describe the same row."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("a field has choices if, and only if, its type is choice")
        if (self.type == "reference") != (self.target is not None):
            raise ValueError("a field has a target if, and only if, its type is reference")
        _refuse_repeats("choice", self.choices)
        return self


class Entity(Frozen):
    id: Id
    name: Name
    plural: Name
    description: Sentence = ""
    access: Access = "members"
    fields: tuple[Field, ...] = pydantic.Field(min_length=1, max_length=MAX_FIELDS)

    @model_validator(mode="after")
    def _fields_differ(self) -> Self:
        _refuse_repeats("field id", (field.id for field in self.fields))
        _refuse_repeats("field name", (field.name for field in self.fields))
        return self


class Requirement(Frozen):
    id: Annotated[str, StringConstraints(pattern=r"^R[0-9]{1,4}$")]
    text: Annotated[Sentence, StringConstraints(min_length=1)]
    quote: Sentence = ""
    """The brief's own words that ask for it."""
    entities: tuple[Id, ...] = ()


class Theme(Frozen):
    primary: Colour = "#4f46e5"
    background: Colour = "#f8fafc"


class Blueprint(Frozen):
    version: Literal[1] = 1
    kind: Literal["webapp"] = "webapp"
    title: Name
    summary: Sentence = ""
    requirements: tuple[Requirement, ...] = pydantic.Field(default=(), max_length=200)
    undelivered: tuple[Sentence, ...] = pydantic.Field(default=(), max_length=200)
    """What the brief asks for that records, forms and sign-in cannot give."""
    sign_in: bool = True
    """Without it there are no accounts, and anyone may read and change everything."""
    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")] = "USD"
    theme: Theme = Theme()
    entities: tuple[Entity, ...] = pydantic.Field(min_length=1, max_length=MAX_ENTITIES)

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        ids = [entity.id for entity in self.entities]
        if USER in ids:
            raise ValueError(f"the entity id {USER!r} is kept for the built-in accounts")
        _refuse_repeats("entity id", ids)
        _refuse_repeats("entity name", (entity.name for entity in self.entities))
        _refuse_repeats("plural", (entity.plural for entity in self.entities))
        _refuse_repeats("requirement id", (requirement.id for requirement in self.requirements))
        known = {*ids, USER} if self.sign_in else set(ids)
        uses = [
            (f"{entity.name}.{field.name}", field.target)
            for entity in self.entities
            for field in entity.fields
            if field.target
        ] + [(need.id, entity) for need in self.requirements for entity in need.entities]
        for place, target in uses:
            if target not in known:
                why = "needs sign_in" if target == USER else "is not the id of an entity"
                raise ValueError(f"{place} refers to {target!r}, which {why}")
        try:
            self.creation_order()
        except CycleError as error:
            raise ValueError(
                f"the required references {' → '.join(error.args[1])} form a cycle, so no first "
                "row could be added; make one of them optional"
            ) from None
        return self

    def creation_order(self) -> tuple[Entity, ...]:
        """The entities, each after those that its required references point at."""
        by_id = {entity.id: entity for entity in self.entities}
        needs = {
            entity.id: [f.target for f in entity.fields if f.required and f.target in by_id]
            for entity in self.entities
        }
        return tuple(by_id[str(id_)] for id_ in TopologicalSorter(needs).static_order())
