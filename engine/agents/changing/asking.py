"""What a change is asked for with, and what the design of one gives."""

from dataclasses import dataclass
from typing import Literal

from ...core.brief import Brief
from ...core.frozen import Frozen
from ...stacks.webapp.blueprint import Blueprint


@dataclass(frozen=True)
class Asked:
    brief: Brief
    request: str
    details: str = ""
    """The text of an error or of findings that are to be fixed."""
    earlier: tuple[str, ...] = ()
    """The requests that were carried out before, the oldest first."""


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
