"""A process that does nothing but take runs."""

import logging
import time
from collections.abc import Callable

from ..core.errors import InputError, StoreError
from ..core.logs import configure_logs
from ..core.settings import Settings, load_settings
from ..store import keys, line, people, workers
from ..store.database import open_database
from . import health
from .facade import open_runs
from .presence import OTHER_SECRET
from .worker import Worker

_POLL_SECONDS = 0.2
_log = logging.getLogger("repowright")


def work(host: str, port: int | None, signals: Callable[[], int]) -> None:
    """Until it is told to stop. `signals` counts how often: once drains, and twice ends it."""
    settings = load_settings()
    configure_logs(settings)
    _refuse_if_unfit(settings)
    with open_runs(serving=True) as runs:
        worker = runs._access.worker()
        with health.serving(runs, host, port, lambda: worker.draining):
            _log.info("Worker %s takes up to %d runs at once.", worker.id, settings.workers)
            while not (signals() or worker.outdated):
                time.sleep(_POLL_SECONDS)
            if worker.outdated:
                raise StoreError(
                    "A newer Repowright has changed the store's format, so this worker has left "
                    "its runs to the others and stopped. Upgrade it."
                )
            _drain(worker, settings.drain_seconds, lambda: signals() > 1)


def _drain(worker: Worker, seconds: float, hurried: Callable[[], bool]) -> None:
    worker.drain()
    _log.info(
        "Draining: its %d runs have %g s to finish. Another signal hands them over at once.",
        worker.busy,
        seconds,
    )
    deadline = time.monotonic() + seconds
    while worker.busy and time.monotonic() < deadline and not (hurried() or worker.outdated):
        time.sleep(_POLL_SECONDS)
    _log.info("Stopping, with %d runs to hand over.", worker.busy)


def _refuse_if_unfit(settings: Settings) -> None:
    """Now, rather than by spoiling each run that it takes."""
    if not settings.workers:
        raise InputError("With REPOWRIGHT_WORKERS=0 a worker takes no runs. Set it to 1 or more.")
    database = open_database(settings)
    try:
        if database.engine.dialect.name != "sqlite" and settings.secret_key is None:
            raise InputError(
                "A worker needs REPOWRIGHT_SECRET_KEY to read the runs' API keys. Give every "
                "process the same long random text, such as `openssl rand -hex 32` prints, or the "
                "one in secret.key in the dashboard's REPOWRIGHT_HOME."
            )
        if not settings.hosted and people.any_known(database):
            raise InputError(
                "This store has visitors, and this worker would not keep their limits. Give it "
                "the dashboard's REPOWRIGHT_HOSTED, and its other settings."
            )
        if workers.another_secret(database, keys.mark(settings), settings.worker_timeout):
            raise InputError(OTHER_SECRET)
        sealed = line.sealed_keys(database)
        if sealed and not any(keys.opens(settings, each) for each in sealed):
            raise InputError(
                "REPOWRIGHT_SECRET_KEY is not the one that the waiting runs' API keys were stored "
                "with. Give that one, or cancel those runs."
            )
    finally:
        database.engine.dispose()
