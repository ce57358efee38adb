"""Runs the environment's own checks in a sandbox, and sums them up."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel, TypeAdapter, ValidationError

from ...core.brief import Kind
from ...core.cancel import CancelToken
from ...core.errors import InputError
from ...core.events import Notify
from ...core.report import Aside, AsideStatus, Check, Finding, Report
from ...core.settings import Settings
from ...core.tree import File, Tree
from ...stacks.kinds import kind_of
from ...stacks.openenv import checks
from ...stacks.python.environment import without_environment
from ...stacks.webapp.evolving import blueprint_of
from ..running import Action, Checking
from ..spared import NOTHING, Spared
from ..trial import Failed, Skipped, Trial
from ..webapp.server import OWN_ROWS
from ..webapp.tools import check_build
from .installing import install, patience

Problems = dict[str, dict[str, str]]
"""By a template's name and a mode, what was wrong. It is empty where all was well."""
Built = Callable[[], Mapping[str, bytes]]
"""Gives the front end that the app's own checks build, and may wait for it."""

_REPORTS = ".env-reports"
_OTHER_SEED = re.compile("Seed [1-9]")
"""A fault that the user's deeper check found. Only the seed 0 is tried here."""
_NO_BROWSER = "No browser started"
_MOST_NAMED = 5


class _Task(BaseModel):
    problems: dict[str, str]


class _Results(BaseModel):
    """What `env/scripts/check --report` writes."""

    checks: dict[str, str]
    tasks: dict[str, _Task]
    unfit: list[str]


@dataclass(frozen=True)
class Checked:
    aside: Aside
    tree: Tree
    """It differs from the one that was given only in the list of tasks that are left out."""
    problems: tuple[str, ...] = ()
    """All that went wrong, also in the tasks that are left out."""
    passed: int = 0
    """How many templates pass with tools."""

    @property
    def merit(self) -> tuple[bool, int]:
        return self.aside.status == "runs", self.passed


def check_environment(
    tree: Tree,
    app_report: Report,
    *,
    settings: Settings,
    notify: Notify,
    cancel: CancelToken,
    may_leave_out: bool = False,
    test: bool = True,
    pages: Mapping[str, bytes] | None = None,
    spared: Spared = NOTHING,
) -> Checked | None:
    """None if the project was not meant to have one.

    A task that fails is a failure of the environment's, unless it is left out, or now can be.
    `pages` is the front end, if the app's own checks have built it.
    """
    kind = kind_of(tree)
    if not is_meant(tree, kind):
        return None
    if checks.MANIFEST_PATH not in tree:
        why = f"There is none: {checks.MANIFEST_PATH} is missing."
        return Checked(Aside(status="not_built", summary=why), tree)
    if not test or app_report.verdict == "failed":
        why = "the project failed its own checks" if test else "tests were turned off"
        return Checked(Aside(status="unchecked", summary=f"Not checked, because {why}."), tree)
    built = (lambda: pages) if pages else None
    return run_checks(tree, settings, notify, cancel, built, may_leave_out, spared)


def run_checks(
    tree: Tree,
    settings: Settings,
    notify: Notify,
    cancel: CancelToken,
    built: Built | None,
    may_leave_out: bool = False,
    spared: Spared = NOTHING,
) -> Checked:
    found = _Found(_listed(tree), may_leave_out)
    actions: Mapping[str, Action] = {
        checks.INSTALL.name: lambda trial: install(trial, built is not None),
        checks.TOOLS.name: found.with_tools,
        checks.BROWSER.name: lambda trial: found.in_browser(trial, built),
    }

    def tell(sort: str, text: str, /, **_: object) -> None:
        # Events of checks count towards the verdict that a watcher sees.
        if sort == "activity":
            notify("activity", text)

    checking = Checking(tree, settings, tell, cancel, spared=spared)
    steps = (checks.INSTALL, checks.TOOLS, *[checks.BROWSER] * (kind_of(tree) == "webapp"))
    checking.run(steps, lambda _: actions)
    tried = found.tried("tools")
    failed = (f for check in checking.checks if check.status == "failed" for f in check.findings)
    problems = [*(f"{name}: {said}" for name, said in tried.items() if said), *map(str, failed)]
    return Checked(
        found.aside(tuple(checking.checks)),
        _with_left_out(tree, found.left_out) if found.may_leave_out else tree,
        tuple(dict.fromkeys(problems)),
        passed=[*tried.values()].count(""),
    )


def is_meant(tree: Tree, kind: Kind | None) -> bool:
    if kind == "webapp":
        with suppress(InputError):
            return blueprint_of(tree).environment
    return kind == "python" and without_environment(tree) != tree


@dataclass
class _Found:
    listed: Problems
    may_leave_out: bool
    results: dict[str, _Results] = field(default_factory=dict)

    @property
    def left_out(self) -> Problems:
        """What was not tried this time stays as it was."""
        found = {name: dict(problems) for name, problems in self.listed.items()}
        if tools := self.results.get("tools"):
            found = {name: found.get(name, {}) for name in tools.tasks}
        for mode in sorted(self.results):
            for name, said in self.tried(mode).items():
                problems = found.setdefault(name, {})
                if said or not _OTHER_SEED.match(problems.get(mode, "")):
                    problems[mode] = said
        failing = {name: {m: s for m, s in each.items() if s} for name, each in found.items()}
        return {name: problems for name, problems in sorted(failing.items()) if problems}

    def with_tools(self, trial: Trial) -> None:
        results = self._run(trial, "tools", "")
        broken = [Finding(message=f"{name}: {s}") for name, s in results.checks.items() if s]
        self._judge("tools", broken)

    def in_browser(self, trial: Trial, built: Built | None) -> None:
        if built:
            trial.sandbox.put({path: File(data) for path, data in built().items()})
        else:
            check_build(trial)
        self._run(trial, "browser", f" --sample {checks.BROWSER_SAMPLE}")
        if any(_NO_BROWSER in said for said in self.tried("browser").values()):
            del self.results["browser"]
            raise Skipped("No browser started. Run `repowright doctor` to see what is missing.")
        if not self.tried("browser"):
            raise Skipped("No task has a reference solution for this app's pages.")
        self._judge("browser", [])

    def aside(self, ran: tuple[Check, ...]) -> Aside:
        statuses = {check.status for check in ran}
        status: AsideStatus = "unchecked" if "skipped" in statuses else "runs"
        status = "failed" if "failed" in statuses else status
        said = []
        if tools := self.results.get("tools"):
            passed = [*self.tried("tools").values()].count("")
            said.append(f"{passed} of {len(tools.tasks)} task templates pass with tools.")
            if tried := self.tried("browser"):
                solved = [*tried.values()].count("")
                said.append(f"{solved} of a sample of {len(tried)} pass in the browser.")
            if out := self.left_out if self.may_leave_out else self.listed:
                said.append(f"Left out, with the reasons in {checks.LEFT_OUT_PATH}: {_some(out)}.")
            if tools.unfit:
                said.append(f"The demo data has no fitting rows for {_some(tools.unfit)}.")
        if first := next((check for check in ran if check.status != "passed"), None):
            said.append(f"“{first.title}” {first.status}: {first.findings[0].message[:300]}")
        return Aside(status=status, summary=" ".join(said), checks=ran)

    def _run(self, trial: Trial, mode: str, options: str) -> _Results:
        path = f"{_REPORTS}/{mode}.json"
        command = f"{checks.CHECK_COMMAND} --mode {mode}{options} --report {path}"
        # Hundreds of episodes each restore and compare every table.
        env = {**patience(trial), "OWN_DATA_ROWS": str(OWN_ROWS)}
        result = trial.run(f"mkdir -p {_REPORTS} && {command}", env=env)
        try:
            self.results[mode] = _Results.model_validate_json(
                trial.sandbox.get(_REPORTS)[path].data
            )
        except (KeyError, ValidationError):
            raise trial.failure(checks.CHECK_COMMAND, result) from None
        return self.results[mode]

    def tried(self, mode: str) -> dict[str, str]:
        tasks = self.results[mode].tasks if mode in self.results else {}
        return {name: task.problems[mode] for name, task in tasks.items() if mode in task.problems}

    def _judge(self, mode: str, findings: list[Finding]) -> None:
        tried = self.tried(mode)
        failing = {name: said for name, said in tried.items() if said}
        # If most fail, the fault is not theirs, and to leave them out would hide it.
        if 2 * len(failing) <= len(tried):
            is_new = (name for name in failing if mode not in self.listed.get(name, ()))
            failing = {} if self.may_leave_out else {name: failing[name] for name in is_new}
        else:
            self.may_leave_out = False
        findings += [Finding(message=f"{name}: {said}") for name, said in failing.items()]
        if not tried:
            findings.append(Finding(message="It has no task."))
        if findings:
            raise Failed(*findings)


def _listed(tree: Tree) -> Problems:
    try:
        return TypeAdapter(Problems).validate_json(tree[checks.LEFT_OUT_PATH].data)
    except (KeyError, ValidationError):
        return {}


def _with_left_out(tree: Tree, left_out: Problems) -> Tree:
    if {n: sorted(p) for n, p in left_out.items()} == {
        n: sorted(p) for n, p in _listed(tree).items()
    }:
        return tree
    rest = {path: file for path, file in tree.items() if path != checks.LEFT_OUT_PATH}
    listing = File(f"{json.dumps(left_out, indent=2)}\n".encode())
    return dict(sorted({**rest, checks.LEFT_OUT_PATH: listing}.items())) if left_out else rest


def _some(names: Problems | list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join([*names][:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
