"""Turns a description into a blueprint: the model drafts it, and plain code mends the draft."""

from ...core.events import Notify
from ...llm import Model
from ...stacks.webapp.blueprint import Blueprint
from .interview import draft_by_interview
from .mend import mend
from .one_call import draft_in_one_call


def design(description: str, model: Model, notify: Notify) -> Blueprint:
    """Raises `ReplyError` when the model gives no design. There is no stock one to fall back on."""
    write_draft = draft_by_interview if model.profile.grammar else draft_in_one_call
    return mend(write_draft(description, model, notify), description, notify)
