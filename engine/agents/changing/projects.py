"""A change to a Python project or a site, whether it has a plan of ours or came from elsewhere."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from ...core.report import Finding
from ...core.tree import File, Tree, is_leftover
from ...stacks.acceptance import parse_tests
from ...stacks.kinds import kind_of
from ...stacks.plan import BLUEPRINT_PATH, Plan, Requirement
from ...stacks.written import stack_of
from ..asking import Asked
from ..designer.interview.grammars import one_of
from ..loop import perform
from ..permissions import (
    KeepsCode,
    drops_comments,
    elided,
    keeping_tests,
    may_hold_code,
    only_new,
    steers_tests,
)
from ..prompts import briefing
from ..repair import locks_among
from ..skimming import readable_start
from ..tasks import Crew, Result, Role, Task
from ..team.working import side_by_side
from ..wording import line
from ..workspace import Workspace, lost_lines
from ..writing import lint_against
from .answers import next_id, shift_between, tell_withdrawn
from .carrying import READING_TOOLS
from .plans import Replanned, impacts_between, replan
from .relevance import is_readable, ranked, reading_list
from .testing import Retest, update_tests

_WRITER = Role("change/writer", turns=10, tools=READING_TOOLS, must_change=False)
_TESTER = Role("change/tester", turns=4, must_change=False)
_SMALL_WRITER = Role("change/writer", turns=2)
_MOST_SHOWN = 12
_MOST_LISTED = 80
_MOST_INSPECTED = 300
_UNPLANNED_TOKENS = 8000
# What the small model can write in one reply, with room for the change.
_SMALL_FILE_BYTES = 2600
_SMALL_CHOICES = 6
_PACKAGING = ("setup.py", "setup.cfg")


def change_project(
    asked: Asked, plan: Plan | None, tree: Tree, crew: Crew, locked: Collection[str] = ()
) -> tuple[Plan | None, Result]:
    """If the plan is the same and no file changes, the result's summary says why."""
    kind = plan.kind if plan else "site" if kind_of(tree) == "site" else "python"
    may_write = partial(may_hold_code, kind) if plan else _may_write_unplanned
    files = [path for path in tree if may_write(path) and tree[path].data]
    files = [path for path in files if is_readable(path, tree)]
    files = ranked(tree, files, f"{asked.request}\n{asked.error}")
    job = _Job(asked, kind, tree, files, may_write, crew, locked)
    if crew.model.profile.grammar:
        return job.with_small_model(plan)
    if not plan:
        return None, job.write(None, None)
    replanned = replan(asked, plan, files[:_MOST_LISTED], tree, crew, locked)
    new = replanned.plan
    tell_withdrawn(plan.requirements, new.requirements, crew)
    jobs: list[Callable[[], Result]] = [partial(job.write, plan, replanned)]
    if asked.brief.test and new != plan:
        jobs.append(partial(job.test, plan, replanned))
    written, *tested = side_by_side(jobs, crew)
    if replanned.task and not written.changes and not any(t.changes for t in tested):
        return plan, written
    changes = {path: text for result in (written, *tested) for path, text in result.changes.items()}
    return new, Result(changes=changes, summary=replanned.summary, stopped=written.stopped)


def _may_write_unplanned(path: str) -> bool:
    """Its tests may follow the change, but what decides how they run may not."""
    name = path.rpartition("/")[2]
    steers = steers_tests(name) and name not in (*_PACKAGING, "test.py", "tests.py")
    return not (steers or is_leftover(path) or path.casefold() == BLUEPRINT_PATH)


def _is_test(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.endswith(".py") and (name.startswith("test") or name.endswith("_test.py"))


@dataclass(frozen=True)
class _Job:
    asked: Asked
    kind: str
    tree: Tree
    files: Sequence[str]
    """Those that may be edited, the likeliest first."""
    may_write: Callable[[str], bool]
    crew: Crew
    locked: Collection[str]

    def write(self, old: Plan | None, replanned: Replanned | None) -> Result:
        asked, tree = self.asked, self.tree
        plan = replanned.plan if replanned else None
        planned = [file.path for file in plan.files] if plan else []
        were = [file.path for file in old.files] if old else []
        gone = [path for path in were if path not in planned and path in tree]
        owed = tuple(path for path in planned if path not in tree and path not in were)
        if replanned and not (replanned.task or owed):
            return Result(changes=dict.fromkeys(gone), summary=replanned.summary)
        wanted = [*(replanned.files if replanned else ())] or self.files[:_MOST_SHOWN]
        request, profile = f"{asked.request}\n{asked.error}", self.crew.model.profile
        room = {} if replanned and replanned.files else {"most": _UNPLANNED_TOKENS}
        shown = reading_list(tree, wanted, request, profile, **room)
        others = [path for path in self.files if path not in shown]
        folders = Counter(path.partition("/")[0] for path in others[_MOST_LISTED:] if "/" in path)
        context = {
            "asked": asked,
            "kind": self.kind,
            "plan": plan,
            "task": replanned.task if replanned else "",
            "needs": [n for n in plan.requirements if n not in old.requirements]
            if plan and old
            else [],
            "entries": [f for f in plan.files if f not in old.files] if plan and old else [],
            "owed": owed,
            "gone": gone,
            "shown": shown,
            "others": sorted(others[:_MOST_LISTED]),
            "more": len(others[_MOST_LISTED:]),
            "folders": folders.most_common(20),
            "locks": locks_among([*shown, *others[:_MOST_LISTED]], self.locked),
        }
        workspace = Workspace(
            dict(tree),
            self.may_write,
            self._objection,
            locked=self.locked,
            may_delete=lambda path: path not in planned and not (asked.details and _is_test(path)),
            careful=True,
        )
        lint = partial(self._lint, old, plan)
        result = perform(
            Task(_WRITER, "Changing the code", context, workspace, lint, owed), self.crew
        )
        if result.stopped:
            self.crew.notify("notice", f"Changing the code stopped: {result.stopped}.")
        return result.model_copy(update={"changes": result.changes | dict.fromkeys(gone)})

    def test(self, old: Plan, replanned: Replanned) -> Result:
        stack, plan = stack_of(self.kind), replanned.plan
        retest = Retest(
            shift=shift_between(old.requirements, plan.requirements),
            inspect_old=lambda files: stack.inspect_tests(files, old),
            inspect_new=lambda files: stack.inspect_tests(files, plan),
            impacts=impacts_between(old, plan),
        )
        context = {"asked": self.asked, "plan": plan}
        return update_tests(_TESTER, retest, context, self.tree, self.crew, self.locked)

    def with_small_model(self, plan: Plan | None) -> tuple[Plan | None, Result]:
        """It rewrites one short file. The request becomes a requirement with no proof."""
        code = [p for p in self.files if p.endswith((".py", ".html", ".css", ".js"))]
        code = [path for path in code if not _is_test(path)][:_SMALL_CHOICES]
        if not code:
            return plan, _nothing("The project has no file that the built-in model can change.")
        path = self._pick(code)
        if path in self.locked:
            return plan, _nothing(f"The change belongs in {path}, which is locked. Unlock it.")
        if len(self.tree[path].data) > _SMALL_FILE_BYTES:
            return plan, _nothing(
                f"The change belongs in {path}, which is too long for the built-in model to "
                "rewrite. A hosted model can change it."
            )
        stack = stack_of(self.kind)
        keeps_code = KeepsCode(stack.definitions, lambda p, files: stack.inspect(p, files, None))

        def objection(path: str, old: str | None, new: str, files: Tree) -> str | None:
            lost = len(lost_lines(old or "", new))
            if lost > max(6, len((old or "").splitlines()) // 2):
                return f"{path} was not written. Keep every line that the change does not touch."
            return drops_comments(path, old, new) or keeps_code(path, old, new, files)

        context = {
            "kind": self.kind,
            "request": readable_start(self.asked.request, 600),
            "error": self.asked.details.strip()[-600:],
            "text": self.tree[path].data.decode("utf-8-sig").replace("\r\n", "\n").rstrip(),
        }
        workspace = Workspace(dict(self.tree), path.__eq__, objection)
        lint = partial(self._lint, plan, plan)
        task = Task(_SMALL_WRITER, f"Changing {path}", context, workspace, lint, focus=(path,))
        result = perform(task, self.crew)
        if result.stopped or not result.changes:
            return plan, _nothing(
                "The built-in model could not make this change. A hosted one may."
            )
        if plan and not self.asked.details:
            said = line(self.asked.request)
            need = Requirement(id=next_id(plan.requirements), text=said, quote=said)
            plan = plan.model_copy(update={"requirements": (*plan.requirements, need)})
        return plan, Result(changes=result.changes, summary=f"Rewrote {path}.")

    def _pick(self, paths: Sequence[str]) -> str:
        if len(paths) == 1:
            return paths[0]
        stack, lead = stack_of(self.kind), "The file to change is "
        names = {
            path: sorted(stack.definitions(path, self.tree[path].data.decode()))[:8]
            for path in paths
        }
        request = readable_start(self.asked.request, 600)
        answer = self.crew.model.ask(
            briefing("change/small/file", names=names, request=request),
            purpose="Choosing the file to change",
            max_tokens=120,
            grammar=one_of(paths, lead),
        )
        chosen = answer.strip().removeprefix(lead)
        return chosen if chosen in paths else paths[0]

    def _lint(self, old: Plan | None, new: Plan | None, path: str, tree: Tree) -> list[Finding]:
        def inspect(path: str, files: Tree) -> list[Finding]:
            plan = old if files is self.tree else new
            if plan:
                return lint_against(plan, path, files)
            return stack_of(self.kind).inspect(path, _around(path, files), None)

        return only_new(inspect, self.tree, path, tree)

    def _objection(self, path: str, old: str | None, new: str, files: Tree) -> str | None:
        # An error is not fixed by changing the test that shows it.
        if old and self.asked.details and _is_test(path) and _parses(old):
            return keeping_tests(())(path, old, new, files)
        return elided(path, old, new, files)


def _around(path: str, tree: Tree) -> Tree:
    """Inspecting one file reads all the others. In a large project, those it names will do."""
    if len(tree) <= _MOST_INSPECTED:
        return tree
    named = {"__init__", *re.findall(r"\w+", path + " " + tree[path].data.decode(errors="replace"))}
    return {
        other: File(b"")
        if other.endswith(".py") and PurePosixPath(other).stem not in named
        else file
        for other, file in tree.items()
    }


def _parses(text: str) -> bool:
    return not isinstance(parse_tests(text), Finding)


def _nothing(why: str) -> Result:
    return Result(changes={}, summary=why)
