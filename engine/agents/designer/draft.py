"""A design as a model gives it: names in place of ids, and nothing checked but its shape.

`Draft` is also the schema of the structured call. It asks for more than it insists on, because
many servers treat a schema as advice, and what is wrong in a draft can mostly be mended.
"""

from typing import get_args

from pydantic import Field

from ...stacks.webapp.blueprint import Access, FieldType
from ..forms import Loose, Text


class DraftField(Loose):
    name: Text
    type: Text = Field(default="text", json_schema_extra={"enum": list(get_args(FieldType))})
    required: bool = False
    target: Text = ""
    choices: tuple[Text, ...] = ()
    examples: tuple[Text, ...] = ()


class DraftEntity(Loose):
    name: Text
    plural: Text = ""
    description: Text = ""
    access: Text = Field(default="members", json_schema_extra={"enum": list(get_args(Access))})
    fields: tuple[DraftField, ...]


class DraftRequirement(Loose):
    text: Text
    quote: Text = ""
    entities: tuple[Text, ...] = ()


class Draft(Loose):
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
