"""A small model drafts the design by answering narrow questions, each under a grammar."""

import re

from ...core.events import Notify
from ...llm import Message, Model
from ..prompts import prompt
from . import grammars
from .draft import Draft, DraftEntity, DraftField, DraftRequirement
from .wording import label, singular


def draft_by_interview(description: str, model: Model, notify: Notify) -> Draft:
    turns = [*prompt("designer/worked_examples").split("\n---\n"), f"App: {description[:2000]}"]
    outline = model.ask(
        _messages(turns), purpose="Outlining the app", max_tokens=600, grammar=grammars.OUTLINE
    )
    tables = model.ask(
        _messages([*turns, outline, "Tables?"]),
        purpose="Designing the tables",
        max_tokens=1500,
        grammar=grammars.TABLES,
    )
    entities = [
        DraftEntity(
            name=singular(label(name)),
            access=access,
            fields=tuple(
                DraftField(name=field, type=type_, choices=tuple(options.split("|")))
                for field, type_, options in re.findall(r"(\w+) (\w+)(?:\((.*?)\))?", fields)
            ),
        )
        for name, access, fields in re.findall(r"(\w+) \((\w+)\): (.*)", tables)
    ]
    return Draft(
        title=outline.splitlines()[0].removeprefix("Title: "),
        entities=tuple(entities),
        requirements=tuple(
            DraftRequirement(text=text, entities=(name,))
            for text, name in re.findall(r"- (.*) => (\w+)", outline)
        ),
    )


def _messages(turns: list[str]) -> list[Message]:
    return [
        Message(role="system", text=prompt("designer/interview")),
        *(Message(role="assistant" if n % 2 else "user", text=t) for n, t in enumerate(turns)),
    ]
