"""Runs the tests that use a web app as its users do, and proves its requirements with them."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.report import Finding, RequirementResult
from ...stacks.acceptance import function_of, is_journey
from ...stacks.plan import ACCEPTANCE_PATH
from ...stacks.webapp.acceptance import HARNESS_FOLDER, JOURNEY_PATH
from ...stacks.webapp.acceptance.parts import decisive, in_words, is_fixed, tested_as
from ...stacks.webapp.acceptance.switching import Switchboard
from ...stacks.webapp.blueprint import Blueprint, Requirement
from ...stacks.webapp.names import name_app
from ..acceptance import Case, Need, Switches, judge, prove_needs, result_of, run_tests
from ..running import Checking
from ..trial import Failed, Skipped, Trial

BACKEND_TESTS = "SUITE=backend scripts/test"
ACCEPTANCE_TESTS = "SUITE=acceptance scripts/test"
PROVING = "Proving the requirements"

_HELPERS = (HARNESS_FOLDER, "tests/conftest.py")
_FAILING = ("failed", "error")
_NOT_RUN = "It was not put to the proof, because not all of the checks and tests passed."
_NO_PART = (
    "The design does not say which part of the app meets it, so nothing could show that it is "
    "met. Try it yourself, or build again with a more capable model."
)
_NO_TEST = "No test was written for it. Try it yourself, or build again with a more capable model."
_NO_BROWSER = (
    "No browser started. Install Chromium or Google Chrome (not as a snap), or set "
    "REPOWRIGHT_CHROMIUM to its program, then check again."
)
# A run that follows a change starts a server and a browser in its first test.
_ALLOWANCE = 30


class Acceptance:
    """What the check `journey` hands on to proving, and proving to the report."""

    def __init__(self, checking: Checking, blueprint: Blueprint | None) -> None:
        self._checking, self._blueprint = checking, blueprint
        self._app = name_app(blueprint) if blueprint else None
        self._needs = blueprint.requirements if blueprint else ()
        self._cases: list[Case] = []
        self._proofs: dict[str, RequirementResult] = {}

    @property
    def applies(self) -> bool:
        """An app that was made before there were such tests has none to run."""
        tree = self._checking.tree
        shipped = any(path == JOURNEY_PATH or path.startswith(HARNESS_FOLDER) for path in tree)
        return shipped or (self._blueprint is not None and self._blueprint.version > 1)

    def check(self, trial: Trial) -> None:
        """A failing acceptance test fails only its requirement, so it is no fault here."""
        if not self._checking.test:
            raise Skipped("Tests were turned off for this build. Run `repowright verify` on it.")
        if JOURNEY_PATH not in trial.tree:
            raise Failed(Finding(path=JOURNEY_PATH, message="This file is missing. Restore it."))
        only = trial.spared.only_tests
        try:
            self._cases = run_tests(
                self._patient(trial), ACCEPTANCE_TESTS, only=only, helpers=_HELPERS
            )
        except Failed:
            if any("Exit: No browser started" in entry for entry in trial.log):
                raise Skipped(_NO_BROWSER) from None
            raise
        known = {tested_as(need) for need in self._needs}
        self._checking.has_failing_test = any(c.outcome in _FAILING for c in self._cases)
        own = [c for c in self._cases if c.requirement not in known and not _is_journey(c)]
        # With the frame's journey left out, there need be none.
        if not only or JOURNEY_PATH in only or any(case.outcome in _FAILING for case in own):
            judge(own, None)

    def prove(self, trial: Trial) -> None:
        passed = all(check.status == "passed" for check in self._checking.checks)
        app = self._app
        if not (app and passed and any(case.requirement for case in self._cases)):
            return
        if self._checking.draft and self._checking.has_failing_test:
            return
        self._checking.notify("activity", PROVING)
        board = Switchboard(app, trial.tree)

        def described(part: str) -> str:
            places = board.places(part)
            return in_words(app, part) + (f" ({', '.join(places)})" if places else "")

        switches = Switches(
            variants=board.variants,
            # No test gets as far as an assertion unless the pages build and the server answers.
            starts=lambda: True,
            words=lambda parts: " along with ".join(map(described, parts)),
            env=_short_waits,
        )
        # Those that change pages come last, so that no other pays for building them again.
        order = sorted(self._needs, key=lambda n: any(map(board.is_page, decisive(n))))
        needs = [replace(_need(need), met_by=decisive(need)) for need in order]
        results = prove_needs(
            self._patient(trial),
            needs,
            self._cases,
            ACCEPTANCE_TESTS,
            switches,
            allowance=_ALLOWANCE,
        )
        for need, result in zip(order, results, strict=True):
            off = decisive(need)
            met_by = tuple(described(p) if p in off else in_words(app, p) for p in need.met_by)
            self._proofs[need.id] = result.model_copy(update={"met_by": met_by})

    def requirements(self) -> tuple[RequirementResult, ...]:
        results = [self._result(need) for need in self._needs]
        text = (self._blueprint and self._blueprint.journey) or "One user's way across the app."
        own = [case for case in self._cases if _is_journey(case)]
        journey = result_of(Need("Journey", text), own, "")
        return (*results, journey) if journey.status == "failed" else tuple(results)

    def _result(self, need: Requirement) -> RequirementResult:
        own = [case for case in self._cases if case.requirement == tested_as(need)]
        result = self._proofs.get(need.id)
        if result is None:
            app = self._app
            met_by = tuple(in_words(app, part) for part in need.met_by) if app else ()
            result = result_of(replace(_need(need), met_by=met_by), own, _NOT_RUN)
        reason = result.reason
        if result.status == "unproven" and not (need.met_by or need.fixed):
            reason = _NO_PART
        elif not own and (self._cases or not self.applies):
            reason = _NO_TEST
        return result.model_copy(update={"id": need.id, "text": need.text, "reason": reason})

    def _patient(self, trial: Trial) -> Trial:
        """Each failing browser test waits in vain for a while, so more of them get more time."""
        timeout = trial.settings.command_timeout * (1 + len(self._needs) / 8)
        return replace(
            trial, settings=trial.settings.model_copy(update={"command_timeout": timeout})
        )


def _need(need: Requirement) -> Need:
    return Need(tested_as(need), need.text, need.quote, need.met_by, is_fixed(need))


def _is_journey(case: Case) -> bool:
    return case.path == ACCEPTANCE_PATH and is_journey(function_of(case.name))


def _short_waits(tests: Sequence[Case]) -> dict[str, str]:
    """What is switched off never shows, so the wait is cut to what a whole passing test took,
    which none of its waits can have passed. Waits for the server are never cut."""
    seconds = min(10.0, max(1.5, *(case.seconds for case in tests)))
    return {"TEST_WAIT": f"{seconds:.1f}"}
