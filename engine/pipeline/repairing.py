"""verify ⇄ repair: fixes with no model first, then an agent's, always from the best version."""

from dataclasses import dataclass, field, replace
from functools import partial

from ..agents import qa
from ..agents.repair import PACKAGES_PATH, cures, repair, with_packages
from ..agents.stuck import Watch, normalised, signature
from ..agents.tasks import Crew, Result
from ..core.tree import Tree, tree_digest
from ..stacks.acceptance import failing_tests, with_expected_failures
from ..stacks.plan import ACCEPTANCE_PATH, Plan
from ..store import blobs, patterns, projects, runs
from ..verify.machine import open_machine
from .assembling import FIRST_NOTE, assemble, put_with_frame
from .attempts import Attempt, attempt
from .work import Work


def check_and_repair(work: Work, tree: Tree) -> str:
    """Gives the id of the best revision. Each improvement is stored as soon as it is checked."""
    if _edited(work):
        # The run was paused, and its user went on by hand. A repair would bury that.
        revision_id = work.run.revision_id or ""
        report, shots = work.check(work.tree(revision_id), work.run.brief.kind)
        notes = (*report.notes, "Repair stopped, because the project has been edited since.")
        runs.set_report(work.database, work.run, report.model_copy(update={"notes": notes}), shots)
        return revision_id
    first = attempt(work, tree)
    with work.crew() as crew:
        return _Repairs(
            work, crew, best=first, base=first, watch=Watch([first.move], repeats=2)
        ).run()


@dataclass
class _Repairs:
    work: Work
    crew: Crew
    best: Attempt
    base: Attempt
    """What the next round starts from: the best, or a later one that is no worse."""
    watch: Watch
    note: str = FIRST_NOTE
    """Of the best one's revision."""
    checked: int = 0
    strengthened: bool = False
    invented: set[str] = field(default_factory=set)
    earlier: list[str] = field(default_factory=list)

    def run(self) -> str:
        self._store()
        self._announce("First attempt", self.best, kept=True)
        stopped = self._rounds()
        self._mark_failing_tests()
        if stopped and self.best.findings:
            self.work.notify("notice", stopped)
            notes = (*self.best.report.notes, stopped)
            self.best = replace(
                self.best, report=self.best.report.model_copy(update={"notes": notes})
            )
        return self._store()

    def _rounds(self) -> str:
        """Why it stopped, if it did so with work left."""
        rounds = self.work.run.brief.repair_rounds
        rounds = self.work.settings.repair_rounds if rounds is None else rounds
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
            self._weigh(attempt(self.work, tree), "Mended with no model")

    def _repair(self, number: int) -> str:
        """Why it is stuck, if it is."""
        work, base = self.work, self.base
        owner = projects.owner_of(work.database, work.run.project_id)
        known = patterns.recall(
            work.database, owner, [normalised(f.message) for f in base.findings]
        )
        result = repair(
            work.run.brief,
            base.plan,
            base.tree,
            base.report,
            self.crew,
            number=number,
            earlier=self.earlier,
            patterns=known,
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
            candidate = attempt(work, assemble(work, plan, tree))
            self._weigh(candidate, note)
        if candidate.merit > base.merit and not result.dispute:
            left = signature(candidate.findings)
            cured = [found for found in base.findings if not signature([found]) & left]
            patterns.learn(work.database, owner, cures(cured, base.tree, result))
        elif candidate.merit < base.merit:
            worse = "; ".join(str(finding)[:200] for finding in candidate.findings[:3])
            self.earlier.append(f"Round {number} ({result.summary}) was undone. It led to: {worse}")
        verdict, why = self.watch.see(candidate.move)
        if verdict == "nudge":
            self.earlier.append(f"Repair seems stuck: {why}. Try something different, or it ends.")
        return why if verdict == "stop" else ""

    def _after_dispute(self, result: Result, plan: Plan, tree: Tree, note: str) -> Attempt:
        """QA's ruling stands, and is in the report, whatever becomes of the repair beside it."""
        work, base, dispute = self.work, self.base, result.dispute
        assert dispute
        failure = next((f.message for f in base.findings if dispute.test in f.message), "")
        ruling, sentence = qa.rule_on(
            dispute, work.run.brief, base.plan, base.tree, _without_code(failure), self.crew
        )
        work.notify("notice", sentence)
        if not ruling.changes:
            self.earlier.append(f"QA kept {dispute.test}, so make it pass. {ruling.summary}")

        def ruled(plan: Plan, files: Tree) -> Attempt:
            noted = plan.model_copy(update={"disputes": (sentence[:600],)})
            return attempt(work, assemble(work, noted, ruling.applied_to(files)))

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
        candidate = attempt(work, assemble(work, base.plan, result.applied_to(base.tree)))
        if candidate.report.verdict == "failed":
            self._announce("QA added tests", candidate, kept=False)
            return False
        # A new test that fails has found something, so it is kept.
        self._adopt(candidate, "QA added tests")
        return True

    def _mark_failing_tests(self) -> None:
        best = self.best
        failing = failing_tests(best.report.requirements)
        if not failing or best.report.verdict == "failed":
            return
        text = with_expected_failures(best.tree[ACCEPTANCE_PATH].data.decode(), failing)
        tree = Result(changes={ACCEPTANCE_PATH: text}).applied_to(best.tree)
        self._adopt(attempt(self.work, tree), "Failing tests marked as expected")

    def _weigh(self, candidate: Attempt, note: str) -> None:
        if candidate.merit > self.best.merit:
            self._adopt(candidate, note)
            return
        kept = candidate.merit == self.best.merit
        self.base = candidate if kept else self.base
        self._announce(note, candidate, kept=kept)

    def _adopt(self, candidate: Attempt, note: str) -> None:
        self.best = self.base = candidate
        self.note = note
        self._store()
        self._announce(note, candidate, kept=True)

    def _store(self) -> str:
        tree, frame = put_with_frame(self.work, self.best.tree)
        return runs.advance(
            self.work.database,
            self.work.run,
            tree=tree,
            frame=frame,
            note=self.note,
            report=self.best.report,
            shots=self.best.shots,
        )

    def _announce(self, note: str, tried: Attempt, *, kept: bool) -> None:
        needs, verdict = tried.report.requirements, tried.report.verdict
        proven = sum(need.status == "proven" for need in needs)
        name = note.partition(":")[0]
        text = f"{name}: {verdict}, with {proven} of {len(needs)} requirements proven"
        text += "." if kept else ". That is worse, so it is undone."
        self.work.notify("round", text, number=self.checked, verdict=verdict, kept=kept)
        self.checked += 1


def _edited(work: Work) -> bool:
    latest = projects.latest_revision(work.database, work.run.project_id)
    return latest is not None and blobs.has_edits(work.database, latest.tree)


def _without_code(failure: str) -> str:
    """QA never sees the code, and a traceback quotes it."""
    return "\n".join(row for row in failure.splitlines() if not row.lstrip().startswith("at "))
