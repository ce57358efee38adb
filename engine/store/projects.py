"""Projects, their chains of revisions, and edits that are not saved yet."""

import secrets
from collections.abc import Callable
from itertools import count

from sqlalchemy import Connection, bindparam, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from ..core.brief import Kind
from ..core.errors import NotFoundError
from ..core.records import Draft, Project, Revision
from ..core.text import storable
from . import limits
from .database import Database
from .glancing import once_a_glance
from .tables import drafts, now, projects, revisions, unsent

NO_SUCH_REVISION = "There is no such revision. Open the project from the history."
_OWN = projects.c.owner == bindparam("owner")
_PROJECT = select(projects).where(_OWN, projects.c.id == bindparam("id"))
_REVISION = select(revisions).join(projects).where(_OWN, revisions.c.id == bindparam("id"))


def new_id() -> str:
    return secrets.token_hex(12)


def create(database: Database, owner: str, name: str, kind: Kind) -> Project | None:
    """None if the owner has a project of that name."""
    project = Project(id=new_id(), owner=owner, name=name, title=name, kind=kind, created_at=now())
    try:
        with database.write() as connection:
            connection.execute(insert(projects).values(project.model_dump()))
            limits.admit_bytes(connection)
    except IntegrityError:
        return None
    return project


def create_numbered(
    database: Database, owner: str, stem: str, kind: Kind, is_free: Callable[[str], bool]
) -> Project:
    """Under the first of `stem`, `stem-2`, … that neither the store nor `is_free` refuses."""
    with database.read() as connection:
        alike = (projects.c.owner == owner) & projects.c.name.startswith(stem, autoescape=True)
        taken = set(connection.scalars(select(projects.c.name).where(alike)))
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    tries = (create(database, owner, n, kind) for n in names if n not in taken and is_free(n))
    return next(project for project in tries if project)


@once_a_glance
def get(database: Database, owner: str, project_id: str) -> Project:
    with database.read() as connection:
        row = connection.execute(_PROJECT, {"owner": owner, "id": project_id}).mappings().first()
    if row is None:
        raise NotFoundError("There is no such project here. The history lists those that exist.")
    return Project(**row)


def named(database: Database, owner: str, name: str) -> Project:
    query = select(projects).where(projects.c.owner == owner, projects.c.name == name)
    with database.read() as connection:
        row = connection.execute(query).mappings().first()
    if row is None:
        raise NotFoundError(f"There is no project named {name!r}. `repowright list` shows them.")
    return Project(**row)


def newest(database: Database, owner: str, limit: int, offset: int) -> list[Project]:
    query = select(projects).where(projects.c.owner == owner)
    query = query.order_by(projects.c.created_at.desc()).limit(limit).offset(offset)
    with database.read() as connection:
        return [Project(**row) for row in connection.execute(query).mappings()]


def retitle(database: Database, project_id: str, title: str, kind: Kind | None = None) -> None:
    values = {"title": title} | ({"kind": kind} if kind else {})
    with database.write() as connection:
        connection.execute(update(projects).where(projects.c.id == project_id).values(values))


def owner_of(database: Database, project_id: str) -> str:
    query = select(projects.c.owner).where(projects.c.id == project_id)
    with database.read() as connection:
        owner: str = connection.execute(query).scalar_one()
    return owner


def lock(connection: Connection, project_id: str) -> None:
    connection.execute(select(projects.c.id).where(projects.c.id == project_id).with_for_update())


def add_revision(
    connection: Connection,
    project_id: str,
    *,
    tree: str,
    frame: str,
    note: str,
    run_id: str | None = None,
) -> Revision:
    lock(connection, project_id)
    last = _latest(connection, project_id)
    revision = Revision(
        id=new_id(),
        project_id=project_id,
        number=last.number + 1 if last else 1,
        note=note,
        tree=tree,
        frame=frame,
        created_at=now(),
        run_id=run_id,
    )
    connection.execute(insert(revisions).values(revision.model_dump()))
    return revision


def revision(database: Database, revision_id: str) -> Revision:
    with database.read() as connection:
        query = select(revisions).where(revisions.c.id == revision_id)
        row = connection.execute(query).mappings().first()
    if row is None:
        raise NotFoundError(NO_SUCH_REVISION)
    return Revision(**row)


@once_a_glance
def owned_revision(database: Database, owner: str, revision_id: str) -> Revision:
    with database.read() as connection:
        row = connection.execute(_REVISION, {"owner": owner, "id": revision_id}).mappings().first()
    if row is None:
        raise NotFoundError(NO_SUCH_REVISION)
    return Revision(**row)


@once_a_glance
def latest_revision(database: Database, project_id: str) -> Revision | None:
    with database.read() as connection:
        return _latest(connection, project_id)


def _latest(connection: Connection, project_id: str) -> Revision | None:
    query = select(revisions).where(revisions.c.project_id == project_id)
    row = connection.execute(query.order_by(revisions.c.number.desc()).limit(1)).mappings().first()
    return Revision(**row) if row else None


@once_a_glance
def get_drafts(database: Database, project_id: str) -> dict[str, Draft]:
    query = select(drafts.c.path, drafts.c.text, drafts.c.base).order_by(drafts.c.path)
    with database.read() as connection:
        rows = connection.execute(query.where(drafts.c.project_id == project_id)).mappings()
        return {row["path"]: Draft(**row) for row in rows}


def set_draft(database: Database, project_id: str, path: str, draft: Draft | None) -> None:
    with database.write() as connection:
        lock(connection, project_id)
        connection.execute(
            delete(drafts).where(drafts.c.project_id == project_id, drafts.c.path == path)
        )
        if draft:
            connection.execute(insert(drafts).values(project_id=project_id, **draft.model_dump()))
            limits.admit_bytes(connection)


def get_unsent(database: Database, owner: str) -> str:
    with database.read() as connection:
        return connection.scalar(select(unsent.c.text).where(unsent.c.owner == owner)) or ""


def set_unsent(database: Database, owner: str, text: str) -> None:
    with database.write() as connection:
        text = limits.cut(connection, text)
        connection.execute(delete(unsent).where(unsent.c.owner == owner))
        connection.execute(insert(unsent).values(owner=owner, text=storable(text)))
