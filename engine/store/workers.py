"""Heartbeats, by which processes on different machines see that another is alive.

All times are the database's, so the machines' clocks may differ.
"""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, text, update

from .database import Database, clock, take_turns
from .tables import workers

_FORGOTTEN = timedelta(days=1)
# As parts of the time that a process may stay silent.
_BREAK = 0.4
_GRACE = 0.5
_HUNG_UP = 0.25
_RECONNECT_SECONDS = 4
"""A process that holds a run asks the database five times a second."""


class Alive(NamedTuple):
    id: str
    slots: int
    """How many runs it takes from the line at once. A door or a command takes none."""
    draining: bool


def join(database: Database, worker: str, secret: str, timeout: float, *, alone: bool) -> bool:
    """`secret` is the mark of its secret key. Unless `alone`, it is false if another's differs."""
    with database.write() as connection:
        take_turns(connection, "workers")
        now = clock(connection)
        if not alone and _another_secret(connection, secret, timeout):
            return False
        long_gone = workers.c.seen_at < now - _FORGOTTEN
        connection.execute(delete(workers).where(long_gone | (workers.c.id == worker)))
        row = {"seen_at": now, "heard_since": now, "slots": 0, "draining": False}
        connection.execute(insert(workers).values(id=worker, secret=secret, **row))
    return True


def another_secret(database: Database, secret: str, timeout: float) -> bool:
    """Whether a live process has one."""
    with database.read() as connection:
        return _another_secret(connection, secret, timeout)


def beat(database: Database, worker: Alive, timeout: float) -> bool:
    """False if it has been forgotten, and must join again."""
    own = workers.c.id == worker.id
    with database.write() as connection:
        now, last = clock(connection), connection.scalar(select(workers.c.seen_at).where(own))
        if last is None:
            return False
        news = {"seen_at": now, "slots": worker.slots, "draining": worker.draining}
        if (now - last).total_seconds() > timeout * _BREAK:
            news["heard_since"] = now
        connection.execute(update(workers).where(own).values(news))
    return True


def alive(database: Database, timeout: float) -> list[Alive]:
    """Those that were heard lately."""
    query = select(*(workers.c[name] for name in Alive._fields)).order_by(workers.c.id)
    with database.read() as connection:
        heard = _heard(connection, timeout)
        return [Alive(*row) for row in connection.execute(query.where(heard))]


def not_dead(database: Database, timeout: float) -> set[str]:
    """Those that are alive, or may be."""
    with database.read() as connection:
        heard = connection.scalars(select(workers.c.id).where(~_dead(connection, timeout)))
        return set(heard) - _hung_up(connection, timeout)


def known(database: Database) -> set[str]:
    """One that dies is remembered for a day."""
    with database.read() as connection:
        return set(connection.scalars(select(workers.c.id)))


def cut_off(database: Database, timeout: float) -> None:
    """Ends the open transactions of silent processes, whose locks would hold up the others.

    The server's own time-out misses one that was frozen in the middle of a statement.
    """
    if database.engine.dialect.name != "postgresql":
        return
    ending = text(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE xact_start IS NOT NULL "
        "AND datname = current_database() AND usename = current_user "
        "AND application_name = ANY(:names)"
    )
    with database.read() as connection:
        if dead := list(connection.scalars(select(workers.c.id).where(_dead(connection, timeout)))):
            connection.execute(ending, {"names": [Database.session_name(each) for each in dead]})


def forget(database: Database, worker: str) -> None:
    with database.write() as connection:
        connection.execute(delete(workers).where(workers.c.id == worker))


def _another_secret(connection: Connection, secret: str, timeout: float) -> bool:
    other = exists().where(_heard(connection, timeout), workers.c.secret.not_in(("", secret)))
    return bool(connection.scalar(select(other)))


def _heard(connection: Connection, timeout: float) -> ColumnElement[bool]:
    return workers.c.seen_at > clock(connection) - timedelta(seconds=timeout)


def _dead(connection: Connection, timeout: float) -> ColumnElement[bool]:
    """Silence counts only if another was heard meanwhile. The database may have been away."""
    now, whole, witness = clock(connection), timedelta(seconds=timeout), workers.alias()
    return (workers.c.seen_at < now - whole) & exists().where(
        witness.c.seen_at > now - whole * _BREAK,
        witness.c.heard_since < now - whole * _GRACE,
    )


def _hung_up(connection: Connection, timeout: float) -> set[str]:
    """A killed process's connections close at once, so its silence need not be waited out.

    That counts only if another connection has lasted meanwhile. After a restart, all are new.
    """
    if connection.dialect.name != "postgresql":
        return set()
    since = clock(connection) - timedelta(seconds=max(timeout * _HUNG_UP, _RECONNECT_SECONDS))
    silent = connection.scalars(select(workers.c.id).where(workers.c.seen_at < since)).all()
    if not silent:
        return set()
    listing = text(
        "SELECT application_name, backend_start < :since FROM pg_stat_activity "
        "WHERE datname = current_database()"
    )
    sessions = connection.execute(listing, {"since": since}).all()
    names = {name for name, _ in sessions}
    # A pooler that hides the names would make everyone look gone.
    if not any(lasted and name.startswith(Database.session_name("")) for name, lasted in sessions):
        return set()
    return {worker for worker in silent if Database.session_name(worker) not in names}
