"""Whole jobs from start to end, for doors that wait. Ctrl-C cancels them."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import JsonValue

from ..core.cancel import CancelToken
from ..core.errors import InputError
from ..core.events import Event, EventKind, Notify
from ..core.outcome import Outcome
from ..core.settings import load_settings
from ..pipeline.folders import verify_folder
from .facade import Runs, open_runs
from .request import Request

OnEvent = Callable[[Event], object]


def build(request: Request, output: Path, on_event: OnEvent) -> Outcome:
    output = output.expanduser().absolute()
    with open_runs() as runs:
        return _see_through(runs, runs.start(request, output).id, output, on_event)


def resume(request: Request, output: Path, on_event: OnEvent) -> Outcome:
    """Go on with the named project's newest run. If that has finished, only write it out."""
    if request.name is None:
        raise InputError("Say which project to resume, with --name. `repowright list` shows them.")
    with open_runs() as runs:
        run = runs.named(request.name).run
        runs.resume(run.id, request)
        return _see_through(runs, run.id, output.expanduser().absolute(), on_event)


def verify(folder: Path, on_event: OnEvent) -> Outcome:
    folder, cancel = folder.expanduser().absolute(), CancelToken()
    # In a thread, so that Ctrl-C lands here and the sandbox is wound down in order.
    with ThreadPoolExecutor(1) as pool:
        try:
            job = pool.submit(verify_folder, folder, load_settings(), _direct(on_event), cancel)
            return job.result()
        except KeyboardInterrupt:
            cancel.cancel()
            return Outcome(state="cancelled", verdict=None, directory=folder)


def _see_through(runs: Runs, run_id: str, output: Path, on_event: OnEvent) -> Outcome:
    try:
        run = runs.wait(run_id, on_event)
    except KeyboardInterrupt:
        runs.cancel(run_id)
        run = runs.run(run_id)
    notify = _direct(on_event)
    return runs.hand_over(run, output, lambda text: notify("notice", text))


def _direct(on_event: OnEvent) -> Notify:
    """For what is told to the caller alone, and not journaled."""
    numbers, lock = count(1), threading.Lock()

    def notify(kind: EventKind, text: str, /, **data: JsonValue) -> None:
        with lock:
            on_event(
                Event(number=next(numbers), at=datetime.now(UTC), kind=kind, text=text, data=data)
            )

    return notify
