"""Asking a small model about one description."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....llm import Message, Model
from ...prompts import by_example, prompt
from ...wording import sentences

# Far above the usual answer. The grammars are what ends one.
_MAX_TOKENS = 1200


@dataclass(frozen=True)
class Questions:
    """Questions start alike, so the server reads the description once and not for each."""

    model: Model
    description: str

    @property
    def gist(self) -> str:
        return sentences(self.description)[0][:300]

    def ask(self, template: str, grammar: str, purpose: str, /, **context: object) -> str:
        """Asked from several threads at once, these are answered together, which is faster."""
        about = prompt("designer/small/about", app=self.description)
        messages = [
            Message(role="system", text=about, shared=True),
            Message(role="user", text=prompt(f"designer/small/{template}", **context)),
        ]
        return self.model.ask(messages, purpose=purpose, max_tokens=_MAX_TOKENS, grammar=grammar)

    def ask_by_example(
        self, template: str, turns: Sequence[str], grammar: str, purpose: str, attempt: int = 0
    ) -> str:
        """Apart from the other questions, whose answers the examples' subjects would seep into."""
        messages = by_example(f"designer/small/{template}", *turns)
        return self.model.ask(
            messages, purpose=purpose, max_tokens=_MAX_TOKENS, grammar=grammar, attempt=attempt
        )

    def ask_about_tables(self, grammar: str, purpose: str, *turns: str, attempt: int = 0) -> str:
        case = f"App: {self.description}"
        return self.ask_by_example("tables", [case, *turns], grammar, purpose, attempt)


def worked_examples(template: str) -> list[str]:
    """The instruction, then a case, its answer, the next case, and so on."""
    return prompt(f"designer/small/{template}").split("\n---\n")
