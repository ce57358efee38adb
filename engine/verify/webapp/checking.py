"""Which action stands behind each of a web app's checks."""

from contextlib import closing

from ...core.errors import InputError
from ...core.report import Finding, Report, RequirementResult
from ...sandbox import Process
from ...stacks.webapp.blueprint import Blueprint
from ...stacks.webapp.checks import BLUEPRINT, BLUEPRINT_PATH, STEPS
from ...stacks.webapp.frame import COMMANDS
from ...stacks.webapp.names import NamedApp, name_app
from ...stacks.webapp.reading import read_blueprint
from ..browser import Driver
from ..running import Action, Checking, Session
from ..trial import Failed, Trial
from . import tools
from .api import check_api
from .server import check_start, with_crashes


def check(checking: Checking) -> Report:
    blueprint = _read(checking)

    def actions(session: Session) -> dict[str, Action]:
        driver = Driver(session.sandbox, session.cancel, checking.settings.command_timeout)
        session.stack.enter_context(closing(driver))
        return _actions(name_app(blueprint) if blueprint else None, driver)

    checking.run(STEPS, actions)
    requirements = tuple(
        RequirementResult(id=need.id, text=need.text, quote=need.quote)
        for need in (blueprint.requirements if blueprint else ())
    )
    return Report(
        checks=tuple(checking.checks),
        commands=COMMANDS,
        requirements=requirements,
        undelivered=blueprint.undelivered if blueprint else (),
    )


def _read(checking: Checking) -> Blueprint | None:
    message = "This file is missing. Restore it."
    if file := checking.tree.get(BLUEPRINT_PATH):
        try:
            return read_blueprint(file.data, BLUEPRINT_PATH)
        except InputError as error:
            message = str(error)
    checking.conclude(BLUEPRINT, [Finding(path=BLUEPRINT_PATH, message=message)])
    return None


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
