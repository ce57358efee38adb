"""File contents and tree listings, kept once by hash."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, func, select
from sqlalchemy.dialects import postgresql, sqlite

from ..core.tree import File, Origin, Tree, checked_path, digest
from . import holdings, limits
from .database import Database
from .glancing import once_a_glance
from .tables import blobs

_BATCH = 500
_T = TypeVar("_T")


class Entry(NamedTuple):
    hash: str
    executable: bool
    origin: Origin


Listing = Mapping[str, Entry]


def put(database: Database, data: bytes) -> str:
    with database.write() as connection:
        insert(connection, [data])
    return digest(data)


def get(database: Database, hash_: str) -> bytes:
    with database.read() as connection:
        data: bytes = connection.execute(
            select(blobs.c.data).where(blobs.c.hash == hash_)
        ).scalar_one()
    return data


def put_tree(database: Database, tree: Tree) -> str:
    """Returns the hash of the tree's listing."""
    entries = {
        checked_path(path): Entry(digest(file.data), file.executable, file.origin)
        for path, file in tree.items()
    }
    return put_listing(database, entries, (file.data for file in tree.values()))


def put_listing(database: Database, listing: Listing, contents: Iterable[bytes] = ()) -> str:
    """`contents` are those of its files that may not be stored yet."""
    encoded = json.dumps(listing, sort_keys=True).encode()
    with database.write() as connection:
        insert(connection, [encoded, *contents])
    return digest(encoded)


@once_a_glance
def get_listing(database: Database, tree_hash: str) -> Listing:
    return {path: Entry(*entry) for path, entry in json.loads(get(database, tree_hash)).items()}


def has_edits(database: Database, tree_hash: str) -> bool:
    """Whether a user has changed any of the tree's files."""
    return any(entry.origin == "user" for entry in get_listing(database, tree_hash).values())


def get_tree(database: Database, tree_hash: str) -> dict[str, File]:
    listing = get_listing(database, tree_hash)
    contents = get_many(database, (entry.hash for entry in listing.values()))
    return {path: File(contents[e.hash], e.executable, e.origin) for path, e in listing.items()}


class LazyTree(Mapping[str, File]):
    """For a reader of a few files. A project's data may be fifty megabytes."""

    def __init__(self, database: Database, tree_hash: str) -> None:
        self._database, self._listing = database, get_listing(database, tree_hash)

    def __getitem__(self, path: str) -> File:
        entry = self._listing[path]
        return File(get(self._database, entry.hash), entry.executable, entry.origin)

    def __contains__(self, path: object) -> bool:
        return path in self._listing

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing)

    def __len__(self) -> int:
        return len(self._listing)


def get_many(database: Database, hashes: Iterable[str]) -> dict[str, bytes]:
    return _by_hash(database, blobs.c.data, hashes)


def sizes(database: Database, hashes: Iterable[str]) -> dict[str, int]:
    return _by_hash(database, func.length(blobs.c.data), hashes)


def _by_hash(database: Database, value: ColumnElement[_T], hashes: Iterable[str]) -> dict[str, _T]:
    wanted = list(set(hashes))
    found: dict[str, _T] = {}
    with database.read() as connection:
        for start in range(0, len(wanted), _BATCH):
            batch = blobs.c.hash.in_(wanted[start : start + _BATCH])
            rows = connection.execute(select(blobs.c.hash, value).where(batch))
            found |= {row[0]: row[1] for row in rows}
    return found


def insert(connection: Connection, contents: Iterable[bytes], *, held: bool = True) -> None:
    """One that is not `held` is the caller's to delete."""
    dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
    # In one order, so that two writers of overlapping trees cannot deadlock.
    rows = sorted({digest(data): data for data in contents}.items())
    if held:
        holdings.hold(connection, [hash_ for hash_, _ in rows])
    connection.execute(
        dialect.insert(blobs).on_conflict_do_nothing(),
        [{"hash": hash_, "data": data} for hash_, data in rows],
    )
    if held:
        limits.admit_bytes(connection)
