"""File contents and tree listings, kept once by hash."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select
from sqlalchemy.dialects import postgresql, sqlite

from ..core.tree import File, Origin, Tree, checked_path, digest
from .database import Database
from .tables import blobs

_BATCH = 500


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
    encoded = json.dumps(entries, sort_keys=True).encode()
    with database.write() as connection:
        insert(connection, [encoded, *(file.data for file in tree.values())])
    return digest(encoded)


def get_listing(database: Database, tree_hash: str) -> Listing:
    return {path: Entry(*entry) for path, entry in json.loads(get(database, tree_hash)).items()}


def has_edits(database: Database, tree_hash: str) -> bool:
    """Whether a user has changed any of the tree's files."""
    return any(entry.origin == "user" for entry in get_listing(database, tree_hash).values())


def get_tree(database: Database, tree_hash: str) -> dict[str, File]:
    listing = get_listing(database, tree_hash)
    hashes = list({entry.hash for entry in listing.values()})
    contents: dict[str, bytes] = {}
    with database.read() as connection:
        for start in range(0, len(hashes), _BATCH):
            wanted = blobs.c.hash.in_(hashes[start : start + _BATCH])
            contents |= {r.hash: r.data for r in connection.execute(select(blobs).where(wanted))}
    return {path: File(contents[e.hash], e.executable, e.origin) for path, e in listing.items()}


def insert(connection: Connection, contents: Iterable[bytes]) -> None:
    dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
    # In one order, so that two writers of overlapping trees cannot deadlock.
    rows = sorted({digest(data): data for data in contents}.items())
    connection.execute(
        dialect.insert(blobs).on_conflict_do_nothing(),
        [{"hash": hash_, "data": data} for hash_, data in rows],
    )
