"""From a server's reply to an agent's turn."""

import hashlib
import json
from collections.abc import Sequence

from .arguments import call_from_json
from .protocol import Message, ToolCall, ToolSpec, Turn
from .shaping import answer_of
from .spoken import calls_in
from .wire import Reply

# Some servers take only ids of nine letters and digits.
_ID_LENGTH = 9


def turn_of(
    reply: Reply, history: Sequence[Message], tools: Sequence[ToolSpec], key: str
) -> Turn | None:
    """None if the reply is of no use: broken, refused, or with nothing in it."""
    text = answer_of(reply.text)
    calls = [call_from_json(c.name, answer_of(c.arguments), tools, c.id) for c in reply.calls]
    written: list[ToolCall] = []
    if tools and not calls:
        before, written = calls_in(text, tools)
        text = before if written else text
    if reply.ending not in ("whole", "cut_off") or not (text.strip() or calls or written):
        return None
    if reply.ending == "cut_off":
        return Turn(message=Message(role="assistant", text=text), cut_off=True)
    message = Message(role="assistant", text=text, calls=tuple(calls or written))
    raw = ""
    if reply.raw and not written:
        raw = json.dumps(reply.raw | {"said": fingerprint(message)})
    distinct = _distinct(message.calls, history, key)
    return Turn(message=message.model_copy(update={"calls": distinct, "raw": raw}))


def fingerprint(message: Message) -> str:
    """Tells whether `raw` still says what the message does: a caller may have shortened it."""
    said = [message.text, [[call.id, call.name, call.arguments] for call in message.calls]]
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:16]


def _distinct(
    calls: Sequence[ToolCall], history: Sequence[Message], key: str
) -> tuple[ToolCall, ...]:
    """Some servers give no ids, and some start from call_0 in every turn."""
    taken = {"", *(call.id for message in history for call in message.calls)}
    distinct = []
    for number, call in enumerate(calls):
        if call.id in taken:
            fresh = hashlib.sha256(f"{key}{number}".encode()).hexdigest()[:_ID_LENGTH]
            call = call.model_copy(update={"id": fresh})
        taken.add(call.id)
        distinct.append(call)
    return tuple(distinct)
