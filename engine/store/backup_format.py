"""The backup file: JSON lines in gzip, the same for every database.

    {"format": "repowright-backup", "version": 1, "store": "5", "made": "2027-01-01T…"}
    {"table": "blobs", "columns": ["hash", "data"]}
    ["9f86…", "dGVzdA=="]
    {"rows": 1}

Each table's rows follow its line, and the last line counts all of them. Bytes are in base64, times
in ISO 8601, and a JSON column is its text. Later releases must go on reading version 1.
"""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from ..core.errors import InputError

_FORMAT, _VERSION = "repowright-backup", 1
_LONGEST_HEAD, _LONGEST_LINE = 4096, 1 << 30
_BROKEN = (EOFError, gzip.BadGzipFile, zlib.error, ValueError, RecursionError)


@dataclass(frozen=True)
class Head:
    store: str
    """The version of the schema."""
    made: datetime


@dataclass(frozen=True)
class Section:
    table: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def write(file: IO[bytes], head: Head, sections: Iterable[Section]) -> None:
    # Higher levels take several times as long, for a tenth less.
    with gzip.GzipFile("", "wb", 3, file) as packed:

        def line(value: object) -> None:
            packed.write(json.dumps(value, separators=(",", ":")).encode() + b"\n")

        made = head.made.isoformat(timespec="seconds")
        line({"format": _FORMAT, "version": _VERSION, "store": head.store, "made": made})
        count = 0
        for section in sections:
            line({"table": section.table, "columns": section.columns})
            for row in section.rows:
                line(row)
                count += 1
        line({"rows": count})


def damaged() -> InputError:
    return InputError("The backup is damaged or cut off. Nothing was changed. Use another copy.")


class Reader:
    """It is whole only once `sections` has been read to its end."""

    def __init__(self, file: IO[bytes]) -> None:
        self._packed = gzip.GzipFile("", "rb", fileobj=file)
        self._count = 0
        try:
            if not (line := self._packed.readline(_LONGEST_HEAD)):
                raise InputError(
                    "That is not a backup: it is empty, as after a `repowright backup -` that "
                    "failed. Nothing was changed. Use another copy."
                )
            first = json.loads(line)
        except (EOFError, zlib.error):
            raise damaged() from None
        except _BROKEN:
            first = None
        if not isinstance(first, dict) or first.get("format") != _FORMAT:
            raise InputError(
                "That is not a backup. Give a file as `repowright backup` wrote it: not unpacked, "
                "and not turned into text, as PowerShell's > does."
            )
        try:
            made = datetime.fromisoformat(first["made"]).astimezone(UTC)
            self.head = Head(str(int(first["store"])), made)
            self.is_of_newer_format = bool(first["version"] > _VERSION)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise damaged() from None

    def sections(self) -> Iterator[Section]:
        """Each one's rows must be read before the next is asked for."""
        self._advance()
        while True:
            match self._line:
                case {"table": str(table), "columns": list(columns)}:
                    yield Section(table, [str(name) for name in columns], self._rows(len(columns)))
                case {"rows": self._count} if not self._read():
                    return
                case _:
                    raise damaged()

    def check_rest(self) -> None:
        """The checksum comes last. Until then, damage can look like a row that does not fit."""
        while self._read():
            pass

    def _rows(self, width: int) -> Iterator[list[Any]]:
        while isinstance(row := self._advance(), list):
            if len(row) != width:
                raise damaged()
            self._count += 1
            yield row

    def _advance(self) -> object:
        try:
            self._line: object = json.loads(self._read())
        except _BROKEN:
            raise damaged() from None
        return self._line

    def _read(self) -> bytes:
        try:
            while (line := self._packed.readline(_LONGEST_LINE)).isspace():
                pass
        except _BROKEN:
            raise damaged() from None
        return line
