"""The rows of the formats whose cells have types: xlsx, Parquet and JSON Lines."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from io import BytesIO
from typing import IO, Any
from zipfile import ZipFile

from ...core.data import MAX_COLUMNS, MAX_ROWS, MAX_TABLE_BYTES
from ...core.errors import InputError
from ...core.text import storable

Rows = Iterator[list[str]]

# A sheet's XML is about ten times its CSV. The rest of a workbook is read into memory whole.
_MAX_SHEET_BYTES = 10 * MAX_TABLE_BYTES
_LAST_ROW = 2**20
_PADDED = re.compile(r"00+")
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_BATCH = 1000
_BINARY = "(binary)"


def sheets(data: bytes, name: str) -> Iterator[tuple[str, Rows]]:
    """Each visible sheet's title and rows. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    with _refusing(name, "an xlsx workbook with no password"), warnings.catch_warnings():
        # It warns of each style and extension that it does not know.
        warnings.simplefilter("ignore")
        parts = ZipFile(BytesIO(data)).infolist()
        cells = sum(part.file_size for part in parts if "worksheets/" in part.filename)
        if cells > _MAX_SHEET_BYTES or sum(p.file_size for p in parts) - cells > MAX_TABLE_BYTES:
            raise InputError(f"{name} is too large once unpacked. Save the sheet as CSV.")
        book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _sheet_rows(sheet, name)


def _sheet_rows(sheet: Any, name: str) -> Rows:
    # Many programs write a wrong size, and rows beyond it would be lost.
    sheet.reset_dimensions()
    with _refusing(name, "an xlsx workbook"):
        for number, row in enumerate(sheet.iter_rows()):
            if number > _LAST_ROW:
                raise ValueError("more rows than a sheet can have")
            cells = [_sheet_cell(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            yield cells


def _sheet_cell(cell: Any) -> str:
    value = cell.value
    if type(value) is int and _PADDED.fullmatch(cell.number_format):
        return f"{value:0{len(cell.number_format)}}"  # A postcode, as the sheet shows it.
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    # A sheet shows 15 digits, so that 0.1 + 0.2 is 0.3.
    return _text(float(f"{value:.15g}") if isinstance(value, float) else value)


def parquet_rows(file: IO[bytes], name: str) -> Rows:
    """It reads only the row groups that are reached, so `file` may be a remote one."""
    from pyarrow import parquet

    with _refusing(name, "a Parquet file"):
        table = parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
        schema = table.schema_arrow
        yield list(map(_plain, schema.names))
        # Pictures and sound can be gigabytes, and no cell could hold them.
        wanted = [field.name for field in schema if "binary" not in str(field.type)]
        for batch in table.iter_batches(_BATCH, columns=wanted, use_threads=False):
            columns = [
                map(_text, _values(batch[title])) if title in wanted else [_BINARY] * len(batch)
                for title in schema.names
            ]
            yield from map(list, zip(*columns, strict=True))


def _values(column: Any) -> list[object]:
    import pyarrow

    if column.type == pyarrow.float32():
        # Widened as it is, 0.1 would be 0.10000000149.
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    elif pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return list(column.to_pylist())


def json_lines(text: str, name: str) -> Rows:
    """A key may first appear on any line, so they are read twice. `a.b` is `b` within `a`."""
    keys: dict[str, None] = {}
    for number, record in enumerate(_records(text, name)):
        keys.update(dict.fromkeys(record))
        if len(keys) > MAX_COLUMNS or number > MAX_ROWS:
            break  # The table is refused, or cut, before a later key could matter.
    yield list(map(_plain, keys))
    for record in _records(text, name):
        yield [_text(record.get(key)) for key in keys]


def _records(text: str, name: str) -> Iterator[dict[str, object]]:
    for number, line in enumerate(re.finditer(r"(.*)\n?", text), 1):
        if not line[1].strip():
            continue
        try:
            record = json.loads(line[1])
            if not isinstance(record, dict):
                raise ValueError
            flat = dict(_flat(record, ""))
        except (ValueError, RecursionError):
            raise InputError(
                f"Line {number:,} of {name} is not a JSON object. Each line must be one, such as "
                '{"name": "Ada"}. Correct that line, or remove it.'
            ) from None
        yield flat


def _flat(record: dict[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict) and not any(k.startswith(f"{key}.") for k in record):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _plain(text: str) -> str:
    """With the line ends of decoded text, since CSV leaves a lone carriage return unquoted."""
    return storable(text).replace("\r\n", "\n").replace("\r", "\n")


def _text(value: object) -> str:
    if isinstance(value, str):
        return _plain(value)
    if value is None or value != value:  # NaN is how pandas writes a missing number.
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | Decimal):
        plain = f"{Decimal(str(value)):f}" if abs(float(value)) < 1e21 else str(value)
        # The zero tells 1.234 from a thousand and more.
        return f"{plain}0" if _LIKE_THOUSANDS.fullmatch(plain) else plain.removesuffix(".0")
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list | dict):
        return storable(json.dumps(value, ensure_ascii=False, default=_text))
    return str(value)


@contextmanager
def _refusing(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything in there
        raise InputError(
            f"{name} is damaged, or is not {what}. Save it again, or as CSV."
        ) from error
