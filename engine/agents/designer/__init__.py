"""Turns a description into a blueprint: the model drafts it, and plain code mends the draft."""

from ...core.events import Notify
from ...llm import Model
from ...stacks.webapp.blueprint import Blueprint
from .interview import design_by_interview
from .mend import mend
from .one_call import draft_in_one_call


def design(description: str, model: Model, notify: Notify) -> Blueprint:
    """Raises `ReplyError` when the model gives no design. There is no stock one to fall back on."""
    if model.profile.grammar:
        return design_by_interview(description, model, notify)
    return mend(draft_in_one_call(description, model, notify), description, notify)
