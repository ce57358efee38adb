"""What each column of a clean table holds, found in one pass and in bounded memory."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice, zip_longest
from typing import TypeVar, get_args

from ....core.data import DateOrder, DecimalMark, Spelling, rows_of
from ....core.tree import digest
from ..blueprint import MAX_CHOICES, FieldType
from . import cells

MOST = 0.9
"""A column has a type if this share of its values has. The others' rows are rejected."""
MAX_TEXT = 200
MAX_NAME = 60

_Way = TypeVar("_Way", DateOrder, DecimalMark)
_BATCH = 2000
_KEPT_OF_A_BATCH = 20
_REMEMBERED = 3
_CODE = re.compile(r"0[0-9]+|\+[0-9]{7,}|[0-9]{16,}")
# One such cell changes the type or the reading of a column, wherever it stands.
_TELLING = tuple(
    re.compile(rf"\n({cell})\n")
    for cell in (
        _CODE.pattern,
        r"-?[0-9]++[.,](?:[0-9]{1,2}|[0-9]{4,})",
        r"-?[0-9]++[.,][0-9]{3,}",
        r"(?:1[3-9]|[23][0-9])[-/][0-9]{1,2}[-/][0-9]{2}.{0,30}",
        r"[0-9]{1,2}[-/](?:1[3-9]|[23][0-9])[-/][0-9]{2}.{0,30}",
    )
)


@dataclass(frozen=True)
class Column:
    name: str
    """Fit to name a field, and no other column's."""
    sample: Mapping[str, int]
    """Values from all over it, each with a count. None is empty."""
    distinct: bool
    """The sample holds every value."""
    gaps: bool
    longest: int
    type: FieldType = "text"
    dates: DateOrder | None = None
    decimals: DecimalMark | None = None
    """Each is None if nothing depends on it, or if there is doubt."""
    doubt: str = ""
    """It holds dates or numbers that can be read in two ways, so its type is text."""
    codes: bool = False
    """As numbers its values would lose a leading zero, or their last digits."""
    unit: str = ""

    @property
    def choices(self) -> tuple[str, ...]:
        """Its values, if they are few and short enough to be a field's."""
        names = {value.casefold(): value for value in reversed([*self.sample])}
        fit = all(len(value) <= MAX_NAME and value.isprintable() for value in names.values())
        few = self.distinct and len(names) <= MAX_CHOICES
        return tuple(reversed(names.values())) if fit and few else ()

    @property
    def description(self) -> str:
        repeats = sum(self.sample.values()) >= 2 * len(self.sample)
        listed = self.type == "text" and repeats and 1 < len(self.choices) <= 12
        holds = "|".join(self.choices) if listed else self.type
        return f"{self.name}: {holds}{', sometimes empty' if self.gaps else ''}"

    def share(self, reads: Callable[[str], object]) -> float:
        """Of its values, those for which `reads` gives neither None nor False."""
        given = [(v, n) for v, n in self.sample.items() if v.casefold() not in cells.MISSING]
        read = sum(n for value, n in given if reads(value) not in (None, False))
        return read / sum(n for _, n in given) if given else 0.0


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    rows: int
    spelling: Spelling


_latest: dict[tuple[str, str, Spelling], Table] = {}


@dataclass
class _Tally:
    sample: Counter[str] = field(default_factory=Counter)
    distinct: bool = True
    gaps: bool = False
    longest: int = 0
    sought: tuple[re.Pattern[str], ...] = _TELLING

    def add(self, values: Sequence[str]) -> None:
        self.gaps = self.gaps or not all(values)
        self.longest = max(self.longest, max(map(len, values)))
        if len(self.sample) > _BATCH // 4:
            self.distinct = False
            values = [*values[:_KEPT_OF_A_BATCH], *self._telling(values)]
        self.sample.update(filter(None, values))

    def _telling(self, values: Sequence[str]) -> list[str]:
        """The first of each kind. A column whose values start with letters has none."""
        if all(value[:1].isalpha() for value in values[:_KEPT_OF_A_BATCH]):
            return []
        lines = "\n".join(["", *values, ""])
        found = {pattern: pattern.search(lines) for pattern in self.sought}
        self.sought = tuple(pattern for pattern, match in found.items() if not match)
        return [match[1] for match in found.values() if match]


def profile(name: str, data: bytes, spelling: Spelling) -> Table:
    """The latest are remembered, since a build asks when it attaches, designs and loads."""
    key = (name, digest(data), spelling)
    if (table := _latest.get(key)) is None:
        if len(_latest) >= _REMEMBERED:
            _latest.clear()
        table = _latest[key] = _profile(name, data, spelling)
    return table


def _profile(name: str, data: bytes, spelling: Spelling) -> Table:
    rows = rows_of(data)
    header = next(rows, [])
    tallies, total = [_Tally() for _ in header], 0
    while batch := list(islice(rows, _BATCH)):
        total += len(batch)
        # With the header among them, there is a tuple for each column, however short the rows.
        for tally, values in zip(tallies, zip_longest(header, *batch, fillvalue=""), strict=False):
            tally.add(values[1:])
    plain = [
        Column(title, tally.sample, tally.distinct, tally.gaps, tally.longest)
        for title, tally in zip(_names(header), tallies, strict=True)
    ]
    columns = [_typed(column, spelling) for column in plain]
    # One program wrote the whole file, so a column that is clear speaks for those that are not.
    orders = {column.dates for column in columns if column.dates}
    marks = {column.decimals for column in columns if column.decimals}
    shown = Spelling(
        dates=spelling.dates or (orders.pop() if len(orders) == 1 else None),
        decimals=spelling.decimals or (marks.pop() if len(marks) == 1 else None),
    )
    settled = (_typed(p, shown) if c.doubt else c for p, c in zip(plain, columns, strict=True))
    return Table(name, tuple(settled), total, spelling)


def _names(header: Sequence[str]) -> Iterator[str]:
    taken: set[str] = set()
    for number, title in enumerate(header, 1):
        words = "".join(char if char.isprintable() else " " for char in title).split()
        name = " ".join(words)[:MAX_NAME].strip() or f"Column {number}"
        others = (f"{name[: MAX_NAME - 4].strip()} {n}" for n in count(2))
        while name.casefold() in taken:
            name = next(others)
        taken.add(name.casefold())
        yield name


def _typed(column: Column, spelling: Spelling) -> Column:
    given = [value for value in column.sample if value.casefold() not in cells.MISSING]
    if column.longest > MAX_TEXT or any("\n" in value for value in given):
        column = replace(column, type="long_text")
    truths = {value.casefold() for value in given}
    if truths <= cells.TRUTHS.keys() and any(len(truth) > 1 for truth in truths):
        return replace(column, type="boolean")
    for kind in ("email", "url"):
        if column.share(cells.CONTACTS[kind]) == 1:
            return replace(column, type=kind)
    return _as_dates(column, spelling.dates) or _as_numbers(column, spelling.decimals) or column


def _as_dates(column: Column, wanted: DateOrder | None) -> Column | None:
    read = _readings(column, cells.moment, get_args(DateOrder))
    if not read:
        return None
    order, unclear = _choose(column, read, wanted)
    if unclear:
        doubt = (
            f"“{unclear}” may have the day or the month first. Say which, with --dates day-first "
            "or month-first (in the dashboard, under More options)."
        )
        return replace(column, doubt=doubt)
    timed = any(
        (m or "")[10:] not in ("", "T00:00:00") for m in read[order or "day-first"].values()
    )
    return replace(column, type="datetime" if timed else "date", dates=order)


def _as_numbers(column: Column, wanted: DecimalMark | None) -> Column | None:
    read = _readings(column, cells.number, get_args(DecimalMark))
    units = {cells.unit_of(value) for value in column.sample} - {""}
    if not read:
        return None
    if len(units) > 1:
        doubt = f"Its amounts are in {' and '.join(sorted(units))}. Give the unit its own column."
        return replace(column, doubt=doubt)
    mark, unclear = _choose(column, read, wanted)
    if unclear:
        doubt = (
            f"“{unclear}” may have a decimal point or a decimal comma. Say which, with --decimals "
            "point or comma (in the dashboard, under More options)."
        )
        return replace(column, doubt=doubt)
    unit = "".join(units)
    column = replace(column, decimals=mark, unit=unit)
    if any(_CODE.fullmatch(value) for value in column.sample):
        return replace(column, codes=True)
    numbers = filter(None, read[mark or "point"].values())
    places = max(9 if "e" in n.lower() else len(n.partition(".")[2].rstrip("0")) for n in numbers)
    is_money = unit not in ("", "%") and places <= 2
    return replace(column, type="money" if is_money else "number" if places else "integer")


def _readings(
    column: Column, read: Callable[[str, _Way], str | None], ways: Sequence[_Way]
) -> dict[_Way, dict[str, str | None]]:
    """Each value in each way. Empty if too many can be read in none."""
    if not any(read(value, way) for value in islice(column.sample, 200) for way in ways):
        return {}
    found = {way: {value: read(value, way) for value in column.sample} for way in ways}
    return found if column.share(lambda v: any(found[w][v] for w in ways)) >= MOST else {}


def _choose(
    column: Column, read: Mapping[_Way, Mapping[str, str | None]], wanted: _Way | None
) -> tuple[_Way | None, str]:
    """The way that its values show, or else the wanted one. Failing both, a value in doubt."""
    (one, first), (other, second) = read.items()
    differing = [value for value in column.sample if first[value] != second[value]]
    if not differing:
        return None, ""
    votes = {
        one: sum(column.sample[value] for value in differing if not second[value]),
        other: sum(column.sample[value] for value in differing if not first[value]),
    }
    for way, own in votes.items():
        if own and own >= MOST * sum(votes.values()):
            return way, ""
    return (wanted, "") if wanted else (None, differing[0])
