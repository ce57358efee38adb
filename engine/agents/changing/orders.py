"""What the design of a change to a web app gives."""

from typing import Literal

from ...core.frozen import Frozen
from ...stacks.webapp.blueprint import Blueprint


class Order(Frozen):
    """What one role is to do by hand, beyond what the frame makes of the new design."""

    role: Literal["database", "backend", "frontend", "qa"]
    text: str
    files: tuple[str, ...] = ()


class Revised(Frozen):
    blueprint: Blueprint
    orders: tuple[Order, ...] = ()
    summary: str = ""
    """For the user: what changes, or why nothing does."""
    declined: bool = False
    """The request cannot be carried out at all. The blueprint is then the old one."""
