"""A strong model drafts the whole design in one structured call."""

import json
import re

from pydantic import ValidationError

from ...core.events import Notify
from ...llm import Model
from ..forms import ask_until_usable
from ..prompts import prompt
from ..wording import label, line
from .draft import Draft


def draft_in_one_call(description: str, model: Model, notify: Notify) -> Draft:
    return ask_until_usable(
        model,
        notify,
        system=prompt("designer/one_call"),
        description=description,
        form=Draft,
        read=read_draft,
        what="design",
        purpose="Designing the app",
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
