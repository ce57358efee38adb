"""The quick check after an edit by hand. What it finds is kept beside the run, not as its report,
so that no verdict, ZIP or publication can rest on a result that was carried over."""

from ..core.recheck import Recheck
from ..core.records import Run
from ..core.report import Report
from ..core.tree import Tree, tree_digest
from ..store import runs
from ..store.database import Database
from ..store.journal import RunLedger
from .work import Work

_KEY = "recheck"


def rechecked_by(database: Database, run: Run) -> Recheck | None:
    kept = RunLedger(database, run.id).recall(_KEY) if run.job == "recheck" else None
    return None if kept is None else Recheck.model_validate_json(kept)


def recheck(work: Work, revision_id: str) -> bool:
    """False, with nothing done, if nothing can be left out. Then it must be checked in full."""
    from ..verify.rechecking import choose, recheck_tree
    from ..verify.spared import NOTHING

    tree, kind = work.tree(revision_id), work.run.brief.kind
    before, earlier = _last_results(work)
    # Whoever checks the same files again wants more than the same answer.
    if earlier is None or kind is None or tree_digest(before) == tree_digest(tree):
        return False
    if (spared := choose(kind, before, earlier, tree)) == NOTHING:
        return False
    found = recheck_tree(
        tree,
        earlier,
        spared,
        settings=work.settings,
        notify=work.notify,
        cancel=work.cancel,
        kind=kind,
        test=work.run.brief.test,
    )
    work.ledger.keep(_KEY, found.model_dump_json())
    return True


def _last_results(work: Work) -> tuple[Tree, Report | None]:
    """Of the newest check that the machine could run, with the files that they are about."""
    for run in runs.of_projects(work.database, [work.run.project_id]):
        if run.id == work.run.id or not (run.finished and run.revision_id):
            continue
        found = rechecked_by(work.database, run)
        report = found.assumed if found else run.report
        if report and report.verdict != "unchecked":
            return work.tree(run.revision_id), report
    return {}, None
