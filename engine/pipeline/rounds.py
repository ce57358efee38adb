"""What every repair shares: each attempt is weighed, and the best is kept, stored and told of."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Generic

from ..agents.repair import cures
from ..agents.stuck import Watch, normalised, signature
from ..agents.tasks import Result
from ..core.records import FixPattern
from ..core.report import Finding
from ..core.tree import Tree
from ..stacks.acceptance import failing_tests, with_expected_failures
from ..stacks.plan import ACCEPTANCE_PATH
from ..store import blobs, patterns, projects, runs
from .assembling import FIRST_NOTE, put_with_frame
from .attempts import Attempt, Design, attempt
from .work import Work


def check_if_edited(work: Work) -> str | None:
    """The run was paused, and its user went on by hand. A repair would bury that."""
    latest = projects.latest_revision(work.database, work.run.project_id)
    if latest is None or not blobs.has_edits(work.database, latest.tree):
        return None
    revision_id = work.run.revision_id or ""
    report, shots = work.check(work.tree(revision_id), work.run.brief.kind)
    notes = (*report.notes, "Repair stopped, because the project has been edited since.")
    runs.set_report(work.database, work.run, report.model_copy(update={"notes": notes}), shots)
    return revision_id


@dataclass
class Rounds(ABC, Generic[Design]):
    work: Work
    best: Attempt[Design]
    base: Attempt[Design] = field(init=False)
    """What the next round starts from: the best, or a later one that is no worse."""
    watch: Watch = field(init=False)
    note: str = field(init=False, default=FIRST_NOTE)
    """Of the best one's revision."""
    checked: int = field(init=False, default=0)
    earlier: list[str] = field(init=False, default_factory=list)

    def run(self) -> str:
        """Gives the id of the best revision. Each improvement is stored once it is checked."""
        self.base, self.watch = self.best, Watch([self.best.move], repeats=2)
        self._store()
        self._announce("First attempt", self.best, kept=True)
        rounds = self.work.run.brief.repair_rounds
        stopped = self._rounds(self.work.settings.repair_rounds if rounds is None else rounds)
        self._mark_failing_tests()
        if stopped and self.best.findings:
            self.work.notify("notice", stopped)
            notes = (*self.best.report.notes, stopped)
            self.best = replace(
                self.best, report=self.best.report.model_copy(update={"notes": notes})
            )
        return self._store()

    @abstractmethod
    def _rounds(self, rounds: int) -> str:
        """Why it stopped, if it did so with work left."""

    def _frame(self) -> Tree | None:
        """The best one's pristine frame, if agents may have replaced files of it."""
        return None

    def _final(self, tree: Tree) -> Tree:
        """The best one's files, with whatever has yet to be recorded in them."""
        return tree

    def _known_cures(self, findings: Iterable[Finding]) -> list[FixPattern]:
        owner = projects.owner_of(self.work.database, self.work.run.project_id)
        return patterns.recall(self.work.database, owner, [normalised(f.message) for f in findings])

    def _reflect(
        self, number: int, base: Attempt[Design], candidate: Attempt[Design], result: Result
    ) -> str:
        """Learns from a round. Says why repair is stuck, if it is."""
        if candidate.merit > base.merit and not result.dispute and not result.notes:
            left = signature(candidate.findings)
            cured = [found for found in base.findings if not signature([found]) & left]
            owner = projects.owner_of(self.work.database, self.work.run.project_id)
            patterns.learn(self.work.database, owner, cures(cured, base.tree, result))
        elif candidate.merit < base.merit:
            worse = "; ".join(str(finding)[:200] for finding in candidate.findings[:3])
            self.earlier.append(f"Round {number} ({result.summary}) was undone. It led to: {worse}")
        verdict, why = self.watch.see(candidate.move)
        if verdict == "nudge":
            self.earlier.append(f"Repair seems stuck: {why}. Try something different, or it ends.")
        return why if verdict == "stop" else ""

    def _mark_failing_tests(self) -> None:
        best = self.best
        failing = failing_tests(best.report.requirements)
        if not failing or best.report.verdict == "failed":
            return
        text = with_expected_failures(best.tree[ACCEPTANCE_PATH].data.decode(), failing)
        tree = self._final(Result(changes={ACCEPTANCE_PATH: text}).applied_to(best.tree))
        self._adopt(attempt(self.work, tree, type(best.plan)), "Failing tests marked as expected")

    def _weigh(self, candidate: Attempt[Design], note: str) -> None:
        if candidate.merit > self.best.merit:
            self._adopt(candidate, note)
            return
        kept = candidate.merit == self.best.merit
        self.base = candidate if kept else self.base
        self._announce(note, candidate, kept=kept)

    def _adopt(self, candidate: Attempt[Design], note: str) -> None:
        self.best = self.base = candidate
        self.note = note
        self._store()
        self._announce(note, candidate, kept=True)

    def _store(self) -> str:
        tree, frame = put_with_frame(self.work, self.best.tree, self._frame())
        return runs.advance(
            self.work.database,
            self.work.run,
            tree=tree,
            frame=frame,
            note=self.note,
            report=self.best.report,
            shots=self.best.shots,
        )

    def _announce(self, note: str, tried: Attempt[Design], *, kept: bool) -> None:
        needs, verdict = tried.report.requirements, tried.report.verdict
        proven = sum(need.status == "proven" for need in needs)
        name = note.partition(":")[0]
        text = f"{name}: {verdict}, with {proven} of {len(needs)} requirements proven"
        text += "." if kept else ". That is worse, so it is undone."
        self.work.notify("round", text, number=self.checked, verdict=verdict, kept=kept)
        self.checked += 1
