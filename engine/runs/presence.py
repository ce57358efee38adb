"""Tells a process that is gone from one that is only busy."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.errors import InputError
from ..store import workers
from ..store.database import Database

OTHER_SECRET = (
    "REPOWRIGHT_SECRET_KEY is missing, or differs from that of the running processes that use "
    "this store, so neither could read the other's API keys. Give them all the same one."
)


class Presence:
    """This process's id, and its view of the others.

    Processes that share a home or a SQLite file each hold a file lock, which the system drops the
    moment one dies. Across machines, only the heartbeat and the open connections can tell.
    """

    def __init__(
        self, database: Database, home: Path, timeout: float = 15, secret: str = ""
    ) -> None:
        """`secret` is the mark of its secret key, if the others' must be the same."""
        self.id = database.process
        self._database, self._timeout, self._secret = database, timeout, secret
        # Threads that wait for locks can use up the pool, and must not silence the process.
        self._own = database.apart()
        self._folders = [home / "workers", *_beside_the_store(database, home)]
        self._locks = ExitStack()
        for folder in self._folders:
            folder.mkdir(exist_ok=True)
            # Asking after the others clears away those that were killed.
            for other in folder.iterdir():
                self._is_locked(other)
            self._locks.callback((folder / self.id).unlink, missing_ok=True)
            self._locks.enter_context(FileLock(folder / self.id, thread_local=False))
        if not workers.join(self._own, self.id, secret, timeout, alone=not secret):
            self.leave()
            raise InputError(OTHER_SECRET)

    def beat(self, slots: int = 0, *, draining: bool = False) -> None:
        if not workers.beat(self._own, workers.Alive(self.id, slots, draining), self._timeout):
            workers.join(self._own, self.id, self._secret, self._timeout, alone=True)

    def is_alive(self, worker: str) -> bool:
        return not self.gone([worker])

    def gone(self, among: Iterable[str]) -> set[str]:
        locks = {worker: self._holds_its_lock(worker) for worker in set(among) - {self.id}}
        if self._database.engine.dialect.name == "sqlite":
            # There it is one person's machine, and a command that they suspend keeps its run.
            locks = {worker: held for worker, held in locks.items() if not held}
        return locks.keys() - workers.not_dead(self._database, self._timeout) if locks else set()

    def leave(self) -> None:
        try:
            workers.forget(self._own, self.id)
        finally:
            self._own.engine.dispose()
            self._locks.close()

    def _holds_its_lock(self, worker: str) -> bool:
        """In this home. Asking after the others serves only to forget one that has died."""
        in_this_home, *_ = (self._is_locked(folder / worker) for folder in self._folders)
        return in_this_home

    def _is_locked(self, file: Path) -> bool:
        """The process that left it unlocked has died, and is forgotten."""
        if not file.is_file():
            return False
        try:
            with FileLock(file, blocking=False):
                workers.forget(self._database, file.name)
        except Timeout:
            return True
        except PermissionError:  # It is another user's.
            return False
        file.unlink(missing_ok=True)
        return False


def _beside_the_store(database: Database, home: Path) -> list[Path]:
    """The folder for the locks of processes that have one SQLite file and separate homes."""
    if database.engine.dialect.name != "sqlite":
        return []
    file = Path(str(database.engine.url.database)).resolve()
    folder = file.with_name(f"{file.name}-workers")
    if file.parent == home.resolve():
        return []
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    return [folder] if os.access(folder, os.W_OK) else []
