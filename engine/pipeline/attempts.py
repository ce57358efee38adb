"""A checked tree, and which of two is the better."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from ..agents.repair import findings_of
from ..agents.stuck import Move, signature
from ..core.frozen import Frozen
from ..core.recheck import Recheck
from ..core.records import Shot
from ..core.report import Finding, Report
from ..core.tree import Tree, tree_digest
from ..stacks.plan import BLUEPRINT_PATH, Plan
from ..stacks.reading import read_design
from ..stacks.webapp.blueprint import Blueprint
from ..verify.rechecking import carry, choose
from ..verify.spared import Spared
from .work import Work

Design = TypeVar("Design", Plan, Blueprint, None)
"""None is that of a project that others wrote."""
Form = TypeVar("Form", Plan, Blueprint)
_VERDICTS = ("failed", "unchecked", "runs", "verified")


class _Checked(Frozen):
    report: Report
    shots: tuple[Shot, ...]


class _Rechecked(_Checked):
    carried: tuple[str, ...]


@dataclass(frozen=True)
class Attempt(Generic[Design]):
    tree: Tree
    plan: Design
    report: Report
    shots: tuple[Shot, ...]
    carried: tuple[str, ...] = ()
    """The checks in `report` that were not run on this tree. Such an attempt is never the last."""

    @property
    def executed(self) -> Report:
        return Recheck(assumed=self.report, carried=self.carried).executed

    @cached_property
    def findings(self) -> list[Finding]:
        if self.plan is None:
            failed = (check for check in self.report.checks if check.status == "failed")
            return list(dict.fromkeys(finding for check in failed for finding in check.findings))
        return findings_of(self.report, self.plan, self.tree)

    @property
    def move(self) -> Move:
        return Move(tree_digest(self.tree), signature(self.findings))

    @property
    def merit(self) -> tuple[int, ...]:
        """Checks count before findings: one failure hides all those that would come after it."""
        statuses = [need.status for need in self.report.requirements]
        return (
            _VERDICTS.index(self.report.verdict),
            sum(check.status == "passed" for check in self.report.checks),
            -len(self.plan.undelivered if self.plan else ()),
            -statuses.count("failed"),
            statuses.count("proven"),
            -len(self.findings),
        )


def attempt(work: Work, tree: Tree, form: type[Form]) -> Attempt[Form]:
    return checked(work, tree, read_design(form, tree[BLUEPRINT_PATH].data, BLUEPRINT_PATH))


def attempt_after(work: Work, tree: Tree, base: Attempt[Blueprint]) -> Attempt[Blueprint]:
    """What the edit of `base` cannot affect runs last, and not at all if a fault is left."""
    plan = read_design(Blueprint, tree[BLUEPRINT_PATH].data, BLUEPRINT_PATH)
    digest = tree_digest(tree)
    key, full = f"recheck:{digest}:{tree_digest(base.tree)}", f"check:{digest}"
    if (kept := work.ledger.recall(key)) is not None:
        found = _Rechecked.model_validate_json(kept)
        return Attempt(tree, plan, found.report, found.shots, found.carried)
    spared = Spared(choose("webapp", base.tree, base.report, tree).checks, unless_sound=True)
    if not spared.checks or work.ledger.recall(full) is not None:
        return checked(work, tree, plan)
    report, shots = work.check(tree, "webapp", draft=True, spared=spared)
    whole = carry(report, base.report, spared)
    if whole.is_full and report.verdict != "unchecked":
        work.ledger.keep(full, _Checked(report=report, shots=shots).model_dump_json())
    elif report.verdict != "unchecked":
        found = _Rechecked(report=whole.assumed, shots=shots, carried=whole.carried)
        work.ledger.keep(key, found.model_dump_json())
    return Attempt(tree, plan, whole.assumed, shots, whole.carried)


def checked(work: Work, tree: Tree, plan: Design) -> Attempt[Design]:
    """A tree is checked once in a run. Else a repeated step would meet new findings, and pay."""
    key = f"check:{tree_digest(tree)}"
    if (kept := work.ledger.recall(key)) is not None:
        found = _Checked.model_validate_json(kept)
    else:
        report, shots = work.check(tree, plan.kind if plan else work.run.brief.kind, draft=True)
        found = _Checked(report=report, shots=shots)
        # What the machine lacked may be there after a resume.
        if report.verdict != "unchecked":
            work.ledger.keep(key, found.model_dump_json())
    return Attempt(tree, plan, found.report, found.shots)
