"""Runs a tree's checks in one sandbox, each as soon as those that it depends on have ended."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from ..core.cancel import CancelToken
from ..core.errors import MissingToolError
from ..core.events import Notify
from ..core.logs import same_run
from ..core.report import Check, CheckStatus, Finding, Report, Screenshot
from ..core.settings import Settings
from ..core.tree import Tree
from ..sandbox import Sandbox, open_sandbox
from ..sandbox.room import require_room
from ..stacks.steps import Step
from .evidence import Evidence, Ran, Visit
from .findings import MAX_MESSAGE, plain, shortened
from .spared import NOTHING, Spared
from .trial import Failed, Skipped, Trial

if TYPE_CHECKING:
    from .webapp.head_start import HeadStart

Action = Callable[[Trial], None]
Lend = Callable[[Mapping[str, bytes]], None]
"""Is given a web app's built front end, once the cores have room for another browser."""
_MAX_FINDINGS = 20
_MAX_LOG = 20_000
_NOT_TESTED = "Tests were turned off for this build. Run `repowright verify` on it to run any."


@dataclass(frozen=True)
class Session:
    """What a stack's checks share. What enters `stack` is closed before the sandbox."""

    sandbox: Sandbox
    stack: ExitStack
    cancel: CancelToken


@dataclass
class Checking:
    """One tree's checks, as they come in."""

    tree: Tree
    settings: Settings
    notify: Notify
    cancel: CancelToken
    test: bool = True
    """Without it, the step named `tests` is skipped."""
    draft: bool = False
    """It will be checked again if a test fails, so slow proofs can wait."""
    spared: Spared = NOTHING
    """What is left out is missing from the report."""
    lend: Lend | None = None
    head_start: "HeadStart | None" = None
    """Its sandbox is used, so it must fit the tree."""
    has_failing_test: bool = False
    """An acceptance test has failed, which fails no check."""
    checks: list[Check] = field(default_factory=list)
    pages: dict[str, bytes] = field(default_factory=dict)
    _commands: list[Ran | Visit] = field(default_factory=list)
    _screenshots: list[Screenshot] = field(default_factory=list)

    def conclude(self, step: Step, findings: Sequence[Finding], seconds: float = 0.0) -> None:
        """Record a check that ran no code, and so needed no sandbox."""
        check = ended(step, "failed" if findings else "passed", findings)
        self.checks.append(self._announce(check.model_copy(update={"seconds": round(seconds, 2)})))

    def run(
        self,
        steps: Sequence[Step],
        actions: Callable[[Session], Mapping[str, Action]],
        then: Action | None = None,
    ) -> None:
        """A step may need a check that was concluded earlier.

        `then` runs last, in the same sandbox, if there is one. It is no check, and must not fail.
        """
        held = [step for step in steps if step.name in self.spared.checks]
        order, steps = [step.name for step in steps], [step for step in steps if step not in held]
        if not steps and not self.spared.unless_sound:
            return
        # A token of our own, so that a fault in one check can also stop the others.
        stop, say = CancelToken(), partial(self.notify, "activity")
        with self.cancel.calling(stop.cancel), ExitStack() as stack:
            try:
                sandbox = stack.enter_context(
                    self.head_start.taken(stop)
                    if self.head_start
                    else open_sandbox(self.settings, stop, say=say)
                )
            except MissingToolError as missing:
                self.checks += [self._announce(ended(s, "skipped", [str(missing)])) for s in steps]
            else:

                def trial(name: str) -> Trial:
                    shared = (self._commands, self._screenshots)
                    given = (self.tree, sandbox, self.settings, stop)
                    return Trial(name, *given, *shared, spared=self.spared)

                known, first = actions(Session(sandbox, stack, stop)), len(self.checks)
                self._run_all(steps, known, trial, stop)
                if self.spared.unless_sound and self._is_sound:
                    self.spared = NOTHING
                    self._run_all(held, known, trial, stop)
                    ran = self.checks[first:]
                    self.checks[first:] = sorted(ran, key=lambda check: order.index(check.name))
                if then:
                    then(trial("prove"))
        self.cancel.check()

    @property
    def _is_sound(self) -> bool:
        return not self.has_failing_test and all(c.status != "failed" for c in self.checks)

    def evidence(self, report: Report) -> Evidence:
        return Evidence(
            report=report,
            screenshots=tuple(self._screenshots),
            commands=tuple(self._commands),
            pages=self.pages,
        )

    def _run_all(
        self,
        steps: Sequence[Step],
        actions: Mapping[str, Action],
        trial: Callable[[str], Trial],
        stop: CancelToken,
    ) -> None:
        futures: dict[str, Future[Check]] = {}
        running: list[Step] = []

        def run(step: Step) -> Check:
            earlier = {check.name: check for check in self.checks}
            earlier |= {n: futures[n].result() for n in (*step.needs, *step.after) if n in futures}
            if step.name == "tests" and not self.test:
                return self._announce(ended(step, "skipped", [_NOT_TESTED]))
            for need in (earlier[name] for name in step.needs if name in earlier):
                if need.status != "passed":
                    # A skipped one passes its own reason on, so that each names the first cause.
                    failed = [f"Not run, because the check “{need.title}” failed."]
                    reasons = failed if need.status == "failed" else need.findings
                    return self._announce(ended(step, "skipped", reasons))
            running.append(step)
            self.notify("activity", step.activity)
            check = self._announce(_attempt(step, trial(step.name), actions[step.name]))
            running.remove(step)
            for other in running[-1:]:
                self.notify("activity", other.activity)
            return check

        with ThreadPoolExecutor(len(steps) or 1, "check", same_run()) as pool:
            try:
                for step in steps:
                    futures[step.name] = pool.submit(run, step)
                for future in as_completed(futures.values()):
                    future.result()
            except BaseException:
                stop.cancel()
                raise
        self.checks += [future.result() for future in futures.values()]

    def _announce(self, check: Check) -> Check:
        self.notify("check", f"{check.title}: {check.status}", **check.model_dump(mode="json"))
        return check


def _attempt(step: Step, trial: Trial, action: Action) -> Check:
    began = time.monotonic()
    try:
        action(trial)
        check = ended(step, "passed", [])
    except Failed as failure:
        check = ended(step, "failed", failure.findings)
    except Skipped as reason:
        check = ended(step, "skipped", [str(reason)])
    # What a cancel broke off is not the project's fault.
    trial.cancel.check()
    if check.status != "passed":
        said = "\n".join([*trial.log, *(finding.message for finding in check.findings)])
        require_room(trial.sandbox, said, trial.settings.sandbox_disk_mb)
    log = shortened(plain("\n".join(trial.log)), _MAX_LOG)
    return check.model_copy(update={"seconds": round(time.monotonic() - began, 2), "log": log})


def ended(step: Step, status: CheckStatus, reasons: Sequence[Finding | str]) -> Check:
    findings = list(dict.fromkeys(map(_trimmed, reasons)))
    if (more := len(findings) - _MAX_FINDINGS) > 0:
        findings[_MAX_FINDINGS:] = [Finding(message=f"And {more} more.")]
    return Check(name=step.name, title=step.title, status=status, findings=tuple(findings))


def _trimmed(reason: Finding | str) -> Finding:
    finding = Finding(message=reason) if isinstance(reason, str) else reason
    message = shortened(plain(finding.message).strip(), MAX_MESSAGE)
    return finding.model_copy(update={"message": message})
