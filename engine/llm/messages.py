"""Our messages as LangChain's, and the calls and signatures in LangChain's replies."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from .protocol import Message
from .turns import fingerprint
from .wire import RawCall

_REASONING = ("reasoning", "thinking", "redacted_thinking")
_SIGNATURES = "__gemini_function_call_thought_signatures__"
# Several servers refuse a message with no text.
_NOTHING = "(nothing)"


def converted(messages: Sequence[Message], source: str) -> list[BaseMessage]:
    """`source` names the provider and model: signatures go back only to their maker."""
    result: list[BaseMessage] = []
    images: list[str] = []
    for message, following in zip(messages, [*messages[1:], None], strict=False):
        if message.role == "system":
            result.append(SystemMessage(message.text))
        elif message.role == "assistant":
            result.append(_assistant(message, source))
        elif message.role == "user":
            result.append(_user(message.text, [message.image] if message.image else []))
        else:
            text = message.text if message.text.strip() else _NOTHING
            result.append(ToolMessage(text, tool_call_id=message.answers))
            images += [message.image] if message.image else []
            # Most servers take images only from the user, and nothing between two results.
            if images and not (following and following.role == "tool"):
                result.append(_user("What the tool saw:", images))
                images = []
    return result


def marked_for_cache(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Anthropic caches only up to a mark, and charges more for what it stores.

    So the marks go where a next call is likely to begin alike: after the role's instructions, and
    at the end of a conversation that has had a turn.
    """
    goes_on = any(isinstance(message, AIMessage) for message in messages)
    return [
        _marked(message)
        if (isinstance(message, SystemMessage) and at == 0) or (goes_on and at == len(messages) - 1)
        else message
        for at, message in enumerate(messages)
    ]


def _marked(message: BaseMessage) -> BaseMessage:
    content = message.content
    *parts, last = [content] if isinstance(content, str) else content
    block = {"type": "text", "text": last} if isinstance(last, str) else last
    marked = {**block, "cache_control": {"type": "ephemeral"}}
    return message.model_copy(update={"content": [*parts, marked]})


def _user(text: str, images: Sequence[str]) -> HumanMessage:
    if not images:
        return HumanMessage(text)
    pictures = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}}
        for image in images
    ]
    return HumanMessage([{"type": "text", "text": text}, *pictures])


def _assistant(message: Message, source: str) -> AIMessage:
    raw = json.loads(message.raw or "{}")
    raw = raw if raw.get("source") == source else {}
    text = message.text if message.text.strip() else "" if message.calls else _NOTHING
    content: Any = text or []
    if raw.get("said") == fingerprint(message):
        content = raw["content"]
    elif isinstance(raw.get("content"), list):
        content = [part for part in raw["content"] if _is_reasoning(part)]
        content += [{"type": "text", "text": text}] if text else []
    return AIMessage(
        content,
        tool_calls=[{"id": c.id, "name": c.name, "args": c.arguments} for c in message.calls],
        additional_kwargs={_SIGNATURES: raw["signatures"]} if raw.get("signatures") else {},
        response_metadata={"model_provider": raw["maker"]} if raw.get("maker") else {},
    )


def _is_reasoning(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in _REASONING


def raw_of(whole: AIMessageChunk, source: str) -> dict[str, Any]:
    """What the provider wants back beside the text and the calls, if anything."""
    signatures = whole.additional_kwargs.get(_SIGNATURES)
    parts = [part for part in whole.content if isinstance(part, dict)]
    if not signatures and not any(_is_reasoning(p) or {"extras", "phase"} & set(p) for p in parts):
        return {}
    return {
        "source": source,
        "maker": whole.response_metadata.get("model_provider"),
        "content": whole.content,
        "signatures": signatures,
    }


def calls_of(chunks: Sequence[AIMessageChunk]) -> tuple[RawCall, ...]:
    """With their arguments as written. LangChain would complete cut-off ones in silence."""
    calls: list[tuple[str, str, list[str]]] = []
    latest: dict[int | None, int] = {}
    for piece in (piece for chunk in chunks for piece in chunk.tool_call_chunks):
        index, id, name = piece.get("index"), piece.get("id") or "", piece.get("name") or ""
        # Some servers number every call 0.
        if index not in latest or (
            name and (index is None or id not in ("", calls[latest[index]][0]))
        ):
            latest[index] = len(calls)
            calls.append((id, name, []))
        known_id, known_name, arguments = calls[latest[index]]
        calls[latest[index]] = (known_id or id, known_name or name, arguments)
        arguments.append(piece.get("args") or "")
    return tuple(
        RawCall(id=id, name=name, arguments="".join(pieces)) for id, name, pieces in calls if name
    )
