"""What callers get. These forms are a contract: see docs/rest.md."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from ..core.brief import Kind
from ..core.data import Loaded
from ..core.events import EventKind
from ..core.models import Usage
from ..core.records import Job as Origin
from ..core.records import Run, RunState
from ..core.report import Report, Verdict


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Job(Reply):
    job_id: str
    name: str
    """The project's."""
    type: Literal["build", "change", "check", "import"]
    state: RunState
    place: int | None
    """Null unless it waits for a worker. 1 is next."""
    kind: Kind | None
    """Null until it has been inferred."""
    verdict: Verdict | None
    """Null unless the state is `done`."""
    error: str | None
    """Why it failed or paused, or why it stands still."""
    created_at: datetime
    seconds: float
    """Spent working, without the pauses."""
    usage: Usage


class LogLine(Reply):
    number: int
    at: datetime
    kind: EventKind
    text: str


class Asked(Reply):
    sort: str
    """`drop` is answered by resuming with `allow_data_loss`, and others in the dashboard."""
    text: str
    data: dict[str, JsonValue]


class JobInFull(Job):
    question: Asked | None
    """What a paused job is waiting to be told."""
    summary: str
    """Of a change: what was done, or why nothing was."""
    report: Report | None
    """Each check has the `log` of the commands that it ran."""
    data: tuple[Loaded, ...]
    """What became of each table that a web app was given."""
    logs: list[LogLine]
    more_logs: bool
    """For the rest, ask again with `after` set to the last line's number."""


class JobList(Reply):
    jobs: list[Job]


class Taken(Reply):
    status: Literal["accepted", "ok"] = Field(description="`ok` answers a repeat.")


class RoundState(Reply):
    job_id: str = Field(validation_alias="id")
    """Of its build or change, once that has begun."""
    email: str
    task: str
    round: int
    nonce: str
    state: Literal["waiting", "building", "publishing", "published", "failed"]
    error: str | None
    notes: tuple[str, ...]
    repo_url: str | None
    commit_sha: str | None
    pages_url: str | None
    callback: Literal["pending", "delivered", "abandoned"]
    callback_tries: int
    callback_error: str | None
    created_at: datetime


class RoundList(Reply):
    rounds: list[RoundState]


_TYPES: dict[Origin, str] = {"design": "build", "blueprint": "build", "recheck": "check"}


def job_of(run: Run, name: str, verdict: Verdict | None, place: int | None) -> Job:
    return Job.model_validate(
        {
            "job_id": run.id,
            "name": name,
            "type": _TYPES.get(run.job, run.job),
            "state": run.state,
            "place": place if run.state == "queued" else None,
            "kind": run.brief.kind,
            "verdict": verdict,
            "error": run.error,
            "created_at": run.created_at,
            "seconds": round(run.seconds, 1),
            "usage": run.usage,
        }
    )
