"""One streamed exchange with a server. What happens on the wire is read the same for all."""

from collections.abc import Callable
from contextlib import aclosing
from typing import cast

import httpx2
from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

from ..core.addresses import NotPublicError
from .clients import api_root, certificates, chat_model
from .messages import calls_of, converted, marked_for_cache, raw_of
from .pinning import EndlessReplyError, PinnedTransport
from .scrubbing import scrubbed, without_key
from .wire import Address, Dialect, Ending, Fault, RawCall, Reply, Request

_CONNECT_SECONDS = 10
_MOST_TOKENS = 10**8
_KEY_HEADERS = {"google": "x-goog-api-key", "anthropic": "x-api-key", "azure": "api-key"}
# These two give a short first page unless they are asked for more.
_WHOLE_LIST = {"google": "?pageSize=1000", "anthropic": "?limit=1000"}
_PLAIN_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
    "anthropic-version",
    "anthropic-beta",
    "x-stainless-raw-response",  # the SDKs read this one back
}
_ACCOUNT_HEADERS = {"openai-organization", "openai-project"}
_ENDINGS: dict[str, Ending] = {
    "stop": "whole",
    "tool_call": "whole",
    "length": "cut_off",
    "context_exceeded": "cut_off",
    "refusal": "refused",
    "content_filter": "refused",
}
# LangChain reports what was stored either as one sum or by its lifetime.
_STORED = ("cache_creation", "ephemeral_5m_input_tokens")
_OTHER_WORDS_FOR_STOP = ("eos", "eos_token", "end_turn", "stop_sequence", "function_call")


def _http_client(
    address: Address, timeout: float, seen: list[httpx2.Response]
) -> httpx2.AsyncClient:
    async def prepare(request: httpx2.Request) -> None:
        # The SDKs add tokens and headers that they find in the environment. None may leave.
        at_openai = request.url.host == "api.openai.com" and address.user != "visitor"
        for name in set(request.headers) - _PLAIN_HEADERS:
            if not (at_openai and name in _ACCOUNT_HEADERS):
                del request.headers[name]
        if address.key:
            key = address.key.get_secret_value()
            header = _KEY_HEADERS.get(address.provider)
            request.headers[header or "authorization"] = key if header else f"Bearer {key}"
        limits = httpx2.Timeout(timeout, connect=_CONNECT_SECONDS)
        request.extensions["timeout"] = limits.as_dict()

    async def inspect(response: httpx2.Response) -> None:
        if not response.is_success:
            await response.aread()
        seen.append(response)
        response.raise_for_status()  # a redirect too: following it would take the key along

    others = address.networks
    return httpx2.AsyncClient(
        verify=certificates(),
        transport=None if others is None else PinnedTransport(others, certificates()),
        event_hooks={"request": [prepare], "response": [inspect]},
        trust_env=not (address.is_local and address.url.startswith("http:")),  # no proxy
    )


async def stream_reply(
    address: Address,
    request: Request,
    dialect: Dialect,
    timeout: float,
    on_text: Callable[[str], None],
) -> Reply:
    seen: list[httpx2.Response] = []
    chunks: list[AIMessageChunk] = []
    error: Exception | None = None
    source = f"{address.provider}/{request.model}"
    async with _http_client(address, timeout, seen) as http:
        try:
            chat = chat_model(address, request, dialect, http)
            messages = converted(request.messages, source)
            if address.provider == "anthropic":
                messages = marked_for_cache(messages)
            async with aclosing(chat.astream(messages)) as stream:  # type: ignore[type-var]
                async for chunk in stream:
                    assert isinstance(chunk, AIMessageChunk)
                    chunks.append(chunk)
                    on_text(chunk.text + "".join(c["args"] or "" for c in chunk.tool_call_chunks))
        except Exception as raised:  # each SDK has errors of its own, so the wire is judged
            error = raised
    ending = _ending(chunks)
    fault = _fault(address, error, seen, bool(chunks)) if ending == "broken" else None
    whole = add_ai_message_chunks(*chunks) if chunks else None
    usage, calls = whole.usage_metadata if whole else None, calls_of(chunks)
    called = any(c.response_metadata.get("finish_reason") == "tool_calls" for c in chunks)
    if ending == "whole" and request.tools and called and not calls:
        ending = "lost_calls"
    cache = cast("dict[str, int | None]", usage.get("input_token_details", {}) if usage else {})
    return Reply(
        text=without_key("".join(chunk.text for chunk in chunks), address),
        ending=ending,
        calls=tuple(RawCall(**without_key(call.model_dump(), address)) for call in calls),
        raw=without_key(raw_of(whole, source), address) if whole else {},
        input_tokens=_counted(usage["input_tokens"]) if usage else 0,
        output_tokens=_counted(usage["output_tokens"]) if usage else 0,
        cached_tokens=_counted(cache.get("cache_read") or 0),
        stored_tokens=_counted(sum(cache.get(name) or 0 for name in _STORED)),
        fault=fault,
    )


async def list_models(address: Address) -> list[str] | Fault:
    seen: list[httpx2.Response] = []
    headers = {"anthropic-version": "2023-06-01"} if address.provider == "anthropic" else {}
    url = f"{api_root(address)}/models{_WHOLE_LIST.get(address.provider, '')}"
    async with _http_client(address, _CONNECT_SECONDS, seen) as http:
        try:
            listing = (await http.get(url, headers=headers)).json()
            entries = listing.get("data") or listing.get("models") or ()
            names = [str(e.get("id") or e["name"].removeprefix("models/")) for e in entries]
            return without_key(names, address)
        except (httpx2.HTTPError, ValueError, AttributeError, KeyError, TypeError) as error:
            return _fault(address, error, seen, streamed=False)


def _counted(tokens: int) -> int:
    """What no call can have taken counts as not reported."""
    return tokens if 0 <= tokens <= _MOST_TOKENS else 0


def _ending(chunks: list[AIMessageChunk]) -> Ending:
    """Only a reply that says it is finished is whole."""
    endings: set[Ending] = set()
    for facts in (chunk.response_metadata for chunk in chunks):
        if facts.get("prompt_feedback", {}).get("block_reason"):  # Gemini, before any reply
            endings.add("refused")
        elif facts.get("finish_reason") in _OTHER_WORDS_FOR_STOP:
            endings.add("whole")
        elif reason := facts.get("normalized_finish_reason"):
            endings.add(_ENDINGS.get(reason, "broken"))
    worst_first: tuple[Ending, ...] = ("refused", "cut_off", "broken", "whole")
    return next((ending for ending in worst_first if ending in endings), "broken")


def _fault(
    address: Address, error: BaseException | None, seen: list[httpx2.Response], streamed: bool
) -> Fault:
    if seen and not seen[-1].is_success:
        response = seen[-1]
        return Fault(
            kind="rejected",
            status=response.status_code,
            detail=scrubbed(response.text, address)[:20_000],
            headers={k: v for k, v in response.headers.items() if k.startswith("retry-after")},
        )
    cause = error
    while cause and not isinstance(cause, httpx2.TransportError):
        cause = cause.__cause__
    detail = scrubbed(str(cause or error or ""), address)[:20_000]
    if cause and isinstance(cause.__cause__, NotPublicError):
        return Fault(kind="private")
    if isinstance(cause, EndlessReplyError):
        return Fault(kind="endless")
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Fault(kind="unreachable", detail=detail)
    if isinstance(cause, httpx2.TimeoutException):
        return Fault(kind="silent")
    if cause or streamed or (seen and "event-stream" in seen[-1].headers.get("content-type", "")):
        return Fault(kind="dropped", detail=detail)
    return Fault(kind="alien" if seen else "unsendable", detail=detail)
