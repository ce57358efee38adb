"""Runs a tree's checks, each as soon as those that it depends on have ended."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing

from ..core.cancel import CancelToken
from ..core.errors import InputError, MissingToolError
from ..core.events import Notify
from ..core.report import Check, CheckStatus, Finding, Report, RequirementResult, Screenshot
from ..core.settings import Settings
from ..core.tree import Tree
from ..sandbox import Process, open_sandbox
from ..stacks.webapp.blueprint import Blueprint
from ..stacks.webapp.checks import BLUEPRINT, BLUEPRINT_PATH, STEPS, Step
from ..stacks.webapp.frame import COMMANDS
from ..stacks.webapp.names import NamedApp, name_app
from ..stacks.webapp.reading import read_blueprint
from . import tools
from .api import check_api
from .browser import Driver
from .evidence import Evidence, Ran, Visit
from .findings import MAX_MESSAGE, plain, shortened
from .server import check_start, with_crashes
from .trial import Failed, Skipped, Trial

Action = Callable[[Trial], None]
_MAX_FINDINGS = 20
_MAX_LOG = 20_000


def check_tree(tree: Tree, *, settings: Settings, notify: Notify, cancel: CancelToken) -> Evidence:
    """A fault of the project's is a failed check, and a want of the machine's a skipped one."""
    blueprint, unreadable = _read(tree)
    checks = [_announce(unreadable, notify)] if unreadable else []
    commands: list[Ran | Visit] = []
    screenshots: list[Screenshot] = []
    # A token of our own, so that a fault in one check can also stop the others.
    stop = CancelToken()
    with cancel.calling(stop.cancel), ExitStack() as stack:
        try:
            sandbox = stack.enter_context(open_sandbox(settings, stop))
        except MissingToolError as missing:
            checks += [_announce(_ended(s, "skipped", [str(missing)]), notify) for s in STEPS]
        else:
            driver = stack.enter_context(closing(Driver(sandbox, stop, settings.command_timeout)))
            trials = {
                step.name: Trial(step.name, tree, sandbox, settings, stop, commands, screenshots)
                for step in STEPS
            }
            actions = _actions(name_app(blueprint) if blueprint else None, driver)
            checks += _run_all(trials, actions, unreadable, notify, stop)
    cancel.check()
    requirements = tuple(
        RequirementResult(id=need.id, text=need.text, quote=need.quote)
        for need in (blueprint.requirements if blueprint else ())
    )
    report = Report(
        checks=tuple(checks),
        commands=COMMANDS,
        requirements=requirements,
        undelivered=blueprint.undelivered if blueprint else (),
    )
    return Evidence(report=report, screenshots=tuple(screenshots), commands=tuple(commands))


def _read(tree: Tree) -> tuple[Blueprint | None, Check | None]:
    message = "This file is missing. Restore it."
    if BLUEPRINT_PATH in tree:
        try:
            return read_blueprint(tree[BLUEPRINT_PATH].data, BLUEPRINT_PATH), None
        except InputError as error:
            message = str(error)
    return None, _ended(BLUEPRINT, "failed", [Finding(path=BLUEPRINT_PATH, message=message)])


def _actions(app: NamedApp | None, driver: Driver) -> dict[str, Action]:
    servers: list[Process] = []
    actions: dict[str, Action] = {
        "install": tools.check_install,
        "types": tools.check_types,
        "build": tools.check_build,
        "tests": tools.check_tests,
        "start": lambda trial: servers.append(check_start(trial)),
    }
    if app is None:
        return actions

    # Playwright is slow to import, and by now the driver has done it in the background.
    def pages(trial: Trial) -> None:
        from .pages import check_pages

        allowed = trial.settings.command_timeout * (1 + len(app.entities) / 10)
        driver.use(lambda browser: check_pages(trial, app, browser), allowed)

    def form(trial: Trial) -> None:
        from .form import check_form

        driver.use(lambda browser: check_form(trial, app, browser), trial.settings.command_timeout)

    def traced(action: Action) -> Action:
        """A 500 says nothing of its cause, but the server's own output does."""

        def watched(trial: Trial) -> None:
            seen = len(servers[0].output())
            try:
                action(trial)
            except Failed as failure:
                raise with_crashes(trial, failure, servers[0], seen) from None

        return watched

    live: dict[str, Action] = {"pages": pages, "form": form, "api": lambda t: check_api(t, app)}
    return actions | {name: traced(action) for name, action in live.items()}


def _run_all(
    trials: Mapping[str, Trial],
    actions: Mapping[str, Action],
    unreadable: Check | None,
    notify: Notify,
    stop: CancelToken,
) -> list[Check]:
    futures: dict[str, Future[Check]] = {}
    running: list[Step] = []

    def run(step: Step) -> Check:
        earlier = {n: futures[n].result() for n in (*step.needs, *step.after) if n in futures}
        if unreadable:
            earlier[unreadable.name] = unreadable
        for need in (earlier[name] for name in step.needs if name in earlier):
            if need.status != "passed":
                # A skipped one passes its own reason on, so that each names the first cause.
                failed = [f"Not run, because the check “{need.title}” failed."]
                reasons = failed if need.status == "failed" else need.findings
                return _announce(_ended(step, "skipped", reasons), notify)
        running.append(step)
        notify("activity", step.activity)
        check = _announce(_attempt(step, trials[step.name], actions[step.name]), notify)
        running.remove(step)
        for other in running[-1:]:
            notify("activity", other.activity)
        return check

    with ThreadPoolExecutor(len(STEPS), "check") as pool:
        try:
            for step in STEPS:
                futures[step.name] = pool.submit(run, step)
            for future in as_completed(futures.values()):
                future.result()
        except BaseException:
            stop.cancel()
            raise
    return [future.result() for future in futures.values()]


def _attempt(step: Step, trial: Trial, action: Action) -> Check:
    began = time.monotonic()
    try:
        action(trial)
        check = _ended(step, "passed", [])
    except Failed as failure:
        check = _ended(step, "failed", failure.findings)
    except Skipped as reason:
        check = _ended(step, "skipped", [str(reason)])
    # What a cancel broke off is not the project's fault.
    trial.cancel.check()
    log = shortened(plain("\n".join(trial.log)), _MAX_LOG)
    return check.model_copy(update={"seconds": round(time.monotonic() - began, 2), "log": log})


def _ended(step: Step, status: CheckStatus, reasons: Sequence[Finding | str]) -> Check:
    findings = list(dict.fromkeys(map(_trimmed, reasons)))
    if (more := len(findings) - _MAX_FINDINGS) > 0:
        findings[_MAX_FINDINGS:] = [Finding(message=f"And {more} more.")]
    return Check(name=step.name, title=step.title, status=status, findings=tuple(findings))


def _trimmed(reason: Finding | str) -> Finding:
    finding = Finding(message=reason) if isinstance(reason, str) else reason
    message = shortened(plain(finding.message).strip(), MAX_MESSAGE)
    return finding.model_copy(update={"message": message})


def _announce(check: Check, notify: Notify) -> Check:
    notify("check", f"{check.title}: {check.status}", **check.model_dump(mode="json"))
    return check
