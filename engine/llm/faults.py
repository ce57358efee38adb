"""What a failed call means: ask differently, wait, pause, or stop with a plain sentence."""

import json
import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime
from difflib import get_close_matches
from email.utils import parsedate_to_datetime

from ..core.errors import Paused
from .providers import VENDORS
from .routing import PUBLIC_ONLY
from .wire import Address, Dialect, Fault, Request

_LONGEST_WAIT_SECONDS = 120
_SPENT = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance|usage limits|per.?day|limit: 0\b", re.I
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid.api.key", re.I)
_NO_MODEL = re.compile(r"model_not_found|not a valid model|invalid model|model name format", re.I)
_TOO_LONG = re.compile(r"context.(length|size|window|limit)|too long|input token count", re.I)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_SCHEMA = re.compile(r"schema|response.format|output.(config|format)|json mode|structured", re.I)
_LIMIT = re.compile(r"max_?(completion_|output_?)?tokens", re.I)
_UNSUPPORTED = re.compile(r"unsupported|not supported|unrecogni[sz]ed|unknown|not permitted", re.I)
_NO_TOOLS = re.compile(
    r"(not support|n't support|unsupported|unrecogni[sz]ed|unknown|that support)[^.]{0,40}"
    r"\b(tools?|tool.(use|call|choice)\w*|function.call\w*)\b"
    r"|\b(tools?|tool.(use|call|choice)\w*|function.call\w*)\b[^.]{0,60}"
    r"(not (currently )?(supported|enabled|permitted|allowed|available)|unsupported)"
    r"|enable-auto-tool-choice|--jinja|tool_use_failed"
    # These want something back with each call that the OpenAI protocol has no place for.
    r"|thought_signature|reasoning_content",
    re.I,
)
_NO_IMAGES = re.compile(
    r"image|\bvision|multi-?modal|content\W[^.]{0,40}(must|should) be a (valid )?string", re.I
)
_HINT = re.compile(
    r'(?:retry in|retry after|try again in|"retryDelay":)\s*"?((?:[\d.]+ ?[a-z]+)+)', re.I
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SMALLEST_LIMIT = 256
_log = logging.getLogger("repowright")
_NOT_YOURS = "Tell this server's operator, or go on with your own API key."


def withheld(cause: object) -> str:
    """What a visitor is told when the shared model fails."""
    _log.warning("The shared model failed: %s", cause)
    return f"The shared model cannot be used just now. {_NOT_YOURS}"


def server_name(address: Address) -> str:
    if address.provider == "builtin":
        return "The built-in model"
    if address.user == "guest":
        return "The shared model"
    vendor = VENDORS[address.provider]
    return vendor.label if address.url == vendor.url else f"The server at {address.url}"


def adapted(fault: Fault, request: Request, dialect: Dialect) -> Dialect | None:
    """A dialect without what the server objected to. Each step gives something up, so it ends."""
    text = fault.detail
    if fault.status in (400, 404, 413, 415, 422, 500, 501):
        has_images = any(message.image for message in request.messages)
        if has_images and (fault.status in (413, 415) or _NO_IMAGES.search(text)):
            return dialect.model_copy(update={"images": False})
        if request.tools and _NO_TOOLS.search(text):
            return dialect.model_copy(update={"native_tools": False})
    if fault.status not in (400, 422, 500, 501):
        return None
    if dialect.stream_usage and "stream_options" in text:
        return dialect.model_copy(update={"stream_usage": False})
    if request.json_schema and dialect.native_schema and _SCHEMA.search(text):
        return dialect.model_copy(update={"native_schema": False})
    if _LIMIT.search(text) and _UNSUPPORTED.search(text) and not dialect.other_limit_name:
        return dialect.model_copy(update={"other_limit_name": True})
    asked_too_much = _LIMIT.search(text) or (_TOO_LONG.search(text) and "completion" in text)
    if asked_too_much and not _UNSUPPORTED.search(text):
        half = request.max_tokens // 2
        return dialect.model_copy(update={"max_output": half}) if half >= _SMALLEST_LIMIT else None
    return None


def wait_hint(fault: Fault) -> float | None:
    """Seconds that the server asks for: in a header, or as Gemini does, in the body."""
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := fault.headers.get(header, ""), re.ASCII):
            return float(value) * unit
    try:
        moment = parsedate_to_datetime(fault.headers.get("retry-after", ""))
        return max(
            0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
        )
    except (ValueError, OverflowError):
        pass
    hint = _HINT.search(fault.detail)
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[smh])", hint[1].lower()) if hint else []
    return sum(float(number) * _SECONDS[unit] for number, unit in parts) if parts else None


def passing_trouble(fault: Fault, address: Address, answered_before: bool) -> str | None:
    """What to tell the user if waiting may help, else None. Raises Paused for a spent quota."""
    server = server_name(address)
    # A provider's words name the operator's account.
    quoted = "" if address.user == "guest" else _quoted(fault)
    if fault.status == 402 or (fault.status in (400, 403, 429) and _SPENT.search(fault.detail)):
        if address.user == "guest":
            raise Paused(f"{server} has run out of credit. {_NOT_YOURS}")
        raise Paused(
            f"{server} says that the quota or credit of this key is spent. "
            "Add credit or wait for it to renew, then resume."
        )
    if fault.status in (408, 409, 429) or (fault.status >= 500 and fault.status != 501):
        if (hint := wait_hint(fault) or 0) > _LONGEST_WAIT_SECONDS:
            raise Paused(f"{server} asks for a wait of {hint / 60:.0f} minutes. Resume after that.")
        if fault.status == 429:
            return f"{server} is limiting the rate of calls"
        return f"{server} failed with HTTP {fault.status}{quoted}"
    if fault.kind == "dropped":
        return f"{server} broke off its reply{quoted}"
    # An address that has never answered is more likely wrong than down.
    if fault.kind == "unreachable" and answered_before:
        return f"{server} cannot be reached"
    return None


def is_refusal(fault: Fault) -> bool:
    return fault.status == 400 and bool(_FILTERED.search(fault.detail))


def explain(
    fault: Fault,
    address: Address,
    model: str | None,
    timeout: float,
    list_models: Callable[[], list[str]],
) -> str:
    if address.user == "guest":
        # The cause is for the operator, who alone can mend it.
        own = address.model_copy(update={"user": "operator"})
        said = withheld(explain(fault, own, model, timeout, list))
        if fault.status == 413 or _TOO_LONG.search(fault.detail):
            return too_long(model or "the shared model")
        return said
    server, can_set = server_name(address), address.user == "operator"
    check_url = "Check the base URL" + (
        ", which usually ends in /v1." if address.provider in ("compatible", "openai") else "."
    )
    if fault.kind == "private":
        return f"{server} has an address that is not public. {PUBLIC_ONLY}"
    if fault.kind == "endless":
        return f"{server} sent a reply that did not end. {check_url}"
    if fault.kind == "unreachable":
        if "CERTIFICATE" in fault.detail:
            step = "Set SSL_CERT_FILE to its authority's" if can_set else "Give it a public one"
            return f"{server} has an untrusted certificate. {step}."
        return f"{server} cannot be reached. Check the address, the network, and that it is up."
    if fault.kind == "silent":
        step = "raise REPOWRIGHT_MODEL_TIMEOUT" if can_set else "choose a faster one"
        return (
            f"{server} was reached, but stayed silent for {timeout:g} seconds. "
            f"If the model is just slow, {step}."
        )
    if fault.kind == "alien" or fault.status in (405, 501) or 300 <= fault.status < 400:
        return f"{server} does not answer as a streaming chat API. {check_url}"
    if fault.status == 401 or _BAD_KEY.search(fault.detail):
        # Not quoted: servers repeat parts of the key.
        problem = "rejected the API key" if address.key else "wants an API key"
        variables = "".join(f", or set {v}" for v in VENDORS[address.provider].key_variables[:1])
        return f"{server} {problem}. Enter a valid one{variables * can_set}."
    if fault.status == 403:
        return f"{server} denied access{_quoted(fault)}. Check the API key and what it may use."
    if model is None:
        return f"{server} does not list its models. Name the model. {check_url}"
    if fault.status == 404 or _NO_MODEL.search(fault.detail):
        if address.provider == "azure":
            return f"{server} has no deployment named {model!r}. Check its name and the endpoint."
        missing = f"The model {model!r} was not found at {address.url}."
        offered = list_models()
        if not offered or model in offered:
            return f"{missing} Check its name. {check_url}"
        return f"{missing} {offer(offered, model)}"
    if fault.status == 413 or _TOO_LONG.search(fault.detail):
        return too_long(model)
    return f"{server} could not take the request{_quoted(fault)}. Try another model."


def offer(models: list[str], wanted: str = "") -> str:
    """The nearest names first, since a vendor lists hundreds."""
    nearest = get_close_matches(wanted, models, n=8, cutoff=0) if wanted else models[:8]
    more = f" and {len(models) - len(nearest)} more" if len(models) > len(nearest) else ""
    return f"Choose one of: {', '.join(name[:100] for name in nearest)}{more}."


def too_long(model: str) -> str:
    return (
        f"The request is too long for {model}. "
        "Shorten the description, or choose a model with a larger context window."
    )


def _quoted(fault: Fault) -> str:
    """The server's own message on one line, in brackets, if it has one."""
    try:
        body = json.loads(fault.detail)
    except (ValueError, RecursionError):
        body = "" if fault.detail.lstrip().startswith("<") else fault.detail
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):
            body = body[0]
        else:
            body = next((body[k] for k in ("error", "message", "detail", "msg") if k in body), "")
    words = " ".join(str(body or "").split())[:200].rstrip(".")
    return f" ({words.encode(errors='replace').decode()})" if words else ""
