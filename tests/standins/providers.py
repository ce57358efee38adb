"""One scripted server that speaks every provider's protocol, told apart by the path."""

import itertools
import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from . import wires
from .loopback import Loopback

MODEL = "stand-in"
_ROUTES = {
    r"(/openai)?/v1/chat/completions": wires.chat_completions,
    r"(/openai)?/v1/responses": wires.responses,
    r"/v1beta/models/(?P<model>[^:]+):streamGenerateContent\?alt=sse": wires.gemini,
    r"/v1/messages(\?beta=true)?": wires.anthropic,
}


class Call(NamedTuple):
    name: str
    arguments: dict | str = "{}"
    """A text is sent as it is, so it can be faulty. Gemini's protocol takes only objects."""
    id: str | None = None
    index: int | str | None = "counted"
    """Its number in a chat completion."""


@dataclass(frozen=True)
class Say:
    text: str = ""
    ending: str = "whole"
    """Or cut_off, refused, filtered, dropped (the stream just closes), error (an error event)."""
    usage: tuple[int, int] | None = (100, 20)
    cache: tuple[int, int] = (0, 0)
    """Further input tokens that Anthropic read from its cache, and stored there."""
    delay: float = 0
    """Seconds of silence before the first byte."""
    gap: float = 0
    """Seconds of silence after each event."""
    keep_alives: int = 0
    """Comment lines before the first event, `gap` apart."""
    calls: Sequence[Call | tuple] = ()
    signature: str = ""
    """Of its reasoning, in base64, on the protocols that want that back."""
    stall_after: int | None = None
    """The number of events after which it falls silent, until the client hangs up."""


@dataclass(frozen=True)
class Fail:
    status: int
    body: dict | str = field(default_factory=lambda: {"error": {"message": ""}})
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Recorded:
    path: str
    headers: dict
    body: dict
    model: str

    @property
    def texts(self):
        """The text of each message, the system's first, on any protocol."""
        body = self.body
        turns = body.get("messages") or body.get("input") or body.get("contents")
        system = body.get("system") or body.get("systemInstruction")
        return ["\n".join(_strings(turn)) for turn in ([system] if system else []) + turns]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def last(self):
        return self.texts[-1]

    @property
    def tools(self):
        """The names of the tools on offer."""
        offered = self.body.get("tools", [])
        declared = [d for tool in offered for d in tool.get("functionDeclarations", [tool])]
        return [tool.get("function", tool)["name"] for tool in declared]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        for key in ("text", "content", "parts", "output", "functionResponse", "response"):
            yield from _strings(value.get(key))


class StandIn(Loopback):
    """Answers calls with the steps of its script in turn, and repeats the last one.

    A step is a text, a `Say`, a `Fail`, or a function from the `Recorded` request to one of
    these. `script` may be replaced while the server runs. `asked` is set by the first call,
    and `hung_up` when a client closes the connection during a silence.

    Calls are served side by side, each after `latency` seconds. `peak` is the most there were
    at once. `models` may be a `Fail`, and `listings` are the requests for them.
    """

    def __init__(self, *script, models=(MODEL,), latency=0):
        self.script, self.models, self.latency = list(script), models, latency
        self.requests, self.listings = [], []
        self.peak = self._serving = 0
        self._ids = itertools.count(1)
        self.asked = threading.Event()
        self._lock = threading.Lock()

    def base_url(self, provider="compatible"):
        return self.origin + ("/v1" if provider in ("compatible", "openai") else "")

    def handle(self, exchange):
        if exchange.command == "GET":
            return self._list_models(exchange)
        body = json.loads(exchange.rfile.read(int(exchange.headers["Content-Length"])))
        for pattern, wire in _ROUTES.items():
            if route := re.fullmatch(pattern, exchange.path):
                headers = {name.lower(): value for name, value in exchange.headers.items()}
                model = route.groupdict().get("model") or body["model"]
                return self._play(exchange, wire, Recorded(exchange.path, headers, body, model))
        return exchange.answer(404, "404 page not found")

    def _list_models(self, exchange):
        path, _, query = exchange.path.partition("?")
        headers = {name.lower(): value for name, value in exchange.headers.items()}
        self.listings.append(Recorded(exchange.path, headers, {}, ""))
        asked = re.search(r"(?:pageSize|limit)=(\d+)", query)
        if isinstance(self.models, Fail):
            exchange.answer(self.models.status, self.models.body, self.models.headers)
        elif path == "/v1beta/models":
            page = self.models[: int(asked[1]) if asked else 50]
            exchange.answer(200, {"models": [{"name": f"models/{name}"} for name in page]})
        elif path == "/v1/models":
            size = int(asked[1]) if asked else 20 if "anthropic-version" in headers else None
            exchange.answer(200, {"data": [{"id": name} for name in self.models[:size]]})
        else:
            exchange.answer(404, "404 page not found")

    def _play(self, exchange, wire, request):
        with self._lock:
            self.requests.append(request)
            step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
            self._serving += 1
            self.peak = max(self.peak, self._serving)
        self.asked.set()
        try:
            step = step(request) if callable(step) else step
            exchange.pause(self.latency)
        finally:
            with self._lock:
                self._serving -= 1
        if isinstance(step, Fail):
            exchange.answer(step.status, step.body, step.headers)
            return
        say = Say(step) if isinstance(step, str) else step
        say = replace(say, calls=[self._completed(Call(*call)) for call in say.calls])
        exchange.pause(say.delay)
        exchange.begin(200, {"Content-Type": "text/event-stream"})
        for _ in range(say.keep_alives):
            exchange.wfile.write(b": waiting\n\n")
            exchange.pause(say.gap)
        for sent, (name, data) in enumerate(wire(say, request), 1):
            label = f"event: {name}\n" if name else ""
            text = data if isinstance(data, str) else json.dumps(data)
            exchange.wfile.write(f"{label}data: {text}\n\n".encode())
            exchange.pause(3600 if sent == say.stall_after else say.gap)

    def _completed(self, call):
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        id = f"call_{next(self._ids)}" if call.id is None else call.id
        return call._replace(arguments=text, id=id)
