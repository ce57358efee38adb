"""Publications. Only the process that holds one may change it, and only while it is working."""

from typing import Any, Literal

from sqlalchemy import ColumnElement, insert, select, update

from ..core.errors import Cancelled, ConflictError
from ..core.publishing import Publication
from . import projects
from .database import Database
from .glancing import once_a_glance
from .tables import publications

_WORKING = publications.c.state == "working"
_SELECT = select(*(publications.c[name] for name in Publication.model_fields)).order_by(
    publications.c.created_at.desc()
)


def add(database: Database, new: Publication, sealed_token: str | None) -> Publication:
    """Gives the one that is working instead, if that does the same."""
    busy = (publications.c.project_id == new.project_id) & _WORKING
    with database.write() as connection:
        projects.lock(connection, new.project_id)
        row = connection.execute(_SELECT.where(busy | (publications.c.id == new.id))).first()
        if row is None:
            values = new.model_dump() | {"sealed_token": sealed_token}
            connection.execute(insert(publications).values(values))
            return new
    found = Publication(**row._mapping)
    if found.id == new.id or _does_the_same(found, new):
        return found
    raise ConflictError("The project is being published already. Wait for that, or cancel it.")


def _does_the_same(working: Publication, new: Publication) -> bool:
    same = ("revision_id", "private", "pages", "overwrite")
    named = new.repository in (working.repository, working.repository.rpartition("/")[2])
    return named and all(getattr(working, name) == getattr(new, name) for name in same)


def find(database: Database, publication_id: str) -> Publication | None:
    return next(iter(_where(database, publications.c.id == publication_id)), None)


@once_a_glance
def of_project(database: Database, project_id: str) -> list[Publication]:
    """Newest first."""
    return _where(database, publications.c.project_id == project_id)


def working(database: Database) -> list[Publication]:
    return _where(database, _WORKING)


def sealed_token(database: Database, publication_id: str) -> str | None:
    query = select(publications.c.sealed_token).where(publications.c.id == publication_id)
    with database.read() as connection:
        sealed: str | None = connection.scalar(query)
    return sealed


def change(database: Database, held: Publication, **values: Any) -> Publication:
    """Raises `Cancelled` if it has stopped, or another process holds it by now."""
    own = (publications.c.id == held.id) & (publications.c.worker == held.worker) & _WORKING
    with database.write() as connection:
        if not connection.execute(update(publications).where(own).values(values)).rowcount:
            raise Cancelled
    return held.model_copy(update={k: v for k, v in values.items() if k != "sealed_token"})


def stop(
    database: Database,
    held: Publication,
    state: Literal["done", "failed", "cancelled"],
    **values: Any,
) -> None:
    """The token is erased here."""
    change(database, held, state=state, activity="", sealed_token=None, **values)


def _where(database: Database, condition: ColumnElement[bool]) -> list[Publication]:
    with database.read() as connection:
        return [
            Publication(**row) for row in connection.execute(_SELECT.where(condition)).mappings()
        ]
