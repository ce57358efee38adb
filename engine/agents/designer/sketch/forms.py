"""The shape of a sketch. The parts of its lists are read one by one, so that each fails alone."""

from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from ...forms import Loose, Text
from ..product import Texts


def _joined(value: object) -> object:
    return ", ".join(map(str, value)) if isinstance(value, list) else value


Listed = Annotated[Text, BeforeValidator(_joined)]
"""A list, or its items with commas between them."""

_Said = Annotated[str, BeforeValidator(lambda value: str(_joined(value)))]
"""Whatever it is, it can be shown in a finding."""
_SaidList = Annotated[
    tuple[_Said, ...], BeforeValidator(lambda v: v if isinstance(v, list) else [v] if v else [])
]


class _Part(Loose):
    # A misspelt key may be the one that guards something.
    model_config = ConfigDict(extra="forbid")


class SketchAccess(_Part):
    read: Listed | None = None
    write: Listed | None = None
    create: Listed | None = None
    update: Listed | None = None
    delete: Listed | None = None


class SketchEntity(Loose):
    model_config = ConfigDict(extra="allow")

    name: Text
    plural: Text = ""
    description: Text = ""
    icon: Text = ""
    prefix: Text = ""
    nav: bool = True
    anonymous: bool = False
    fields: tuple[object, ...]
    moves: Texts = ()
    views: Texts = ()
    unique: tuple[Texts, ...] = ()
    access: object = None


class SketchAction(_Part):
    id: Text
    name: Text = ""
    does: Text = Field(validation_alias=AliasChoices("does", "description"))
    on: Text = Field(default="", validation_alias=AliasChoices("on", "entity"))
    who: Listed = Field(default="signed_in", validation_alias=AliasChoices("who", "access"))
    input: Listed = Field(default="", validation_alias=AliasChoices("in", "input"))
    output: Listed = Field(default="", validation_alias=AliasChoices("out", "output"))
    button: bool = False
    when: object = None
    """Read apart from the rest, so that a faulty one does not cost the action."""


class SketchRule(Loose):
    id: Text
    does: Text = Field(validation_alias=AliasChoices("does", "description"))
    on: Text = Field(validation_alias=AliasChoices("on", "entity"))
    when: Text = "before_save"


class SketchItem(Loose):
    title: Text
    text: Text = ""
    icon: Text = ""
    link: Text = ""


class SketchBlock(_Part):
    type: Text
    title: Text = ""
    text: Text = ""
    items: tuple[SketchItem, ...] = ()
    entity: Text = ""
    view: Text = ""
    where: dict[str, Text] = Field(default_factory=dict)
    sort: Text = ""
    limit: int = 0
    measure: Text = "count"
    field: Text = ""
    by: Text = ""
    chart: Text = "bar"


class SketchPage(_Part):
    id: Text
    title: Text = ""
    path: Text = ""
    on: Text = Field(default="", validation_alias=AliasChoices("on", "entity"))
    who: Listed = Field(default="anyone", validation_alias=AliasChoices("who", "access"))
    nav: bool = True
    icon: Text = ""
    blocks: tuple[object, ...] = ()
    custom: Text = ""
    interface: Listed = ""


class SketchRoles(_Part):
    open: Texts = ()
    appointed: Texts = ()


class Sketch(Loose):
    model_config = ConfigDict(extra="allow")

    title: Text = ""
    summary: Text = ""
    sign_in: bool = True
    currency: Text = ""
    theme: dict[str, _Said] = Field(default_factory=dict)
    roles: object = None
    services: _SaidList = ()
    entities: tuple[object, ...]
    actions: tuple[object, ...] = ()
    reports: tuple[object, ...] = ()
    rules: tuple[object, ...] = ()
    pages: tuple[object, ...] = ()
    met_by: dict[str, _SaidList] = Field(default_factory=dict)
    undelivered: _SaidList = ()


def name_of(part: object) -> str:
    """What to call a part that may not fit its form."""
    keys = part if isinstance(part, dict) else {}
    return str(next((keys[key] for key in ("id", "name", "title", "type") if keys.get(key)), part))
