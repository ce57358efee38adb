"""A design as a model gives it: names in place of ids, and nothing checked but its shape."""

from ..forms import Loose, Text


class DraftField(Loose):
    name: Text
    type: Text = "text"
    required: bool = False
    target: Text = ""
    choices: tuple[Text, ...] = ()
    examples: tuple[Text, ...] = ()


class DraftEntity(Loose):
    name: Text
    plural: Text = ""
    description: Text = ""
    access: Text = "members"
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
