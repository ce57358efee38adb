"""A web app's team at work: it builds, mends its findings, and drops what will not work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..agents.excerpts import tests_excerpt, without_code
from ..agents.tasks import Crew, Note, Result
from ..agents.team import qa
from ..agents.team.routing import Routed, route, to_blame
from ..agents.team.working import Team
from ..core.report import Finding
from ..core.tree import Tree
from ..stacks.plan import ACCEPTANCE_PATH, BLUEPRINT_PATH
from ..stacks.webapp.blueprint import Blueprint
from ..stacks.webapp.checks import DEMO_PATH
from ..stacks.webapp.evolving import blueprint_of
from ..stacks.webapp.features import Feature, features_of, without
from ..stacks.webapp.frame import render
from ..stacks.webapp.integrating import integrate
from ..stacks.webapp.names import name_app, picture_title
from ..store import blobs
from ..verify.machine import open_machine
from .assembling import UNWRITTEN_FEATURE, with_npm_packages
from .attaching import with_rows
from .attempts import Attempt, attempt, attempt_after, checked
from .growing import Growth
from .landing import locked_in, with_locked
from .rounds import Rounds
from .work import Work

_BROKEN = "its code could not be made to pass the checks"


def first_tree(work: Work, blueprint: Blueprint) -> tuple[Tree, Blueprint]:
    """With no capable model there is no team, and the frame is all."""
    written: Tree = {}
    if work.run.job == "design":
        with work.crew() as crew:
            if not crew.model.profile.grammar:
                written = Team(work.run.brief, name_app(blueprint), crew).write(render(blueprint))
    return _assemble(work, blueprint, written)


def check_and_repair(work: Work, tree: Tree, change: Growth | None = None) -> str:
    """Gives the id of the best revision."""
    first = attempt(work, tree, Blueprint)
    with work.crew() as crew:
        return _Mending(work, first, change, crew).run()


def _assemble(work: Work, blueprint: Blueprint, files: Tree) -> tuple[Tree, Blueprint]:
    tree, blueprint = integrate(blueprint, files, UNWRITTEN_FEATURE)
    whole = with_rows(work, blueprint, with_npm_packages(work, tree))
    return with_locked(work, whole), blueprint


@dataclass
class _Mending(Rounds[Blueprint]):
    crew: Crew
    ruled: list[str] = field(default_factory=list)
    looked: bool = False
    strengthened: bool = False

    def _frame(self) -> Tree:
        return render(self.best.plan)

    def _final(self, files: Tree) -> Attempt[Blueprint]:
        # The base is the best one, but for the rulings that changed no file.
        return self._try(self.base.plan, files)

    def _rounds(self, rounds: int) -> str:
        able = not self.crew.model.profile.grammar
        stopped = f"Repair stopped at its limit of rounds, which is {rounds}."
        for number in range(1, rounds + 1 if able else 0):
            # The first round mostly mends all, and the last is delivered: both need every check.
            seen, carrying = self._look(), 1 < number < rounds
            if not self._left(self.base) and not seen:
                if not self._strengthen():
                    return ""
            elif (why := self._repair(number, seen, carrying=carrying)) and self._left(self.base):
                stopped = f"Repair is stuck, and stopped in round {number}: {why}."
                break
        if self.best.carried:
            # Before anything is taken out, since a check that was carried may fail after all.
            self.best = checked(self.work, self.best.tree, self.best.plan)
            self.base = replace(self.best, plan=self.base.plan)
            self._announce("The full check", self.best, kept=True)
        self._take_out(rounds + 1 if able and rounds else 0)
        return stopped

    @property
    def _team(self) -> Team:
        app, locked = name_app(self.base.plan), locked_in(self.work)
        return Team(self.work.run.brief, app, self.crew, locked=locked, asked=self._asked)

    def _try(
        self, blueprint: Blueprint, files: Tree, *, carrying: bool = False
    ) -> Attempt[Blueprint]:
        """`files` are the base's, edited."""
        if self.change:
            tree = self.change.regrow(self.base.tree, blueprint, files)
        else:
            tree = _assemble(self.work, blueprint, files)[0]
        if carrying:
            return attempt_after(self.work, tree, self.base)
        return attempt(self.work, tree, Blueprint)

    def _look(self) -> list[Finding]:
        """Once, as soon as there are screenshots."""
        shots = {shot.title: shot.blob for shot in self.base.shots if shot.device == "laptop"}
        if self.looked or not shots:
            return []
        self.looked = True
        app = self._team.app
        pages = [p for p in app.pages if p.page.custom and picture_title(app, p) in shots]
        if self.change:
            pages = [
                p for p in pages if self.base.tree.get(p.file) != self.change.start.get(p.file)
            ]
        pictures = [(p, blobs.get(self.work.database, shots[picture_title(app, p)])) for p in pages]
        seen = qa.look(self._whole_brief.text, pictures, self.crew)
        for finding in seen:
            text = f"qa → frontend: {finding}"
            self.work.notify("message", text, sender="qa", to="frontend", sort="tell")
        return seen

    def _repair(self, number: int, seen: Sequence[Finding] = (), *, carrying: bool = False) -> str:
        """Why it is stuck, if it is."""
        base, team = self.base, self._team
        routed = route(base.report, seen, team.app, base.tree, self.ruled)
        result = self._mend(routed, number)
        disputes = list({note.test: note for note in (*routed.disputes, *result.notes)}.values())
        if not result.changes and not disputes:
            return result.stopped or "it changed nothing"
        note = f"Repair {number}" + (f": {result.summary[:200]}" if result.summary else "")
        blueprint, ruling = self._rule(disputes)
        mended = ruling.applied_to(result.applied_to(base.tree))
        if not result.changes and not ruling.changes:
            # Only the record of the ruling is new, and the next attempt will carry it.
            self.base = replace(base, plan=blueprint)
            return ""
        candidate = self._try(blueprint, mended, carrying=carrying)
        if candidate.merit >= self.best.merit:
            # No check measures what QA saw, so a tree that is as good replaces the old one.
            self._adopt(candidate, note)
        else:
            self._announce(note, candidate, kept=False)
            # QA's ruling stands, whatever becomes of the repair beside it.
            if ruling.changes:
                self._adopt(self._try(blueprint, ruling.applied_to(base.tree)), "QA's ruling")
            else:
                self.base = replace(base, plan=blueprint)
        told = result.model_copy(update={"notes": tuple(disputes)})
        return self._reflect(number, base, candidate, told)

    def _mend(self, routed: Routed, number: int) -> Result:
        work, tree = self.work, self.base.tree
        orders = {
            member: replace(order, patterns=tuple(self._known_cures(order.findings)[:2]))
            for member, order in routed.orders.items()
        }
        machine = partial(open_machine, tree, "webapp", work.settings, work.cancel)
        return self._team.mend(
            orders, tree, number=number, earlier=self.earlier, ruled=self.ruled, machine=machine
        )

    def _rule(self, disputes: Sequence[Note]) -> tuple[Blueprint, Result]:
        """Each test gets one ruling, and the report says what it was."""
        base = self.base
        if not disputes:
            return base.plan, Result(changes={})
        cases = [
            (d, without_code(next((f.message for f in base.findings if d.test in f.message), "")))
            for d in disputes
        ]
        ruling = Result(changes={}, summary="The tests are locked.")
        if not self._tests_are_locked:
            ruling = qa.rule_on(self._whole_brief.text, self._team.app, base.tree, cases, self.crew)
        before = base.tree[ACCEPTANCE_PATH].data.decode(errors="replace")
        after = ruling.changes.get(ACCEPTANCE_PATH) or before
        said = []
        for dispute in disputes:
            self.ruled.append(dispute.test)
            kept = tests_excerpt(before, [dispute.test]) == tests_excerpt(after, [dispute.test])
            outcome = "QA kept the test." if kept else "QA corrected the test."
            said.append(f"{dispute.test} was disputed. {outcome} The reason given: {dispute.text}")
            self.work.notify("notice", said[-1])
            if kept:
                self.earlier.append(f"QA kept {dispute.test}, so make it pass. {ruling.summary}")
        recorded = (*base.plan.disputes, *(sentence[:600] for sentence in said))
        return base.plan.model_copy(update={"disputes": recorded}), ruling

    def _strengthen(self) -> bool:
        """Once, QA may add tests for requirements whose own pass but prove nothing."""
        base, weak = self.base, self._weak()
        by_qa = ACCEPTANCE_PATH in base.tree and base.tree[ACCEPTANCE_PATH].origin != "frame"
        if self.strengthened or not weak or not by_qa or base.report.verdict != "runs":
            return False
        self.strengthened = True
        result = qa.strengthen(self._whole_brief.text, self._team.app, base.tree, weak, self.crew)
        if not result.changes:
            return False
        candidate = self._try(base.plan, result.applied_to(base.tree))
        if candidate.report.verdict == "failed":
            self._announce("QA added tests", candidate, kept=False)
            return False
        # A new test that fails has found something, so it is kept.
        self._adopt(candidate, "QA added tests")
        return True

    def _take_out(self, number: int) -> None:
        """Removes what fails a check until the rest runs. `number` is of one last repair, or 0."""
        while self.base.report.verdict == "failed":
            base, app = self.base, name_app(self.base.plan)
            files = dict(base.tree)
            if any(finding.path == DEMO_PATH for finding in base.findings) and self._wrote_demo():
                files[DEMO_PATH] = self._version().frame[DEMO_PATH]
            blamed = self._removable(to_blame(base.report, app, base.tree))
            if not blamed and files == base.tree:
                # With no file named, the only way to tell is to try the frame alone.
                self._try_without(self._removable(features_of(app)), files, only_if_better=True)
                return
            self._try_without(blamed, files, only_if_better=False)
            if self.base.tree == base.tree:
                return
            if number and self.base.report.verdict == "failed":
                # A page may only have to lose the button of an action that has gone.
                gone = ", ".join(feature.part for feature in blamed)
                self.earlier.append(f"These are gone for good: {gone}. Remove what uses them.")
                self._repair(number)
                number = 0

    def _wrote_demo(self) -> bool:
        demo = self.base.tree.get(DEMO_PATH)
        return bool(demo and demo.origin == "agent") and DEMO_PATH not in locked_in(self.work)

    def _removable(self, features: Collection[Feature]) -> list[Feature]:
        """A change may lose only what it has added itself."""
        kept = set[str]()
        if self.change and BLUEPRINT_PATH in self.change.start:
            old = blueprint_of(self.change.start)
            kept = {feature.part for feature in features_of(name_app(old))}
            # A page that has no blocks to fall back on would go altogether.
            bare = {page.id for page in self.base.plan.pages if not page.blocks}
            kept |= {f"page:{page.id}" for page in old.pages if page.id in bare}
        locked = locked_in(self.work)
        return [f for f in features if f.part not in kept and f.file not in locked]

    def _try_without(
        self, features: Collection[Feature], files: Tree, *, only_if_better: bool
    ) -> None:
        if only_if_better and not features:
            return
        candidate = self._try(without(self.base.plan, features, _BROKEN), files)
        titles = ", ".join(feature.title for feature in features) or "The demo data"
        note = f"Taken out: {titles}"[:200]
        if only_if_better and candidate.report.verdict == "failed":
            self._announce(note, candidate, kept=False)
        else:
            self.work.notify("notice", f"{note}. It could not be made to work.")
            self._adopt(candidate, note)
