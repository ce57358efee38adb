"""Infers the kind of project from a brief, and names a stack that cannot be built."""

import re
from typing import Literal

from ..core.brief import Brief, Kind
from ..core.events import Notify
from ..llm import Model
from .forms import Loose, Text, ask_until_usable
from .prompts import by_example, prompt
from .replies import read_json
from .skimming import readable_start
from .wording import find_quote, line

BUILT_WITH: dict[Kind, str] = {
    "webapp": "a web app in FastAPI, React and SQLite",
    "python": "a Python project",
    "site": "a static site in HTML, CSS and JavaScript",
}
# What a description is about shows at its start, and a small model reads slowly.
_SMALL_READS = 300
_SMALL_ANSWERS: dict[str, Kind] = {
    "Database app.": "webapp",
    "Python program.": "python",
    "Single page.": "site",
}
_SMALL_HINTS = {"cli": "Single page.", "web_gui": "Python program.", "game": "Database app."}
"""The answer that each domain rules out."""
# A small model cannot tell a stack from a subject, so plain code looks for the common ones.
_OTHER_STACKS = re.compile(
    r"(?i:\b(?:golang|kotlin|flutter|android|ios|php|laravel|typescript|node\.?js|haskell|scala)\b"
    r"|\bc(?:\+\+|#)|(?<=\bin )(?:rust|java|ruby|swift)\b)"
    r"|(?<=\w )(?:Rust|Java|Ruby|Swift|React|Vue|Angular|Svelte|Unity|Go)\b"
)


class Triage(Loose):
    kind: Literal["webapp", "python", "site"]
    other_stack: Text = ""


def infer_kind(brief: Brief, model: Model, notify: Notify) -> Triage:
    purpose = "Choosing the kind of project"
    if not model.profile.grammar:
        triage = ask_until_usable(
            model,
            notify,
            system=prompt("triage", domain=brief.domain),
            description=brief.text,
            form=Triage,
            read=lambda reply: read_json(reply, Triage),
            what="choice of kind",
            purpose=purpose,
            max_tokens=300,
        )
        return triage.but(other_stack=line(triage.other_stack, 80))
    allowed = [
        answer for answer in _SMALL_ANSWERS if answer != _SMALL_HINTS.get(brief.domain or "")
    ]
    answer = model.ask(
        by_example("small/triage", line(readable_start(brief.text, _SMALL_READS))),
        purpose=purpose,
        max_tokens=20,
        grammar="root ::= " + " | ".join(f'"{answer}"' for answer in allowed),
    )
    kind = _SMALL_ANSWERS[answer.strip()]
    return Triage(kind=kind, other_stack=other_stack_in(brief.text, kind))


def other_stack_in(description: str, kind: Kind) -> str:
    own = {"react", "typescript"} if kind == "webapp" else set()
    named = (found for found in _OTHER_STACKS.findall(description) if found.lower() not in own)
    return next(named, "")


def stack_warning(stack: str, kind: Kind) -> str:
    return f"Repowright cannot build with {stack}. This is {BUILT_WITH[kind]} instead."


def with_stack_named(undelivered: tuple[str, ...], stack: str, kind: Kind) -> tuple[str, ...]:
    if not stack or any(find_quote(stack, part) for part in undelivered):
        return undelivered
    return (stack_warning(stack, kind), *undelivered)
