"""Gets an agent's reply in one piece, however many calls that takes."""

from collections.abc import Sequence

from ..llm import Message, Model, ToolSpec, Turn, estimate_tokens
from .prompts import prompt
from .replies import join

_MAX_TOKENS = 16_000
_CONTINUATIONS = 3
# A small model that writes more than this is repeating itself.
_SMALL_MAX_TOKENS = 900
_ONE_BLOCK = r"""root ::= "```" [a-z]{0,10} "\n" ([^`\n] [^\n]* "\n" | "\n")+ "```" """


def whole_turn(
    model: Model, messages: Sequence[Message], purpose: str, tools: Sequence[ToolSpec], number: int
) -> Turn:
    """Still `cut_off` only if continuing did not bring it to an end."""
    if model.profile.grammar:
        # After the first turn it samples, or it would write the same file again.
        return model.converse(
            messages,
            purpose=purpose,
            max_tokens=_SMALL_MAX_TOKENS,
            grammar=_ONE_BLOCK,
            attempt=number - 1,
        )
    turn = model.converse(messages, purpose=purpose, max_tokens=_MAX_TOKENS, tools=tools)
    for _ in range(_CONTINUATIONS):
        text = turn.message.text
        read = estimate_tokens("".join(message.text for message in messages) + text)
        # With no file begun, it was cut inside a tool call, which cannot be continued.
        begun = not tools or "<file" in text or "<edit" in text
        if not (turn.cut_off and text and begun) or read > model.profile.window * 0.9:
            break
        asking = [
            Message(role="assistant", text=text),
            Message(role="user", text=prompt("notes/go_on")),
        ]
        more = model.converse(
            [*messages, *asking], purpose=purpose, max_tokens=_MAX_TOKENS, tools=tools
        )
        joined = join(text, more.message.text)
        # The provider's own form holds only the last part.
        turn = Turn(
            message=more.message.model_copy(update={"text": joined, "raw": ""}),
            cut_off=more.cut_off,
        )
    return turn
