"""What the rest of the engine knows of a model."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel, JsonValue

from ..core.frozen import Frozen


class ToolSpec(Frozen):
    name: str
    description: str
    parameters: dict[str, JsonValue]
    """A JSON Schema of an object."""


class ToolCall(Frozen):
    id: str
    name: str
    arguments: dict[str, JsonValue]
    problem: str = ""
    """Why the arguments could not be read, if they could not."""


class Message(Frozen):
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    """Of an assistant. Each must be followed by a `tool` message that `answers` its id."""
    answers: str = ""
    image: str = ""
    """A PNG in base64, from a user or a tool. A model that cannot see gets only the text."""
    raw: str = ""
    """The provider's own form of an assistant's message, which may hold signatures."""
    fixed: bool = False
    """It is the same in every run, so the built-in model may keep its reading of it on disk."""
    shared: bool = False
    """Several short calls open with it, which the built-in model may then answer together."""


class Turn(Frozen):
    message: Message
    cut_off: bool = False
    """The output limit ended its text. It has no calls, and must be continued or thrown away.

    If it ended inside a call, its text is what came before that, and may be empty.
    """


class Profile(Frozen):
    window: int
    """Tokens of prompt and reply together."""
    tools: bool
    grammar: bool
    """A small model, to be asked narrow questions under a GBNF grammar."""
    images: bool = False
    """It has not refused a picture so far."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def profile(self) -> Profile: ...

    def ask(
        self,
        messages: Sequence[Message],
        *,
        purpose: str,
        max_tokens: int,
        schema: type[BaseModel] | None = None,
        grammar: str | None = None,
        attempt: int = 0,
    ) -> str:
        """A whole reply: with `schema`, JSON text that the caller must still validate.

        A reply in the ledger is returned at no cost, so raise `attempt` to ask afresh. Under a
        grammar, attempt 0 is greedy and later ones sample with that seed. `purpose` is shown
        to the user. Raises ReplyError, ModelError, Paused or Cancelled.
        """

    def converse(
        self,
        messages: Sequence[Message],
        *,
        purpose: str,
        max_tokens: int,
        tools: Sequence[ToolSpec] = (),
        grammar: str | None = None,
        attempt: int = 0,
    ) -> Turn:
        """An agent's next turn. Like `ask`, but it may call tools, and may be cut off.

        A server with no tool calling is told of the tools, and calls them, in plain text. The
        caller sees no difference. Safe from several threads at once, as `ask` is.
        """
