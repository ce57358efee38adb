"""Notes every command, request and browser action of a web app's checks, in each one's order."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from playwright.sync_api import Page

from engine.core.cancel import CancelToken
from engine.core.errors import RunError
from engine.core.settings import load_settings
from engine.core.tree import Tree
from engine.verify import Ran, check_tree, running
from engine.verify.browser import Driver
from engine.verify.evidence import Device
from engine.verify.trial import Trial
from engine.verify.webapp import form
from engine.verify.webapp.acceptance import Acceptance
from engine.verify.webapp.axe import Audit
from engine.verify.webapp.server import Reply, Server
from engine.verify.webapp.tab import Tab


@dataclass(frozen=True)
class Request:
    port: int
    method: str
    path: str
    body: object
    token: str | None
    reply: Reply


@dataclass(frozen=True)
class NewTab:
    device: Device
    token: str | None


@dataclass(frozen=True)
class Go:
    path: str
    within_app: bool


@dataclass(frozen=True)
class OnPage:
    """A screenshot, a run of axe-core, or typing."""

    method: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]


@dataclass(frozen=True)
class Fill:
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Submit:
    url_before: str
    url_after: str


Move = Ran | Request | NewTab | Go | OnPage | Fill | Submit
Log = dict[str, list[Move]]
"""By the check's name."""


def record(tree: Tree) -> Log:
    """Checks the tree in the sandbox, and proves nothing."""
    log: Log = defaultdict(list)
    with _listening(log), patch.object(Acceptance, "prove"):
        report = check_tree(
            tree, settings=load_settings(), notify=lambda *_, **__: None, cancel=CancelToken()
        ).report
    if problems := [check for check in report.checks if check.status != "passed"]:
        raise RunError(f"The {problems[0].name} check did not pass: {problems[0].findings[0]}")
    return {check.name: log[check.name] for check in report.checks}


@contextmanager
def _listening(log: Log) -> Iterator[None]:
    here = threading.local()

    def note(move: Move) -> None:
        log[here.check].append(move)

    def attempt(real: Any, step: Any, *rest: Any) -> Any:
        here.check = step.name
        return real(step, *rest)

    def use(real: Any, driver: Driver, work: Any, timeout: float) -> None:
        check = here.check

        def on_its_thread(browser: Any) -> None:
            here.check = check
            work(browser)

        real(driver, on_its_thread, timeout)

    def command(real: Any, trial: Trial, line: str, env: Any, *, background: bool) -> None:
        real(trial, line, env, background=background)
        log[trial.name].append(
            Ran(check=trial.name, command=line, env=dict(env), background=background)
        )

    def call(
        real: Any, server: Server, method: str, path: str, body: object = None, token: Any = None
    ) -> Any:
        reply = real(server, method, path, body, token)
        note(Request(server._port, method, path, body, token, reply))
        return reply

    def new_tab(real: Any, tab: Tab, *given: Any) -> None:
        real(tab, *given)
        note(NewTab(tab._device, tab._user.token))

    def go(real: Any, tab: Tab, path: str, **options: Any) -> Any:
        note(Go(path, tab.is_sound))
        return real(tab, path, **options)

    def audit(real: Any, *given: Any) -> None:
        here.is_auditing = True
        real(*given)
        here.is_auditing = False

    def on_page(real: Any, page: Page, *arguments: Any, **options: Any) -> Any:
        if real.__name__ != "evaluate" or getattr(here, "is_auditing", False):
            note(OnPage(real.__name__, arguments, options))
        return real(page, *arguments, **options)

    def fill(real: Any, tab: Tab, *arguments: Any) -> None:
        note(Fill(arguments))
        real(tab, *arguments)

    def submit(real: Any, tab: Tab, complaint: str) -> None:
        before = tab.page.url
        try:
            real(tab, complaint)
        finally:
            note(Submit(before, tab.page.url))

    with ExitStack() as stack:
        taps: list[tuple[object, str, Callable[..., Any]]] = [
            (running, "_attempt", attempt),
            (Driver, "use", use),
            (Trial, "_record", command),
            (Server, "call", call),
            (Tab, "__init__", new_tab),
            (Tab, "open", go),
            (Audit, "run", audit),
            *((Page, method, on_page) for method in ("screenshot", "evaluate", "fill")),
            (form, "_fill", fill),
            (form, "_submit", submit),
        ]
        for owner, name, tap in taps:
            stack.enter_context(patch.object(owner, name, _around(getattr(owner, name), tap)))
        yield


def _around(real: Any, tap: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: tap(real, *arguments, **options)
