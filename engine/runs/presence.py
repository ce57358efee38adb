"""Tells a process that is gone from one that is only busy."""

import fcntl
import secrets
from pathlib import Path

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
        # Locked before it has its name, so that nobody finds it unlocked.
        fresh = self._folder / f"{self.id}.new"
        self._lock = fresh.open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        fresh.rename(self._folder / self.id)
        self.beat()

    def beat(self) -> None:
        workers.beat(self._database, self.id)

    def is_alive(self, worker: str) -> bool:
        try:
            with (self._folder / worker).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return workers.seen_within(self._database, worker, _SILENCE_SECONDS)
        self._forget(worker)
        return False

    def leave(self) -> None:
        self._lock.close()
        self._forget(self.id)

    def _forget(self, worker: str) -> None:
        workers.forget(self._database, worker)
        (self._folder / worker).unlink(missing_ok=True)
