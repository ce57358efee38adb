"""Whole jobs from start to end, for doors that wait. Ctrl-C cancels them."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import JsonValue

from ..core.cancel import CancelToken
from ..core.errors import Cancelled, InputError
from ..core.events import Event, EventKind, Notify
from ..core.outcome import Outcome
from ..core.settings import full_path, load_settings
from ..pipeline.folders import verify_folder
from .facade import Runs, open_runs
from .request import Request

OnEvent = Callable[[Event], object]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, passed on once the job has stopped in order."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def build(
    request: Request, output: Path, on_event: OnEvent, cancel: CancelToken | None = None
) -> Outcome:
    return _see_through(
        lambda runs: runs.start(request, full_path(output)).id, output, on_event, cancel
    )


def resume(
    request: Request, output: Path, on_event: OnEvent, cancel: CancelToken | None = None
) -> Outcome:
    """Go on with the named project's newest run. If that has finished, only write it out."""

    def go_on(runs: Runs) -> str:
        if request.name is None:
            raise InputError(
                "Say which project to resume, with --name. `repowright list` has them."
            )
        run = runs.named(request.name).run
        runs.resume(run.id, request)
        return run.id

    return _see_through(go_on, output, on_event, cancel)


def verify(folder: Path, on_event: OnEvent, cancel: CancelToken | None = None) -> Outcome:
    def job(cancel: CancelToken) -> Outcome:
        try:
            return verify_folder(full_path(folder), load_settings(), _direct(on_event), cancel)
        except Cancelled:
            return Outcome(state="cancelled", verdict=None, directory=full_path(folder))

    return _interruptibly(job, cancel or CancelToken())


def _see_through(
    begin: Callable[[Runs], str], output: Path, on_event: OnEvent, cancel: CancelToken | None
) -> Outcome:
    notify = _direct(on_event)

    def job(cancel: CancelToken) -> Outcome:
        with open_runs() as runs:
            run = runs.wait(begin(runs), on_event, cancel)
            return runs.hand_over(run, full_path(output), lambda text: notify("notice", text))

    return _interruptibly(job, cancel or CancelToken())


def _interruptibly(job: Callable[[CancelToken], Outcome], cancel: CancelToken) -> Outcome:
    """In a thread, because Ctrl-C in the middle of a transaction would leave the store locked."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(job, cancel)
        try:
            return pending.result()
        except KeyboardInterrupt:
            cancel.cancel()
            raise Interrupted(pending.result()) from None


def _direct(on_event: OnEvent) -> Notify:
    """For what is told to the caller alone, and not journaled."""
    numbers, lock = count(1), threading.Lock()

    def notify(kind: EventKind, text: str, /, **data: JsonValue) -> None:
        with lock:
            on_event(
                Event(number=next(numbers), at=datetime.now(UTC), kind=kind, text=text, data=data)
            )

    return notify
