"""Data files: a clean copy for the project, and a sample for a model."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from itertools import chain, islice
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ...core.data import MAX_COLUMNS, MAX_ROWS, MAX_TABLE_BYTES, Spelling, rows_of
from ...core.errors import InputError

if TYPE_CHECKING:
    from ...stacks.webapp.seeding.columns import Table

_SAMPLE_ROWS = 12
_SAMPLE_ITEMS = 5
_CELL = 200
_LOOKED_AT = 50
_BATCH = 500

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Clean:
    data: bytes
    """UTF-8, with commas and its header first."""
    title: str = ""
    """What stood above the header."""


def cleaned(
    rows: Iterable[list[str]], name: str, *, titled: bool, ragged: bool = False
) -> Clean | None:
    """None if there is no row. Only a `titled` table may have rows above its header.

    A `ragged` one leaves out empty cells at the end, so a column may lie beyond its header.
    """
    filled = filter(any, (list(map(str.strip, row)) for row in rows))
    if not (first := list(islice(filled, _LOOKED_AT))):
        return None
    start = _header_at(first) if titled else 0
    out = BytesIO()
    table = chain(first[start:], filled)
    count, left, right, widest = -1, MAX_COLUMNS, 0, 0
    while batch := list(islice(table, _BATCH)):
        for row in batch:
            widest = max(widest, len(row))
            if left and any(row[:left]):
                left = next(at for at, cell in enumerate(row) if cell)
            if any(row[right:]):
                right = max(at for at, cell in enumerate(row) if cell) + 1
        out.write(_written(batch).encode())
        _check_limits(name, count := count + len(batch), right, out.tell())
    data = out.getvalue()
    if left or widest > right or (ragged and len(first[start]) < right):
        data = _trimmed(data, left, right, ragged)
    return Clean(data, " ".join(cell for row in first[:start] for cell in row if cell)[:_CELL])


def _check_limits(name: str, rows: int, columns: int, size: int) -> None:
    for count, most, what in (
        (rows, MAX_ROWS, f"{MAX_ROWS:,} rows"),
        (columns, MAX_COLUMNS, f"{MAX_COLUMNS} columns"),
        (size, MAX_TABLE_BYTES, f"{MAX_TABLE_BYTES // 2**20} MB as CSV"),
    ):
        if count > most:
            raise InputError(f"{name} is over the limit of {what}. Attach a part of it.")


def described(clean: Clean, name: str, spelling: Spelling) -> tuple["Table", str]:
    """What its columns hold, and that with its first rows, for a model."""
    from ...stacks.webapp.seeding.columns import profile  # The stacks are slow to import.

    table = profile(name, clean.data, spelling)
    rows = islice(rows_of(clean.data), _SAMPLE_ROWS + 1)
    sample = _written([[cell[:_CELL] for cell in row] for row in rows])
    columns = "; ".join(column.description for column in table.columns)
    title = f" ({clean.title})" if clean.title else ""
    return table, f"A table of {table.rows:,} rows{title}. Columns: {columns}. It starts:\n{sample}"


def read_json(text: str, name: str) -> str:
    """A sample, in which long lists are cut short."""
    try:
        sample = _shortened(json.loads(text))
        return json.dumps(sample, ensure_ascii=False).encode(errors="replace").decode()
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name} is not valid JSON: line {error.lineno}, {error.msg.lower()}. Correct it, or "
            "attach it as a .txt file."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is nested too deeply, or has too long a number.") from None


def _shortened(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _shortened(inner) for key, inner in value.items()}
    if isinstance(value, list):
        left = len(value) - _SAMPLE_ITEMS
        start = [_shortened(inner) for inner in value[:_SAMPLE_ITEMS]]
        return [*start, f"… and {left:,} more"] if left > 0 else start
    return value


def _header_at(rows: Rows) -> int:
    """Title rows fill one cell, or under half as many as the fullest row."""
    filled = [sum(map(bool, row)) for row in rows]
    widest = max(filled)
    if 2 * sum(len(row) > 1 for row in rows) < len(rows):
        return 0
    # pandas leaves its index with no title.
    if widest == 2 and len(rows[0]) == 2 and not rows[0][0]:
        return 0
    return next((at for at, count in enumerate(filled) if count > 1 and 2 * count >= widest), 0)


def _trimmed(data: bytes, left: int, right: int, ragged: bool) -> bytes:
    """Without the empty columns that spreadsheets leave at either side."""
    rows, out = rows_of(data), BytesIO()
    if ragged:
        rows = chain([next(rows) + [""] * right], rows)
    while batch := [row[left:right] for row in islice(rows, _BATCH)]:
        out.write(_written(batch).encode())
    return out.getvalue()


def _written(rows: Rows) -> str:
    out = StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()
