"""Turns a brief into a web app's blueprint: the model drafts it, and plain code mends the draft."""

from ...core.brief import Brief
from ...stacks.webapp.blueprint import Blueprint
from ..tasks import Crew
from .interview import design_by_interview as design
from .product import with_given
from .roles import design_by_roles

__all__ = ["design", "design_app"]


def design_app(brief: Brief, crew: Crew) -> Blueprint:
    """Raises `ReplyError` when the model gives no design. There is no stock one to fall back on."""
    if crew.model.profile.grammar:
        blueprint = design(brief.text, crew.model, crew.notify)
    else:
        blueprint = design_by_roles(brief, crew)
    needs = with_given(blueprint.requirements, brief, crew.notify)
    return blueprint.model_copy(update={"requirements": needs})
