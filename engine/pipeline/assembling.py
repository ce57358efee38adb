"""The integrator: makes a whole repository of what agents wrote, with no model."""

import re

from ..core.report import Report
from ..core.tree import File, Tree, digest
from ..stacks.plan import Plan
from ..stacks.written import stack_of
from ..store import blobs
from .work import Work

FIRST_NOTE = "Built from a description"
_UNWRITTEN = " was planned, but no model wrote it."


def assemble(work: Work, plan: Plan, files: Tree, report: Report | None = None) -> dict[str, File]:
    """`files` may be a whole repository, whose frame is made anew. `report` is the last one."""
    stack = stack_of(plan.kind)
    written = {
        path: file
        for path, file in files.items()
        if file.origin != "frame" and not stack.is_frame_path(path)
    }
    plan, written, mends = stack.mend(plan, written, report)
    for mend in mends:
        work.notify("mend", mend)
    undelivered = [part for part in plan.undelivered if not part.endswith(_UNWRITTEN)]
    undelivered += [file.path + _UNWRITTEN for file in plan.files if file.path not in written]
    plan = plan.model_copy(update={"undelivered": tuple(undelivered)})
    return stack.integrate(plan, written, _lock(work, plan))


def versions_for(work: Work, plan: Plan) -> dict[str, str]:
    """Of the plan's packages, so that a writer knows which of their APIs to write for."""
    from packaging.utils import canonicalize_name

    pins = dict(re.findall(r"^([\w.-]+)==([^\s;]+)", _lock(work, plan) or "", re.MULTILINE))
    return {
        package: pins.get(canonicalize_name(re.split(r"[^\w.-]", package)[0]), "")
        for package in plan.packages
    }


def put_with_frame(work: Work, tree: Tree, frame: Tree | None = None) -> tuple[str, str]:
    """Stores the tree, and apart the files of its frame. Gives both hashes."""
    frame = frame or {path: file for path, file in tree.items() if file.origin == "frame"}
    return blobs.put_tree(work.database, tree), blobs.put_tree(work.database, frame)


def _lock(work: Work, plan: Plan) -> str | None:
    """Kept for the run, so that a release in the meantime changes no prompt and no revision."""
    if plan.kind != "python":
        return None
    from ..verify.python.locking import lock_packages

    key = f"lock:{digest(ascii([sorted(plan.packages), plan.postgres]).encode())}"
    if (lock := work.ledger.recall(key)) is None:
        work.notify("activity", "Choosing the versions of its packages")
        if lock := lock_packages(plan, settings=work.settings, cancel=work.cancel):
            work.ledger.keep(key, lock)
    return lock
