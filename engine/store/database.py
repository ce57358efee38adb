"""Opens the store, and brings its schema up to date."""

import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from ..core.disk import is_full
from ..core.errors import InputError, StoreError, StoreFull
from ..core.settings import Settings
from . import glancing, postgres, room

VERSION = "6"
"""The newest migration."""
_MIGRATION_LOCK = 0x5245504F
_T = TypeVar("_T")


class Unreachable(StoreError):
    """The database is away or busy, which may well pass. A commit may or may not have counted."""


class Database:
    def __init__(self, engine: Engine, process: str = "") -> None:
        self.engine = engine
        self.process = process
        """The id under which this process holds runs."""

    @staticmethod
    def session_name(process: str) -> str:
        """By which PostgreSQL lists a process's connections."""
        return f"repowright-{process}"

    def read(self) -> AbstractContextManager[Connection]:
        """Each statement sees what was committed when it began."""
        return _reading(self.engine)

    def write(self, *, if_stopped: bool = False) -> AbstractContextManager[Connection]:
        """One transaction. With `if_stopped`, an attempt may write although it was cancelled."""
        return _writing(self.engine)

    def surely(self, step: Callable[[], _T]) -> _T:
        """For a step that is safe to repeat. Within a run it is repeated while `Unreachable`."""
        return step()

    def unfenced(self) -> "Database":
        """For what must be written even by an attempt that is over, such as a debt."""
        return self

    def apart(self) -> "Database":
        """With connections of its own."""
        return Database(_engine(self.engine.url, self.process), self.process)


def unhurried(database: Database) -> Database:
    """The same store, for a write that a power cut may undo until the next ordinary one.

    On SQLite its commit does not wait for the disk. Commits reach the disk whole and in order.
    """
    view = copy(database)
    view.engine = database.engine.execution_options(synchronous="NORMAL")
    return view


def take_turns(connection: Connection, name: str) -> None:
    """Until it ends, no other transaction gets past this name. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        number = zlib.crc32(name.encode(errors="replace"))
        connection.execute(text("SELECT pg_advisory_xact_lock(:id)"), {"id": number})


def clock(connection: Connection) -> datetime:
    """The one time that all machines agree on."""
    if connection.dialect.name != "postgresql":
        return datetime.now(UTC)
    told: datetime = connection.execute(text("SELECT clock_timestamp()")).scalar_one()
    return told.astimezone(UTC)


def is_outdated(database: Database) -> bool:
    """Whether a newer release has migrated the store since this process opened it."""
    with database.read() as connection:
        return bool(connection.scalar(text("SELECT version_num FROM alembic_version")) != VERSION)


def open_database(settings: Settings) -> Database:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Two first starts would otherwise race to switch SQLite's journal mode.
        with FileLock(settings.home / "store.lock"):
            database = connect(settings)
            _migrate(database)
    except OSError as error:
        if is_full(error):
            raise StoreFull from None
        raise InputError(
            f"Repowright cannot keep its projects in {settings.home}: {error.strerror}. "
            "Set REPOWRIGHT_HOME to a folder that you can write to."
        ) from None
    except DatabaseError as error:
        raise StoreError(
            f"The store cannot be opened: {error.orig}. Restore it from a backup, or set "
            "REPOWRIGHT_HOME to another folder."
        ) from None
    return database


def connect(settings: Settings) -> Database:
    """The store as it is, which may be empty or of another version."""
    process = secrets.token_hex(8)
    return Database(_engine(_url(settings), process), process)


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home / "store.sqlite3"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except ArgumentError:
        url = URL.create("")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InputError(
        "REPOWRIGHT_DATABASE_URL is neither a postgresql:// URL nor a sqlite:/// file. "
        "Correct it or unset it."
    )


def _engine(url: URL, process: str) -> Engine:
    if url.get_backend_name() != "sqlite":
        return postgres.engine(url, Database.session_name(process))
    engine = create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _migrate(database: Database) -> None:
    with database.read() as connection:
        if stored_version(connection) == VERSION:
            return
    with database.write() as connection:
        lock_schema(connection)
        found = stored_version(connection)
        if found is not None and int(found) > int(VERSION):
            raise InputError("The store was written by a newer Repowright. Upgrade this one.")
        if found != VERSION:
            upgrade(connection, VERSION)


def lock_schema(connection: Connection) -> None:
    """Until the transaction ends. On SQLite, every writer has the whole file."""
    if connection.dialect.name == "postgresql":
        # Loading Alembic, or reading a backup, may take any time.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.execute(text("SELECT pg_advisory_xact_lock(:id)"), {"id": _MIGRATION_LOCK})


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def upgrade(connection: Connection, version: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    command.upgrade(config, version)


@contextmanager
def _reading(engine: Engine) -> Iterator[Connection]:
    with explained(engine), engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            # With no transaction, a reader that freezes holds nothing.
            connection.execution_options(isolation_level="AUTOCOMMIT")
        yield connection


@contextmanager
def _writing(engine: Engine) -> Iterator[Connection]:
    with explained(engine), engine.begin() as connection:
        if connection.dialect.name == "sqlite":
            wanted = connection.get_execution_options().get("synchronous", "FULL")
            if connection.info.get("synchronous") != wanted:
                connection.exec_driver_sql(f"PRAGMA synchronous={wanted}")
                connection.info["synchronous"] = wanted
            # SQLite has no row locks, and fails rather than waits when a reader turns writer.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = '{postgres.IDLE_SECONDS}s'"
            )
        try:
            yield connection
        finally:
            glancing.look_again()


@contextmanager
def explained(engine: Engine) -> Iterator[None]:
    """Turns the driver's errors into ours."""
    try:
        yield
    except PoolTimeoutError as error:
        raise Unreachable("The store is too busy to answer. Try again in a moment.") from error
    except DBAPIError as error:
        if room.lacks_room(engine, error):
            room.note_refusal(engine)
            raise StoreFull from error
        cause = next(iter(str(error.orig).strip().splitlines()), "it gave no reason")
        on_sqlite = engine.dialect.name == "sqlite"
        passing = cause == "database is locked" if on_sqlite else postgres.is_passing(error)
        if not passing and not isinstance(error, OperationalError):
            raise
        raise (Unreachable if passing else StoreError)(
            f"The store cannot be used: {cause}. Check the disk space and the database, "
            "then try again."
        ) from error
