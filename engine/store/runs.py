"""Runs and their changes of state.

Every change names the attempt that it is for, and does nothing once that attempt is over. So a
process that was cancelled, or taken for dead, cannot disturb the one that carries on.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from ..core import telemetry
from ..core.brief import Brief
from ..core.errors import Cancelled, ConflictError, NotFoundError
from ..core.models import Caps, ModelChoice, Usage
from ..core.records import ACTIVE, Job, Project, Question, Revision, Run, RunState, Shot
from ..core.report import Report
from ..core.text import storable
from . import journal, limits, projects
from .database import Database
from .glancing import once_a_glance
from .tables import events, now, revisions, runs
from .tables import projects as project_rows

_PROGRESS = ("call", "phase", "check", "round")
NO_SUCH_RUN = (
    "There is no such run here. The link may be someone else's or from another installation, or "
    "its storage was cleared. The history lists the projects that exist."
)
_SELECT = select(*(runs.c[name] for name in Run.model_fields)).order_by(runs.c.created_at.desc())
# Every page asks these several times, and building one costs as much as running it.
_OF_PROJECTS = _SELECT.where(runs.c.project_id.in_(bindparam("ids", expanding=True)))
_OWNED = _SELECT.join_from(runs, project_rows).where(
    runs.c.id == bindparam("id"), project_rows.c.owner == bindparam("owner")
)


def create(
    database: Database,
    project: Project,
    *,
    job: Job,
    brief: Brief,
    choice: ModelChoice,
    caps: Caps,
    worker: str,
    operator: bool = False,
    sealed_key: str | None = None,
    blueprint: str | None = None,
    revision_id: str | None = None,
    run_id: str | None = None,
) -> Run:
    """A caller that gives the id can repeat itself, and still make only one run."""
    run_id = run_id or projects.new_id()
    with _once(), database.write() as connection:
        _refuse_if_busy(connection, project.id)
        connection.execute(
            insert(runs).values(
                id=run_id,
                project_id=project.id,
                job=job,
                brief=brief.model_dump(),
                blueprint=blueprint,
                choice=choice.model_dump(),
                operator=operator,
                caps=caps.model_dump(),
                sealed_key=sealed_key,
                state="queued",
                attempt=1,
                crashes=0,
                worker=worker,
                revision_id=revision_id,
                shots=[],
                usage=Usage().model_dump(),
                created_at=now(),
                earlier_seconds=0,
            )
        )
        return _locked(connection, run_id)


def get(database: Database, run_id: str) -> Run:
    found = _where(database, runs.c.id == run_id)
    if not found:
        raise NotFoundError(NO_SUCH_RUN)
    return found[0]


@once_a_glance
def of_projects(database: Database, project_ids: Sequence[str]) -> list[Run]:
    """Newest first."""
    with database.read() as connection:
        rows = connection.execute(_OF_PROJECTS, {"ids": list(project_ids)}).mappings()
        return [Run(**row) for row in rows]


@once_a_glance
def owned(database: Database, owner: str, run_id: str) -> Run:
    with database.read() as connection:
        row = connection.execute(_OWNED, {"id": run_id, "owner": owner}).mappings().first()
    if row is None:
        raise NotFoundError(NO_SUCH_RUN)
    return Run(**row)


def find(database: Database, run_id: str) -> Run | None:
    return next(iter(_where(database, runs.c.id == run_id)), None)


def of_owner(
    database: Database, owner: str, state: RunState | None, limit: int, offset: int
) -> list[tuple[Run, str]]:
    """Newest first, each with its project's name."""
    query = _SELECT.add_columns(project_rows.c.name).join_from(runs, project_rows)
    query = query.where(project_rows.c.owner == owner, *([runs.c.state == state] if state else []))
    with database.read() as connection:
        rows = connection.execute(query.limit(limit).offset(offset)).mappings()
        return [(Run(**{key: row[key] for key in Run.model_fields}), row["name"]) for row in rows]


def active_ids(database: Database) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(runs.c.id).where(runs.c.state.in_(ACTIVE))))


def unfinished_among(database: Database, run_ids: Collection[str]) -> set[str]:
    """Those that exist, and may yet have another attempt."""
    unfinished = (runs.c.state != "done") | runs.c.error.is_not(None)
    with database.read() as connection:
        return set(connection.scalars(select(runs.c.id).where(runs.c.id.in_(run_ids), unfinished)))


def revisions_like(database: Database, revision: Revision) -> set[str]:
    """The ids of its project's revisions that have the same files, to which one report applies."""
    same = (revisions.c.project_id == revision.project_id) & (revisions.c.tree == revision.tree)
    with database.read() as connection:
        return set(connection.scalars(select(revisions.c.id).where(same)))


def active(database: Database) -> list[Run]:
    return _where(database, runs.c.state.in_(ACTIVE))


def is_current(database: Database, run: Run) -> bool:
    """Whether this attempt is still the one that should be working."""
    same = (runs.c.id == run.id) & (runs.c.attempt == run.attempt) & runs.c.state.in_(ACTIVE)
    with database.read() as connection:
        return connection.scalar(select(runs.c.id).where(same)) is not None


def sealed_key(database: Database, run_id: str) -> str | None:
    with database.read() as connection:
        sealed: str | None = connection.scalar(select(runs.c.sealed_key).where(runs.c.id == run_id))
    return sealed


def begin(database: Database, run: Run) -> None:
    with _changing(database, run) as (connection, stored):
        if stored.state == "queued":
            text = "Started" if run.attempt == 1 else "Resumed"
            _move(connection, stored, "running", text, active_since=now())


def set_brief(database: Database, run: Run, brief: Brief) -> None:
    with _changing(database, run) as (connection, _):
        connection.execute(update(runs).where(runs.c.id == run.id).values(brief=brief.model_dump()))


def add_revision(
    database: Database, run: Run, tree: str, note: str, frame: str | None = None
) -> str:
    """The id of the run's revision, which is made unless an earlier attempt has made it."""
    with _changing(database, run) as (connection, stored):
        if stored.revision_id:
            return stored.revision_id
        made = projects.add_revision(
            connection, run.project_id, tree=tree, frame=frame or tree, note=note, run_id=run.id
        )
        connection.execute(update(runs).where(runs.c.id == run.id).values(revision_id=made.id))
        return made.id


def advance(
    database: Database,
    run: Run,
    *,
    tree: str,
    frame: str,
    note: str,
    report: Report,
    shots: Sequence[Shot],
) -> str:
    """Make `tree` the run's revision, together with its report. Gives the revision's id.

    A repeated step comes by the same trees again, and finds the revisions that it made of them.
    """
    made = (revisions.c.project_id == run.project_id) & (revisions.c.run_id == run.id)
    same = made & (revisions.c.tree == tree) & (revisions.c.note == note)
    with _changing(database, run) as (connection, _):
        revision_id: str = (
            connection.scalar(select(revisions.c.id).where(same))
            or projects.add_revision(
                connection, run.project_id, tree=tree, frame=frame, note=note, run_id=run.id
            ).id
        )
        _record(connection, run, revision_id, report, shots)
        return revision_id


def set_report(database: Database, run: Run, report: Report, shots: Sequence[Shot]) -> None:
    with _changing(database, run) as (connection, stored):
        _record(connection, run, stored.revision_id, report, shots)


def _record(
    connection: Connection, run: Run, revision_id: str | None, report: Report, shots: Sequence[Shot]
) -> None:
    evidence = {"report": report.model_dump(), "shots": [shot.model_dump() for shot in shots]}
    this_run, checked = runs.c.id == run.id, revisions.c.id == revision_id
    connection.execute(update(runs).where(this_run).values(revision_id=revision_id, **evidence))
    connection.execute(update(revisions).where(checked).values(verdict=report.verdict))


def ask(database: Database, run: Run, question: Question) -> None:
    """Pause for an answer. The key is kept, since the run is about to go on."""
    with suppress(Cancelled), _changing(database, run) as (connection, stored):
        clock = {"active_since": None, "earlier_seconds": stored.seconds}
        asked = {"question": question.model_dump(), "error": storable(question.text)}
        _move(connection, stored, "paused", question.text, **asked, **clock)


def stop(
    database: Database,
    run: Run,
    state: Literal["paused", "cancelled", "done"],
    error: str | None = None,
) -> None:
    """The key is erased here, so a resume has to bring it again."""
    with suppress(Cancelled), database.write() as connection:
        stored = _locked(connection, run.id)
        withdrawn = stored.question is not None and state == "cancelled"
        if (stored.active or withdrawn) and stored.attempt == run.attempt:
            clock = {"active_since": None, "earlier_seconds": stored.seconds}
            text = error or state.capitalize()
            _move(
                connection,
                stored,
                state,
                text,
                error=error and storable(error),
                sealed_key=None,
                question=None,
                **clock,
            )
            telemetry.verdict(run.id, _locked(connection, run.id).verdict)


def reopen(
    database: Database,
    run: Run,
    *,
    worker: str,
    choice: ModelChoice,
    caps: Caps,
    sealed_key: str | None,
) -> Run | None:
    """The next attempt of a run that the user resumes."""
    values = {"choice": choice.model_dump(), "caps": caps.model_dump(), "sealed_key": sealed_key}
    return _next_attempt(database, run, "Waiting to resume", worker=worker, crashes=0, **values)


def take_over(database: Database, run: Run, worker: str, crashes: int | None = None) -> Run | None:
    """The next attempt of a run whose process is gone. It is first in the line."""
    crashes = crashes_if_lost(database, run) if crashes is None else crashes
    text = "Its process ended; picking it up"
    return _next_attempt(database, run, text, worker=worker, crashes=crashes, queued_at=None)


def hand_over(database: Database, run: Run, worker: str) -> Run | None:
    """The next attempt of a run that its process gives up in good order."""
    return _next_attempt(database, run, "Handed over; picking it up", worker=worker, queued_at=None)


def crashes_if_lost(database: Database, run: Run) -> int:
    """How often in a row its process will have died at the same point, if it has died now."""
    if run.state == "queued":
        return run.crashes
    own = events.c.run_id == run.id
    began = select(events.c.number).where(own, events.c.key == f"running:{run.attempt}")
    # A repeated step adds none of these kinds, so any one is progress.
    news = (
        own
        & (events.c.number > began.correlate(None).scalar_subquery())
        & events.c.kind.in_(_PROGRESS)
    )
    with database.read() as connection:
        return 1 if connection.scalar(select(events.c.number).where(news)) else run.crashes + 1


def _next_attempt(database: Database, run: Run, text: str, **values: Any) -> Run | None:
    """None if the run has moved on since the caller read it."""
    with suppress(Cancelled), database.write() as connection:
        projects.lock(connection, run.project_id)
        stored = _locked(connection, run.id)
        if (stored.attempt, stored.active) != (run.attempt, run.active) or stored.finished:
            return None
        if stored.active and stored.worker != run.worker:
            return None
        if not stored.active and not stored.question:
            _refuse_if_busy(connection, run.project_id)
        seconds = stored.earlier_seconds
        if stored.active_since:
            # A process that died worked until its last event.
            last = select(func.max(events.c.at)).where(events.c.run_id == run.id)
            seconds += (connection.execute(last).scalar_one() - stored.active_since).total_seconds()
        following = stored.model_copy(update={"attempt": stored.attempt + 1})
        values |= {"attempt": following.attempt, "active_since": None, "earlier_seconds": seconds}
        _move(connection, following, "queued", text, error=None, question=None, **values)
        return _locked(connection, run.id)
    return None


def _move(connection: Connection, run: Run, state: RunState, text: str, **values: Any) -> None:
    connection.execute(update(runs).where(runs.c.id == run.id).values(state=state, **values))
    journal.append(connection, run.id, f"{state}:{run.attempt}", "state", text, {"state": state})


@contextmanager
def _changing(database: Database, run: Run) -> Iterator[tuple[Connection, Run]]:
    with database.write() as connection:
        projects.lock(connection, run.project_id)
        stored = _locked(connection, run.id)
        if not stored.active or stored.attempt != run.attempt:
            raise Cancelled
        yield connection, stored


@contextmanager
def _once() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise ConflictError(
            "This run was started already, or its project is gone. Look at the history."
        ) from None


def _refuse_if_busy(connection: Connection, project_id: str) -> None:
    projects.lock(connection, project_id)
    unfinished = runs.c.state.in_(ACTIVE) | runs.c.question.is_not(None)
    busy = (runs.c.project_id == project_id) & unfinished
    if connection.scalar(select(runs.c.id).where(busy)):
        raise ConflictError(
            "This project already has a run that is not finished. Resume it, wait for it or "
            "cancel it first."
        )
    limits.admit_run(connection)


def _locked(connection: Connection, run_id: str) -> Run:
    query = _SELECT.where(runs.c.id == run_id).with_for_update()
    if (row := connection.execute(query).mappings().first()) is None:
        raise Cancelled("The run has been deleted.")
    return Run(**row)


def _where(database: Database, condition: ColumnElement[bool]) -> list[Run]:
    with database.read() as connection:
        return [Run(**row) for row in connection.execute(_SELECT.where(condition)).mappings()]
