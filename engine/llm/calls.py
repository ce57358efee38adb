"""Asking a model: the ledger first, then the caps, the call, and what to do if it goes wrong."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import BaseModel, SecretStr

from ..core.cancel import CancelToken
from ..core.errors import Cancelled, ModelError, ReplyError
from ..core.events import Notify
from ..core.models import Caps, Ledger, ModelChoice
from ..core.quota import Quota
from ..core.settings import Settings
from . import faults
from .connection import Connection
from .protocol import Message, Model, Profile, ToolSpec, Turn
from .routing import find_route
from .scrubbing import without_key
from .shaping import answer_of, json_of, with_schema
from .spending import Budget, metered, most_of, usage_of
from .spoken import in_plain_text
from .turns import turn_of
from .waiting import holding, wait_for
from .wire import Address, Dialect, Reply, Request, estimate_prompt, estimate_tokens

_EMPTY_RETRIES = 2
# Hosted models think before they answer, and the output limit counts both.
_THINKING_TOKENS = 8_000
_ASSUMED_WINDOW = 32_768
# Only for showing progress: the agents' reader decides what a whole reply has written.
_FILE_BEGUN = re.compile(r'^<(?:file|edit) path="([^"\n]{1,240})">', re.MULTILINE)
_MOST_ANNOUNCED = 500
"""Files, by one open model. Each is an event, and a server can name any number."""


@contextmanager
def open_model(
    choice: ModelChoice,
    key: SecretStr | None,
    *,
    settings: Settings,
    caps: Caps,
    ledger: Ledger,
    notify: Notify,
    cancel: CancelToken,
    quota: Quota | None = None,
    before_call: Callable[[], object] = lambda: None,
) -> Iterator[Model]:
    """Nothing is downloaded, started or sent until a reply is not in the ledger.

    Threads should share one open model: that is how calls in flight count against the caps.
    A visitor's `quota` is spent only on the shared model. `before_call` may raise Paused.
    """
    route = find_route(choice, key, settings)
    choice, quota = route.choice, route.charged_to(quota)
    with ExitStack() as held:
        connection = Connection(choice.model, route.address, settings, notify, cancel, held)
        budget = Budget(caps, ledger, cancel)
        timeout = settings.model_timeout
        yield _OpenModel(
            choice, connection, budget, quota, before_call, timeout, ledger, notify, cancel
        )


@dataclass(frozen=True)
class _Question:
    key: str
    purpose: str
    read: Callable[[Reply], str | None]
    """What to store and return, or None if the reply is of no use."""


@dataclass
class _OpenModel:
    choice: ModelChoice
    connection: Connection
    budget: Budget
    quota: Quota | None
    before_call: Callable[[], object]
    timeout: float
    ledger: Ledger
    notify: Notify
    cancel: CancelToken
    asking: dict[str, threading.Lock] = field(default_factory=dict)
    announced: int = 0

    @property
    def name(self) -> str:
        return self.connection.name

    @property
    def profile(self) -> Profile:
        hosted = self.connection.hosted is not None
        window = self.connection.window or _ASSUMED_WINDOW
        images = self.connection.dialect.images
        return Profile(window=window, tools=hosted, grammar=not hosted, images=images)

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
        if grammar and schema:
            raise ValueError("A grammar is for a model whose profile has it, and with no schema.")

        def read(reply: Reply) -> str | None:
            answer = answer_of(reply.text)
            answer = json_of(answer) if schema else answer
            return answer if reply.ending == "whole" and answer.strip() else None

        json_schema = schema.model_json_schema() if schema else None
        request = self._request(messages, max_tokens, grammar, attempt, json_schema=json_schema)
        key = self._key(messages, json_schema, grammar, attempt)
        return self._answer(_Question(key, purpose, read), request)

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
        def read(reply: Reply) -> str | None:
            turn = turn_of(reply, messages, tools, key)
            return turn.model_dump_json(exclude_defaults=True) if turn else None

        request = self._request(messages, max_tokens, grammar, attempt, tools=tuple(tools))
        # Unlike an answer, a turn depends on the limit: it may be the one that was cut off.
        offered = [tool.model_dump() for tool in tools]
        key = self._key(messages, offered, grammar, attempt, max_tokens)
        return Turn.model_validate_json(self._answer(_Question(key, purpose, read), request))

    def _request(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        grammar: str | None,
        attempt: int,
        **more: Any,
    ) -> Request:
        hosted = self.connection.hosted
        if grammar and hosted:
            raise ValueError("A grammar is for a model whose profile has it, and with no schema.")
        return Request(
            model=self.name,
            messages=tuple(messages),
            max_tokens=max_tokens + (_THINKING_TOKENS if hosted else 0),
            grammar=grammar,
            attempt=attempt,
            **more,
        )

    def _key(self, messages: Sequence[Message], *options: object) -> str:
        unsaid = {"fixed", "shared", "raw"}
        said = [m.model_dump(exclude_defaults=True, exclude=unsaid) for m in messages]
        identity = [self.choice.model_dump(), said, *options]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    def _answer(self, question: _Question, request: Request) -> str:
        # Of two threads with one question, the second gets what a replay would give it.
        with holding(self.asking.setdefault(question.key, threading.Lock()), self.cancel):
            self.cancel.check()
            if (recalled := self.ledger.recall(question.key)) is not None:
                return recalled
            return self._persist(question, request)

    def _persist(self, question: _Question, wanted: Request) -> str:
        """Call until the reply is of use. Every way round this loop is bounded."""
        retries = empties = 0
        raised = False
        while True:
            self.before_call()
            with self.connection.ready(wanted.messages, question.purpose) as address:
                dialect = self.connection.dialect
                request = self._fitted(wanted, address, dialect)
                reply, answer = self._call(question, address, request, dialect)
            if answer is not None:
                return answer
            if reply.ending == "refused" or (reply.fault and faults.is_refusal(reply.fault)):
                raise ReplyError(
                    f"{self.name} refused to answer. Reword the description, or try another model."
                )
            if reply.ending == "lost_calls" and request.tools:
                self.connection.learn(dialect, dialect.model_copy(update={"native_tools": False}))
            elif reply.fault:
                if better := faults.adapted(reply.fault, request, dialect):
                    self.connection.learn(dialect, better)
                else:
                    answered = self.ledger.spent().calls > 0
                    self.connection.wait_out(reply.fault, address, retries, answered)
                    retries += 1
            elif reply.ending == "cut_off":
                wanted = wanted.model_copy(update={"max_tokens": request.max_tokens * 2})
                room = self._fitted(wanted, address, dialect).max_tokens
                if raised or room <= request.max_tokens:
                    raise ReplyError(
                        f"The reply of {self.name} was cut off at {request.max_tokens:,} tokens. "
                        "Ask for less at once, or try another model."
                    )
                raised = True
                self.notify("notice", "The reply was cut off. Asking again with more room.")
            else:
                empties += 1
                # The built-in model is seeded, and would only say the same again.
                if empties > _EMPTY_RETRIES or not self.connection.hosted:
                    raise ReplyError(f"{self.name} gave an empty reply. Try another model.")
                self.notify(
                    "notice", f"The reply was empty. Asking again ({empties} of {_EMPTY_RETRIES})."
                )

    def _fitted(self, request: Request, address: Address, dialect: Dialect) -> Request:
        """The request as this server can take it."""
        messages, tools = request.messages, request.tools
        if not (tools and dialect.native_tools):  # servers refuse calls of tools not on offer
            messages, tools = in_plain_text(messages, tools), ()
        if not dialect.images:
            messages = tuple(message.model_copy(update={"image": ""}) for message in messages)
        # Self-hosted servers enforce a schema, if at all, without showing it to the model.
        shown = dialect.native_schema and address.provider not in ("compatible", "builtin")
        if request.json_schema and not shown:
            messages = with_schema(messages, request.json_schema)
        limit = min(request.max_tokens, dialect.max_output or request.max_tokens)
        if window := self.connection.window:
            limit = min(limit, window - estimate_prompt(messages, tools))
        if limit <= 0:
            raise ModelError(faults.too_long(self.name))
        return request.model_copy(
            update={"model": self.name, "messages": messages, "tools": tools, "max_tokens": limit}
        )

    def _call(
        self, question: _Question, address: Address, request: Request, dialect: Dialect
    ) -> tuple[Reply, str | None]:
        """One call, checked against the caps and recorded."""
        prompt_tokens = estimate_prompt(request.messages, request.tools)
        at_most = most_of(address, request)
        pieces: list[str] = []
        stream = partial(self._stream, address, request, dialect, question.purpose, pieces)
        with self.budget.reserving(at_most):
            if at_most.cost_usd is None and not address.is_local:
                self.connection.warn(
                    f"The price of {self.name} is unknown, so only the token cap applies."
                )
            try:
                reply = metered(self.quota, address, request, self.cancel, stream, pieces)
            except Cancelled:
                if written := estimate_tokens("".join(pieces)):
                    self.ledger.record(question.key, None, usage_of(address, request, written))
                raise
            answer = question.read(reply)
            if pieces:  # otherwise the model never began, and nothing was paid
                written = reply.output_tokens or estimate_tokens("".join(pieces))
                self.ledger.record(question.key, answer, usage_of(address, request, written, reply))
        is_theirs = address.provider == "compatible" and address.user != "guest"
        if is_theirs and 1000 < reply.input_tokens < prompt_tokens / 2:
            self.connection.warn(
                f"The server read only {reply.input_tokens:,} of about {prompt_tokens:,} prompt "
                "tokens, so it may have dropped text. Raise its context length "
                "(for Ollama, OLLAMA_CONTEXT_LENGTH)."
            )
        return reply, answer

    def _stream(
        self, address: Address, request: Request, dialect: Dialect, purpose: str, pieces: list[str]
    ) -> Reply:
        shown = 0
        begun: set[str] = set()

        def show_progress() -> None:
            nonlocal shown
            text = "".join(pieces)
            if (tokens := estimate_tokens(text)) > shown:
                shown = tokens
                self.notify("activity", purpose, tokens=tokens)
            for path in (found[1] for found in _FILE_BEGUN.finditer(text)):
                if self.announced >= _MOST_ANNOUNCED:
                    break
                if path not in begun:
                    self.announced += 1
                    begun.add(path)
                    self.notify("file", without_key(path, address), task=purpose)

        async def exchange() -> Reply:
            from .transport import stream_reply

            return await stream_reply(address, request, dialect, self.timeout, pieces.append)

        self.notify("activity", purpose, tokens=0)
        return wait_for(exchange, self.cancel, show_progress)
