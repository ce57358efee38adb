"""A saved example, as the gallery shows it."""

from typing import Literal

from .frozen import Frozen

Shape = Literal["board", "calendar", "shop", "dashboard", "feed", "guide"]


class Example(Frozen):
    id: str
    shape: Shape
    """What its main page looks like."""
    icon: str
    """An emoji."""
    title: str
    summary: str
    primary: str
    background: str
    pages: tuple[str, ...]
    """The titles in its navigation."""
    pictures: tuple[str, ...]
    """The emoji that stand for the pictures of its example rows."""
