"""Runs the phases of one attempt: journals each, watches for a cancel, and settles any error."""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import count

from pydantic import JsonValue

from ..core import telemetry
from ..core.cancel import CancelToken
from ..core.disk import is_full
from ..core.errors import Asking, Cancelled, DiskFull, Paused, RepowrightError, StoreError
from ..core.events import EventKind, Notify, Phase
from ..core.progress import PHASE_TITLES, PHASES, phase_for
from ..core.records import Run
from ..core.settings import Settings
from ..core.tree import digest
from ..pipeline import phases
from ..pipeline.beginnings import Beginnings
from ..store import holdings, journal, projects, runs
from ..store.attempts import AttemptStore, PatientStore
from ..store.database import Database, Unreachable, explained

_WATCH_SECONDS = 0.2
_MOST_TRIES = 20
"""Of a phase whose transactions keep being cut short."""
_PHASES: dict[Phase, Callable[[phases.Work, str], str]] = {
    "design": phases.design,
    "frame": phases.frame,
    "build": phases.build,
    "change": phases.change,
    "verify": phases.verify,
    "deliver": phases.deliver,
}
_log = logging.getLogger("repowright")


@dataclass(frozen=True)
class Attempts:
    """After a cancel the store already says so. On `closing`, the run stays active."""

    settings: Settings
    database: Database
    closing: CancelToken
    _beginnings: dict[tuple[str, int], Beginnings] = field(default_factory=dict)
    """By the run's id and the attempt's number."""

    def see_through(
        self, run_id: str, number: int, step: Callable[[Phase, str], str | None]
    ) -> None:
        """`step` comes back to `phase`, unless an earlier attempt has finished that one."""
        self._beginnings[run_id, number] = Beginnings()
        try:
            run = self._current(run_id, number)
            given = _start_of(run)
            for phase in PHASES[run.job]:
                with explained(self.database.engine):
                    result = step(phase, given)
                if result is None:
                    return
                given = result
            self._patient.surely(partial(runs.stop, self._patient, run, "done"))
        except Cancelled:
            pass
        except StoreError as error:
            # The run is still active, and goes on once the store takes writes again.
            _log.warning("%s", error, extra={"run": run_id})
        finally:
            self._beginnings.pop((run_id, number)).close()

    def phase(self, run_id: str, number: int, phase: Phase, given: str) -> str | None:
        """What the phase gives to the next one, or None if the attempt ends here."""
        with suppress(Cancelled):
            run = self._current(run_id, number)
            phase, cancel = phase_for(phase, run.brief.kind), CancelToken()
            own = self.settings.for_owner("")  # A visitor's, until the owner is known.
            with telemetry.phase(run.id, phase):
                try:
                    own = self._settings_for(run)
                    # A visitor's own server could drip its replies, and hold a slot for hours.
                    minutes = own.run_minutes if own.is_visitor else None
                    watched = _watching(self.database, run, cancel, minutes)
                    with self.closing.calling(cancel.cancel), watched:
                        return self._persist(run, phase, given, cancel)
                except Exception as error:
                    # After an interruption, errors are only its echo.
                    if not cancel.cancelled and not isinstance(error, Cancelled):
                        self._patient.surely(partial(_settle, self._patient, own, run, error))
        return None

    @property
    def _patient(self) -> Database:
        return PatientStore(self.database, self.closing)

    def _current(self, run_id: str, number: int) -> Run:
        run = self._patient.surely(partial(runs.find, self._patient, run_id))
        if run is None or run.attempt != number or not run.active:
            raise Cancelled
        return run

    def _settings_for(self, run: Run) -> Settings:
        owner = self._patient.surely(partial(projects.owner_of, self._patient, run.project_id))
        return self.settings.for_owner(owner)

    def _persist(self, run: Run, phase: Phase, given: str, cancel: CancelToken) -> str:
        """Begins again if the database went away in the middle of a transaction."""
        activities = count(1)
        for _ in range(_MOST_TRIES - 1):
            with suppress(Unreachable):
                return self._work(run, phase, given, cancel, activities)
            run = self._current(run.id, run.attempt)
        return self._work(run, phase, given, cancel, activities)

    def _work(
        self, run: Run, phase: Phase, given: str, cancel: CancelToken, activities: Iterator[int]
    ) -> str:
        owner = projects.owner_of(self._patient, run.project_id)
        database = AttemptStore(holdings.bound(self.database, owner, run.project_id), run, cancel)
        notify = _notifier(database, run, phase, activities)
        runs.begin(database, run)
        notify("phase", PHASE_TITLES[phase], phase=phase, status="started")
        settings, begun = (
            self.settings.for_owner(owner),
            self._beginnings.get((run.id, run.attempt)),
        )
        work = phases.Work(settings, database, run, notify, cancel, beginnings=begun)
        result = _PHASES[phase](work, given)
        cancel.check()
        notify("phase", PHASE_TITLES[phase], phase=phase, status="finished")
        return result


def _start_of(run: Run) -> str:
    if run.job == "change" and run.brief.change:
        return run.brief.change.base
    return (run.revision_id if run.job in ("check", "recheck", "import") else run.blueprint) or ""


def _settle(database: Database, settings: Settings, run: Run, error: Exception) -> None:
    if isinstance(error, Asking):
        runs.ask(database, run, error.question)
    elif isinstance(error, Paused | StoreError):
        runs.stop(database, run, "paused", settings.worded(error))
    elif is_full(error):
        runs.stop(database, run, "paused", str(DiskFull()))
    elif isinstance(error, RepowrightError):
        runs.stop(database, run, "done", settings.worded(error))
    else:
        _log.error("Run %s hit a fault", run.id, exc_info=error)
        message = (
            f"Repowright hit a fault of its own ({type(error).__name__}). Its standard error has "
            "the details: please report them."
        )
        runs.stop(database, run, "done", message)


@contextmanager
def _watching(
    database: Database, run: Run, cancel: CancelToken, minutes: float | None
) -> Iterator[None]:
    """A cancel may come from any process, so it is read from the store."""
    over, began = threading.Event(), run.active_since or datetime.now(UTC)

    def watch() -> None:
        while not over.wait(_WATCH_SECONDS):
            with suppress(StoreError):
                if minutes and (datetime.now(UTC) - began).total_seconds() > minutes * 60:
                    message = (
                        f"The run has worked for {minutes:g} minutes, which is this server's limit "
                        "for one turn. Resume it, and it goes on from here."
                    )
                    runs.stop(database, run, "paused", message)
                if not runs.is_current(database, run):
                    cancel.cancel()
                    return

    threading.Thread(target=watch, name=f"watch-{run.id}", daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _notifier(database: Database, run: Run, phase: Phase, activities: Iterator[int]) -> Notify:
    rounds = 0

    def notify(kind: EventKind, text: str, /, **data: JsonValue) -> None:
        nonlocal rounds
        # What a repeated step finds out again has the same key. What it is doing now is news.
        identity: JsonValue = [text, data]
        if kind == "activity":
            identity = [run.attempt, next(activities)]
        elif kind == "check":
            identity = [data["name"], data["status"], *([rounds] if rounds else [])]
        elif kind == "round":
            rounds += 1
        key = f"{phase}:{kind}:{digest(json.dumps(identity, sort_keys=True).encode())[:24]}"

        def append() -> None:
            with database.write() as connection:
                journal.append(connection, run.id, key, kind, text, data)

        database.surely(append)

    return notify
