"""Heartbeats, by which processes on different machines see that another is alive."""

from datetime import timedelta

from sqlalchemy import delete, insert, select, update

from .database import Database
from .tables import now, workers


def beat(database: Database, worker: str) -> None:
    with database.write() as connection:
        seen = update(workers).where(workers.c.id == worker).values(seen_at=now())
        if not connection.execute(seen).rowcount:
            connection.execute(delete(workers).where(workers.c.seen_at < now() - timedelta(days=1)))
            connection.execute(insert(workers).values(id=worker, seen_at=now()))


def seen_within(database: Database, worker: str, seconds: float) -> bool:
    recent = workers.c.seen_at > now() - timedelta(seconds=seconds)
    with database.read() as connection:
        return bool(connection.scalar(select(workers.c.id).where(workers.c.id == worker, recent)))


def forget(database: Database, worker: str) -> None:
    with database.write() as connection:
        connection.execute(delete(workers).where(workers.c.id == worker))
