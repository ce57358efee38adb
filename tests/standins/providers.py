"""One scripted server that speaks every provider's protocol, told apart by the path."""

import json
import re
import threading
from dataclasses import dataclass, field

from . import wires
from .loopback import Loopback

MODEL = "stand-in"
_ROUTES = {
    r"(/openai)?/v1/chat/completions": wires.chat_completions,
    r"(/openai)?/v1/responses": wires.responses,
    r"/v1beta/models/(?P<model>[^:]+):streamGenerateContent\?alt=sse": wires.gemini,
    r"/v1/messages(\?beta=true)?": wires.anthropic,
}


@dataclass(frozen=True)
class Say:
    text: str
    ending: str = "whole"
    """Or cut_off, refused, filtered, dropped (the stream just closes), error (an error event)."""
    usage: tuple[int, int] | None = (100, 20)
    delay: float = 0
    """Seconds of silence before the first byte."""
    gap: float = 0
    """Seconds of silence after each event."""
    keep_alives: int = 0
    """Comment lines before the first event, `gap` apart."""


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


class StandIn(Loopback):
    """Answers calls with the steps of its script in turn, and repeats the last one.

    A step is a text, a `Say`, a `Fail`, or a function from the `Recorded` request to one of
    these. `script` may be replaced while the server runs. `asked` is set by the first call,
    and `hung_up` when a client closes the connection during a silence.
    """

    def __init__(self, *script, models=(MODEL,)):
        self.script, self.models = list(script), models
        self.requests = []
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
        if exchange.path == "/v1beta/models":
            exchange.answer(200, {"models": [{"name": f"models/{name}"} for name in self.models]})
        elif exchange.path == "/v1/models":
            exchange.answer(200, {"data": [{"id": name} for name in self.models]})
        else:
            exchange.answer(404, "404 page not found")

    def _play(self, exchange, wire, request):
        with self._lock:
            self.requests.append(request)
            step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        self.asked.set()
        step = step(request) if callable(step) else step
        if isinstance(step, Fail):
            exchange.answer(step.status, step.body, step.headers)
            return
        say = Say(step) if isinstance(step, str) else step
        exchange.pause(say.delay)
        exchange.begin(200, {"Content-Type": "text/event-stream"})
        for _ in range(say.keep_alives):
            exchange.wfile.write(b": waiting\n\n")
            exchange.pause(say.gap)
        for name, data in wire(say, request):
            label = f"event: {name}\n" if name else ""
            text = data if isinstance(data, str) else json.dumps(data)
            exchange.wfile.write(f"{label}data: {text}\n\n".encode())
            exchange.pause(say.gap)
