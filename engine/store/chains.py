"""A project's chain of revisions, and adding to it without burying what another has added."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, func, select, update

from ..core.errors import Cancelled, ConflictError
from ..core.merging import Clash
from ..core.records import ACTIVE, Revision, Run
from . import conflicts, projects
from .database import Database
from .glancing import once_a_glance
from .tables import projects as project_rows
from .tables import replies, revisions, runs

_LAST = (
    select(revisions.c.project_id, func.max(revisions.c.number).label("number"))
    .where(revisions.c.project_id.in_(bindparam("ids", expanding=True)))
    .group_by(revisions.c.project_id)
    .subquery()
)
_NEWEST = revisions.alias()
_LIKE_NEWEST = (
    select(revisions)
    .where(_NEWEST.c.project_id == _LAST.c.project_id, _NEWEST.c.number == _LAST.c.number)
    .where(revisions.c.project_id == _NEWEST.c.project_id, revisions.c.tree == _NEWEST.c.tree)
    .order_by(revisions.c.number.desc())
)


@once_a_glance
def like_newest(database: Database, project_ids: Sequence[str]) -> list[Revision]:
    """Of each project, its newest revision, and then the earlier ones with the same files."""
    with database.read() as connection:
        rows = connection.execute(_LIKE_NEWEST, {"ids": list(project_ids)}).mappings()
        return [Revision(**row) for row in rows]


@once_a_glance
def of(database: Database, project_id: str) -> list[Revision]:
    """Oldest first."""
    query = select(revisions).where(revisions.c.project_id == project_id)
    with database.read() as connection:
        rows = connection.execute(query.order_by(revisions.c.number)).mappings()
        return [Revision(**row) for row in rows]


def extend(
    database: Database,
    run: Run,
    onto: Revision,
    *,
    tree: str,
    frame: str,
    note: str,
    clashes: Iterable[Clash],
) -> Revision | None:
    """Makes it the run's revision. None if `onto` is not the newest any more."""
    current = (runs.c.id == run.id) & (runs.c.attempt == run.attempt) & runs.c.state.in_(ACTIVE)
    with database.write() as connection:
        if not _is_newest(connection, onto):
            return None
        if not connection.scalar(select(runs.c.id).where(current).with_for_update()):
            raise Cancelled
        made = projects.add_revision(
            connection, run.project_id, tree=tree, frame=frame, note=note, run_id=run.id
        )
        connection.execute(update(runs).where(current).values(revision_id=made.id))
        conflicts.add(connection, run.project_id, made.id, clashes)
        return made


def settle(database: Database, onto: Revision, path: str, tree: str, note: str) -> None:
    """Ends the conflict about `path`, with a new revision if `tree` differs."""
    with database.write() as connection:
        if not _is_newest(connection, onto):
            raise ConflictError("The project has just changed. Look again, then decide.")
        conflicts.remove(connection, onto.project_id, path)
        if tree != onto.tree:
            projects.add_revision(
                connection, onto.project_id, tree=tree, frame=onto.frame, note=note
            )


def run_that_kept(database: Database, owner: str, key: str) -> str | None:
    """The id of the owner's newest run that has something under `key` in its ledger."""
    query = (
        select(runs.c.id)
        .join(replies, replies.c.run_id == runs.c.id)
        .join(project_rows, project_rows.c.id == runs.c.project_id)
        .where(replies.c.key == key, project_rows.c.owner == owner)
        .order_by(runs.c.created_at.desc())
    )
    with database.read() as connection:
        run_id: str | None = connection.scalar(query.limit(1))
    return run_id


def _is_newest(connection: Connection, revision: Revision) -> bool:
    projects.lock(connection, revision.project_id)
    own = revisions.c.project_id == revision.project_id
    later = select(revisions.c.id).where(own, revisions.c.number > revision.number)
    return connection.scalar(later.limit(1)) is None
