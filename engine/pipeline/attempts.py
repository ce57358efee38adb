"""A checked tree, and which of two is the better."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from ..agents.repair import findings_of
from ..agents.stuck import Move, signature
from ..core.frozen import Frozen
from ..core.records import Shot
from ..core.report import Finding, Report
from ..core.tree import Tree, tree_digest
from ..stacks.plan import BLUEPRINT_PATH, Plan
from ..stacks.reading import read_design
from ..stacks.webapp.blueprint import Blueprint
from .work import Work

Design = TypeVar("Design", Plan, Blueprint, None)
"""None is that of a project that others wrote."""
Form = TypeVar("Form", Plan, Blueprint)
_VERDICTS = ("failed", "unchecked", "runs", "verified")


class _Checked(Frozen):
    report: Report
    shots: tuple[Shot, ...]


@dataclass(frozen=True)
class Attempt(Generic[Design]):
    tree: Tree
    plan: Design
    report: Report
    shots: tuple[Shot, ...]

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
