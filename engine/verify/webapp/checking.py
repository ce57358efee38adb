"""Which action stands behind each of a web app's checks."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.report import Finding, Report
from ...stacks.webapp import checks
from ...stacks.webapp.blueprint import Blueprint
from ...stacks.webapp.databases import storage_of
from ...stacks.webapp.frame import COMMANDS
from ...stacks.webapp.names import NamedApp, name_app
from ...stacks.webapp.reading import read_blueprint
from ...stacks.webapp.seeding.project import MAPPING_PATH, loaded_in
from ..browser import Driver
from ..containers.checking import Containers
from ..running import Action, Checking, Session
from ..trial import Skipped, Trial
from . import tools
from .acceptance import BACKEND_TESTS, Acceptance
from .access import check_access
from .api import check_api
from .axe import Audit
from .database import with_database
from .faults import Faults
from .inputs import check_inputs
from .live import Live
from .server import OWN_ROWS, Server, check_start
from .tour import Tour

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_SERVICES = {
    "email": "Sending email",
    "sms": "Sending text messages",
    "payments": "Taking payments",
    "llm": "The AI model",
}
_NOT_OPENED = "Not run, because no page could be opened."


def check(checking: Checking) -> Report:
    blueprint = _read(checking)
    acceptance = Acceptance(checking, blueprint)
    containers = Containers(checking, blueprint) if blueprint else None
    notes: list[str] = []
    running = ExitStack()

    def build(trial: Trial) -> None:
        tools.check_build(trial)
        if blueprint and blueprint.environment:
            built = trial.sandbox.get(checks.BUILT_PAGE.rpartition("/")[0])
            checking.pages = {path: file.data for path, file in built.items()}

    def then_lend(action: Action, trial: Trial) -> None:
        action(trial)
        if checking.lend:
            checking.lend(checking.pages)

    def actions(session: Session) -> dict[str, Action]:
        session.stack.enter_context(running)
        command = BACKEND_TESTS if acceptance.applies else COMMANDS.test
        found: dict[str, Action] = {
            "install": (checking.head_start or tools).check_install,
            "types": tools.check_types,
            "build": build,
            "tests": lambda trial: tools.check_tests(with_time_for(blueprint, trial), command),
            "start": lambda trial: check_start(trial).stop(),
            "journey": acceptance.check,
        }
        # All the checks of the running app need `start`, and without them no browser is wanted.
        if blueprint and (checking.spared.unless_sound or "start" not in checking.spared.checks):
            driver = Driver(session.sandbox, session.cancel, checking.settings.command_timeout)
            running.enter_context(closing(driver))
            app = name_app(blueprint, as_rendered=True)
            found |= _LiveChecks(app, driver, running, notes).actions()
            found["pages"] = partial(then_lend, found["pages"])
        return found | {
            n: with_database(blueprint, found[n]) for n in ("tests", "start", "journey")
        }

    def prove(trial: Trial) -> None:
        running.close()  # Proving changes the files under them.
        if containers and "containers" not in checking.spared.checks:
            containers.read(trial.sandbox)
        acceptance.prove(trial)

    steps = checks.steps_for(blueprint, journey=acceptance.applies)
    checking.run(steps, actions, then=prove)
    if blueprint is None:
        return Report(checks=tuple(checking.checks), commands=COMMANDS)
    if "containers" in checking.spared.checks:
        containers = None
    faked = (
        f"{_SERVICES[name]} was never run for real. A labelled fake stands in until .env names it."
        for name in blueprint.services
    )
    mapping = checking.tree.get(MAPPING_PATH)
    tables = loaded_in(mapping.data) if mapping else ()
    loaded = [table.summary for table in tables]
    if any(table.loaded > OWN_ROWS for table in tables):
        loaded.append(
            f"The checks of the running app use the first {OWN_ROWS:,} rows of each table. Its own "
            "tests load them all."
        )
    return Report(
        checks=tuple(checking.checks),
        commands=COMMANDS,
        requirements=acceptance.requirements(),
        undelivered=blueprint.undelivered,
        notes=(*loaded, *faked, *blueprint.disputes, *sorted(set(notes))),
        containers=containers.conclude() if containers else None,
    )


def with_time_for(blueprint: Blueprint | None, trial: Trial) -> Trial:
    """Each entity brings its own tests, so a large app gets more time for them."""
    share = max(1.0, len(blueprint.entities) / 15) if blueprint else 1.0
    timeout = trial.settings.command_timeout * share
    return replace(trial, settings=trial.settings.model_copy(update={"command_timeout": timeout}))


def _read(checking: Checking) -> Blueprint | None:
    message = "This file is missing. Restore it."
    if file := checking.tree.get(checks.BLUEPRINT_PATH):
        try:
            return read_blueprint(file.data, checks.BLUEPRINT_PATH)
        except InputError as error:
            message = str(error)
    checking.conclude(checks.BLUEPRINT, [Finding(path=checks.BLUEPRINT_PATH, message=message)])
    return None


class _LiveChecks:
    """The checks of the running app, and what they hand on to each other.

    Playwright is slow to import, so its users are imported once the driver has loaded it.
    """

    _live: Live

    def __init__(self, app: NamedApp, driver: Driver, running: ExitStack, notes: list[str]) -> None:
        self._app, self._driver, self._running, self._notes = app, driver, running, notes
        self._leaks, self._tour, self._audit = Faults(), Tour(), Audit()
        self._why_not_opened = _NOT_OPENED

    def actions(self) -> dict[str, Action]:
        return {
            "start": self._start,
            "pages": self._pages,
            "accessibility": lambda trial: self._audit.check(trial, self._why_not_opened),
            "markup": self._markup,
            "form": self._form,
            "api": lambda trial: check_api(trial, self._live),
            "access": self._access,
            "inputs": lambda trial: check_inputs(trial, self._live),
        }

    def _start(self, trial: Trial) -> None:
        server = check_start(trial)
        self._running.callback(server.stop)
        self._live = Live(self._app, trial.tree, server, self._leaks, self._notes)

    def _browse(self, trial: Trial, work: Callable[["Browser"], None]) -> None:
        size = len(self._app.entities) + len(self._app.pages)
        self._driver.use(work, trial.settings.command_timeout * (1 + size / 5))

    def _pages(self, trial: Trial) -> None:
        from .pages import check_pages

        self._audit.load(trial)
        try:
            self._browse(
                trial, lambda b: check_pages(trial, self._live, b, self._tour, self._audit)
            )
        except Skipped as reason:
            self._why_not_opened = str(reason)
            raise

    def _markup(self, trial: Trial) -> None:
        from .markup import check_markup

        if not self._tour.stops:
            raise Skipped(self._why_not_opened)
        self._browse(trial, lambda browser: check_markup(trial, self._live, browser, self._tour))

    def _form(self, trial: Trial) -> None:
        from .form import check_form

        self._browse(trial, lambda browser: check_form(trial, self._live, browser))

    def _access(self, trial: Trial) -> None:
        """On a server of its own: beside the browser's checks, and outside demo mode."""
        apart = storage_of(self._app.blueprint).apart
        server = Server(trial, checks.ACCESS_PORT, checks.ACCESS_ENVIRONMENT, apart)
        try:
            server.await_port()
            check_access(trial, Live(self._app, trial.tree, server, self._leaks, self._notes))
        finally:
            server.stop()
