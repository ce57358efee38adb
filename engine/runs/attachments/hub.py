"""Data sets on the Hugging Face hub: finding them, and streaming their first rows."""

import gzip
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import islice
from typing import IO, Any

from ...core.data import MAX_TABLE_BYTES, Dataset
from ...core.errors import InputError
from ...core.settings import environment
from ...core.text import storable
from . import tables, typed
from .delimited import rows_of_lines

_NAME = re.compile(r"(?:https://[\w.:-]+/datasets/)?((?:\w[\w.-]*/)?\w[\w.-]*)/?(?::(.+))?")
_FORMATS = re.compile(r"\.(parquet$|(?:csv|tsv|jsonl|ndjson)(?=(?:\.gz)?$))", re.IGNORECASE)
_SHARD = re.compile(r"\d+")
_ANSWER_SECONDS = 15
_BLOCK = 2**20
_FOUND = 8
# Leaves room for quoting, and for attached tables beside it.
_MOST_BYTES = MAX_TABLE_BYTES // 2
_ASKED_FOR = ["cardData", "description", "downloads", "gated", "sha", "siblings", "tags"]


@dataclass(frozen=True)
class Hub:
    operator: bool
    """Only the owner of the environment may use its token."""

    def search(self, words: str) -> list[Dataset]:
        """The most downloaded of those that anyone may read, and that have a table."""
        with _answering("The search"):
            listed = self._api().list_datasets(
                search=words, sort="downloads", limit=3 * _FOUND, expand=_ASKED_FOR
            )
            usable = (info for info in listed if not info.gated and _tables_in(info))
            return [_described(info) for info in islice(usable, _FOUND)]

    def read(self, wanted: str, most_rows: int) -> tuple[str, tables.Clean, str]:
        """A file name for it, its table, and a sentence on where that is from."""
        if not (named := _NAME.fullmatch(wanted.strip())) or len(wanted) > 300:
            raise InputError(
                f"{wanted[:80]!r} does not name a data set. Give OWNER/NAME, or OWNER/NAME:FILE."
            )
        with _answering(f"The data set {named[1]}"):
            info = self._api().dataset_info(named[1], timeout=_ANSWER_SECONDS)
            paths, read = _chosen(info, named[2]), list[str]()
            with closing(self._rows(info, paths, most_rows, read)) as rows:
                capped = _Capped(rows, most_rows)
                clean = tables.cleaned(capped, named[1], titled=False)
        if clean is None:
            raise InputError(f"{paths[0]} of {info.id} has no rows. Name another file or data set.")
        part = f"the first {capped.rows:,} rows" if capped.cut else "all rows"
        files = read[0] + (f" and {len(read) - 1} more of its kind" if len(read) > 1 else "")
        source = (
            f"It holds {part} of {files} in the Hugging Face data set {info.id}, at "
            f"{info.sha[:12]}. Licence: {_described(info).licence}."
        )
        return f"{info.id.rpartition('/')[2]}.csv", clean, storable(source)

    def _api(self) -> Any:
        from huggingface_hub import HfApi

        return HfApi(**self._access())

    def _access(self) -> dict[str, Any]:
        variables = environment()
        token = variables.get("HF_TOKEN") if self.operator else False
        return {"endpoint": variables.get("HF_ENDPOINT"), "token": token}

    def _rows(self, info: Any, paths: Sequence[str], most: int, read: list[str]) -> Any:
        """Of one shard after another, under the first one's header. `read` gets their paths."""
        from huggingface_hub import HfFileSystem

        files, header = HfFileSystem(**self._access(), skip_instance_cache=True), None
        for path in paths:
            address = f"datasets/{info.id}@{info.sha}/{path}"
            with files.open(address, "rb", block_size=_BLOCK) as file:
                rows = _rows_in(file, path, most)
                own = next(rows, [])
                if header is None:
                    yield (header := own)
                elif own != header:
                    return  # It is another table, with a name that only looks like a shard's.
                read.append(path)
                yield from rows


class _Capped:
    """The header and the rows that fit, after which `cut` says whether there were more."""

    def __init__(self, rows: Iterator[list[str]], most: int) -> None:
        self._all, self._most = rows, most
        self.rows, self.cut = -1, False

    def __iter__(self) -> Iterator[list[str]]:
        size = 0
        for row in filter(any, self._all):
            size += len(",".join(row).encode())
            if self.rows == self._most or size > _MOST_BYTES:
                self.cut = True
                return
            self.rows += 1
            yield row


def _rows_in(file: IO[bytes], path: str, most: int) -> Iterator[list[str]]:
    kind = _format(path)
    if kind == "parquet":
        return typed.parquet_rows(file, path)
    unpacked: Any = gzip.open(file) if path.lower().endswith(".gz") else file  # noqa: SIM115
    lines = _lines(TextIOWrapper(unpacked, encoding="utf-8-sig"), path)
    if kind in ("csv", "tsv"):
        return rows_of_lines(lines, path)
    kept, size = [], 0
    # One line more than is taken shows that the table was cut.
    for line in islice(filter(str.strip, lines), most + 1):
        kept.append(line)
        if (size := size + len(line)) > 2 * MAX_TABLE_BYTES:
            raise InputError(f"The rows of {path} are too long. Lower REPOWRIGHT_DATASET_ROWS.")
    return typed.json_lines("".join(kept), path)


def _lines(text: IO[str], path: str) -> Iterator[str]:
    try:
        while line := text.readline(_MOST_BYTES):
            yield storable(line)
    except (UnicodeDecodeError, gzip.BadGzipFile, EOFError):
        raise InputError(
            f"{path} is damaged, or is not UTF-8 text. Download it, and attach it."
        ) from None


def _format(path: str) -> str:
    return found[1].lower() if (found := _FORMATS.search(path)) else ""


def _tables_in(info: Any) -> list[str]:
    return sorted(file.rfilename for file in info.siblings or () if _format(file.rfilename))


def _chosen(info: Any, wanted: str | None) -> list[str]:
    """The wanted file. Or else the training split, which is the largest, with its shards."""
    paths = _tables_in(info)
    if wanted in paths:
        return [wanted]
    if not paths:
        raise InputError(f"{info.id} has no CSV, TSV, JSON Lines or Parquet file. Choose another.")
    if wanted:
        raise InputError(f"{info.id} has no table {wanted}. It has {', '.join(paths[:10])}.")
    first = min(paths, key=lambda path: "train" not in path.lower())
    return [path for path in paths if _SHARD.sub("0", path) == _SHARD.sub("0", first)]


def _described(info: Any) -> Dataset:
    tagged = [tag.partition(":")[2] for tag in info.tags or () if tag.startswith("license:")]
    given = (info.card_data and info.card_data.get("license")) or tagged
    licence = ", ".join(map(str, given)) if isinstance(given, list) else str(given)
    return Dataset(
        name=info.id,
        licence=_line(licence, 100) or "none is stated, so ask its owner before you use it",
        about=_line(getattr(info, "description", None) or "", 300),
        downloads=info.downloads or 0,
    )


def _line(text: str, most: int) -> str:
    return " ".join(storable(text).split())[:most]


@contextmanager
def _answering(what: str) -> Iterator[None]:
    """The client's own texts are long, and may hold signed addresses."""
    from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError

    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error, InputError | FileNotFoundError) else error
        status = cause.response.status_code if isinstance(cause, HfHubHTTPError) else None
        if isinstance(cause, GatedRepoError):
            said = "is gated. Accept its terms on the hub, set HF_TOKEN, and use the command line."
        elif status in (401, 403, 404) or isinstance(cause, HFValidationError):
            said = "was refused or not found on the hub. Check its name, and HF_TOKEN."
        elif isinstance(error, InputError) and status is None:
            raise
        else:
            said = (
                f"could not be had from the hub ({status or type(error).__name__}). Check the "
                "connection and HF_ENDPOINT, and try again, or download a file and attach it."
            )
        raise InputError(f"{what} {said}") from None
