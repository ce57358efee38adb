"""verify ⇄ repair of a Python project or a site: fixes with no model first, then an agent's."""

from dataclasses import dataclass, field, replace
from functools import partial

from ..agents import qa
from ..agents.changing import change_project
from ..agents.excerpts import without_code
from ..agents.repair import PACKAGES_PATH, repair, with_packages
from ..agents.stuck import signature
from ..agents.tasks import Crew, Result
from ..core.report import Finding, Report
from ..core.tree import Tree, tree_digest
from ..stacks.plan import ACCEPTANCE_PATH, BLUEPRINT_PATH, Plan
from ..verify.machine import open_machine
from .assembling import assemble
from .attempts import Attempt, attempt, checked
from .growing import Growth
from .landing import locked_in
from .rounds import Rounds
from .work import Work

_MOST_FINDINGS = 25


def check_and_repair(work: Work, tree: Tree, change: Growth | None = None) -> str:
    """Gives the id of the best revision."""
    with work.crew() as crew:
        if change and BLUEPRINT_PATH not in tree:
            return _Planless(work, checked(work, tree, None), change, crew).run()
        return _Repairs(work, attempt(work, tree, Plan), change, crew).run()


@dataclass
class _Repairs(Rounds[Plan]):
    crew: Crew
    strengthened: bool = False
    invented: set[str] = field(default_factory=set)

    def _rounds(self, rounds: int) -> str:
        for number in range(1, rounds + 1):
            self._mend()
            if not self._left(self.base):
                if not self._strengthen():
                    return ""
            elif why := self._repair(number):
                return f"Repair is stuck, and stopped in round {number}: {why}."
        self._mend()
        return f"Repair stopped at its limit of rounds, which is {rounds}."

    def _assemble(self, tree: Tree, plan: Plan, files: Tree, report: Report | None = None) -> Tree:
        """`files` is `tree`, edited."""
        if self.change:
            return self.change.regrow(tree, plan, files, report)
        return assemble(self.work, plan, files, report)

    def _try(self, base: Attempt[Plan], plan: Plan, files: Tree) -> Attempt[Plan]:
        return attempt(self.work, self._assemble(base.tree, plan, files), Plan)

    def _final(self, files: Tree) -> Attempt[Plan]:
        if self.change:
            return self._try(self.best, self.best.plan, files)
        return attempt(self.work, files, Plan)

    def _mend(self) -> None:
        base = self.base
        if not self._left(base):
            return
        if base.plan.kind == "python":
            from ..stacks.python.source import invented_packages

            self.invented |= invented_packages(base.report)
        tree = self._assemble(base.tree, base.plan, base.tree, base.report)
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
            locked=locked_in(work),
            asked=self._asked,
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
            candidate = self._try(base, plan, tree)
            self._weigh(candidate, note)
        return self._reflect(number, base, candidate, result)

    def _after_dispute(self, result: Result, plan: Plan, tree: Tree, note: str) -> Attempt[Plan]:
        """QA's ruling stands, and is in the report, whatever becomes of the repair beside it."""
        work, base, dispute = self.work, self.base, result.dispute
        assert dispute
        failure = next((f.message for f in base.findings if dispute.test in f.message), "")
        if self._tests_are_locked:
            ruling = Result(changes={})
            sentence = f"Repair disputed {dispute.test}, which stays because its file is locked."
        else:
            ruling, sentence = qa.rule_on(
                dispute, self._whole_brief, base.plan, base.tree, without_code(failure), self.crew
            )
        work.notify("notice", sentence)
        if not ruling.changes:
            self.earlier.append(f"QA kept {dispute.test}, so make it pass. {ruling.summary}")

        def ruled(plan: Plan, files: Tree) -> Attempt[Plan]:
            noted = plan.model_copy(update={"disputes": (sentence[:600],)})
            return self._try(base, noted, ruling.applied_to(files))

        kept = candidate = ruled(plan, tree)
        if candidate.merit < base.merit and result.changes:
            kept = max(candidate, ruled(base.plan, base.tree), key=lambda tried: tried.merit)
        self._adopt(kept, note)
        return candidate

    def _strengthen(self) -> bool:
        """Once, QA may add tests for requirements whose own pass but prove nothing."""
        base, weak = self.base, self._weak()
        able = not self.crew.model.profile.grammar and ACCEPTANCE_PATH in base.tree
        if self.strengthened or not weak or not able or base.report.verdict != "runs":
            return False
        self.strengthened = True
        result = qa.strengthen(self._whole_brief, base.plan, base.tree, weak, self.crew)
        if result.stopped or not result.changes:
            return False
        candidate = self._try(base, base.plan, result.applied_to(base.tree))
        if candidate.report.verdict == "failed":
            self._announce("QA added tests", candidate, kept=False)
            return False
        # A new test that fails has found something, so it is kept.
        self._adopt(candidate, "QA added tests")
        return True


@dataclass
class _Planless(Rounds[None]):
    """A change to a project that others wrote. What was wrong in it before is left alone."""

    change: Growth
    crew: Crew

    def _rounds(self, rounds: int) -> str:
        for number in range(1, rounds + 1):
            base = self.base
            if not (left := self._left(base)):
                return ""
            said = [f"Repair round {number}. The change is made, but the checks now find:"]
            said += [*map(str, left[:_MOST_FINDINGS]), *self.earlier]
            asked = replace(self.change.asked, details="\n".join(said))
            result = change_project(asked, None, base.tree, self.crew, locked_in(self.work))[1]
            why = result.stopped or "it changed nothing"
            if result.changes:
                tree = self.change.regrow(base.tree, None, result.applied_to(base.tree))
                candidate = checked(self.work, tree, None)
                self._weigh(candidate, f"Repair {number}: {result.summary[:200]}".rstrip(": "))
                why = self._reflect(number, base, candidate, result)
            if why:
                return f"Repair is stuck, and stopped in round {number}: {why}."
        return f"Repair stopped at its limit of rounds, which is {rounds}."

    def _left(self, tried: Attempt[None]) -> list[Finding]:
        if not tried.findings or self.change.asked.details:
            return tried.findings
        old = signature(checked(self.work, self.change.start, None).findings)
        return [finding for finding in tried.findings if not signature([finding]) & old]

    def _final(self, files: Tree) -> Attempt[None]:
        return checked(self.work, self.change.regrow(self.best.tree, None, files), None)
