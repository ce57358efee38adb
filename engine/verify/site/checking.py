"""Which action stands behind each of a site's checks, and how its requirements are proven."""

import shlex
import time
from contextlib import closing
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.report import Commands, Finding, Report, RequirementResult
from ...stacks.kinds import plan_of
from ...stacks.plan import BLUEPRINT_PATH, Plan
from ...stacks.site.checks import BLUEPRINT, IDS, INSTALL, PAGES, SOURCE, START, TESTS
from ...stacks.site.frame import COMMANDS
from ...stacks.site.functions import disabled
from ...stacks.site.inspecting import entry_page, inspect_site, unbuilt
from ..acceptance import Case, judge, prove, run_tests, unproven
from ..browser import Driver
from ..running import Action, Checking, Session
from ..trial import Failed, Trial
from .preparing import check_install
from .serving import check_start, serve

if TYPE_CHECKING:
    from .tab import Seen

_NOT_PROVEN = "It was not put to the proof, because not all of the checks passed."


def check(checking: Checking) -> Report:
    plan = _read(checking)
    entry = _check_source(checking, plan)
    run = _Run(checking, plan, entry or "")
    if entry and plan:
        steps = [INSTALL, START, PAGES, *([IDS] if plan.element_ids else []), TESTS]
        checking.run(steps, run.actions, then=run.prove)
    elif entry:
        checking.run([PAGES], run.actions)
    return Report(
        checks=tuple(checking.checks),
        commands=COMMANDS if BLUEPRINT_PATH in checking.tree else _commands_for(entry),
        requirements=run.proofs or (unproven(plan, _NOT_PROVEN, run.cases) if plan else ()),
        undelivered=plan.undelivered if plan else (),
        notes=_notes(plan),
    )


def _read(checking: Checking) -> Plan | None:
    try:
        return plan_of(checking.tree)
    except InputError as error:
        checking.conclude(BLUEPRINT, [Finding(path=BLUEPRINT_PATH, message=str(error))])
        return None


def _check_source(checking: Checking, plan: Plan | None) -> str | None:
    """Gives the home page, if there is one that a browser can open."""
    checking.notify("activity", SOURCE.activity)
    began, tree = time.monotonic(), checking.tree
    entry = "index.html" if plan else entry_page(tree)
    if entry is None or entry not in tree:
        missing = Finding(path="index.html", message="A site starts at this file. Add it.")
        checking.conclude(SOURCE, [missing])
        return None
    if not plan and (obstacle := unbuilt(tree, entry)):
        checking.conclude(SOURCE, [obstacle])
        return None
    checking.conclude(SOURCE, inspect_site(tree, entry, plan), time.monotonic() - began)
    return entry


def _commands_for(entry: str | None) -> Commands:
    """Someone else's site has nothing to install, and no tests that we know how to run."""
    folder = shlex.quote((entry or "").removesuffix("index.html") or ".")
    start = f'python3 -m http.server --bind 127.0.0.1 --directory {folder} "${{PORT:-8000}}"'
    return Commands(setup="true", start=start, test="repowright verify .")


def _notes(plan: Plan | None) -> tuple[str, ...]:
    if plan is None:
        return ("Its pages were opened, but nothing on them was clicked, and no tests were run.",)
    faked = (f"{s.name} was never run for real. In its place: {s.fake}" for s in plan.services)
    return (*faked, *plan.disputes)


class _Run:
    """What one site's checks hand on to each other. Playwright is slow to import, so `pages` is
    imported only once the driver has done that in the background."""

    _driver: Driver

    def __init__(self, checking: Checking, plan: Plan | None, entry: str) -> None:
        self._checking, self._plan, self._entry = checking, plan, entry
        self._timeout = checking.settings.command_timeout
        self._seen: dict[str, Seen] = {}
        self.cases: list[Case] = []
        self.proofs: tuple[RequirementResult, ...] = ()

    def actions(self, session: Session) -> dict[str, Action]:
        driver = Driver(session.sandbox, session.cancel, self._timeout)
        self._driver = session.stack.enter_context(closing(driver))
        if self._plan is None:
            session.sandbox.put(self._checking.tree)
        return {
            INSTALL.name: check_install,
            START.name: check_start,
            PAGES.name: self._pages,
            IDS.name: self._ids,
            TESTS.name: self._tests,
        }

    def _pages(self, trial: Trial) -> None:
        from .pages import check_pages

        serve(trial)
        self._driver.use(
            lambda browser: check_pages(trial, browser, self._entry, self._plan, self._seen),
            self._timeout,
        )

    def _ids(self, trial: Trial) -> None:
        from .pages import check_ids

        if self._plan:
            check_ids(trial, self._entry, self._plan, self._seen)

    def _tests(self, trial: Trial) -> None:
        try:
            self.cases = run_tests(trial, COMMANDS.test)
        except Failed as failure:
            if any("No browser started" in finding.message for finding in failure.findings):
                # This skips the check if the machine is at fault, and not the project.
                self._driver.use(lambda _: None, self._timeout)
            raise
        judge(self.cases, self._plan)

    def prove(self, trial: Trial) -> None:
        plan = self._plan
        if not plan or any(check.status != "passed" for check in self._checking.checks):
            return
        from .pages import loads

        def starts() -> bool:
            loaded: list[bool] = []
            self._driver.use(
                lambda browser: loaded.append(loads(trial, browser, self._entry, plan)),
                self._timeout,
            )
            return loaded[0]

        self._checking.notify("activity", "Proving the requirements")
        self.proofs = prove(
            trial, plan, self.cases, COMMANDS.test, disabled=disabled, starts=starts
        )
