"""This process's part in running things: which runs it holds, takes and gives up."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..core.cancel import CancelToken
from ..core.errors import StoreError
from ..core.records import Run
from ..core.settings import Settings
from ..store import keys, line, runs, workers
from ..store.database import Database, is_outdated
from .presence import Presence
from .steps import Attempts

if TYPE_CHECKING:
    from .workflows import Step, Workflows

_BEATS = 7.5
"""In the time that a process may stay silent."""
_LOOK_SECONDS = 0.5
_ORPHAN_SECONDS = 2 * _LOOK_SECONDS
"""In this time, any worker with a free slot has looked."""
_TIDY_SECONDS = 3600
_START_SECONDS = 30
_CLOSING_SECONDS = 5.0
_MAX_CRASHES = 5
_log = logging.getLogger("repowright")


class Worker:
    """A serving process takes runs from the line, and puts those of dead processes back in it.

    Any other works only on its own runs, so it neither takes others' nor gives its own away.
    One with no slots only puts runs in the line.
    """

    def __init__(self, settings: Settings, database: Database, *, serving: bool) -> None:
        self._settings, self._database, self._serving = settings, database, serving
        self._keeps_own = settings.workers > 0 and not serving
        self._slots = settings.workers if serving else 0
        self._beat_seconds = settings.worker_timeout / _BEATS
        self.draining = False
        self.outdated = False
        """A newer release has migrated the store."""
        self._closing, self._left, self._woken = CancelToken(), threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._starting: dict[tuple[str, int], float] = {}
        self._running: set[tuple[str, int]] = set()
        self._strays: set[tuple[str, int]] = set()
        self._orphans: dict[str, float] = {}
        self._attempts = Attempts(settings, database, self._closing)
        # A command reads only the keys that it stored, and one home has only one secret.
        shares_keys = settings.database_url is not None and not self._keeps_own
        secret = keys.mark(settings) if shares_keys else ""
        self._presence = Presence(database, settings.home, settings.worker_timeout, secret)
        self.id = self._presence.id
        self._beating = _started("heartbeat", self._keep_beating)
        try:
            self._workflows = self._launch()
        except BaseException:
            self._leave()
            raise
        self._tending = _started("tending", self._keep_tending)

    @property
    def busy(self) -> int:
        """How many runs it has in hand."""
        with self._lock:
            return len(self._starting) + len(self._running)

    def submit(self, run: Run) -> None:
        """If the store fails just now, the run is found again as a stray."""
        with suppress(StoreError):
            if self._keeps_own:
                self._start(run)
            else:
                line.join(self._database, run)
                self._woken.set()

    def pick_up(self, run: Run) -> None:
        """Go on with an active run if its process is gone, and otherwise leave it alone."""
        if not self.is_held(run):
            self._take_over(run)

    def is_held(self, run: Run) -> bool:
        """Whether a live process has the active run, or will come to it."""
        if run.worker != line.NOBODY:
            return self._presence.is_alive(run.worker)
        return not self._keeps_own or any_working(self._settings, self._database)

    def sees(self, worker: str) -> bool:
        """Whether that process is alive."""
        return self._presence.is_alive(worker)

    def drain(self) -> None:
        """Take no more runs."""
        self.draining = True

    def close(self) -> None:
        """Interrupt what is running, and put it first in the line for the next process."""
        self.drain()
        self._closing.cancel()
        self._woken.set()
        deadline = time.monotonic() + _CLOSING_SECONDS
        self._tending.join(_CLOSING_SECONDS)
        while self._running and time.monotonic() < deadline:
            time.sleep(0.02)
        try:
            # Without the store, the others notice the silence instead.
            with suppress(StoreError):
                for entry in () if self.outdated else line.entries(self._database):
                    if entry.worker == self.id and (run := self._held(entry.id)):
                        runs.hand_over(self._database, run, line.NOBODY)
        finally:
            if self._workflows:
                self._workflows.close()
            self._leave()

    @property
    def _heir(self) -> str:
        return self.id if self._keeps_own else line.NOBODY

    def _launch(self) -> "Workflows | None":
        if not self._settings.workers:
            return None
        from .workflows import Workflows

        def attempt(run_id: str, number: int, step: "Step") -> None:
            with self._in_hand((run_id, number)):
                self._attempts.see_through(run_id, number, step)

        slots = self._settings.workers if self._keeps_own else None
        return Workflows(self._database, slots, attempt, self._attempts.phase)

    def _take_over(self, run: Run) -> None:
        crashes = runs.crashes_if_lost(self._database, run)
        if crashes > _MAX_CRASHES:
            message = (
                f"The process ended {crashes} times at the same point of this run, perhaps for "
                "lack of memory. Free some and resume it."
            )
            runs.stop(self._database, run, "paused", message)
        elif following := runs.take_over(self._database, run, self._heir, crashes):
            _log.info("Picked up a run that process %s had lost", run.worker, extra={"run": run.id})
            self._go_on(following)

    def _go_on(self, run: Run) -> None:
        if run.worker == self.id:
            self._start(run)
        self._woken.set()

    def _start(self, run: Run) -> None:
        assert self._workflows
        with self._lock:
            self._starting[run.id, run.attempt] = time.monotonic()
        try:
            self._workflows.start(run)
        except Exception:
            with self._lock:
                self._starting.pop((run.id, run.attempt), None)
            raise

    @contextmanager
    def _in_hand(self, attempt: tuple[str, int]) -> Iterator[None]:
        with self._lock:
            self._starting.pop(attempt, None)
            self._running.add(attempt)
        try:
            yield
        finally:
            with self._lock:
                self._running.discard(attempt)
            self._woken.set()

    def _held(self, run_id: str) -> Run | None:
        run = runs.find(self._database, run_id)
        return run if run and run.active and run.worker == self.id else None

    def _keep_beating(self) -> None:
        while True:
            with _logged("The heartbeat failed"):
                self._presence.beat(self._slots, draining=self.draining)
            if self._left.wait(self._beat_seconds):
                return

    def _keep_tending(self) -> None:
        sweep_at, tidy_at = 0.0, time.monotonic() + 60
        while not self._closing.cancelled:
            self._woken.clear()
            if time.monotonic() >= sweep_at:
                sweep_at = time.monotonic() + self._beat_seconds
                with _logged("Looking for lost runs failed", quiet=True):
                    self._sweep()
            with _logged("Taking a run failed", quiet=True):
                self._take(self._slots)
                self._adopt()
            if self._slots and self._workflows and time.monotonic() >= tidy_at:
                tidy_at = time.monotonic() + _TIDY_SECONDS
                with _logged("Tidying up failed"):
                    self._workflows.tidy(self._database)
            self._woken.wait(min(_LOOK_SECONDS if self._slots else 60, self._beat_seconds))

    def _take(self, slots: int, among: set[str] | None = None) -> None:
        while not self.draining and self.busy < slots:
            run_id = line.take(self._database, self.id, running_cap(self._settings), among)
            if run_id is None:
                return
            if run := self._held(run_id):
                self._start(run)

    def _sweep(self) -> None:
        if self._serving and is_outdated(self._database):
            self._retire()
            return
        active = line.entries(self._database)
        held = [entry for entry in active if entry.worker != line.NOBODY]
        if self._serving:
            workers.cut_off(self._database, self._settings.worker_timeout)
            gone = self._presence.gone(entry.worker for entry in held)
            for entry in (entry for entry in held if entry.worker in gone):
                if (run := runs.find(self._database, entry.id)) and run.active:
                    self.pick_up(run)
            self._orphans = {
                entry.id: self._orphans.get(entry.id, time.monotonic())
                for entry in (line.entries(self._database) if gone else active)
                if entry.is_orphan
            }
        self._recover({(entry.id, entry.attempt) for entry in held if entry.worker == self.id})

    def _adopt(self) -> None:
        """Those that have found no free slot get a spare one, rather than wait."""
        late = time.monotonic() - _ORPHAN_SECONDS
        if overdue := {run_id for run_id, since in self._orphans.items() if since <= late}:
            self._take(2 * self._slots, overdue)

    def _retire(self) -> None:
        """It must not write to a store that it does not know. The newer ones see it gone."""
        self.drain()
        self._closing.cancel()
        try:
            self._leave()
        finally:
            self.outdated = True

    def _recover(self, held: set[tuple[str, int]]) -> None:
        """A stray is a run that names this process, while nothing here works on it.

        A write that failed leaves one behind. So does a caller, for a moment, before it submits.
        """
        with self._lock:
            late = time.monotonic() - _START_SECONDS
            lost = [key for key, at in self._starting.items() if self._slots and at < late]
            for key in lost:
                del self._starting[key]
            strays = held - self._starting.keys() - self._running
        if lost and self._workflows:
            self._workflows.register()  # Tidying takes the queue of one that slept for a day.
        certain, self._strays = strays & self._strays, strays
        for run_id, number in certain:
            if (run := self._held(run_id)) and run.attempt == number:
                self._take_over(run)

    def _leave(self) -> None:
        self._left.set()
        self._beating.join(_CLOSING_SECONDS)
        with suppress(StoreError):
            self._presence.leave()


def running_cap(settings: Settings) -> int | None:
    return settings.person_running if settings.hosted else None


def any_working(settings: Settings, database: Database) -> bool:
    """Whether any live process takes runs from the line."""
    alive = workers.alive(database, settings.worker_timeout)
    return any(each.slots and not each.draining for each in alive)


def _started(name: str, target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread


@contextmanager
def _logged(failure: str, *, quiet: bool = False) -> Iterator[None]:
    """For what is tried again anyway. The heartbeat tells of a store that is away."""
    try:
        yield
    except StoreError as error:
        if not quiet:
            _log.warning("%s. %s", failure, error)
    except Exception:
        _log.exception(failure)
