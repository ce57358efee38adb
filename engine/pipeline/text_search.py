"""Finding words in a project's files, drafts included."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..core.records import Revision
from ..store import blobs, projects
from ..store.database import Database
from .editing import MAX_EDITED_BYTES
from .line_ends import as_text

_MAX_HITS = 200
_MAX_HITS_IN_A_FILE = 20
_BEFORE, _AFTER = 16, 80


class Hit(NamedTuple):
    path: str
    line: int
    before: str
    match: str
    after: str


class Hits(NamedTuple):
    found: list[Hit]
    more: bool
    """Whether some were left out."""


def search(database: Database, revision: Revision, words: str) -> Hits:
    """The lines that have exactly these words, in capitals or not."""
    found: list[Hit] = []
    more = False
    if not words.strip():
        return Hits(found, more)
    pattern = re.compile(re.escape(words), re.IGNORECASE)
    for path, text in _texts(database, revision):
        if not pattern.search(text):
            continue
        room = min(_MAX_HITS_IN_A_FILE, _MAX_HITS - len(found))
        hits = list(islice(_hits(path, text, pattern), room + 1))
        found += hits[:room]
        more = more or len(hits) > room
        if not room:
            break
    return Hits(found, more)


def _texts(database: Database, revision: Revision) -> Iterator[tuple[str, str]]:
    listing = blobs.get_listing(database, revision.tree)
    drafts = projects.get_drafts(database, revision.project_id)
    sizes = blobs.sizes(database, (entry.hash for entry in listing.values()))
    contents = blobs.get_many(database, (h for h in sizes if sizes[h] <= MAX_EDITED_BYTES))
    for path in sorted({*listing, *drafts}):
        if path in drafts:
            yield path, drafts[path].text
        elif text := as_text(contents.get(listing[path].hash, b"")):
            yield path, text


def _hits(path: str, text: str, pattern: re.Pattern[str]) -> Iterator[Hit]:
    for number, line in enumerate(text.split("\n"), 1):
        if match := pattern.search(line):
            before = line[: match.start()].lstrip()
            if len(before) > _BEFORE:
                before = "…" + before[-_BEFORE:]
            yield Hit(path, number, before, match[0], line[match.end() :][:_AFTER])
