"""`repowright backup` and `restore`: the operator's, and of the whole installation."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from sqlalchemy.exc import DatabaseError

from ..core.errors import InputError, StoreError
from ..core.settings import Settings
from ..store import backup, keys, runs
from ..store.backup_format import Reader
from ..store.database import Database, connect


@dataclass(frozen=True)
class Summary:
    made: datetime
    projects: int
    runs: int
    unfinished: int = 0
    """Restored runs that a worker will go on with."""
    unreadable_keys: int = 0
    """Restored keys that were sealed with another secret than this installation's."""


def back_up(settings: Settings, target: Path | IO[bytes]) -> Summary:
    """The store is not migrated, so a new release can back up before it upgrades anything."""
    with _opened(settings) as database:
        url = database.engine.url
        if url.get_backend_name() == "sqlite" and not Path(str(url.database)).is_file():
            raise backup.no_store()
        try:
            if isinstance(target, Path):
                with _replacing(target) as file:
                    contents = backup.dump(database, file)
            else:
                contents = backup.dump(database, target)
                target.flush()
        except OSError as error:
            place = f" to {target}" if isinstance(target, Path) else ""
            raise InputError(
                f"The backup cannot be written{place}: {error.strerror}. The store is as it was. "
                "Make room, or name another file."
            ) from None
    return Summary(contents.made, contents.rows["projects"], contents.rows["runs"])


def restore(settings: Settings, source: Path | IO[bytes]) -> Summary:
    if not isinstance(source, Path):
        return _restore(settings, Reader(source))
    try:
        with source.open("rb") as file:
            return _restore(settings, Reader(file))
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}. Check its name.") from None


def _restore(settings: Settings, reader: Reader) -> Summary:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{settings.home} cannot be made: {error.strerror}. Set REPOWRIGHT_HOME to a folder "
            "that you can write to."
        ) from None
    with _opened(settings) as database:
        contents = backup.load(database, reader)
        return Summary(
            contents.made,
            contents.rows["projects"],
            contents.rows["runs"],
            unfinished=len(runs.active_ids(database)),
            unreadable_keys=sum(not keys.opens(settings, key) for key in backup.sealed(database)),
        )


@contextmanager
def _opened(settings: Settings) -> Iterator[Database]:
    database = connect(settings)
    try:
        yield database
    except DatabaseError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise StoreError(
            f"The store cannot be used: {cause}. Nothing was changed. Check REPOWRIGHT_HOME and "
            "REPOWRIGHT_DATABASE_URL."
        ) from None
    finally:
        database.engine.dispose()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file for its owner alone. It gets its name only once it is whole and on the disk."""
    if path.exists() and not _is_backup(path):
        raise InputError(
            f"{path} exists, and is not a backup. Name another file, or - for standard output."
        )
    path = path.resolve()
    descriptor, partial = tempfile.mkstemp(prefix=".repowright-backup-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _is_backup(path: Path) -> bool:
    """An empty file will do, as `mktemp` leaves one."""
    if not path.is_file():
        return False
    with suppress(InputError), path.open("rb") as file:
        return not path.stat().st_size or bool(Reader(file).head)
    return False
