"""The rows of CSV and TSV text, whatever parts their cells."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, StringIO, TextIOWrapper
from itertools import chain, islice

from ...core.errors import InputError

_DELIMITERS = (",", ";", "\t", "|")
_LOOKED_AT = 50
_LINES_AHEAD = 500
_START = 100_000


def delimited_rows(text: str, name: str) -> Iterator[list[str]]:
    # StringIO would take four bytes a character.
    return rows_of_lines(TextIOWrapper(BytesIO(text.encode()), encoding="utf-8"), name)


def rows_of_lines(lines: Iterator[str], name: str) -> Iterator[list[str]]:
    ahead = list(islice(lines, _LINES_AHEAD))
    start, lines = "".join(ahead)[:_START], chain(ahead, lines)
    first = start.partition("\n")[0]
    # Excel's own way to name the delimiter.
    if first.lower().startswith("sep=") and len(first) == 5 and first[4] not in '" ':
        next(lines)
        return _rows(lines, first[4], name, line=2)
    return _rows(lines, max(_DELIMITERS, key=lambda mark: _fit(start, mark)), name, line=1)


def _rows(lines: Iterator[str], delimiter: str, name: str, line: int) -> Iterator[list[str]]:
    record: list[str] = []

    def noted() -> Iterator[str]:
        for each in lines:
            record.append(each)
            yield each

    try:
        for row in csv.reader(noted(), delimiter=delimiter, skipinitialspace=True):
            # A stray quotation mark does no harm within a line. Across lines it swallows rows.
            if len(record) > 1:
                next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
            line += len(record)
            record.clear()
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name} cannot be read as a table from line {line:,} on ({error}). Look for a "
            "quotation mark that is not closed, or save it again as CSV."
        ) from None


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows it splits alike, and into how much. csv.Sniffer fails on a title row."""
    rows = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(map(len, islice((r for r in rows if "".join(r).strip()), _LOOKED_AT)))
    count, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
    # One comma in a list of names does not make it a table.
    return (count, width) if 2 * count > widths[1] or delimiter == "," else (0, 0)
