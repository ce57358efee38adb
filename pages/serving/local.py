"""Local mode has no sign-in, so it answers only its own machine, or a browser with its key."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from pydantic import SecretStr
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from engine.api.callers import comes_from_here, is_secret
from pages.serving.refusing import Refusal, is_for_dashboard, refuse

_OWN_ORIGIN = re.compile(r"https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")
_TITLE = "This dashboard is for its own machine"
_TEXT = (
    "It is in local mode, which has no sign-in, and you reached it from elsewhere or through a "
    "proxy. To serve other people, its operator must set REPOWRIGHT_HOSTED to oidc or anonymous: "
    "see docs/people.md. On its own machine, open it as localhost."
)
_NEEDS_KEY = Refusal(
    403,
    "This dashboard needs its key",
    "Add /?key=… to this address, as `repowright ui` printed it when it last started. This "
    "browser is then let in without it.",
)
_COOKIE = "repowright-key"
_COOKIE_SECONDS = 30 * 24 * 3600


class LocalOnly:
    def __init__(self, app: ASGIApp, keys: Sequence[SecretStr] = ()) -> None:
        """Each of `keys` lets in a browser from elsewhere."""
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not is_for_dashboard(scope):
            return await self._app(scope, receive, send)
        caller = HTTPConnection(scope)
        if scope["type"] == "http" and self._is_key(caller.query_params.get("key", "")):
            return await _remembering(caller)(scope, receive, send)
        if _is_local(caller) or self._is_let_in(caller):
            return await self._app(scope, receive, send)
        refusal = _NEEDS_KEY if self._keys else Refusal(403, _TITLE, _TEXT)
        return await refuse(scope, receive, send, refusal)

    def _is_key(self, given: str) -> bool:
        return any(is_secret(given, key) for key in self._keys)

    def _is_let_in(self, caller: HTTPConnection) -> bool:
        if caller.scope["type"] == "websocket":
            # The cookie comes with the socket of a page on another port of this host too.
            hosts = {caller.headers.get(name) for name in ("host", "x-forwarded-host")}
            if not any(_is_at(caller.headers.get("origin", ""), host) for host in hosts if host):
                return False
        elif self._keys and caller.scope["path"].startswith("/shared/"):
            return True  # A share link is a key of its own.
        return self._is_key(unquote(caller.cookies.get(_COOKIE, "")))


def _is_at(origin: str, host: str) -> bool:
    return origin in (f"http://{host}", f"https://{host}")


def _remembering(caller: HTTPConnection) -> RedirectResponse:
    """Moves the key out of the address, and into a cookie."""
    rest = caller.url.remove_query_params("key")
    place = f"/{quote(caller.scope['path'].lstrip('/'))}{'?' * bool(rest.query)}{rest.query}"
    reply = RedirectResponse(place, 303, {"cache-control": "no-store"})
    secure = "https" in (caller.url.scheme, caller.headers.get("x-forwarded-proto"))
    key = quote(caller.query_params["key"], safe="")
    reply.set_cookie(_COOKIE, key, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
    return reply


def _is_local(caller: HTTPConnection) -> bool:
    """A proxy may hide all its traces, but a browser's socket still says which page opened it."""
    origin = caller.headers.get("origin") if caller.scope["type"] == "websocket" else None
    return comes_from_here(caller) and (origin is None or bool(_OWN_ORIGIN.fullmatch(origin)))
