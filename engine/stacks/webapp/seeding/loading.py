"""Reads every row of the placed tables into the files that the app loads, or rejects it."""

import csv
import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from io import BytesIO, StringIO
from itertools import islice

from ....core.data import Loaded, Rejected, rows_of
from ..blueprint import Field
from ..names import NamedApp, NamedEntity
from . import cells
from .columns import Column
from .mapping import Placed
from .matching import folded
from .values import Reader, Unfit, Value, one_of, reader_for

ROWS_FOLDER = "app/database/rows/"
_SHOWN = 10
_LONGEST_SHOWN = 80
_BATCH = 2000
_REMEMBERED = 4096
_PACKED_FROM = 1_000_000
_SEVERAL = 0
"""In place of a row's id, for a key that more than one row has."""


class Loader:
    """Takes the tables in the order of `placed`."""

    def __init__(
        self, app: NamedApp, tables: Sequence[Placed], check: Callable[[], object]
    ) -> None:
        self._app, self._check = app, check
        self._files: dict[str, bytes] = {}
        self._referred = {
            field.target
            for each in tables
            for mapped in each.columns
            if each.entity and (field := each.entity.field(mapped.field)) and field.target
        }
        self._keys: dict[str, list[dict[str, int]]] = {}
        """For each loaded entity that is referred to: its rows' ids, by each naming column."""
        self._named: dict[str, dict[str, tuple[int, str]]] = {}
        """For each entity with no table: the id and the name of the rows made for it."""

    def load(self, placed: Placed, data: bytes, result: Loaded) -> Loaded:
        assert placed.entity
        entity = self._app.entity(placed.entity.id)
        filled = [
            (at, placed.table.columns[at], entity.field(mapped.field).field)
            for at, mapped in enumerate(placed.columns)
            if mapped.field
        ]
        rejects = _Rejects()
        keys = [entity.field(field.id).key for _, _, field in filled]
        keys += [entity.field(id_).key for id_, _ in placed.fillers]
        rows, same = (
            self._rows(entity, placed, filled, data, rejects),
            dict(placed.fillers).values(),
        )
        self._write(entity, keys, ([*row, *same] for row in rows) if same else rows)
        path = None
        if rejects.count:
            listed, path = (
                rejects.text.getvalue().encode(),
                f"{ROWS_FOLDER}{entity.plural}.rejected.csv",
            )
            if len(listed) > _PACKED_FROM:
                listed, path = gzip.compress(listed, 1, mtime=0), f"{path}.gz"
            self._files[path] = listed
        counts = {"loaded": placed.table.rows - rejects.count, "rejected": rejects.count}
        listing = {"first_rejected": tuple(rejects.first), "rejected_file": path}
        return result.model_copy(update=counts | listing)

    def files(self) -> dict[str, bytes]:
        for id_, names in self._named.items():
            entity = self._app.entity(id_)
            assert entity.label_field
            self._write(entity, [entity.label_field.key], ([name] for _, name in names.values()))
        return self._files

    def _write(self, entity: NamedEntity, keys: list[str], rows: Iterator[list[Value]]) -> None:
        """JSON Lines: the keys, and then a list for each row, whose id is its number."""
        out, encode = BytesIO(), json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        # Packed, because the project holds the file that they came from as well.
        with gzip.GzipFile(fileobj=out, mode="wb", compresslevel=1, mtime=0) as file:
            file.write(f"{encode(keys)}\n".encode())
            while batch := list(islice(rows, _BATCH)):
                file.write("".join([f"{encode(row)}\n" for row in batch]).encode())
        self._files[f"{ROWS_FOLDER}{entity.plural}.jsonl.gz"] = out.getvalue()

    def _rows(
        self,
        entity: NamedEntity,
        placed: Placed,
        filled: Sequence[tuple[int, Column, Field]],
        data: bytes,
        rejects: "_Rejects",
    ) -> Iterator[list[Value]]:
        readers = [(at, self._cell_reader(column, field)) for at, column, field in filled]
        groups = _unique_groups(entity, filled)
        names = [
            (place, self._named.setdefault(field.target, {}))
            for place, (_, _, field) in enumerate(filled)
            if field.target and field.target not in self._keys
        ]
        indexes = self._indexes(entity, placed)
        columns, width, id_ = placed.table.columns, len(placed.table.columns), 0
        for number, row in enumerate(islice(rows_of(data), 1, None), 2):
            if not number % _BATCH:
                self._check()
            if len(row) != width:
                if extra := ",".join(row[width:]).strip(","):
                    rejects.add(number, "", extra, "it has more cells than the header")
                    continue
                row += [""] * (width - len(row))
            values: list[Value] = []
            try:
                for at, read in readers:
                    values.append(read(row[at]))
            except Unfit as unfit:
                rejects.add(number, columns[at].name, row[at], str(unfit))
                continue
            if groups and (clash := _claim(groups, values, number)):
                at = filled[clash[0]][0]
                rejects.add(number, columns[at].name, row[at], clash[1])
                continue
            id_ += 1
            for place, known in names:
                if isinstance(name := values[place], str):
                    values[place] = known.setdefault(name.casefold(), (len(known) + 1, name))[0]
            for at, index in indexes:
                key = row[at].casefold()
                index[key] = _SEVERAL if key in index else id_
            yield values

    def _indexes(self, entity: NamedEntity, placed: Placed) -> list[tuple[int, dict[str, int]]]:
        """Another table may name a row by its id, its name, a unique field or its first column."""
        if entity.entity.id not in self._referred:
            return []
        ids = ("id", f"{folded(entity.entity.name)}id")
        naming = {f.field.id for f in entity.fields if f.field.unique or f is entity.label_field}
        indexes: list[tuple[int, dict[str, int]]] = [
            (at, {})
            for at, mapped in enumerate(placed.columns)
            if at == 0 or folded(mapped.column) in ids or mapped.field in naming
        ]
        self._keys[entity.entity.id] = [index for _, index in indexes]
        return indexes

    def _cell_reader(self, column: Column, field: Field) -> Callable[[str], Value]:
        read = (
            self._link_reader(column, field.target) if field.target else reader_for(field, column)
        )
        blank = _for_a_blank(field)

        def cell(text: str) -> Value:
            if (value := read(text) if text else None) is not None:
                return value
            if blank is None and field.required:
                raise Unfit("it is required, but empty")
            return blank

        # Dates, prices and choices repeat, and reading them is most of the work.
        return cell if field.type in ("text", "long_text") else lru_cache(_REMEMBERED)(cell)

    def _link_reader(self, column: Column, target_id: str) -> Reader:
        target = self._app.entity(target_id)
        if target_id not in self._keys:
            assert target.label_field
            name = reader_for(target.label_field.field, column)
            return lambda text: None if text.casefold() in cells.MISSING else name(text)
        index = max(self._keys[target_id], key=lambda i: column.share(lambda v: v.casefold() in i))
        find = one_of(index.get, f"no loaded row of {target.entity.plural} goes by it")

        def read(text: str) -> Value:
            if (id_ := find(text)) == _SEVERAL:
                raise Unfit(f"several rows of {target.entity.plural} go by it")
            return id_

        return read


class _Rejects:
    def __init__(self) -> None:
        self.count, self.text = 0, StringIO()
        self.first: list[Rejected] = []
        self._writer = csv.writer(self.text, lineterminator="\n")
        self._writer.writerow(Rejected.model_fields)

    def add(self, row: int, column: str, value: str, reason: str) -> None:
        self.count += 1
        value = " ".join(value[:_LONGEST_SHOWN].split())
        self._writer.writerow((row, column, value, reason))
        if self.count <= _SHOWN:
            self.first.append(Rejected(row=row, column=column, value=value, reason=reason))


_Group = tuple[tuple[int, ...], str, dict[tuple[Value, ...], int]]
"""The places of its values, their names, and the row that first had each combination."""


def _unique_groups(
    entity: NamedEntity, filled: Sequence[tuple[int, Column, Field]]
) -> list[_Group]:
    places = {field.id: place for place, (_, _, field) in enumerate(filled)}
    groups = [(field.id,) for _, _, field in filled if field.unique]
    found: list[_Group] = []
    for group in (*groups, *entity.entity.unique_together):
        # A field with no column is empty, which never clashes, or is the same in every row.
        others = (entity.entity.field(id_) for id_ in group if id_ not in places)
        if all(f and (f.default not in ("", "me") or f.transitions) for f in others):
            own = tuple(places[id_] for id_ in group if id_ in places)
            found.append((own, " and ".join(filled[place][1].name for place in own), {}))
    return found


def _claim(groups: Sequence[_Group], values: list[Value], row: int) -> tuple[int, str] | None:
    """The place and the reason of a clash. With none, the values are this row's from now on."""
    claims = []
    for places, names, taken in groups:
        held = (values[place] for place in places)
        claim = tuple(value.casefold() if isinstance(value, str) else value for value in held)
        if claim in taken:
            return next(iter(places), 0), f"row {taken[claim]} has the same {names or 'values'}"
        claims.append((taken, claim))
    for taken, claim in claims:
        if None not in claim:
            taken[claim] = row
    return None


def _for_a_blank(field: Field) -> Value:
    """An empty cell stays empty, unless the field must have a value and has a fixed default."""
    if field.type == "boolean":
        return field.default == "true"
    if not field.required or field.target:
        return None
    default = field.start if field.transitions else field.default
    if not default or (field.type in ("date", "datetime") and default in ("today", "now")):
        return None
    return reader_for(field, Column("", {}, True, False, 0, decimals="point"))(default)
