"""What every repair shares: each attempt is weighed, and the best is kept, stored and told of."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Generic

from ..agents.changing import Asked
from ..agents.repair import cures
from ..agents.stuck import Watch, normalised, signature
from ..agents.tasks import Result
from ..core.brief import Brief
from ..core.records import FixPattern
from ..core.report import Finding, RequirementResult
from ..core.tree import Tree
from ..stacks.acceptance import failing_tests, with_expected_failures
from ..stacks.plan import ACCEPTANCE_PATH
from ..store import blobs, chains, patterns, projects, runs
from .assembling import FIRST_NOTE
from .attempts import Attempt, Design, checked
from .growing import Growth
from .landing import Version, held, land, locked_in, own_revisions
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
    change: Growth | None
    """None in a build."""
    base: Attempt[Design] = field(init=False)
    """What the next round starts from: the best, or a later one that is no worse."""
    watch: Watch = field(init=False)
    note: str = field(init=False, default=FIRST_NOTE)
    """Of the best one's revision."""
    tries: int = field(init=False, default=0)
    earlier: list[str] = field(init=False, default_factory=list)

    def run(self) -> str:
        """Gives the id of the best revision. Each improvement is stored once it is checked."""
        self.base, self.watch = self.best, Watch([self.best.move], repeats=2)
        self.note = self.change.note if self.change else FIRST_NOTE
        self._store()
        self._announce("The change" if self.change else "First attempt", self.best, kept=True)
        rounds = self.work.run.brief.repair_rounds
        stopped = self._rounds(self.work.settings.repair_rounds if rounds is None else rounds)
        self._mark_failing_tests()
        if stopped and self._left(self.best):
            self.work.notify("notice", stopped)
            notes = (*self.best.report.notes, stopped)
            self.best = replace(
                self.best, report=self.best.report.model_copy(update={"notes": notes})
            )
        return self._store() or self._merge_with_edits()

    @abstractmethod
    def _rounds(self, rounds: int) -> str:
        """Why it stopped, if it did so with work left."""

    @abstractmethod
    def _final(self, files: Tree) -> Attempt[Design]:
        """Of the best one's files, edited, and with whatever has yet to be recorded in them."""

    def _frame(self) -> Tree | None:
        """The best one's pristine frame, if agents may have replaced files of it."""
        return None

    @property
    def _asked(self) -> Asked | None:
        return self.change.asked if self.change else None

    @property
    def _whole_brief(self) -> Brief:
        """For QA, who must judge by what has been asked since, too."""
        if self.change is None:
            return self.work.run.brief
        text = {"description": self.change.asked.text, "requirements": (), "answers": ()}
        return self.work.run.brief.model_copy(update=text)

    @property
    def _tests_are_locked(self) -> bool:
        return ACCEPTANCE_PATH in locked_in(self.work)

    def _were(self, status: str) -> set[tuple[str, str]]:
        """The requirements that a change found so, and that are therefore not its business."""
        if not self.change or not self.change.before or self.change.asked.details:
            return set()
        return {(n.id, n.text) for n in self.change.before.requirements if n.status == status}

    def _left(self, tried: Attempt[Design]) -> list[Finding]:
        """What repair has still to put right."""
        failed = self._were("failed")
        needs = (need for need in tried.report.requirements if (need.id, need.text) in failed)
        old = {finding for need in needs for finding in need.findings}
        return [finding for finding in tried.findings if finding not in old]

    def _weak(self) -> list[RequirementResult]:
        """The requirements whose tests pass but prove nothing."""
        old = self._were("unproven")
        needs = () if self._tests_are_locked else self.base.report.requirements
        return [
            n for n in needs if n.status == "unproven" and n.met_by and (n.id, n.text) not in old
        ]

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
        if not failing or best.report.verdict == "failed" or self._tests_are_locked:
            return
        unmarked = best.tree[ACCEPTANCE_PATH].data.decode(errors="replace")
        text = with_expected_failures(unmarked, failing)
        if text != unmarked or not self.change:
            files = Result(changes={ACCEPTANCE_PATH: text}).applied_to(best.tree)
            self._adopt(self._final(files), "Failing tests marked as expected")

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

    def _version(self) -> Version:
        tree = self.best.tree
        if self.change:
            return self.change.version_of(tree)
        frame = self._frame() or {p: file for p, file in tree.items() if file.origin == "frame"}
        return Version(tree, frame)

    def _store(self) -> str | None:
        """None if it would bury what the user has edited or locked while the run went."""
        work, version = self.work, self._version()
        tree, frame = (blobs.put_tree(work.database, t) for t in (version.tree, version.frame))
        own, edited = own_revisions(work)
        if own and (tree, self.note) not in {(made.tree, made.note) for made in own}:
            locked = locked_in(work)
            if edited or (locked and held(version.tree, work.tree(own[-1].id), locked)[1]):
                return None
            values = {"tree": tree, "frame": frame, "note": self.note}
            if not chains.extend(
                work.database, work.run, own[-1], clashes=version.clashes, **values
            ):
                return None
        return runs.advance(
            self.work.database,
            self.work.run,
            tree=tree,
            frame=frame,
            note=self.note,
            report=self.best.executed,
            shots=self.best.shots,
        )

    def _merge_with_edits(self) -> str:
        """The merged files are new to the checks, so they get a report of their own."""
        work, last = self.work, own_revisions(self.work)[0][-1]
        land(work, last, self._version(), f"{self.note}, merged with your edits")
        made = [r for r in chains.of(work.database, last.project_id) if r.run_id == work.run.id][-1]
        merged = checked(work, work.tree(made.id), self.best.plan)
        self._announce("With your edits", merged, kept=True)
        return runs.advance(
            work.database,
            work.run,
            tree=made.tree,
            frame=made.frame,
            note=made.note,
            report=merged.report,
            shots=merged.shots,
        )

    def _announce(self, note: str, tried: Attempt[Design], *, kept: bool) -> None:
        needs, verdict = tried.report.requirements, tried.executed.verdict
        proven = sum(need.status == "proven" for need in needs)
        name = note.partition(":")[0]
        text = f"{name}: {verdict}, with {proven} of {len(needs)} requirements proven"
        if tried.carried:
            text = f"{name}: a fault is left, so the checks that it cannot affect were carried over"
        text += "." if kept else ". That is worse, so it is undone."
        self.work.notify("round", text, number=self.tries, verdict=verdict, kept=kept)
        self.tries += 1
