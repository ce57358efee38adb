"""What PostgreSQL needs, so that the store behaves there as it does on SQLite."""

import json
import math
import re
import select
import sys
import time
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, InvalidatePoolError
from sqlalchemy.pool import ConnectionPoolEntry

IDLE_SECONDS = 10
"""For how long a frozen process may keep a transaction, and with it its locks."""
# Without these, a server that vanishes without a word is waited for until the kernel gives up.
_NOTICING = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
# A lost connection, a server that stops or starts, no free connection, a deadlock, an idle
# transaction that was ended, and a former primary after a failover.
_PASSING = ("08", "57P", "53300", "40", "25P03", "25006")
_TRUSTED_SECONDS = 2
_REFUSED = re.compile("[\0\ud800-\udfff]")


def connect_args(url: URL, session_name: str) -> dict[str, Any]:
    """The URL's own time-outs count."""
    defaults = {name: value for name, value in _NOTICING.items() if name not in url.query}
    return {**defaults, "application_name": session_name, "client_encoding": "utf8"}


def engine(url: URL, session_name: str) -> Engine:
    made = create_engine(
        url,
        connect_args=connect_args(url, session_name),
        json_serializer=lambda value: json.dumps(_acceptable(value)),
        pool_size=10,
        max_overflow=5,
        hide_parameters=True,
    )

    @event.listens_for(made, "before_cursor_execute", retval=True, named=True)
    def clean(statement: str, parameters: Any, **_: object) -> tuple[str, Any]:
        return statement, _cleaned(parameters)

    @event.listens_for(made, "checkout")
    def make_sure(connection: Any, entry: ConnectionPoolEntry, _: object) -> None:
        """A ping before every read would double its cost."""
        now = time.monotonic()
        before, entry.info["used"] = entry.info.get("used", now), now
        try:
            if now - before > _TRUSTED_SECONDS or _has_spoken(connection.fileno()):
                made.dialect.do_ping(connection)
        except made.dialect.loaded_dbapi.Error as error:
            raise InvalidatePoolError from error

    return made


def _has_spoken(socket: int) -> bool:
    """A server that ends an idle connection says so, or closes it."""
    if sys.platform == "win32":  # It has no poll.
        return True
    watch = select.poll()
    watch.register(socket, select.POLLIN)
    return bool(watch.poll(0))


def is_passing(error: DBAPIError) -> bool:
    """Whether the same transaction may well succeed in a moment."""
    state = getattr(error.orig, "sqlstate", None)
    if error.connection_invalidated:
        return True
    # A failure to connect comes with no state.
    return state.startswith(_PASSING) if state else type(error).__name__ == "OperationalError"


def _cleaned(parameters: object) -> object:
    match parameters:
        case str():
            return _text(parameters)
        case dict():
            return {name: _cleaned(each) for name, each in parameters.items()}
        case list():
            return [_cleaned(each) for each in parameters]
    return parameters


def _text(text: str) -> str:
    """Replaced rather than dropped, so that an id with a NUL in it finds nothing."""
    return _REFUSED.sub("\ufffd", text)


def _acceptable(value: object) -> object:
    """One NUL in a document would break every search through its column."""
    match value:
        case str():
            return _text(value)
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {_acceptable(key): _acceptable(each) for key, each in value.items()}
        case list() | tuple():
            return [_acceptable(each) for each in value]
    return value
