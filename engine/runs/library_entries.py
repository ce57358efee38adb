"""Tells the story of each revision: who asked for what, how it ended, and what it cost."""

from collections.abc import Sequence
from typing import Literal

from ..core.frozen import Frozen
from ..core.models import Usage
from ..core.records import Revision, Run
from ..core.report import Verdict
from ..pipeline.past import told_by
from ..store import chains, runs
from ..store.database import Database


class Entry(Frozen):
    revision: Revision
    before_id: str | None
    """The revision before it."""
    source: Literal["design", "blueprint", "change", "import", "hand"]
    """The job that made it. `hand` is an edit or a restore."""
    request: str
    """The user's words that led to it. Empty if none did."""
    summary: str
    """What a change says that it did."""
    steps: tuple[str, ...]
    """How its design differs, in plain sentences."""
    verdict: Verdict | None
    """Of the newest check of these very files."""
    usage: Usage | None
    """A run's cost stands at the revision that it ended with, and is None at its earlier ones."""
    seconds: float | None
    run_id: str | None


def entries(database: Database, project_id: str, limit: int | None, offset: int) -> list[Entry]:
    """Newest first."""
    own, chain = runs.of_projects(database, [project_id]), chains.of(database, project_id)
    trees = {revision.id: revision.tree for revision in chain}
    found = chain[::-1][offset:]
    verdicts = {
        trees[run.revision_id]: run.report.verdict
        for run in reversed(own)
        if run.report and run.revision_id
    }
    listed = []
    for place, revision in enumerate(found[:limit], 1):
        run = _maker(revision, own)
        last = run if run and run.revision_id == revision.id else None
        before = found[place] if place < len(found) else None
        # The run's later revisions are repairs.
        is_first = before is not None and before.run_id != revision.run_id
        told = told_by(database, run.id) if run and run.job == "change" and is_first else None
        listed.append(
            Entry(
                revision=revision,
                before_id=before.id if before else None,
                summary=told.summary if told else "",
                steps=told.steps if told else (),
                source=run.job if run and run.job != "check" and run.job != "recheck" else "hand",
                request=_request(run),
                verdict=verdicts.get(revision.tree, revision.verdict),
                usage=last.usage if last else None,
                seconds=last.seconds if last else None,
                run_id=run.id if run else None,
            )
        )
    return listed


def _maker(revision: Revision, own: Sequence[Run]) -> Run | None:
    if revision.run_id:
        return next((run for run in own if run.id == revision.run_id), None)
    # An import's revision is older than its run, and early stores did not name the run.
    makers = (run for run in own if run.job not in ("check", "recheck", "change"))
    return next((run for run in makers if run.revision_id == revision.id), None)


def _request(run: Run | None) -> str:
    if run and run.job == "change" and run.brief.change:
        return run.brief.change.request
    return run.brief.text if run and run.job == "design" else ""
