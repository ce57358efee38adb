"""Waiting for a run to stop, also while the store is away or full."""

import time
from collections.abc import Callable

from ..core.cancel import CancelToken
from ..core.errors import StoreFull
from ..core.events import Event
from ..core.records import Run
from ..store import journal, runs
from ..store.database import Unreachable
from .access import Access

_POLL_SECONDS = (0.05, 0.3)
"""Just after an event, and when nothing has happened for a while."""
_PICK_UP_SECONDS = 2.0


def follow(
    access: Access, run_id: str, on_event: Callable[[Event], object], cancel: CancelToken
) -> Run:
    database, cursor, looked = access.database, 0, time.monotonic()
    pause = _POLL_SECONDS[0]
    while True:
        pause = min(pause * 1.5, _POLL_SECONDS[1])
        try:
            if cancel.cancelled:
                runs.stop(database, access.run(run_id), "cancelled")
            run = access.run(run_id)
            for event in journal.read(database, run_id, cursor):
                cursor, pause = event.number, _POLL_SECONDS[0]
                on_event(event)
            if not run.active:
                return run
            if time.monotonic() - looked > _PICK_UP_SECONDS:
                looked = time.monotonic()
                if journal.is_stalled(database, run_id):
                    # The store cannot record the pause, but a resume finds the run all the same.
                    return run.model_copy(update={"state": "paused", "error": str(StoreFull())})
                access.worker().pick_up(run)
        except Unreachable:
            if cancel.cancelled:
                raise
        time.sleep(pause)
