"""The user's own tables: their limits, their clean form, and what became of each in a web app."""

import csv
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from typing import Literal

from .frozen import Frozen

MAX_ROWS = 500_000
MAX_COLUMNS = 200
MAX_TABLE_BYTES = 50 * 2**20
"""Of one table as it was saved, and of all of a project's tables as CSV."""

csv.field_size_limit(MAX_TABLE_BYTES)  # A cell that is too long costs its row, not the file.

DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal["point", "comma"]


def rows_of(data: bytes) -> Iterator[list[str]]:
    """The header comes first. A byte-order mark is what a spreadsheet adds to an edited copy."""
    text = TextIOWrapper(BytesIO(data), encoding="utf-8-sig", errors="replace", newline="")
    return csv.reader(text)


class Spelling(Frozen):
    """Settles what a column's own values leave open: 01/02/2024, or 1,234."""

    dates: DateOrder | None = None
    decimals: DecimalMark | None = None


UNSETTLED = Spelling()


class Dataset(Frozen):
    """One on the Hugging Face hub, in the hub's own words."""

    name: str
    licence: str
    about: str = ""
    downloads: int = 0
    why: str = ""
    """The model's reason for proposing it."""

    @property
    def proposal(self) -> str:
        return "\n".join(
            filter(None, (self.name, f"Licence: {self.licence}", self.about, self.why))
        )


class Mapped(Frozen):
    column: str
    field: str | None = None
    """The id of the field that it fills. None if it is left out, and then the note says why."""
    name: str = ""
    type: str = ""
    note: str = ""


class Rejected(Frozen):
    row: int
    """In the project's copy of the file, where the header is row 1."""
    column: str
    value: str
    reason: str

    def __str__(self) -> str:
        cell = f", {self.column} “{self.value}”" if self.value else f", {self.column}"
        return f"Row {self.row}{cell if self.column else ''}: {self.reason}"


class Loaded(Frozen):
    """One table, as a web app starts with it. `loaded` and `rejected` add up to `rows`."""

    file: str
    """Its path in the project."""
    source: str = ""
    """A data set's name, version and licence, or what stood above a file's header."""
    spelling: Spelling = UNSETTLED
    entity: str | None = None
    plural: str = ""
    columns: tuple[Mapped, ...] = ()
    rows: int = 0
    loaded: int = 0
    rejected: int = 0
    first_rejected: tuple[Rejected, ...] = ()
    rejected_file: str | None = None
    """Lists all of them."""
    private: bool = False
    """Only a row's creator may read it, and these have none."""
    problem: str = ""
    """Why it was not loaded at all."""

    @property
    def summary(self) -> str:
        name = self.file.rpartition("/")[2]
        if self.problem:
            return f"{name} is in the project, but not in its database. {self.problem}"
        said = f"{name}: {self.loaded:,} of {self.rows:,} rows are loaded as {self.plural}."
        if self.rejected:
            were = "was" if self.rejected == 1 else "were"
            said += f" {self.rejected:,} {were} rejected: see {self.rejected_file}."
        if self.private:
            said += " They have no creator, so only the admin sees them."
        if left := [mapped.column for mapped in self.columns if mapped.field is None]:
            said += f" Columns left out: {', '.join(left)}."
        return f"{said} {self.source}".strip()
