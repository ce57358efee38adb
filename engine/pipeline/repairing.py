"""verify ⇄ repair of a Python project or a site: fixes with no model first, then an agent's."""

from dataclasses import dataclass, field
from functools import partial

from ..agents import qa
from ..agents.excerpts import without_code
from ..agents.repair import PACKAGES_PATH, repair, with_packages
from ..agents.tasks import Crew, Result
from ..core.tree import Tree, tree_digest
from ..stacks.plan import ACCEPTANCE_PATH, Plan
from ..verify.machine import open_machine
from .assembling import assemble
from .attempts import Attempt, attempt
from .rounds import Rounds
from .work import Work


def check_and_repair(work: Work, tree: Tree) -> str:
    """Gives the id of the best revision."""
    first = attempt(work, tree, Plan)
    with work.crew() as crew:
        return _Repairs(work, first, crew).run()


@dataclass
class _Repairs(Rounds[Plan]):
    crew: Crew
    strengthened: bool = False
    invented: set[str] = field(default_factory=set)

    def _rounds(self, rounds: int) -> str:
        for number in range(1, rounds + 1):
            self._mend()
            if not self.base.findings:
                if not self._strengthen():
                    return ""
            elif why := self._repair(number):
                return f"Repair is stuck, and stopped in round {number}: {why}."
        self._mend()
        return f"Repair stopped at its limit of rounds, which is {rounds}."

    def _mend(self) -> None:
        base = self.base
        if not base.findings:
            return
        if base.plan.kind == "python":
            from ..stacks.python.source import invented_packages

            self.invented |= invented_packages(base.report)
        tree = assemble(self.work, base.plan, base.tree, base.report)
        if tree_digest(tree) != tree_digest(base.tree):
            self._weigh(attempt(self.work, tree, Plan), "Mended with no model")

    def _repair(self, number: int) -> str:
        """Why it is stuck, if it is."""
        work, base = self.work, self.base
        result = repair(
            work.run.brief,
            base.plan,
            base.tree,
            base.report,
            self.crew,
            number=number,
            earlier=self.earlier,
            patterns=self._known_cures(base.findings),
            invented=self.invented,
            machine=partial(open_machine, base.tree, base.plan.kind, work.settings, work.cancel),
        )
        if not result.changes and not result.dispute:
            return result.stopped or "it changed nothing"
        note = f"Repair {number}" + (f": {result.summary[:200]}" if result.summary else "")
        tree, plan = result.applied_to(base.tree), base.plan
        if PACKAGES_PATH in result.changes:
            plan = with_packages(plan, tree)
        if result.dispute:
            candidate = self._after_dispute(result, plan, tree, note)
        else:
            candidate = attempt(work, assemble(work, plan, tree), Plan)
            self._weigh(candidate, note)
        return self._reflect(number, base, candidate, result)

    def _after_dispute(self, result: Result, plan: Plan, tree: Tree, note: str) -> Attempt[Plan]:
        """QA's ruling stands, and is in the report, whatever becomes of the repair beside it."""
        work, base, dispute = self.work, self.base, result.dispute
        assert dispute
        failure = next((f.message for f in base.findings if dispute.test in f.message), "")
        ruling, sentence = qa.rule_on(
            dispute, work.run.brief, base.plan, base.tree, without_code(failure), self.crew
        )
        work.notify("notice", sentence)
        if not ruling.changes:
            self.earlier.append(f"QA kept {dispute.test}, so make it pass. {ruling.summary}")

        def ruled(plan: Plan, files: Tree) -> Attempt[Plan]:
            noted = plan.model_copy(update={"disputes": (sentence[:600],)})
            return attempt(work, assemble(work, noted, ruling.applied_to(files)), Plan)

        kept = candidate = ruled(plan, tree)
        if candidate.merit < base.merit and result.changes:
            kept = max(candidate, ruled(base.plan, base.tree), key=lambda tried: tried.merit)
        self._adopt(kept, note)
        return candidate

    def _strengthen(self) -> bool:
        """Once, QA may add tests for requirements whose own pass but prove nothing."""
        work, base = self.work, self.base
        weak = [n for n in base.report.requirements if n.status == "unproven" and n.met_by]
        able = not self.crew.model.profile.grammar and ACCEPTANCE_PATH in base.tree
        if self.strengthened or not weak or not able or base.report.verdict != "runs":
            return False
        self.strengthened = True
        result = qa.strengthen(work.run.brief, base.plan, base.tree, weak, self.crew)
        if result.stopped or not result.changes:
            return False
        candidate = attempt(work, assemble(work, base.plan, result.applied_to(base.tree)), Plan)
        if candidate.report.verdict == "failed":
            self._announce("QA added tests", candidate, kept=False)
            return False
        # A new test that fails has found something, so it is kept.
        self._adopt(candidate, "QA added tests")
        return True
