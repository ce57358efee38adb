"""Counts every call to the model, holds the suite to its caps, and keeps each whole reply."""

import json
import re
import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import httpx2

from benchmarks.counting import prompt_tokens, reported_prompt, texts
from benchmarks.results import write_json
from engine.core.cancel import CancelToken
from engine.core.errors import Paused
from engine.core.frozen import Frozen
from engine.core.models import Caps, Usage
from engine.core.tree import digest
from engine.llm import estimate_tokens
from engine.llm.spending import Budget, priced
from engine.llm.wire import Address

Json = dict[str, Any]
SILENCE_SECONDS = 3600
_LIMITS = ("max_tokens", "max_completion_tokens")
# A prompt that is too long, or a feature that the server lacks, is the caller's to deal with.
_CALLERS_FAULT = (400, 413, 422)
# Some providers answer these with 400 too.
_OPERATORS_FAULT = re.compile(r"credit balance|billing|quota|usage limit|api.key", re.IGNORECASE)
# The estimate is four bytes to a token, and no token is shorter than one.
_WORST_CASE = 4
_SMALLEST_LIMIT = 2_000
_CHAT_ROOTS = {"azure": "/openai/v1", "google": "/v1beta/openai", "anthropic": "/v1"}
_certificates = cache(httpx2.create_ssl_context)


class Upstream(Frozen):
    """The model behind the meter. Only the meter holds its key."""

    address: Address
    model: str
    max_output: int
    price: tuple[float, float] | None = None
    """Dollars for a million tokens read, and written, in place of the listed price."""

    @property
    def chat_url(self) -> str:
        """Every provider has an OpenAI-style endpoint, which takes its key as a bearer token."""
        return f"{self.address.url}{_CHAT_ROOTS.get(self.address.provider, '')}/chat/completions"

    def usage(self, read: int, written: int, cached: int = 0) -> Usage:
        usage = priced(self.address, self.model, read, written, cached)
        if self.price is None:
            return usage
        cost = (read * self.price[0] + written * self.price[1]) / 1e6
        return usage.model_copy(update={"cost_usd": cost})

    def client(self) -> httpx2.Client:
        key = self.address.key
        return httpx2.Client(
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=20),
            trust_env=not self.address.is_local,
            verify=_certificates(),
        )

    def scrubbed(self, text: str) -> str:
        key = self.address.key
        return text.replace(key.get_secret_value(), "***") if key else text


class Ledger:
    """All that a suite has paid for, over every start. Of a call's lines, the last one counts."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def recall(self, key: str) -> str | None:
        return None

    def record(self, key: str, reply: str | None, usage: Usage) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            # The line end comes first, to close a line that a crash has cut short.
            file.write("\n" + json.dumps([key, usage.model_dump()]))

    def spent(self) -> Usage:
        calls = {}
        with suppress(FileNotFoundError):
            for line in self._path.read_text(encoding="utf-8").splitlines():
                with suppress(ValueError):
                    key, usage = json.loads(line)
                    calls[key] = Usage(**usage)
        total = sum(calls.values(), Usage())
        # A judge with no price must not hide what the builds have cost.
        costs = [usage.cost_usd for usage in calls.values() if usage.cost_usd is not None]
        return total.model_copy(update={"cost_usd": sum(costs) if costs else None})


class Call(Frozen):
    usage: Usage
    estimated: bool
    """The server reported no usage."""
    began: float
    ended: float
    replayed: bool = False


class Caller(Protocol):
    def begin(self, status: int, kind: str) -> None: ...

    def write(self, text: str) -> None:
        """Raises OSError once the caller has hung up."""


@dataclass
class Account:
    """The calls of one build, or of one judging."""

    folder: Path
    cancel: CancelToken = field(default_factory=CancelToken)
    """Set when a cap is reached, so that a tool's retries do not go on."""
    calls: list[Call] = field(default_factory=list)
    troubles: dict[str, str] = field(default_factory=dict)
    """Why a request failed where the tool is not to blame, until a repeat of it succeeds."""
    asked: Counter[str] = field(default_factory=Counter)

    @property
    def trouble(self) -> str | None:
        return next(reversed(self.troubles.values()), None)

    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())

    def waited(self, *, replayed: bool) -> float:
        """Seconds in which at least one call was open."""
        total, reached = 0.0, 0.0
        for call in sorted(self.calls, key=lambda call: call.began):
            if call.replayed == replayed and call.ended > reached:
                total += call.ended - max(call.began, reached)
                reached = call.ended
        return total


class Meter:
    def __init__(self, upstream: Upstream, caps: Caps, ledger: Ledger, cancel: CancelToken) -> None:
        self.upstream, self._ledger = upstream, ledger
        self._budget = Budget(caps, ledger, cancel)
        self._lock = threading.Lock()

    def complete(self, account: Account, request: Json, caller: Caller) -> None:
        """Answers one chat completion: from disk, if a stopped start of this work paid for it."""
        name = digest(json.dumps([self.upstream.model, request], sort_keys=True).encode())[:16]
        with self._lock:
            account.asked[name] += 1
            kept = account.folder / f"{name}-{account.asked[name]}.json"
        if kept.exists():
            earlier = json.loads(kept.read_bytes())
            account.troubles.pop(name, None)
            account.calls.append(Call(**earlier["call"] | {"replayed": True}))
            caller.begin(200, earlier["kind"])
            caller.write(earlier["reply"])
            return
        sent = self._as_sent(request)
        limit = next(sent[key] for key in _LIMITS if key in sent)
        at_most = self.upstream.usage(_WORST_CASE * prompt_tokens(request), limit)
        try:
            with self._budget.reserving(at_most):
                account.cancel.check()
                account.troubles.pop(name, None)
                if trouble := self._forward(account, request, sent, caller, kept):
                    account.troubles[name] = trouble
        except Paused as error:
            cause = str(error).partition(" Raise the cap")[0]
            advice = f"{cause} Raise --max-tokens or --max-cost, and run this again."
            account.troubles["cap"] = advice
            try:
                refuse(caller, 402, advice)
            finally:
                account.cancel.cancel()

    def _as_sent(self, request: Json) -> Json:
        """With a limit on the reply, without which no cap could be promised."""
        name = next((name for name in _LIMITS if request.get(name)), _LIMITS[0])
        asked, most = request.get(name), self.upstream.max_output
        sent = {key: value for key, value in request.items() if key not in (*_LIMITS, "n")}
        sent["model"] = self.upstream.model
        if self.upstream.address.provider == "builtin":
            sent["id_slot"] = 0  # in another slot, the conversation would be read again
        sent[name] = asked if isinstance(asked, int) and 0 < asked < most else most
        if request.get("stream"):
            sent["stream_options"] = {"include_usage": True}
        return sent

    def _forward(
        self, account: Account, request: Json, sent: Json, caller: Caller, kept: Path
    ) -> str | None:
        """What went wrong, if the model's server is to blame."""
        upstream, key, began = self.upstream, secrets.token_hex(8), time.time()
        prompt, reading = prompt_tokens(request), _Reading()
        # Should this process die meanwhile, the prompt at least stays counted.
        self._ledger.record(key, None, upstream.usage(prompt, 0))
        kind, usage, trouble = None, Usage(), None
        try:
            with upstream.client() as http:
                response = _accepted(http, upstream.chat_url, sent)
                if not response.is_success:
                    status, said = response.status_code, upstream.scrubbed(response.text)
                    if status not in _CALLERS_FAULT or _OPERATORS_FAULT.search(said):
                        trouble = f"The model's server answered {status}: {said[:300]}"
                    caller.begin(status, "application/json")
                    caller.write(said)
                    return trouble
                kind = response.headers.get("content-type", "application/json")
                caller.begin(200, kind)
                for piece in reading.pieces(response, request):
                    caller.write(upstream.scrubbed(piece))
                    if reading.over:
                        break
                trouble = None if reading.finished else "The model's server broke off a reply."
        except httpx2.HTTPError as error:
            trouble = upstream.scrubbed(f"The model's server failed: {error!r}")
            if not kind:
                with suppress(OSError):
                    refuse(caller, 502, trouble)
        except OSError:
            pass  # The tool has hung up. What was written until then is counted.
        finally:
            if kind:
                usage = reading.usage(upstream, request)
            self._ledger.record(key, None, usage)
        if kind:
            call = Call(usage=usage, estimated=not reading.reported, began=began, ended=time.time())
            account.calls.append(call)
            if reading.finished:
                reply = upstream.scrubbed("".join(reading.passed))
                whole = {"request": request, "kind": kind, "reply": reply}
                write_json(kept, whole | {"call": call.model_dump()})
        return trouble


def refuse(caller: Caller, status: int, message: str) -> None:
    caller.begin(status, "application/json")
    caller.write(json.dumps({"error": {"message": message}}))


def _accepted(http: httpx2.Client, url: str, sent: Json) -> httpx2.Response:
    """Mends what newer models refuse of older tools, and what the meter itself has added."""
    sent = dict(sent)
    while True:
        response = http.send(http.build_request("POST", url, json=sent), stream=True)
        if response.is_success:
            return response
        said = response.read().decode(errors="replace")
        unwanted = [n for n in ("temperature", "stream_options") if n in sent and n in said]
        limit = next(name for name in _LIMITS if name in sent)
        if response.status_code not in _CALLERS_FAULT:
            return response
        if limit == "max_tokens" and "max_completion_tokens" in said:
            sent["max_completion_tokens"] = sent.pop("max_tokens")
        elif unwanted:
            del sent[unwanted[0]]
        elif limit in said and sent[limit] >= 2 * _SMALLEST_LIMIT:
            sent[limit] //= 2
        else:
            return response


@dataclass
class _Reading:
    """One reply, as it passes."""

    passed: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    reported: Json = field(default_factory=dict)
    finished: bool = False
    over: bool = False

    def pieces(self, response: httpx2.Response, request: Json) -> Iterable[str]:
        if "event-stream" not in response.headers.get("content-type", ""):
            self.passed.append(response.read().decode(errors="replace"))
            self._note(self.passed[0])
            yield self.passed[0]
            return
        wants_usage = (request.get("stream_options") or {}).get("include_usage")
        for line in _lines(response.iter_bytes()):
            if line.startswith(":"):
                yield f"{line}\n\n"
            elif line.startswith("data:"):
                self.over = line[5:].strip() == "[DONE]"
                if self._note(line[5:]).get("choices") != [] or wants_usage:
                    self.passed.append(f"{line}\n\n")
                    yield self.passed[-1]

    def usage(self, upstream: Upstream, request: Json) -> Usage:
        read = self.reported.get("prompt_tokens") or prompt_tokens(request)
        written = self.reported.get("completion_tokens") or estimate_tokens("".join(self.written))
        # Some servers count reasoning only in the total.
        written = max(written, (self.reported.get("total_tokens") or 0) - read)
        cached = (self.reported.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        return upstream.usage(reported_prompt(read, request), written, cached)

    def _note(self, text: str) -> Json:
        try:
            part = json.loads(text)
        except ValueError:
            return {}
        if not isinstance(part, dict):
            return {}
        self.reported = part.get("usage") or self.reported
        for choice in part.get("choices") or ():
            said = choice.get("delta") or choice.get("message") or {}
            self.written += texts({key: said[key] for key in said if key != "role"})
            self.finished |= bool(choice.get("finish_reason"))
        return part


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """The client's own `iter_lines` also splits at U+2028, which JSON may hold unescaped."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.decode(errors="replace").rstrip("\r") for line in lines)
    yield rest.decode(errors="replace")
