"""What the rest of the engine knows of a model."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel

from ..core.frozen import Frozen


class Message(Frozen):
    role: Literal["system", "user", "assistant"]
    text: str
    fixed: bool = False
    """It is the same in every run, so the built-in model may keep its reading of it on disk."""


class Profile(Frozen):
    window: int
    """Tokens of prompt and reply together."""
    tools: bool
    grammar: bool
    """A small model, to be asked narrow questions under a GBNF grammar."""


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
