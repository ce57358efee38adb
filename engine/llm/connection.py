"""Where an open model's calls go, and what is known of that server. Shared by all its threads."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property

from ..core.cancel import CancelToken
from ..core.errors import InputError, ModelError, Paused
from ..core.events import Notify
from ..core.settings import Settings
from . import faults
from .builtin.server import WINDOW, Server, shared_server
from .builtin.weights import find_weights
from .protocol import Message
from .spending import known_window
from .waiting import holding, wait_for
from .wire import Address, Dialect, Fault

_RETRIES = 4
_FIRST_WAIT_SECONDS = 1.0


class Connection:
    def __init__(
        self,
        model: str | None,
        hosted: Address | None,
        settings: Settings,
        notify: Notify,
        cancel: CancelToken,
        held: ExitStack,
    ) -> None:
        self.hosted = hosted
        self.dialect = Dialect() if hosted else Dialect(native_tools=False, images=False)
        self._model, self._settings, self._held = model, settings, held
        self._notify, self._cancel = notify, cancel
        self._server: Server | None = None
        self._warnings: set[str] = set()
        self._connecting, self._learning = threading.Lock(), threading.Lock()

    @property
    def name(self) -> str:
        return self._model or ("the server's model" if self.hosted else "the built-in model")

    @cached_property
    def window(self) -> int | None:
        if not self.hosted:
            return WINDOW
        return known_window(self.hosted, self._model) if self._model else None

    @contextmanager
    def ready(self, messages: Sequence[Message], purpose: str) -> Iterator[Address]:
        """For the length of one call. The built-in model's calls queue here, with no time-out."""
        if self.hosted:
            with holding(self._connecting, self._cancel):
                self._model = self._model or self._only_model(self.hosted)
            yield self.hosted
            return
        with ExitStack() as turn:
            try:
                slot = self._builtin().ready(messages, purpose, self._notify, self._cancel)
                address = turn.enter_context(slot)
            except (ModelError, InputError) as error:
                if not self._settings.is_visitor:
                    raise
                # Its words name the machine's folders.
                raise ModelError(faults.withheld(error)) from None
            yield address

    def _builtin(self) -> Server:
        with holding(self._connecting, self._cancel):
            if not self._server:
                cache = self._settings.cache
                self._model, path = find_weights(self._model, cache, self._notify, self._cancel)
                self._server = self._held.enter_context(shared_server(self._model, path, cache))
            return self._server

    def learn(self, tried: Dialect, better: Dialect) -> None:
        """Take over what changed, and keep what other calls have learnt meanwhile."""
        changes = {name: value for name, value in better if value != getattr(tried, name)}
        with self._learning:
            if "max_output" in changes and self.dialect.max_output:
                changes["max_output"] = min(changes["max_output"], self.dialect.max_output)
            self.dialect = self.dialect.model_copy(update=changes)
        if "native_tools" in changes:
            self.warn(f"{self.name} has no tool calling here, so it uses its tools in plain text.")
        if "images" in changes:
            self.warn(f"{self.name} takes no images, so it gets only the text of screenshots.")

    def warn(self, text: str) -> None:
        with self._learning:
            is_new = text not in self._warnings
            self._warnings.add(text)
        if is_new:
            self._notify("notice", text)

    def wait_out(self, fault: Fault, address: Address, retries: int, answered: bool) -> None:
        """Return when it is worth calling again. Otherwise raise."""
        trouble = faults.passing_trouble(fault, address, answered)
        if not trouble:
            raise self._error(fault, address)
        if retries == _RETRIES:
            if fault.status == 429:
                raise Paused(f"{trouble}, still after {retries} retries. Resume in a while.")
            raise ModelError(f"{trouble}, still after {retries} retries. Try again later.")
        backoff = _FIRST_WAIT_SECONDS * 2**retries * random.uniform(1, 1.25)
        seconds = max(faults.wait_hint(fault) or 0, backoff)
        self._notify(
            "notice", f"{trouble}. Trying again in {seconds:.0f} s ({retries + 1} of {_RETRIES})."
        )
        self._cancel.sleep(seconds)

    def _error(self, fault: Fault, address: Address) -> ModelError:
        def offered() -> list[str]:
            models = self._list_models(address)
            return [] if isinstance(models, Fault) else models

        timeout = self._settings.model_timeout
        return ModelError(faults.explain(fault, address, self._model, timeout, offered))

    def _list_models(self, address: Address) -> list[str] | Fault:
        async def listing() -> list[str] | Fault:
            from .transport import list_models

            return await list_models(address)

        return wait_for(listing, self._cancel)

    def _only_model(self, address: Address) -> str:
        models = self._list_models(address)
        if isinstance(models, Fault):
            raise self._error(models, address)
        if len(models) != 1 and address.user == "guest":
            raise ModelError(
                "The shared model is not named. This server's operator must set "
                "REPOWRIGHT_SHARED_MODELS. Until then, use your own API key."
            )
        if len(models) != 1:
            advice = faults.offer(models) if models else "Load one there, and name it."
            raise ModelError(f"{faults.server_name(address)} has {len(models)} models. {advice}")
        return models[0]
