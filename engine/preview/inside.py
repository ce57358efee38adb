"""Copies a preview's data in and out. It runs in the sandbox, so the host never opens that data."""

import hashlib
import importlib
import json
import os
import sqlite3
import sys
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

_MARKED = Path("/tmp/marked.json")
_NOT_DATA = {".venv", ".preview", "__pycache__", ".cache"}
_SIGN_INS = (
    "SELECT digest, expires_at, email, CASE WHEN password_hash IS NULL THEN users.id END "
    "FROM auth_tokens JOIN users ON users.id = user_id ORDER BY digest"
)
# A newer revision may give its demo people other names, so they are also matched by their place.
_SIGN_IN = (
    "INSERT OR IGNORE INTO auth_tokens (digest, expires_at, user_id) SELECT ?1, ?2, id FROM users "
    "WHERE email = ?3 OR (id = ?4 AND password_hash IS NULL) ORDER BY email = ?3 DESC LIMIT 1"
)


def _tables(database: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name"
    return [name for (name,) in database.execute(query)]


def snapshot(source: str, folder: str, known: str, megabytes: str) -> None:
    """Writes the sign-ins, a fingerprint of all else, and the database unless that is `known`."""
    out = Path(folder)
    out.mkdir(parents=True, exist_ok=True)
    with (
        closing(sqlite3.connect(f"file:{source}?mode=rw", uri=True, timeout=20)) as live,
        closing(sqlite3.connect(out / "data")) as copy,
    ):
        live.backup(copy)  # Unlike a copy of the file, this includes the write-ahead log.
        copy.execute("PRAGMA journal_mode = DELETE")
        with suppress(sqlite3.OperationalError), copy:  # Not every app has accounts.
            (out / "sign-ins").write_text(json.dumps(copy.execute(_SIGN_INS).fetchall()))
            copy.execute("DELETE FROM auth_tokens")
        copy.text_factory = bytes
        fingerprint = hashlib.sha256()
        for table in _tables(copy):
            name = os.fsdecode(table).replace('"', '""')
            for row in copy.execute(f'SELECT * FROM "{name}"'):
                fingerprint.update(repr((name, row)).encode())
    _conclude(out, fingerprint.hexdigest(), known, megabytes)


def _conclude(out: Path, fingerprint: str, known: str, megabytes: str) -> None:
    (out / "fingerprint").write_text(fingerprint)
    data = out / "data"
    if known in ("", fingerprint) or data.stat().st_size > int(megabytes) << 20:
        data.unlink()


def sign_in(target: str, listing: str) -> None:
    with closing(sqlite3.connect(target, timeout=20)) as database, database:
        database.executemany(_SIGN_IN, json.loads(Path(listing).read_bytes()))


def fits(folder: str, candidate: str) -> None:
    """Fails unless the app's migrations bring `candidate` to the shape of a new database."""
    sys.path.insert(0, str(Path(folder, "app/backend").resolve()))
    own, shapes = importlib.import_module("server.database"), []
    for path in (Path(candidate).resolve(), Path(f"{candidate}-new").resolve()):
        engine = own.connect(f"sqlite:///{path}")
        own.migrate(engine)
        engine.dispose()
        with closing(sqlite3.connect(path)) as database:
            columns = 'SELECT name, type, "notnull" FROM pragma_table_info(?) ORDER BY name'
            shapes.append({t: database.execute(columns, [t]).fetchall() for t in _tables(database)})
    sys.exit(shapes[0] != shapes[1])


def _files() -> Iterator[tuple[str, list[int]]]:
    for folder, inner, names in os.walk("."):
        inner[:] = sorted(set(inner) - _NOT_DATA)
        for path in (Path(folder, name) for name in sorted(names)):
            with suppress(OSError):
                if path.is_file() and not path.is_symlink():
                    yield str(path), [path.stat().st_mtime_ns, path.stat().st_size]


def _written() -> list[str]:
    marked = json.loads(_MARKED.read_bytes())
    return [path for path, status in _files() if marked.get(path) != status]


def clear(listing: str) -> None:
    """Removes the earlier version's files, and what its program wrote."""
    if _MARKED.exists():
        for path in (*_written(), *json.loads(Path(listing).read_bytes())):
            Path(path).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs(Path(path).parent)


def unpack(archive: str) -> None:
    """Whatever is written from here on counts as data."""
    _MARKED.write_text(json.dumps(dict(_files())))
    if Path(archive).exists():
        with zipfile.ZipFile(archive) as saved:
            saved.extractall(members=[n for n in saved.namelist() if not _is_code(n)])
        Path(archive).unlink()


def _is_code(name: str) -> bool:
    return name.endswith(".py") and Path(name).exists()


def pack(folder: str, known: str, megabytes: str) -> None:
    out, fingerprint = Path(folder), hashlib.sha256()
    out.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out / "data", "w") as archive:
        for path in _written():
            with suppress(OSError, UnicodeError):
                archive.writestr(path, data := Path(path).read_bytes())
                fingerprint.update(repr((path, len(data))).encode() + data)
    _conclude(out, fingerprint.hexdigest(), known, megabytes)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
