"""Copies every table out of a store, and into an empty one.

The tables are those that the migrations make, so nothing here names one that is added later. An
older backup is loaded into the schema of its day, and then migrated like any older store.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import IO, Any

import sqlalchemy as sql
from sqlalchemy import Column, Connection, Table
from sqlalchemy.exc import DataError, IntegrityError, OperationalError, StatementError

from ..core.errors import InputError, StoreError
from .backup_format import Head, Reader, Section, damaged, write
from .database import VERSION, Database, lock_schema, stored_version, upgrade
from .tables import metadata, now, people

# Who was alive. DBOS's own tables are left out too: a run that has no workflow gets a new one.
_PASSING = {"workers", "alembic_version"}
# With this, JSON's null stays apart from SQL's.
_JSON = sql.JSON(none_as_null=True)
_BATCH_ROWS, _BATCH_BYTES = 2000, 8 << 20


@dataclass(frozen=True)
class Contents:
    made: datetime
    rows: dict[str, int]
    """By table."""


def dump(database: Database, file: IO[bytes]) -> Contents:
    """All tables as they were at one moment. Others go on writing meanwhile."""
    counts: dict[str, int] = {}

    def rows_of(table: Table) -> Iterator[list[Any]]:
        read = [sql.cast(c, sql.Text) if isinstance(c.type, sql.JSON) else c for c in table.c]
        # One file can be 100 MB.
        large = any(isinstance(column.type, sql.LargeBinary) for column in table.c)
        query = sql.select(*read).execution_options(yield_per=8 if large else 200)
        counts[table.name] = 0
        for row in connection.execute(query):
            counts[table.name] += 1
            yield [_written(value) for value in row]

    with database.read() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
            _take_time(connection)
        if (version := stored_version(connection)) is None:
            raise no_store()
        head = Head(version, now())
        tables = _tables(connection, version)
        write(file, head, (Section(t.name, t.c.keys(), rows_of(t)) for t in tables))
    return Contents(head.made, counts)


def load(database: Database, reader: Reader) -> Contents:
    """One transaction, so all or nothing."""
    version = reader.head.store
    if reader.is_of_newer_format or int(version) > int(VERSION):
        raise InputError("The backup was made by a newer Repowright. Upgrade this one.")
    if int(version) < 1:
        raise damaged()
    with database.write() as connection:
        _take_time(connection)
        _make_room(connection, version)
        owed = {table.name: table for table in _tables(connection, version)}
        counts = {}
        for section in reader.sections():
            table = owed.pop(section.table, None)
            if table is None or sorted(section.columns) != sorted(table.c.keys()):
                raise damaged()
            try:
                counts[table.name] = _insert(connection, table, section)
            except OperationalError:
                raise
            except (StatementError, TypeError, ValueError, OverflowError) as error:
                reader.check_rest()
                raise _unfit(table, error) from None
        if owed:
            raise damaged()
        upgrade(connection, VERSION)
        _excuse_absence(connection, max(now() - reader.head.made, timedelta(0)))
    return Contents(reader.head.made, counts)


def sealed(database: Database) -> list[str]:
    """Every key and token that is kept under the installation's secret."""
    columns = [c for t in metadata.sorted_tables for c in t.c if c.name.startswith("sealed_")]
    with database.read() as connection:
        return [key for c in columns for key in connection.scalars(sql.select(c).where(c != ""))]


def no_store() -> InputError:
    return InputError(
        "There is no store here to back up. Check REPOWRIGHT_HOME and REPOWRIGHT_DATABASE_URL."
    )


def _excuse_absence(connection: Connection, age: timedelta) -> None:
    """A backup knows of no later visit, so its age must not make a workspace expire."""
    guests = sql.select(people.c.id, people.c.seen_at).where(people.c.kind == "anonymous")
    if rows := [{"who": who, "seen_at": at + age} for who, at in connection.execute(guests)]:
        connection.execute(people.update().where(people.c.id == sql.bindparam("who")), rows)


def _take_time(connection: Connection) -> None:
    """A slow pipe, or a large store, is no process that hangs."""
    if connection.dialect.name == "postgresql":
        for limit in ("statement_timeout", "idle_in_transaction_session_timeout"):
            connection.exec_driver_sql(f"SET LOCAL {limit} = 0")


def _make_room(connection: Connection, version: str) -> None:
    lock_schema(connection)
    found = stored_version(connection)
    tables = _tables(connection, found, passing=True) if found else []
    for table in tables:
        if table.name not in _PASSING:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(f'LOCK TABLE "{table.name}" IN EXCLUSIVE MODE')
            if connection.scalar(sql.select(1).select_from(table).limit(1)):
                raise InputError(
                    f"This store is not empty: it holds {table.name}. Nothing was changed. Set "
                    "REPOWRIGHT_HOME or REPOWRIGHT_DATABASE_URL to a new one, and restore there."
                )
    if found != version:
        for table in reversed(tables):
            table.drop(connection)
        upgrade(connection, version)


def _tables(connection: Connection, version: str, *, passing: bool = False) -> list[Table]:
    """Ours alone, since a database may be shared. Each comes after those that it refers to."""
    if int(version) > int(VERSION):
        raise InputError("The store was written by a newer Repowright. Upgrade this one.")
    with sql.create_engine("sqlite://", poolclass=sql.NullPool).begin() as model:
        upgrade(model, version)
        names = sql.inspect(model).get_table_names()
    if missing := sorted({*names} - {*sql.inspect(connection).get_table_names()}):
        raise StoreError(f"The store is damaged: it has no table {missing[0]}. Restore a backup.")
    found = sql.MetaData()
    found.reflect(connection, only=names)
    return [table for table in found.sorted_tables if passing or table.name not in _PASSING]


def _insert(connection: Connection, table: Table, section: Section) -> int:
    columns = [table.c[name] for name in section.columns]
    plain = (sql.column(c.name, _JSON if isinstance(c.type, sql.JSON) else c.type) for c in columns)
    statement = sql.table(table.name, *plain).insert()
    readers = {column.name: _reader(column) for column in columns}
    count = 0
    for batch in _batches(section.rows):
        rows = [
            {
                name: None if value is None else read(value)
                for (name, read), value in zip(readers.items(), row, strict=True)
            }
            for row in batch
        ]
        connection.execute(statement, rows)
        count += len(rows)
    return count


def _batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row if isinstance(value, str))
        if len(batch) >= _BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _written(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime):
        return _in_utc(value).isoformat()
    return value.isoformat() if isinstance(value, date) else value


def _in_utc(moment: datetime) -> datetime:
    """SQLite gives no zone, and drops one that it is given."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _reader(column: Column[Any]) -> Callable[[Any], object]:
    if isinstance(column.type, sql.LargeBinary):
        return lambda text: base64.b64decode(text, validate=True)
    if isinstance(column.type, sql.JSON):
        return lambda text: sql.JSON.NULL if text == "null" else json.loads(text)
    if isinstance(column.type, sql.DateTime):
        return lambda text: _in_utc(datetime.fromisoformat(text))
    return date.fromisoformat if isinstance(column.type, sql.Date) else lambda value: value


def _unfit(table: Table, error: Exception) -> InputError:
    if not isinstance(error, DataError | IntegrityError):
        return damaged()
    cause = str(error.orig).strip().splitlines()[0]
    return InputError(
        f"This database refuses a row of the backup's {table.name}: {cause}. Nothing was changed. "
        "Delete what holds it in the old store, and back that up again."
    )
