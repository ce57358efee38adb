"""Who may call: the holder of a token, or in local mode with none set, a program on this machine.

The operator's tokens act for the owner `local`, and a personal token for the person who made it.
"""

import hmac
from asyncio import to_thread
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from ..core.settings import Settings
from ..core.tree import digest
from ..runs import Runs

_BEARER = HTTPBearer(
    auto_error=False,
    description="A token from the dashboard's Settings, or one of REPOWRIGHT_ACCESS_TOKENS.",
)
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_OF_PROXIES = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def behind_proxies(settings: Settings) -> Middleware:
    """Takes the caller's address from X-Forwarded-For, as far as trusted proxies wrote that."""
    trusted = ["127.0.0.1", "::1", *map(str, settings.trusted_proxies)]
    return Middleware(ProxyHeadersMiddleware, trusted_hosts=trusted)


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host or "").is_loopback
    return False


def is_secret(given: str, secret: SecretStr) -> bool:
    """In constant time. Comparing the hashes hides the secret's length too."""
    texts = (given, secret.get_secret_value())
    return hmac.compare_digest(*(digest(text.encode(errors="surrogatepass")) for text in texts))


async def admitted(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Runs:
    settings: Settings = request.app.state.settings
    runs: Runs = request.app.state.runs
    if given and any(is_secret(given.credentials, token) for token in settings.access_tokens):
        return runs
    if settings.hosted:
        person = await to_thread(runs.reception.bearer, given.credentials) if given else None
        if person is None:
            message = "Give a token from the dashboard's Settings, as Authorization: Bearer TOKEN."
            raise HTTPException(401, message, _CHALLENGE)
        # More tokens or more addresses do not give a person more requests.
        request.app.state.rates.count(request.method, person.id)
        return runs.acting_for(person.id, person.created_at)
    if settings.access_tokens:
        message = "Give one of the server's tokens, as Authorization: Bearer TOKEN."
        raise HTTPException(401, message, _CHALLENGE)
    if request.app.state.exposed or not comes_from_here(request):
        message = (
            "From beyond its own machine, this API needs a token. Its operator must set "
            "REPOWRIGHT_ACCESS_TOKENS."
        )
        raise HTTPException(401, message, _CHALLENGE)
    if _is_from_another_site(request):
        raise HTTPException(403, "A web page from another origin may not call this API.")
    return runs


Admitted = Annotated[Runs, Depends(admitted)]


def comes_from_here(request: HTTPConnection) -> bool:
    """A proxy's requests come from loopback too, and so do a page's whose name leads there."""
    try:
        named = urlsplit(f"//{request.headers.get('host', '')}").hostname
    except ValueError:
        return False
    direct = not any(header in request.headers for header in _OF_PROXIES)
    return direct and is_loopback(named) and is_loopback(request.client and request.client.host)


def _is_from_another_site(request: Request) -> bool:
    """Another port counts, since previews run generated code on one."""
    own = f"{request.url.scheme}://{request.headers['host']}"
    site = request.headers.get("sec-fetch-site", "none")
    return request.headers.get("origin", own) != own or site not in ("none", "same-origin")
