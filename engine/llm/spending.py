"""Prices, from the table that ships with genai-prices, and the caps."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..core.cancel import CancelToken
from ..core.errors import Paused
from ..core.models import Caps, Ledger, Usage
from ..core.quota import Quota
from .waiting import POLL_SECONDS
from .wire import Address, Fault, Reply, Request, estimate_prompt, estimate_tokens

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_FASTEST = 200
"""Tokens a second that a model may think unseen."""


def _quote(
    address: Address, model: str, input_tokens: int, output_tokens: int, cached: int, stored: int
) -> "PriceCalculation | None":
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=(cached := min(cached, input_tokens)),
        cache_write_tokens=min(stored, input_tokens - cached),
    )
    try:
        # A compatible server is priced by its address: the same model is free on one's own.
        if address.provider == "compatible":
            return genai_prices.calc_price(usage, model, provider_api_url=address.url)
        return genai_prices.calc_price(usage, model, provider_id=address.provider)
    except LookupError:
        return None


def known_window(address: Address, model: str) -> int | None:
    quote = _quote(address, model, 0, 0, 0, 0)
    return quote.model.context_window if quote else None


def priced(
    address: Address,
    model: str,
    input_tokens: int,
    output_tokens: int,
    cached_tokens: int = 0,
    stored_tokens: int = 0,
) -> Usage:
    cost: float | None = 0.0
    if address.provider != "builtin":
        quote = _quote(address, model, input_tokens, output_tokens, cached_tokens, stored_tokens)
        cost = float(quote.total_price) if quote else None
    return Usage(
        model=model, calls=1, input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost
    )


def check_caps(caps: Caps, spent: Usage, at_most: Usage) -> None:
    if spent.tokens + at_most.tokens > caps.tokens:
        raise Paused(
            f"The next call could pass the cap of {caps.tokens:,} tokens: {spent.tokens:,} are "
            f"spent, and it may take {at_most.tokens:,}. "
            "Raise the cap (REPOWRIGHT_MAX_TOKENS) and resume."
        )
    paid = spent.cost_usd or 0
    if at_most.cost_usd and paid + at_most.cost_usd > caps.cost_usd:
        raise Paused(
            f"The next call could pass the cap of ${caps.cost_usd:g}: ${paid:.2f} is spent, and "
            f"it may cost ${at_most.cost_usd:.2f}. "
            "Raise the cap (REPOWRIGHT_MAX_COST_USD) and resume."
        )


def metered(
    quota: Quota | None,
    address: Address,
    request: Request,
    cancel: CancelToken,
    call: Callable[[], Reply],
    pieces: Sequence[str] = (),
) -> Reply:
    """Charges the call to a visitor's quota, however it ends. `call` adds its text to `pieces`."""
    if quota is None:
        return call()
    with quota.spending(most_of(address, request), cancel) as tally:
        began, reply = time.monotonic(), None
        try:
            reply = call()
            return reply
        finally:
            seconds = time.monotonic() - began
            tally.record("", None, _billed(address, request, reply, "".join(pieces), seconds))


def _billed(
    address: Address, request: Request, reply: Reply | None, written: str, seconds: float
) -> Usage:
    reply = reply or Reply(text="", ending="broken", fault=Fault(kind="dropped"))
    if reply.fault and reply.fault.kind not in ("silent", "dropped"):
        return Usage()
    wrote = reply.output_tokens or estimate_tokens(written or reply.text)
    if reply.fault:  # A call that was broken off is billed too, and nobody says for how much.
        wrote = max(wrote, min(int(seconds * _FASTEST), request.max_tokens))
    return usage_of(address, request, wrote, reply)


def usage_of(address: Address, request: Request, wrote: int, reply: Reply | None = None) -> Usage:
    """A prompt that the server has not counted is priced at its dearest: as put into a cache."""
    if reply and reply.input_tokens:
        cache = reply.cached_tokens, reply.stored_tokens
        return priced(address, request.model, reply.input_tokens, wrote, *cache)
    read = estimate_prompt(request.messages, request.tools)
    stored = read if address.provider == "anthropic" else 0
    return priced(address, request.model, read, wrote, 0, stored)


def most_of(address: Address, request: Request) -> Usage:
    return usage_of(address, request, request.max_tokens)


class Budget:
    """The caps, with what the calls in flight may yet spend set aside."""

    def __init__(self, caps: Caps, ledger: Ledger, cancel: CancelToken) -> None:
        self._caps, self._ledger, self._cancel = caps, ledger, cancel
        self._reserved: list[Usage] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserving(self, at_most: Usage) -> Iterator[None]:
        """Record the call inside the block. Raises Paused only if it would not fit even alone."""
        with self._changed:
            while not self._fits(at_most):
                # Most calls spend a fraction of their limit, so there may be room when one ends.
                flying = list(self._reserved)
                while not self._changed.wait(POLL_SECONDS) and self._reserved == flying:
                    self._cancel.check()
            self._reserved.append(at_most)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(at_most)
                self._changed.notify_all()

    def _fits(self, at_most: Usage) -> bool:
        spent = self._ledger.spent()
        check_caps(self._caps, spent, at_most)
        claims = [spent, *self._reserved, at_most]
        cost = sum(claim.cost_usd or 0 for claim in claims) if at_most.cost_usd else 0
        tokens = sum(claim.tokens for claim in claims)
        return not self._reserved or (tokens <= self._caps.tokens and cost <= self._caps.cost_usd)
