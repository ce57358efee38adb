"""Asking a model: the ledger first, then the caps, the call, and what to do if it goes wrong."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from pydantic import BaseModel, SecretStr

from ..core.cancel import CancelToken
from ..core.errors import Cancelled, ModelError, Paused, ReplyError
from ..core.events import Notify
from ..core.models import Caps, Ledger, ModelChoice
from ..core.settings import Settings
from . import faults
from .builtin.server import WINDOW, Server, shared_server
from .builtin.weights import find_weights
from .protocol import Message, Model, Profile
from .providers import find_address, resolve_choice
from .shaping import answer_of, json_of, with_schema
from .spending import check_caps, known_window, priced
from .waiting import wait_for
from .wire import Address, Dialect, Fault, Reply, Request, estimate_tokens

_RETRIES = 4
_EMPTY_RETRIES = 2
_FIRST_WAIT_SECONDS = 1.0
# Hosted models think before they answer, and the output limit counts both.
_THINKING_TOKENS = 8_000
_ASSUMED_WINDOW = 32_768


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
) -> Iterator[Model]:
    """Nothing is downloaded, started or sent until a reply is not in the ledger."""
    choice = resolve_choice(choice, key)
    assert choice.provider
    hosted = (
        None
        if choice.provider == "builtin"
        else find_address(choice.provider, choice.base_url, key)
    )
    with ExitStack() as held:
        yield _OpenModel(choice, hosted, settings, caps, ledger, notify, cancel, held, choice.model)


@dataclass
class _OpenModel:
    choice: ModelChoice
    hosted: Address | None
    settings: Settings
    caps: Caps
    ledger: Ledger
    notify: Notify
    cancel: CancelToken
    held: ExitStack
    model: str | None
    server: Server | None = None
    dialect: Dialect = field(default_factory=Dialect)
    warnings: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.model or ("the server's model" if self.hosted else "the built-in model")

    @property
    def profile(self) -> Profile:
        hosted = self.hosted is not None
        return Profile(window=self._window or _ASSUMED_WINDOW, tools=hosted, grammar=not hosted)

    @cached_property
    def _window(self) -> int | None:
        if not self.hosted:
            return WINDOW
        return known_window(self.hosted, self.model) if self.model else None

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
        if grammar and (self.hosted or schema):
            raise ValueError("A grammar is for a model whose profile has it, and with no schema.")
        self.cancel.check()
        json_schema = schema.model_json_schema() if schema else None
        said = [
            message.model_dump(exclude_defaults=True, exclude={"fixed"}) for message in messages
        ]
        identity = [self.choice.model_dump(), said, json_schema, grammar, attempt]
        key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        if (recalled := self.ledger.recall(key)) is not None:
            return recalled
        self._connect()
        if self.server and (fixed := list(takewhile(lambda message: message.fixed, messages))):
            self.notify("activity", purpose, tokens=0)
            self.server.prime(fixed, self.notify, self.cancel)
        request = Request(
            model=self.name,
            messages=tuple(messages),
            max_tokens=max_tokens + (_THINKING_TOKENS if self.hosted else 0),
            json_schema=json_schema,
            grammar=grammar,
            attempt=attempt,
        )
        return self._persist(key, request, purpose)

    def _connect(self) -> Address:
        if self.hosted:
            self.model = self.model or self._only_model(self.hosted)
            return self.hosted
        if not self.server:
            self.model, path = find_weights(
                self.choice.model, self.settings.cache, self.notify, self.cancel
            )
            self.server = self.held.enter_context(
                shared_server(self.model, path, self.settings.cache)
            )
        return self.server.address(self.notify, self.cancel)

    def _persist(self, key: str, wanted: Request, purpose: str) -> str:
        """Call until the reply is whole. Every way round this loop is bounded."""
        retries = empties = 0
        raised = False
        while True:
            address = self._connect()
            request = self._fitted(wanted, address)
            reply, answer = self._call(key, address, request, purpose)
            if answer is not None:
                return answer
            if reply.ending == "refused" or (reply.fault and faults.is_refusal(reply.fault)):
                raise ReplyError(
                    f"{self.name} refused to answer. Reword the description, or try another model."
                )
            if reply.fault:
                if dialect := faults.adapted(reply.fault, request, self.dialect):
                    self.dialect = dialect
                else:
                    self._wait_out(reply.fault, address, retries)
                    retries += 1
            elif reply.ending == "cut_off":
                wanted = wanted.model_copy(update={"max_tokens": request.max_tokens * 2})
                if raised or self._fitted(wanted, address).max_tokens <= request.max_tokens:
                    raise ReplyError(
                        f"The reply of {self.name} was cut off at {request.max_tokens:,} tokens. "
                        "Ask for less at once, or try another model."
                    )
                raised = True
                self.notify("notice", "The reply was cut off. Asking again with more room.")
            else:
                empties += 1
                # The built-in model is seeded, and would only say the same again.
                if empties > _EMPTY_RETRIES or not self.hosted:
                    raise ReplyError(f"{self.name} gave an empty reply. Try another model.")
                self.notify(
                    "notice", f"The reply was empty. Asking again ({empties} of {_EMPTY_RETRIES})."
                )

    def _fitted(self, request: Request, address: Address) -> Request:
        """The request as this server can take it."""
        messages = request.messages
        # Self-hosted servers enforce a schema, if at all, without showing it to the model.
        shown = self.dialect.native_schema and address.provider not in ("compatible", "builtin")
        if request.json_schema and not shown:
            messages = with_schema(messages, request.json_schema)
        request = request.model_copy(update={"messages": messages})
        limit = min(request.max_tokens, self.dialect.max_output or request.max_tokens)
        if self._window:
            limit = min(limit, self._window - _prompt_tokens(request))
        if limit <= 0:
            raise ModelError(faults.too_long(self.name))
        return request.model_copy(update={"max_tokens": limit})

    def _call(
        self, key: str, address: Address, request: Request, purpose: str
    ) -> tuple[Reply, str | None]:
        """One call, checked against the caps and recorded. The answer is None unless whole."""
        prompt_tokens = _prompt_tokens(request)
        at_most = priced(address, self.name, prompt_tokens, request.max_tokens)
        check_caps(self.caps, self.ledger.spent(), at_most)
        if at_most.cost_usd is None and not address.is_local:
            self._warn(f"The price of {self.name} is unknown, so only the token cap applies.")
        pieces: list[str] = []
        try:
            reply = self._stream(address, request, purpose, pieces)
        except Cancelled:
            if written := estimate_tokens("".join(pieces)):
                self.ledger.record(key, None, priced(address, self.name, prompt_tokens, written))
            raise
        answer = answer_of(reply.text)
        answer = json_of(answer) if request.json_schema else answer
        whole = answer if reply.ending == "whole" and answer.strip() else None
        if pieces:  # otherwise the model never began, and nothing was paid
            usage = priced(
                address,
                self.name,
                reply.input_tokens or prompt_tokens,
                reply.output_tokens or estimate_tokens(reply.text),
                reply.cached_tokens,
            )
            self.ledger.record(key, whole, usage)
        if address.provider == "compatible" and 1000 < reply.input_tokens < prompt_tokens / 2:
            self._warn(
                f"The server read only {reply.input_tokens:,} of about {prompt_tokens:,} prompt "
                "tokens, so it may have dropped text. Raise its context length "
                "(for Ollama, OLLAMA_CONTEXT_LENGTH)."
            )
        return reply, whole

    def _stream(self, address: Address, request: Request, purpose: str, pieces: list[str]) -> Reply:
        shown = 0

        def show_progress() -> None:
            nonlocal shown
            if (tokens := estimate_tokens("".join(pieces))) > shown:
                shown = tokens
                self.notify("activity", purpose, tokens=tokens)

        async def exchange() -> Reply:
            from .transport import stream_reply

            timeout = self.settings.model_timeout
            return await stream_reply(address, request, self.dialect, timeout, pieces.append)

        self.notify("activity", purpose, tokens=0)
        return wait_for(exchange, self.cancel, show_progress)

    def _wait_out(self, fault: Fault, address: Address, retries: int) -> None:
        """Return when it is worth calling again. Otherwise raise."""
        trouble = faults.passing_trouble(fault, address, self.ledger.spent().calls > 0)
        if not trouble:
            raise self._error(fault, address)
        if retries == _RETRIES:
            if fault.status == 429:
                raise Paused(f"{trouble}, still after {retries} retries. Resume in a while.")
            raise ModelError(f"{trouble}, still after {retries} retries. Try again later.")
        backoff = _FIRST_WAIT_SECONDS * 2**retries * random.uniform(1, 1.25)
        seconds = max(faults.wait_hint(fault) or 0, backoff)
        self.notify(
            "notice", f"{trouble}. Trying again in {seconds:.0f} s ({retries + 1} of {_RETRIES})."
        )
        self.cancel.sleep(seconds)

    def _error(self, fault: Fault, address: Address) -> ModelError:
        def offered() -> list[str]:
            models = self._list_models(address)
            return [] if isinstance(models, Fault) else models

        timeout = self.settings.model_timeout
        return ModelError(faults.explain(fault, address, self.model, timeout, offered))

    def _list_models(self, address: Address) -> list[str] | Fault:
        async def listing() -> list[str] | Fault:
            from .transport import list_models

            return await list_models(address)

        return wait_for(listing, self.cancel)

    def _only_model(self, address: Address) -> str:
        models = self._list_models(address)
        if isinstance(models, Fault):
            raise self._error(models, address)
        if len(models) != 1:
            advice = faults.offer(models) if models else "Load one there, and name it."
            raise ModelError(f"{faults.server_name(address)} has {len(models)} models. {advice}")
        return models[0]

    def _warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.add(text)
            self.notify("notice", text)


def _prompt_tokens(request: Request) -> int:
    return sum(estimate_tokens(message.text) + 4 for message in request.messages)
