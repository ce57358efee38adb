"""Revisions whose files come from elsewhere: an earlier revision, another project or a ZIP."""

from collections.abc import Sequence

from sqlalchemy import func, insert, select, update

from ..core.errors import ConflictError, InputError
from ..core.models import Usage
from ..core.records import ACTIVE, Revision, Run
from . import journal, projects
from .database import Database
from .tables import events, now, revisions, runs


def restore(database: Database, latest: Revision, wanted: Revision, note: str) -> Revision:
    """A child of `latest` with the tree and frame of `wanted`.

    Drafts are left as they are. So are conflicts: each counts only while its revision stands.
    """
    project_id = latest.project_id
    with database.write() as connection:
        projects.lock(connection, project_id)
        unfinished = runs.c.state.in_(ACTIVE) | runs.c.question.is_not(None)
        if connection.scalar(select(runs.c.id).where(runs.c.project_id == project_id, unfinished)):
            raise ConflictError(
                "The project is being worked on. Wait for that to finish, or cancel it, and then "
                "go back."
            )
        last = select(func.max(revisions.c.number)).where(revisions.c.project_id == project_id)
        if connection.scalar(last) != latest.number:
            raise ConflictError("The project has just changed. Look at its history and try again.")
        if (wanted.tree, wanted.frame) == (latest.tree, latest.frame):
            raise InputError(f"The project's files are already those of revision {wanted.number}.")
        made = projects.add_revision(
            connection, project_id, tree=wanted.tree, frame=wanted.frame, note=note
        )
        same = revisions.c.id == made.id
        connection.execute(update(revisions).where(same).values(verdict=wanted.verdict))
        return made.model_copy(update={"verdict": wanted.verdict})


def begin(database: Database, project_id: str, *, tree: str, frame: str, note: str) -> Revision:
    with database.write() as connection:
        return projects.add_revision(connection, project_id, tree=tree, frame=frame, note=note)


def adopt_check(database: Database, revision: Revision, model: Run) -> str:
    """A finished import of `revision`, with the brief, model and report of `model`, and no cost."""
    assert model.report
    copy = model.model_copy(
        update={
            "id": projects.new_id(),
            "project_id": revision.project_id,
            "revision_id": revision.id,
            "job": "import",
            "blueprint": None,
            "state": "done",
            "error": None,
            "question": None,
            "attempt": 1,
            "crashes": 0,
            "usage": Usage(),
            "created_at": now(),
            "active_since": None,
            "earlier_seconds": 0,
        }
    )
    with database.write() as connection:
        connection.execute(insert(runs).values(copy.model_dump()))
        checked = update(revisions).where(revisions.c.id == revision.id)
        connection.execute(checked.values(verdict=model.report.verdict))
    return copy.id


def keep_notices(database: Database, run_id: str, texts: Sequence[str]) -> None:
    with database.write() as connection:
        for number, text in enumerate(texts):
            journal.append(connection, run_id, f"import:{number}", "notice", text, {})


def notices(database: Database, run_id: str) -> list[str]:
    own = (events.c.run_id == run_id) & events.c.key.startswith("import:")
    with database.read() as connection:
        return list(connection.scalars(select(events.c.text).where(own).order_by(events.c.number)))
