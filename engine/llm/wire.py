"""One call to a model, in the terms that all providers share."""

import json
from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, IPvAnyNetwork, SecretStr

from ..core.frozen import Frozen
from ..core.models import Provider
from .protocol import Message, ToolSpec

Ending = Literal["whole", "cut_off", "refused", "broken", "lost_calls"]
"""`lost_calls`: the server says that tools were called, but sent no call that can be read."""

SHORTEST_KEY = 8
"""A shorter one is only a stand-in."""
# About what the vendors charge for a screenshot.
_IMAGE_TOKENS = 1_500


class Address(Frozen):
    provider: Provider
    url: str
    key: SecretStr | None
    user: Literal["operator", "visitor", "guest"] = "operator"
    """A `visitor` has an own key or server. A `guest` uses the operator's, unseen."""
    networks: tuple[IPvAnyNetwork, ...] | None = None
    """Set where a visitor typed the address. It may lead to these, and else only to public ones."""
    slot: int = 0
    """Which of the built-in model's slots takes the call."""

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")


class Dialect(Frozen):
    """What a server has been found to accept. Each is given up when the server rejects it."""

    other_limit_name: bool = False
    """`max_tokens` in place of `max_completion_tokens`, or the other way round."""
    max_output: int | None = None
    native_schema: bool = True
    stream_usage: bool = True
    native_tools: bool = True
    images: bool = True


class Request(Frozen):
    model: str
    messages: tuple[Message, ...]
    max_tokens: int
    json_schema: dict[str, Any] | None = None
    tools: tuple[ToolSpec, ...] = ()
    grammar: str | None = None
    attempt: int = 0


class Fault(Frozen):
    """Why a call brought no reply, or only part of one."""

    kind: Literal[
        "rejected", "unreachable", "private", "silent", "dropped", "endless", "alien", "unsendable"
    ]
    """`rejected`: an HTTP error. `alien`: an answer in another protocol, such as a web page."""
    detail: str = ""
    """The server's or the client's words, with the key taken out."""
    status: int = 0
    headers: dict[str, str] = Field(default_factory=dict)


class RawCall(Frozen):
    id: str
    name: str
    arguments: str


class Reply(Frozen):
    text: str
    ending: Ending
    calls: tuple[RawCall, ...] = ()
    raw: dict[str, Any] = Field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0
    """Like `input_tokens`, 0 when the server reports none."""
    cached_tokens: int = 0
    stored_tokens: int = 0
    """Of the input, those that were read from the provider's cache, and those put into it."""
    fault: Fault | None = None


def estimate_tokens(text: str) -> int:
    """Bytes rather than characters, since a Chinese character costs about a token."""
    return -(-len(text.encode(errors="replace")) // 4)


def estimate_prompt(messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> int:
    """Tokens of a whole prompt: texts, calls, images and the tools on offer."""
    total = sum(estimate_tokens(tool.model_dump_json()) for tool in tools)
    for message in messages:
        total += estimate_tokens(message.text) + 4 + (_IMAGE_TOKENS if message.image else 0)
        for call in message.calls:
            total += estimate_tokens(call.name + json.dumps(call.arguments, ensure_ascii=False)) + 8
    return total
