"""Checks a web app's environment beside the app's own checks, which leave a core idle at times."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

from ...core.cancel import CancelToken
from ...core.errors import RepowrightError
from ...core.events import Notify
from ...core.logs import same_run
from ...core.report import Report
from ...core.settings import Settings
from ...core.tree import Tree
from ...stacks.kinds import kind_of
from ...stacks.openenv import checks
from .checking import Checked, is_meant, run_checks

_GLANCE_SECONDS = 0.1


class Ahead:
    def __init__(self, stop: CancelToken) -> None:
        self.checking: Future[Checked] | None = None
        self._stop = stop
        self._pages: Mapping[str, bytes] = {}
        self._waited = 0.0

    def lend(self, pages: Mapping[str, bytes]) -> None:
        """The front end, which the app's checks have built."""
        self._pages = pages

    def await_pages(self) -> Mapping[str, bytes]:
        began = time.monotonic()
        while not self._pages:
            self._stop.sleep(_GLANCE_SECONDS)
        self._waited = time.monotonic() - began
        return self._pages

    def flawless(self, app_report: Report, notify: Notify) -> Checked | None:
        """Anything less may come of the crowded cores, so the caller must then check it alone."""
        if self.checking is None or not self._pages or app_report.verdict == "failed":
            return None
        notify("activity", checks.BROWSER.activity)
        with suppress(RepowrightError):
            checked = self.checking.result()
            if checked.aside.status == "runs" and not checked.problems:
                return self._without_waiting(checked)
        return None

    def _without_waiting(self, checked: Checked) -> Checked:
        *others, browser = checked.aside.checks
        seconds = round(max(0.0, browser.seconds - self._waited), 2)
        timed = (*others, browser.model_copy(update={"seconds": seconds}))
        return replace(checked, aside=checked.aside.model_copy(update={"checks": timed}))


@contextmanager
def ahead(
    tree: Tree, settings: Settings, cancel: CancelToken, *, test: bool = True
) -> Iterator[Ahead]:
    """What has not ended with the block is called off."""
    stop = CancelToken()
    begun = Ahead(stop)
    # A hosted run has one sandbox's memory, and a task that is left out has a flaw to look into.
    is_apt = test and not settings.hosted and checks.LEFT_OUT_PATH not in tree
    with cancel.calling(stop.cancel), ThreadPoolExecutor(1, "ahead", same_run()) as pool:
        is_app = kind_of(tree) == "webapp"
        if is_apt and is_app and checks.MANIFEST_PATH in tree and is_meant(tree, "webapp"):
            begun.checking = pool.submit(
                run_checks, tree, settings, lambda *_, **__: None, stop, begun.await_pages
            )
        try:
            yield begun
        finally:
            stop.cancel()
    cancel.check()
