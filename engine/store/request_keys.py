"""Idempotency keys. Each reserves the id of a run before that run exists."""

from typing import NamedTuple

from sqlalchemy import delete, exists, select
from sqlalchemy.dialects import postgresql, sqlite

from .database import Database, unhurried
from .projects import new_id
from .tables import request_keys, runs


class Reserved(NamedTuple):
    fingerprint: str
    """Of the request that first came with the key."""
    run_id: str


def reserve(database: Database, owner: str, key: str, fingerprint: str) -> Reserved:
    row = {"owner": owner, "key": key, "fingerprint": fingerprint, "run_id": new_id()}
    query = select(request_keys.c.fingerprint, request_keys.c.run_id).filter_by(
        owner=owner, key=key
    )
    # Storing the run takes the key to the disk, and until then nothing was promised.
    with unhurried(database).write() as connection:
        dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
        connection.execute(dialect.insert(request_keys).on_conflict_do_nothing(), row)
        return Reserved(*connection.execute(query).one())


def release(database: Database, run_id: str) -> None:
    """A request that was refused leaves its key free for a corrected one."""
    unused = (request_keys.c.run_id == run_id) & ~exists().where(runs.c.id == run_id)
    with database.write() as connection:
        connection.execute(delete(request_keys).where(unused))
