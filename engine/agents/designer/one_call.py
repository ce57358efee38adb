"""A strong model drafts the whole design in one structured call."""

import json
import re

from pydantic import ValidationError

from ...core.errors import ReplyError
from ...core.events import Notify
from ...llm import Message, Model
from ..prompts import prompt
from .draft import Draft
from .wording import label, line

_ATTEMPTS = 3
_MAX_TOKENS = 16_000


def draft_in_one_call(description: str, model: Model, notify: Notify) -> Draft:
    question = [
        Message(role="system", text=prompt("designer/one_call")),
        Message(role="user", text=description),
    ]
    messages = question
    for attempt in range(_ATTEMPTS):
        reply = model.ask(
            messages,
            purpose="Correcting the design" if attempt else "Designing the app",
            max_tokens=_MAX_TOKENS,
            schema=Draft,
            attempt=attempt,
        )
        try:
            return read_draft(reply)
        except ValueError as error:
            problem = str(error)
        if attempt + 1 < _ATTEMPTS:
            notify("notice", f"The model's design was unusable ({problem}). Asking again.")
        messages = [
            *question,
            Message(role="assistant", text=reply),
            Message(role="user", text=prompt("designer/again", problem=problem)),
        ]
    raise ReplyError(
        f"{model.name} gave no usable design in {_ATTEMPTS} tries ({problem}). "
        "Reword the description, or choose a stronger model."
    )


def read_draft(reply: str) -> Draft:
    """The design in `reply`, whatever prose or fences surround it. A `ValueError` says why not.

    Broken JSON is never patched up: a reply that was cut short would pass for a smaller design.
    """
    try:
        draft = Draft.model_validate(_first_object(reply))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, p['loc']))}: {p['msg']}" for p in error.errors()[:5]]
        raise ValueError("; ".join(problems)) from None
    if not any(label(entity.name) and entity.fields for entity in draft.entities):
        raise ValueError("it has no entity with a name and fields")
    return draft


def _first_object(reply: str) -> object:
    start = re.search(r'\{\s*["}]', reply)
    if not start:
        raise ValueError("it holds no JSON object")
    try:
        return json.JSONDecoder(strict=False).raw_decode(reply, start.start())[0]
    except json.JSONDecodeError as error:
        near = line(reply[max(0, error.pos - 30) : error.pos + 30])
        raise ValueError(f"its JSON is broken near “{near}”: {error.msg}") from None
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
