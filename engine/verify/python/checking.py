"""Which action stands behind each of a Python project's checks."""

import platform
import threading
import time
from dataclasses import dataclass, field

from ...core.errors import InputError
from ...core.report import Finding, Report, RequirementResult
from ...stacks.kinds import plan_of
from ...stacks.plan import BLUEPRINT_PATH, Plan
from ...stacks.python import checks, inspecting
from ...stacks.python.conventions import commands_of, environment_of
from ...stacks.python.frame import COMMANDS
from ...stacks.python.project import Project
from ...stacks.python.source import disabled
from ..acceptance import Case, prove, unproven
from ..running import Action, Checking, Session
from ..trial import Trial
from .installing import install
from .loading import check_modules, check_packages, loads
from .postgres import needs_postgres, start_postgres
from .starting import check_start, serving
from .testing import check_tests


@dataclass
class _Shared:
    """What the checks of one project hand to each other."""

    project: Project
    cases: list[Case] = field(default_factory=list)
    requirements: tuple[RequirementResult, ...] | None = None
    database: dict[str, str] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def env(self, trial: Trial) -> dict[str, str]:
        with self.lock:
            if self.database is None and needs_postgres(self.project):
                self.database = start_postgres(trial, self.project)
        own = {} if self.project.ours else environment_of(self.project)
        return {**checks.HEADLESS, **own, **(self.database or {})}


def check(checking: Checking) -> Report:
    project = Project(checking.tree, _read(checking))
    check_statically(checking, project)
    shared, steps = _Shared(project), checks.steps(ours=project.ours)
    notes: dict[str, list[str]] = {step.name: [] for step in steps}

    def actions(_: Session) -> dict[str, Action]:
        env = shared.env
        return {
            "install": lambda t: install(t, project, notes[t.name]),
            "packages": lambda t: check_packages(t, project, notes[t.name]),
            "modules": lambda t: check_modules(t, project, env(t), notes[t.name]),
            "tests": lambda t: check_tests(t, project, env(t), shared.cases, notes[t.name]),
            "start": lambda t: check_start(t, project, env(t), notes[t.name]),
        }

    def then(trial: Trial) -> None:
        plan = project.plan
        if plan and plan.requirements and all(c.status == "passed" for c in checking.checks):
            checking.notify("activity", "Proving the requirements")
            shared.requirements = _prove(trial, plan, shared)

    checking.run(steps, actions, then)
    told = [note for each in notes.values() for note in each]
    if (plan := project.plan) is None:
        framed = BLUEPRINT_PATH in checking.tree
        commands = COMMANDS if framed else commands_of(project)
        return Report(checks=tuple(checking.checks), commands=commands, notes=_once(told))
    told += [
        f"{service.name} was never run for real. In its place: {service.fake}"
        for service in plan.services
    ]
    reason = "It can be proven only once all the checks pass."
    return Report(
        checks=tuple(checking.checks),
        commands=COMMANDS,
        requirements=shared.requirements or unproven(plan, reason, shared.cases),
        undelivered=plan.undelivered,
        notes=_once([*told, *plan.disputes]),
    )


def check_statically(checking: Checking, project: Project) -> None:
    for step, find in (
        (checks.SYNTAX, lambda p: inspecting.syntax_findings(p, platform.python_version())),
        (checks.IMPORTS, inspecting.import_findings),
        (checks.STUBS, inspecting.stub_findings),
        (checks.LINT, inspecting.lint_findings),
    ):
        checking.cancel.check()
        began = time.monotonic()
        checking.conclude(step, find(project), time.monotonic() - began)


def _read(checking: Checking) -> Plan | None:
    """With a damaged plan, the project is checked as anyone else's would be."""
    try:
        plan = plan_of(checking.tree)
        if plan is None or plan.kind == "python":
            return plan
        message = f"This is the plan of a {plan.kind}, not of a Python project."
    except InputError as error:
        message = str(error)
    checking.conclude(checks.BLUEPRINT, [Finding(path=BLUEPRINT_PATH, message=message)])
    return None


def _prove(trial: Trial, plan: Plan, shared: _Shared) -> tuple[RequirementResult, ...]:
    env = shared.env(trial)

    def starts() -> bool:
        """Not the sample run, which may well need the very code that is switched off."""
        if plan.entry and plan.entry.style == "server":
            with serving(trial, plan.entry, env):
                return True
        return loads(trial, shared.project, env)

    quick = {**env, "COVERAGE": "0"}
    return prove(
        trial, plan, shared.cases, COMMANDS.test, env=quick, disabled=disabled, starts=starts
    )


def _once(notes: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(notes))
