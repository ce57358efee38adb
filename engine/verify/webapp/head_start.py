"""Begins a web app's install while its design and its code are still being written."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from ...core.cancel import CancelToken
from ...core.errors import RepowrightError
from ...core.logs import same_run
from ...core.settings import Settings
from ...core.tree import Tree
from ...sandbox import Sandbox, open_sandbox
from ...stacks.webapp.backends import backend_in
from ...stacks.webapp.choice import Stack
from ...stacks.webapp.frame import stock_manifests
from ..trial import Failed, Skipped, Trial
from .tools import check_install, finish_install, install_packages


class HeadStart:
    """A sandbox with a stack's usual packages. One check may take it over, as if it were new."""

    def __init__(self, stack: Stack, settings: Settings) -> None:
        self.stack = stack
        self._manifests = stock_manifests(stack)
        self._stop, self._open = CancelToken(), ExitStack()
        self._thread = ThreadPoolExecutor(1, "head-start", same_run())
        self._sandbox: Future[Sandbox] = self._thread.submit(
            self._open.enter_context, open_sandbox(settings, self._stop)
        )
        self._installed = self._thread.submit(self._install, settings)

    def fits(self, tree: Tree) -> bool:
        """Only if an installer would be given the very same files."""
        is_same = all(p in tree and tree[p].data == f.data for p, f in self._manifests.items())
        is_same = is_same and backend_in(tree) is backend_in(self._manifests)
        return is_same and not self._stop.cancelled and self._is_alive()

    @contextmanager
    def taken(self, cancel: CancelToken) -> Iterator[Sandbox]:
        try:
            with cancel.calling(self._stop.cancel):
                yield self._sandbox.result()
        finally:
            self.close()

    def check_install(self, trial: Trial) -> None:
        """Whatever went wrong earlier is tried again, since the network may be back."""
        if installed := self._installed.result():
            earlier, manifests = installed
            trial.log.extend(earlier.log)
            trial.commands.extend(earlier.commands)
            finish_install(trial, manifests)
        else:
            check_install(trial)

    def close(self) -> None:
        self._stop.cancel()
        self._thread.shutdown()
        self._open.close()

    def _is_alive(self) -> bool:
        """It has idled for as long as a model took, and its Docker engine may have restarted."""
        try:
            sandbox = self._sandbox.result()
            # Waiting for an install under way would be deaf to a cancel.
            return not self._installed.done() or sandbox.run("true", timeout=60).exit_code == 0
        except (RepowrightError, OSError):
            return False

    def _install(self, settings: Settings) -> tuple[Trial, Tree] | None:
        with suppress(Failed, Skipped, RepowrightError):
            sandbox = self._sandbox.result()
            trial = Trial("install", self._manifests, sandbox, settings, self._stop, [], [])
            return trial, install_packages(trial)
        return None
