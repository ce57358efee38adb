"""Structured answers: forms that forgive a model's small slips, and asking again for big ones."""

from collections.abc import Callable
from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from ..core.errors import ReplyError
from ..core.events import Notify
from ..llm import Message, Model
from .prompts import prompt

Answer = TypeVar("Answer")
_ATTEMPTS = 3


def _as_text(value: object) -> object:
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class Loose(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: object) -> object:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def ask_until_usable(
    model: Model,
    notify: Notify,
    *,
    system: str,
    description: str,
    form: type[BaseModel],
    read: Callable[[str], Answer],
    what: str,
    purpose: str,
    max_tokens: int = 16_000,
) -> Answer:
    """`read` raises a `ValueError` that says why a reply is unusable. `what` names the answer."""
    question = [Message(role="system", text=system), Message(role="user", text=description)]
    messages = question
    for attempt in range(_ATTEMPTS):
        reply = model.ask(
            messages,
            purpose=f"Correcting the {what}" if attempt else purpose,
            max_tokens=max_tokens,
            schema=form,
            attempt=attempt,
        )
        try:
            return read(reply)
        except ValueError as error:
            problem = str(error)
        if attempt + 1 < _ATTEMPTS:
            notify("notice", f"The model's {what} was unusable ({problem}). Asking again.")
        messages = [
            *question,
            Message(role="assistant", text=reply),
            Message(role="user", text=prompt("again", problem=problem, what=what)),
        ]
    raise ReplyError(
        f"{model.name} gave no usable {what} in {_ATTEMPTS} tries ({problem}). "
        "Reword the description, or choose a stronger model."
    )
