"""What a project's past means for a change: which requests stand, and what was proven before."""

from collections.abc import Sequence

from ..core.frozen import Frozen
from ..core.records import Revision, Run
from ..core.report import Report, RequirementResult
from ..store import chains, conflicts
from ..store.database import Database
from ..store.journal import RunLedger

_TOLD = "change:told"


class Told(Frozen):
    """What a change says of itself."""

    summary: str
    """What was done, or why nothing was."""
    steps: tuple[str, ...] = ()
    """How the design differs."""


def tell(database: Database, run_id: str, told: Told) -> None:
    RunLedger(database, run_id).keep(_TOLD, told.model_dump_json())


def told_by(database: Database, run_id: str) -> Told | None:
    kept = RunLedger(database, run_id).recall(_TOLD)
    return None if kept is None else Told.model_validate_json(kept)


def lineage(chain: Sequence[Revision], last: str | None = None) -> list[Revision]:
    """The revisions that led to `last`, or to the newest, without those that were undone."""
    lines: dict[str, list[Revision]] = {}
    line: list[Revision] = []
    for revision in chain:
        restored = lines.get(revision.tree) if revision.run_id is None else None
        line = lines[revision.tree] = [*(restored or line), revision]
        if revision.id == last:
            break
    return line


def open_conflicts(database: Database, project_id: str) -> list[conflicts.Stored]:
    chain = chains.of(database, project_id)
    undone = {revision.id for revision in chain} - {revision.id for revision in lineage(chain)}
    return conflicts.of(database, project_id, undone)


def requests_in(line: Sequence[Revision], runs: Sequence[Run]) -> tuple[str, ...]:
    """Oldest first."""
    changes = {run.id: run.brief.change for run in runs}
    made_by = dict.fromkeys(revision.run_id or "" for revision in line)
    return tuple(change.request for run_id in made_by if (change := changes.get(run_id)))


def last_report(line: Sequence[Revision], runs: Sequence[Run]) -> Report | None:
    """On the newest of these revisions that was really checked. `runs` are newest first."""
    reports = {
        run.revision_id: run.report
        for run in reversed(runs)
        if run.report and run.report.verdict != "unchecked"
    }
    return next((reports[r.id] for r in reversed(line) if r.id in reports), None)


def lost_proofs(before: Report | None, after: Report | None) -> list[str]:
    """A sentence for each requirement that was proven, and is not any more."""
    if before is None or after is None or after.verdict == "unchecked":
        return []
    now = {need.id: need for need in after.requirements}
    return [
        f"“{need.text}” was proven before this change, and {_fate(now.get(need.id))}."
        for need in before.requirements
        if need.status == "proven" and (need.id not in now or now[need.id].status != "proven")
    ]


def newly_unmet(before: Report | None, after: Report | None) -> list[str]:
    if before is None or after is None:
        return []
    known = {need.id for need in before.requirements}
    failed = [n.text for n in after.requirements if n.status == "failed" and n.id not in known]
    return [*(part for part in after.undelivered if part not in before.undelivered), *failed]


def _fate(need: RequirementResult | None) -> str:
    if need is None:
        return "is not a requirement any more"
    return "now fails its test" if need.status == "failed" else "is not proven any more"
