"""A model that gives prepared replies, and a journal that keeps what it is told."""

from dataclasses import dataclass, field

from engine.llm import Profile


@dataclass
class ScriptedModel:
    replies: list
    grammar: bool = False
    window: int = 8192
    name: str = "scripted"
    calls: list = field(default_factory=list)

    @property
    def profile(self):
        return Profile(window=self.window, tools=False, grammar=self.grammar)

    def ask(self, messages, **options):
        self.calls.append({"messages": list(messages), **options})
        reply = self.replies[len(self.calls) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply


class Journal(list):
    def __call__(self, kind, text, /, **data):
        self.append((kind, text))

    def texts(self, kind):
        return [text for event_kind, text in self if event_kind == kind]
