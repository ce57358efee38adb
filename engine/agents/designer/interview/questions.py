"""Asking a small model about one description."""

from collections.abc import Iterable
from dataclasses import dataclass

from ....llm import Message, Model
from ...prompts import prompt
from . import grammars

# Far above the usual answer. The grammars are what ends one.
_MAX_TOKENS = 1200


@dataclass(frozen=True)
class Questions:
    """Questions start alike, so the server reads the description once and not for each."""

    model: Model
    description: str

    def ask(self, template: str, grammar: str, purpose: str, /, **context: object) -> str:
        messages = [
            Message(role="system", text=prompt("designer/small/about", app=self.description)),
            Message(role="user", text=prompt(f"designer/small/{template}", **context)),
        ]
        return self.model.ask(messages, purpose=purpose, max_tokens=_MAX_TOKENS, grammar=grammar)

    def pick(
        self, template: str, lead: str, answers: Iterable[str], purpose: str, /, **context: object
    ) -> str:
        grammar = grammars.one_of(answers, lead)
        return self.ask(template, grammar, purpose, **context).removeprefix(lead)

    def ask_for_tables(self, grammar: str, purpose: str, attempt: int = 0) -> str:
        """Only this question has worked examples. Their subject would seep into other answers."""
        turns = [*worked_examples(), f"App: {self.description}"]
        messages = [
            Message(role="system", text=prompt("designer/small/tables")),
            *(Message(role="assistant" if n % 2 else "user", text=t) for n, t in enumerate(turns)),
        ]
        return self.model.ask(
            messages, purpose=purpose, max_tokens=_MAX_TOKENS, grammar=grammar, attempt=attempt
        )


def worked_examples() -> list[str]:
    """A description, its tables, the next description, and so on."""
    return prompt("designer/small/worked_examples").split("\n---\n")
