"""What an agent remembers within a task: the task itself, a summary, and its recent turns."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..llm import Message, Model, estimate_tokens
from .prompts import briefing, prompt

# Past this, older turns cost more in every call than a summary of them does once.
_MOST_TOKENS = 12_000
_SUMMARY_TOKENS = 500
_KEPT_TURNS = 2


@dataclass
class Memory:
    system: Message
    task: Message
    turns: list[Sequence[Message]] = field(default_factory=list)
    """Each is a reply and what answered it."""
    summary: str = ""

    def messages(self, model: Model) -> list[Message]:
        """The next prompt. It leaves a third of the window for the reply."""
        room = model.profile.window * 2 // 3 - _tokens([self.system, self.task]) - _SUMMARY_TOKENS
        room = min(room, _MOST_TOKENS)
        if model.profile.grammar:
            # A small model copies its earlier mistakes, and summarises them no better.
            del self.turns[:-1]
        elif self.turns and _tokens(_flat(self.turns)) > room:
            kept = _KEPT_TURNS
            while kept > 1 and _tokens(_flat(self.turns[-kept:])) > room // 2:
                kept -= 1
            if older := self.turns[:-kept]:
                self.summary = self._summarised(older, model)
                del self.turns[:-kept]
        task = self.task
        if self.summary:
            recap = prompt("notes/recap", summary=self.summary)
            task = Message(role="user", text=f"{task.text}\n\n{recap}")
        return [self.system, task, *_flat(self.turns)]

    def _summarised(self, turns: Sequence[Sequence[Message]], model: Model) -> str:
        said = [f"{message.role}: {_text(message)}" for message in _flat(turns)]
        # At four characters a token, this fills half of the window at most.
        share = min(2000, model.profile.window * 2 // len(said))
        return model.ask(
            briefing("summary", earlier=self.summary, turns=[text[:share] for text in said]),
            purpose="Summing up the work so far",
            max_tokens=_SUMMARY_TOKENS,
        ).strip()[: _SUMMARY_TOKENS * 4]


def _flat(turns: Iterable[Sequence[Message]]) -> list[Message]:
    return [message for turn in turns for message in turn]


def _text(message: Message) -> str:
    calls = (f"{call.name}({json.dumps(call.arguments)})" for call in message.calls)
    return " ".join([message.text, *calls])


def _tokens(messages: Iterable[Message]) -> int:
    return sum(estimate_tokens(_text(message)) for message in messages)
