"""A design as a model gives it: names in place of ids, and nothing checked but its shape.

`Draft` is also the schema of the structured call. It asks for more than it insists on, because
many servers treat a schema as advice, and what is wrong in a draft can mostly be mended.
"""

from typing import Annotated, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ...stacks.webapp.blueprint import Access, FieldType


def _as_text(value: object) -> object:
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class _Loose(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: object) -> object:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class DraftField(_Loose):
    name: Text
    type: Text = Field(default="text", json_schema_extra={"enum": list(get_args(FieldType))})
    required: bool = False
    target: Text = ""
    choices: tuple[Text, ...] = ()
    examples: tuple[Text, ...] = ()


class DraftEntity(_Loose):
    name: Text
    plural: Text = ""
    description: Text = ""
    access: Text = Field(default="members", json_schema_extra={"enum": list(get_args(Access))})
    fields: tuple[DraftField, ...]


class DraftRequirement(_Loose):
    text: Text
    quote: Text = ""
    entities: tuple[Text, ...] = ()


class Draft(_Loose):
    """The design of a web app."""

    title: Text = ""
    summary: Text = ""
    sign_in: bool = True
    currency: Text = ""
    primary_colour: Text = ""
    background_colour: Text = ""
    entities: tuple[DraftEntity, ...]
    requirements: tuple[DraftRequirement, ...] = ()
    undelivered: tuple[Text, ...] = ()
