"""Projects, revisions and runs, as every room and door sees them."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import JsonValue

from .brief import Brief, Kind
from .frozen import Frozen
from .models import Caps, ModelChoice, Usage
from .report import Report, Verdict

RunState = Literal["queued", "running", "paused", "cancelled", "done"]
ACTIVE: tuple[RunState, ...] = ("queued", "running")
Job = Literal["design", "blueprint", "check", "recheck", "change", "import"]
"""Where a run starts: at a description, at a given blueprint, or else at a stored revision.

A `recheck` that leaves anything out has no report."""
BUILDS: tuple[Job, ...] = ("design", "blueprint", "import")


class Project(Frozen):
    id: str
    owner: str
    name: str
    title: str
    kind: Kind
    created_at: datetime


class Revision(Frozen):
    id: str
    project_id: str
    number: int
    note: str
    tree: str
    """The hash of its listing."""
    frame: str
    """The hash of the listing as rendered, before any agent or user changed it."""
    created_at: datetime
    run_id: str | None = None
    """The run that made it. An edit and a restore have none."""
    verdict: Verdict | None = None


class Shot(Frozen):
    """A stored screenshot."""

    title: str
    device: Literal["laptop", "phone"]
    blob: str


class Question(Frozen):
    """What a paused run needs its user to decide."""

    sort: Literal["clarify", "review", "drop"]
    key: str
    """Unique within the run."""
    text: str
    data: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies it)

    @property
    def answer_key(self) -> str:
        return f"answer:{self.key}"


class Run(Frozen):
    id: str
    project_id: str
    job: Job
    brief: Brief
    blueprint: str | None
    """The hash of the blueprint that the user gave."""
    choice: ModelChoice
    operator: bool
    """Whether the owner of the environment, rather than a visitor, started it."""
    caps: Caps
    state: RunState
    error: str | None
    attempt: int
    """Rises with each resume. Only the current attempt may end the run."""
    crashes: int
    worker: str
    """The process that queued the current attempt."""
    revision_id: str | None
    report: Report | None
    shots: tuple[Shot, ...]
    usage: Usage
    created_at: datetime
    active_since: datetime | None
    earlier_seconds: float
    question: Question | None = None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def finished(self) -> bool:
        """It went through all its phases. A run that ended in an error can be resumed."""
        return self.state == "done" and self.error is None

    @property
    def needs_model(self) -> bool:
        """The built-in model's part in a web app ends with its design."""
        designs_only = self.brief.kind == "webapp" and self.choice.provider == "builtin"
        if self.job == "change":
            return True
        return self.job == "design" and (self.revision_id is None or not designs_only)

    @property
    def seconds(self) -> float:
        """Time spent working, without the pauses."""
        if self.active_since is None:
            return self.earlier_seconds
        return self.earlier_seconds + (datetime.now(UTC) - self.active_since).total_seconds()

    @property
    def verdict(self) -> Verdict | None:
        if self.state != "done":
            return None
        if self.job == "recheck" and not (self.report or self.error):
            return "unchecked"
        return self.report.verdict if self.report and not self.error else "failed"


class Draft(Frozen):
    """An edit that is not yet part of a revision."""

    path: str
    text: str
    base: str
    """The hash of the file that the edit started from."""


class FixPattern(Frozen):
    """What once cured a finding."""

    finding: str
    """Normalised, so that the same fault in another project reads the same."""
    cure: str
