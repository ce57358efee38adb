"""Runs one phase of one attempt: journals it, watches for a cancel, and settles any error."""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pydantic import JsonValue

from ..core.cancel import CancelToken
from ..core.errors import Asking, Cancelled, Paused, RepowrightError, StoreError
from ..core.events import EventKind, Notify, Phase
from ..core.progress import PHASE_TITLES, phase_for
from ..core.records import Run
from ..core.settings import Settings
from ..core.tree import digest
from ..pipeline import phases
from ..store import journal, runs
from ..store.database import Database

_WATCH_SECONDS = 0.2
_PHASES: dict[Phase, Callable[[phases.Work, str], str]] = {
    "design": phases.design,
    "frame": phases.frame,
    "build": phases.build,
    "change": phases.change,
    "verify": phases.verify,
    "deliver": phases.deliver,
}
_log = logging.getLogger("repowright")


def run_phase(
    settings: Settings,
    database: Database,
    run: Run,
    phase: Phase,
    given: str,
    closing: threading.Event,
) -> str | None:
    """What the phase gives to the next one, or None if the attempt ends here."""
    phase = phase_for(phase, run.brief.kind)
    notify = _notifier(database, run, phase)
    cancel = CancelToken()
    try:
        with _watching(database, run, cancel, closing):
            runs.begin(database, run)
            notify("phase", PHASE_TITLES[phase], phase=phase, status="started")
            result = _PHASES[phase](phases.Work(settings, database, run, notify, cancel), given)
            cancel.check()
            notify("phase", PHASE_TITLES[phase], phase=phase, status="finished")
            return result
    except Exception as error:
        # After a cancel the store already says so. On closing, the run stays active, so that
        # the next process picks it up. Either way, errors are only the interruption's echo.
        if not cancel.cancelled and not isinstance(error, Cancelled):
            _settle(database, run, error)
        return None


def _settle(database: Database, run: Run, error: Exception) -> None:
    if isinstance(error, Asking):
        runs.ask(database, run, error.question)
    elif isinstance(error, Paused | StoreError):
        runs.stop(database, run, "paused", str(error))
    elif isinstance(error, RepowrightError):
        runs.stop(database, run, "done", str(error))
    else:
        _log.error("Run %s hit a fault", run.id, exc_info=error)
        message = (
            f"Repowright hit a fault of its own ({type(error).__name__}). Its standard error has "
            "the details: please report them."
        )
        runs.stop(database, run, "done", message)


@contextmanager
def _watching(
    database: Database, run: Run, cancel: CancelToken, closing: threading.Event
) -> Iterator[None]:
    """A cancel may come from any process, so it is read from the store."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_WATCH_SECONDS):
            with suppress(StoreError):
                if closing.is_set() or not runs.is_current(database, run):
                    cancel.cancel()
                    return

    threading.Thread(target=watch, name=f"watch-{run.id}", daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _notifier(database: Database, run: Run, phase: Phase) -> Notify:
    lock = threading.Lock()
    activities = rounds = 0

    def notify(kind: EventKind, text: str, /, **data: JsonValue) -> None:
        nonlocal activities, rounds
        # What a repeated step finds out again has the same key. What it is doing now is news.
        identity: JsonValue = [text, data]
        if kind == "activity":
            with lock:
                activities += 1
                identity = [run.attempt, activities]
        elif kind == "check":
            identity = [data["name"], data["status"], *([rounds] if rounds else [])]
        elif kind == "round":
            rounds += 1
        key = f"{phase}:{kind}:{digest(json.dumps(identity, sort_keys=True).encode())[:24]}"
        with database.write() as connection:
            journal.append(connection, run.id, key, kind, text, data)

    return notify
