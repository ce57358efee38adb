from contextlib import contextmanager

import pytest
from pydantic import SecretStr

from engine.core.cancel import CancelToken
from engine.core.models import Caps, ModelChoice, Usage
from engine.llm import Message, ToolSpec, open_model
from tests.standins import StandIn

KEY = "sk-test-0123456789abcdef"
QUESTION = (Message(role="system", text="Be brief."), Message(role="user", text="Say hello."))
# One of each protocol: provider and model. LangChain sends the second to /responses.
WIRES = {
    "openai-chat": ("openai", "gpt-4o"),
    "openai-responses": ("openai", "gpt-5.6-sol"),
    "azure": ("azure", "gpt-4o"),
    "google": ("google", "gemini-2.5-flash"),
    "anthropic": ("anthropic", "claude-sonnet-4-6"),
    "compatible": ("compatible", "my-local-7b"),
}
every_wire = pytest.mark.parametrize("wire", WIRES)


def _tool(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return ToolSpec(name=name, description=description, parameters=schema)


_TEXT = {"type": "string"}
_RANGE = {"type": "array", "items": {"type": "integer"}, "description": "First and last."}
TOOLS = (
    _tool("view", "Show a file.", path=_TEXT, lines=_RANGE),
    _tool("write", "Write a file.", path=_TEXT, text=_TEXT),
    _tool("finish", "End the task."),
)


class NotedWaits(CancelToken):
    """Notes each wait instead of sitting it out."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def sleep(self, seconds):
        self.waits.append(seconds)
        self.check()


class Run:
    """What a run gives a model: a ledger, a journal, caps and a cancel token."""

    def __init__(self, settings):
        self.settings = settings
        self.caps = Caps(tokens=300_000, cost_usd=5)
        self.cancel = NotedWaits()
        self.calls = []
        self.events = []

    def recall(self, key):
        return next((reply for k, reply, _ in self.calls if k == key and reply is not None), None)

    def record(self, key, reply, usage):
        self.calls.append((key, reply, usage))

    def spent(self):
        return sum((usage for _, _, usage in self.calls), Usage())

    def notify(self, kind, text, /, **data):
        self.events.append((kind, text, data))

    @property
    def notices(self):
        return [text for kind, text, _ in self.events if kind == "notice"]

    def open(self, key=None, **choice):
        return open_model(
            ModelChoice(**choice),
            SecretStr(key) if key else None,
            settings=self.settings,
            caps=self.caps,
            ledger=self,
            notify=self.notify,
            cancel=self.cancel,
        )

    @contextmanager
    def against(self, wire, *script, key=KEY, **options):
        provider, name = WIRES[wire]
        with (
            StandIn(*script, **options) as server,
            self.open(key, provider=provider, model=name, base_url=server.base_url(provider)) as m,
        ):
            yield m, server


def ask(model, messages=QUESTION, **options):
    return model.ask(messages, **{"purpose": "Greeting", "max_tokens": 500, **options})


def converse(model, messages=QUESTION, **options):
    defaults = {"purpose": "Working", "max_tokens": 500, "tools": TOOLS}
    return model.converse(messages, **defaults | options)


def answered(history, turn, *results):
    pairs = zip(turn.message.calls, results, strict=True)
    return [*history, turn.message, *(Message(role="tool", text=r, answers=c.id) for c, r in pairs)]


def output_limit(request):
    body = request.body | request.body.get("generationConfig", {})
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
    (limit,) = [body[name] for name in names if name in body]
    return limit


@pytest.fixture
def run(settings):
    return Run(settings)
