"""What rejects a row, other than the value of one cell, and the list of those that are."""

import csv
import gzip
import re
from collections.abc import Iterable, Sequence
from io import StringIO

from ....core.data import Rejected
from ..blueprint import Entity, Field
from .values import Value

Faults = dict[int, tuple[int | None, str]]
"""By a row's place in its batch: the place of the column at fault, if one is, and the reason."""

_SHOWN = 10
_LONGEST_SHOWN = 80
_PACKED_FROM = 1_000_000
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


class Rejects:
    def __init__(self, names: Sequence[str]) -> None:
        self.count, self._names, self._text = 0, names, StringIO()
        self.first: list[Rejected] = []
        self._writer = csv.writer(self._text, lineterminator="\n")
        self._writer.writerow(Rejected.model_fields)

    def add(self, faults: Faults, batch: Sequence[Sequence[str]], first_row: int) -> None:
        for place, (at, reason) in sorted(faults.items()):
            cells, row = batch[place], first_row + place
            column = "" if at is None else self._names[at]
            value = ",".join(cells[len(self._names) :]).strip(",") if at is None else cells[at]
            value = " ".join(value[:_LONGEST_SHOWN].split())
            self._writer.writerow((row, column, value, reason))
            self.count += 1
            if self.count <= _SHOWN:
                self.first.append(Rejected(row=row, column=column, value=value, reason=reason))

    def file(self, stem: str) -> tuple[str, bytes]:
        path, listed = f"{stem}.rejected.csv", self._text.getvalue().encode()
        if len(listed) > _PACKED_FROM:
            return f"{path}.gz", gzip.compress(listed, 1, mtime=0)
        return path, listed


def misshapen(batch: list[list[str]], width: int, *, is_last: bool) -> Faults:
    """It also fills up the rows that are short."""
    faults: Faults = {}
    for place, row in enumerate(batch):
        if len(row) != width:
            if any(row[width:]):
                faults[place] = (None, "it has more cells than the header")
            row += [""] * (width - len(row))
    # As a record, a sheet's last line would double every sum in the app.
    last = batch[-1][:width]
    at = next((at for at, cell in enumerate(last) if cell), 0)
    if is_last and "" in last and _TOTAL.fullmatch(last[at]):
        faults[len(batch) - 1] = (at, "it looks like the sheet's totals")
    return faults


class Claims:
    """The values that must be unique, each with the row that had it first."""

    def __init__(self, entity: Entity, filled: Sequence[tuple[int, Field]]) -> None:
        places = {field.id: place for place, (_, field) in enumerate(filled)}
        self._groups: list[tuple[list[int], int, str, dict[tuple[Value, ...], int]]] = []
        for group in (*((f.id,) for _, f in filled if f.unique), *entity.unique_together):
            # A field with no column is empty, which never clashes, or is the same in every row.
            others = (entity.field(id_) for id_ in group if id_ not in places)
            if all(f and (f.default not in ("", "me") or f.transitions) for f in others):
                own = [places[id_] for id_ in group if id_ in places]
                names = " and ".join(filled[place][1].name for place in own) or "defaults"
                self._groups.append((own, filled[min(own, default=0)][0], names, {}))

    def make(self, values: Sequence[Sequence[Value]], faults: Faults, first_row: int) -> None:
        """`values` are a batch's, by field. Rows that clash join `faults`, and claim nothing."""
        count = len(values[0])
        wanted = [
            list(zip(*(_folded(values[at]) for at in own), strict=True)) or [()] * count
            for own, *_ in self._groups
        ]
        groups = [(claims, group[3]) for claims, group in zip(wanted, self._groups, strict=True)]

        def take(places: Iterable[int]) -> None:
            kept = [place for place in places if place not in faults]
            for claims, taken in groups:
                taken.update({claims[p]: first_row + p for p in kept if None not in claims[p]})

        # Most batches have no clash, and need not be gone through row by row.
        if all(len(set(c)) == count and taken.keys().isdisjoint(c) for c, taken in groups):
            take(range(count))
            return
        for place in range(count):
            for claims, (_, at, names, taken) in zip(wanted, self._groups, strict=True):
                if row := taken.get(claims[place]):
                    faults.setdefault(place, (at, f"row {row} has the same {names}"))
            take([place])


def _folded(values: Sequence[Value]) -> list[Value]:
    return [value.casefold() if isinstance(value, str) else value for value in values]
