"""The files of a project that its owner has locked: no agent and no template may change them."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from . import projects
from .database import Database
from .tables import locks


def of(database: Database, project_id: str) -> frozenset[str]:
    with database.read() as connection:
        return _of(connection, project_id)


def set_locked(database: Database, project_id: str, paths: Collection[str], locked: bool) -> None:
    with database.write() as connection:
        projects.lock(connection, project_id)
        before = _of(connection, project_id)
        _replace(connection, project_id, before.union(paths) if locked else before - set(paths))


def move(connection: Connection, project_id: str, moves: Mapping[str, str | None]) -> None:
    """Locks follow their files to new paths. None is a file that was deleted."""
    moved = (moves.get(path, path) for path in _of(connection, project_id))
    _replace(connection, project_id, {path for path in moved if path})


def _of(connection: Connection, project_id: str) -> frozenset[str]:
    query = select(locks.c.path).where(locks.c.project_id == project_id)
    return frozenset(connection.scalars(query))


def _replace(connection: Connection, project_id: str, paths: Collection[str]) -> None:
    connection.execute(delete(locks).where(locks.c.project_id == project_id))
    if paths:
        connection.execute(insert(locks), [{"project_id": project_id, "path": p} for p in paths])
