"""A model that gives prepared replies, and a journal that keeps what it is told."""

from dataclasses import dataclass, field

from engine.agents.tasks import Crew
from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.llm import Message, Profile, ToolCall, Turn


@dataclass
class ScriptedModel:
    replies: list
    grammar: bool = False
    window: int = 8192
    name: str = "scripted"
    calls: list = field(default_factory=list)

    @property
    def profile(self):
        return Profile(window=self.window, tools=not self.grammar, grammar=self.grammar)

    def ask(self, messages, **options):
        self.calls.append({"messages": list(messages), **options})
        reply = self.replies[len(self.calls) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply

    def converse(self, messages, **options):
        """A reply is text, a list of (tool, arguments), or a whole `Turn`."""
        reply = self.ask(messages, **options)
        if isinstance(reply, Turn):
            return reply
        if isinstance(reply, str):
            return Turn(message=Message(role="assistant", text=reply))
        calls = [
            ToolCall(id=f"call-{len(self.calls)}-{number}", name=name, arguments=arguments)
            for number, (name, arguments) in enumerate(reply)
        ]
        return Turn(message=Message(role="assistant", text="", calls=calls))

    def prompt(self, number):
        return "\n".join(message.text for message in self.calls[number]["messages"])


class Journal(list):
    def __call__(self, kind, text, /, **data):
        self.append((kind, text))

    def texts(self, kind):
        return [text for event_kind, text in self if event_kind == kind]


class Memo(dict):
    recall = dict.get
    keep = dict.__setitem__


def crew_of(*replies, **profile):
    return Crew(
        ScriptedModel(list(replies), **profile), Settings(), Memo(), Journal(), CancelToken()
    )
