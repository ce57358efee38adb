"""Data files: a clean copy for the project, and a sample for a model."""

import csv
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice

from pydantic import JsonValue

from ...core.errors import InputError

_DELIMITERS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 12
_SAMPLE_ITEMS = 5
_CELL = 200
_LOOKED_AT = 50

Rows = Sequence[Sequence[str]]


def read_csv(text: str, name: str) -> tuple[str, str]:
    """The table with commas and its header first, and its header and first rows."""
    first, _, rest = text.partition("\n")
    # Excel's own way to name the delimiter.
    if first.lower().startswith("sep=") and len(first) == 5:
        delimiter, text = first[4], rest
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
    try:
        rows = list(_rows(text, delimiter))
    except csv.Error as error:
        raise InputError(
            f"{name} cannot be read as a table ({error}). Look for a quotation mark that is not "
            "closed, or save it again as CSV."
        ) from None
    if not rows:
        raise InputError(f"{name} has no rows. Save it again, or remove it.")
    start = _header_at(rows[:_LOOKED_AT])
    above, table = rows[:start], _trimmed(rows[start:])
    sample = [[cell[:_CELL] for cell in row] for row in table[: _SAMPLE_ROWS + 1]]
    title = " ".join(cell for row in above for cell in row if cell)[:_CELL]
    heading = f"A table of {len(table) - 1:,} rows{f' ({title})' if title else ''}, which starts:"
    return _written(table), f"{heading}\n{_written(sample)}"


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


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    for row in csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True):
        if any(cells := [cell.strip() for cell in row]):
            yield cells


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows it splits alike, and into how much. csv.Sniffer fails on a title row."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(map(len, islice(_rows(text[:100_000], delimiter), _LOOKED_AT)))
    rows, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
    # One comma in a list of names does not make it a table.
    return (rows, width) if 2 * rows > widths[1] or delimiter == "," else (0, 0)


def _header_at(rows: Rows) -> int:
    """Title rows fill one cell, or under half as many as the fullest row."""
    filled = [sum(map(bool, row)) for row in rows]
    widest = max(filled)
    if 2 * sum(len(row) > 1 for row in rows) < len(rows):
        return 0
    return next((at for at, count in enumerate(filled) if count > 1 and 2 * count >= widest), 0)


def _trimmed(rows: Rows) -> Rows:
    """Without the empty columns that spreadsheets leave at either side."""
    used = {at for row in rows for at, cell in enumerate(row) if cell}
    first, last = min(used), max(used)
    return [row[first : last + 1] for row in rows]


def _written(rows: Rows) -> str:
    out = StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()
