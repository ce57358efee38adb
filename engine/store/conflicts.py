"""Where a change clashed with the user's edits or locks, until the user has decided."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from ..core.merging import Clash
from ..core.tree import digest
from . import blobs
from .database import Database
from .tables import conflicts, revisions


class Stored(NamedTuple):
    """The sides are hashes of blobs, or None where there is no such file."""

    path: str
    base: str | None
    mine: str | None
    theirs: str | None


def add(connection: Connection, project_id: str, revision_id: str, found: Iterable[Clash]) -> None:
    for clash in {clash.path: clash for clash in found}.values():
        sides = {"base": clash.base, "mine": clash.mine, "theirs": clash.theirs}
        if contents := [data for data in sides.values() if data is not None]:
            blobs.insert(connection, contents)
        hashes = {side: None if data is None else digest(data) for side, data in sides.items()}
        connection.execute(
            insert(conflicts).values(
                project_id=project_id, revision_id=revision_id, path=clash.path, **hashes
            )
        )


def of(database: Database, project_id: str, undone: Collection[str]) -> list[Stored]:
    """One for each path, without those that came with the `undone` revisions."""
    query = select(conflicts).where(conflicts.c.project_id == project_id)
    query = query.outerjoin(revisions, revisions.c.id == conflicts.c.revision_id)
    with database.read() as connection:
        rows = connection.execute(query.order_by(revisions.c.created_at)).all()
    found: dict[str, Stored] = {}
    for row in (row for row in rows if row.revision_id not in undone):
        # What an earlier change could not bring in is still owed, so its base counts.
        base = found[row.path].base if row.path in found else row.base
        found[row.path] = Stored(row.path, base, row.mine, row.theirs)
    return sorted(found.values())


def remove(connection: Connection, project_id: str, path: str) -> None:
    own = (conflicts.c.project_id == project_id) & (conflicts.c.path == path)
    connection.execute(delete(conflicts).where(own))
