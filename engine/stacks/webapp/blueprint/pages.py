"""Pages beyond those of each entity: landing and content pages, dashboards, custom screens."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import StringConstraints, model_validator

from ....core.frozen import Frozen
from .basics import Grant, Id, Name, Prose, Sentence

_SEGMENT = r"[a-z0-9][a-z0-9-]{0,39}"
PagePath = Annotated[str, StringConstraints(pattern=rf"^/({_SEGMENT}(/({_SEGMENT}|:id)){{0,2}})?$")]
Icon = Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{0,40}$")]
Link = Annotated[str, StringConstraints(pattern=r"^((page|list|new):[a-z][a-z0-9_]*|register)?$")]
"""To a page, to an entity's list or form, or to the registration page."""


class Condition(Frozen):
    field: Id
    """A choice, a boolean, a reference to an account, or `creator`."""
    value: Name
    """The choice, `true`, `false`, or `me`."""


class Item(Frozen):
    """A feature's tile, or a button."""

    title: Name
    text: Sentence = ""
    icon: Icon = ""
    link: Link = ""


class Block(Frozen):
    """Which keys count depends on the type:

    hero      title, text, items (buttons)
    text      title, text (Markdown)
    features  title, text, items (tiles)
    search    title, entity (with none, everything is searched)
    rows      title, entity, view, where, sort, limit (0 is the whole list, with its tools)
    form      title, text, entity
    figure    title, entity, measure, field, where
    chart     those of a figure, and by, chart
    """

    type: Literal["hero", "text", "features", "search", "rows", "form", "figure", "chart"]
    title: Sentence = ""
    text: Prose = ""
    items: tuple[Item, ...] = pydantic.Field(default=(), max_length=12)
    entity: Id | None = None
    view: Literal["table", "cards", "board", "calendar", "feed"] | None = None
    """A table, or one that the entity has. None is its default."""
    where: tuple[Condition, ...] = pydantic.Field(default=(), max_length=4)
    sort: Annotated[str, StringConstraints(pattern=r"^(-?[a-z][a-z0-9_]*)?$")] = ""
    """A field's id or `created_at`; a leading minus puts the highest first."""
    limit: int = pydantic.Field(default=0, ge=0, le=50)
    measure: Literal["count", "sum", "avg", "min", "max"] = "count"
    field: Id | None = None
    """The number that is measured, unless rows are counted."""
    by: Id | None = None
    """A choice, boolean, text, reference or date, or `creator` or `created_at`."""
    chart: Literal["bar", "line", "donut"] = "bar"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.type in ("rows", "form", "figure", "chart") and not self.entity:
            raise ValueError(f"a {self.type} block needs an entity")
        if (self.measure == "count") != (self.field is None):
            raise ValueError("a block has a field if, and only if, it measures more than a count")
        if (self.type == "chart") != (self.by is not None):
            raise ValueError("a block has `by` if, and only if, it is a chart")
        return self


class Page(Frozen):
    id: Id
    title: Name
    path: PagePath
    """It replaces a standard page at the same path, such as `/` or `/products/:id`."""
    entity: Id | None = None
    """Whose row `:id` stands for."""
    access: tuple[Grant, ...] = ("anyone",)
    nav: bool = True
    icon: Icon = ""
    blocks: tuple[Block, ...] = pydantic.Field(default=(), max_length=24)
    custom: Prose = ""
    """What a page that an agent writes does. Blocks, if any, stand in should it fail."""
    interface: Prose = ""
    """The names of its controls and parts, on which the page and its tests agree."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.blocks and not self.custom:
            raise ValueError("a page has blocks, or says what it does in `custom`")
        if self.path.count(":id") != (self.entity is not None):
            raise ValueError("a page has an entity if, and only if, its path has one :id")
        if self.entity and self.blocks:
            raise ValueError("a page about one row is custom, and has no blocks")
        first = self.path.split("/")[1]
        if first in ("api", "assets", "docs", "login", "register", "account"):
            raise ValueError(f"the path /{first} is the frame's own; choose another")
        return self
