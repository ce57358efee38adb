"""Tells a process that is gone from one that is only busy."""

import secrets
from pathlib import Path

from filelock import FileLock, Timeout

from ..store import workers
from ..store.database import Database

_SILENCE_SECONDS = 20


class Presence:
    """This process's id, and its view of the others.

    Processes that share a home each hold a file lock, which the system drops the moment one
    dies and keeps while a laptop sleeps. Across machines, only the heartbeat can tell.
    """

    def __init__(self, database: Database, home: Path) -> None:
        self.id = secrets.token_hex(8)
        self._database = database
        self._folder = home / "workers"
        self._folder.mkdir(exist_ok=True)
        # Asking after the others clears away those that were killed.
        for other in self._folder.iterdir():
            self.is_alive(other.name)
        self._lock = FileLock(self._folder / self.id, thread_local=False)
        self._lock.acquire()
        self.beat()

    def beat(self) -> None:
        workers.beat(self._database, self.id)

    def is_alive(self, worker: str) -> bool:
        if not (self._folder / worker).exists():
            return workers.seen_within(self._database, worker, _SILENCE_SECONDS)
        try:
            with FileLock(self._folder / worker, blocking=False):
                workers.forget(self._database, worker)
        except Timeout:
            return True
        (self._folder / worker).unlink(missing_ok=True)
        return False

    def leave(self) -> None:
        workers.forget(self._database, self.id)
        self._lock.release()
        (self._folder / self.id).unlink(missing_ok=True)
