"""Reads every row of the placed tables into the files that the app loads, or rejects it."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import compress, islice

from ....core.data import Loaded, rows_of
from ..blueprint import Field
from ..names import NamedApp, NamedEntity
from . import cells
from .columns import Column
from .mapping import Placed
from .matching import folded
from .rejecting import Claims, Rejects, misshapen
from .values import ColumnReader, Reader, Unfit, Value, one_of, reader_for

ROWS_FOLDER = "app/database/rows/"
_BATCH = 2000
_SEVERAL = 0
"""In place of a row's id, for a key that more than one row has."""
_Batch = list[list[Value]]
"""Some rows, as a list of values for each key."""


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
        rejects = Rejects([column.name for column in placed.table.columns])
        keys = [entity.field(field.id).key for _, _, field in filled]
        keys += [entity.field(id_).key for id_, _ in placed.fillers]
        self._write(entity, keys, self._batches(entity, placed, filled, data, rejects))
        path = None
        if rejects.count:
            path, listed = rejects.file(ROWS_FOLDER + entity.plural)
            self._files[path] = listed
        counts = {"loaded": placed.table.rows - rejects.count, "rejected": rejects.count}
        listing = {"first_rejected": tuple(rejects.first), "rejected_file": path}
        return result.model_copy(update=counts | listing)

    def files(self) -> dict[str, bytes]:
        for id_, known in self._named.items():
            entity = self._app.entity(id_)
            assert entity.label_field
            names: list[Value] = [name for _, name in known.values()]
            batches = ([names[at : at + _BATCH]] for at in range(0, len(names), _BATCH))
            self._write(entity, [entity.label_field.key], batches)
        return self._files

    def _write(self, entity: NamedEntity, keys: list[str], batches: Iterator[_Batch]) -> None:
        """JSON Lines: the keys, and then the batches. A row's id is its number among them all."""
        out = BytesIO()
        # Packed, because the project holds the file that they came from as well.
        with gzip.GzipFile(fileobj=out, mode="wb", compresslevel=1, mtime=0) as file:
            file.write(_line(keys))
            file.writelines(_line(batch) for batch in batches if batch[0])
        self._files[f"{ROWS_FOLDER}{entity.plural}.jsonl.gz"] = out.getvalue()

    def _batches(
        self,
        entity: NamedEntity,
        placed: Placed,
        filled: Sequence[tuple[int, Column, Field]],
        data: bytes,
        rejects: Rejects,
    ) -> Iterator[_Batch]:
        readers = [(at, self._column_reader(column, field)) for at, column, field in filled]
        claims = Claims(entity.entity, [(at, field) for at, _, field in filled])
        names = {
            place: self._named.setdefault(field.target, {})
            for place, (_, _, field) in enumerate(filled)
            if field.target and field.target not in self._keys
        }
        indexes, table = self._indexes(entity, placed), placed.table
        rows, done, loaded = islice(rows_of(data), 1, None), 0, 0
        while batch := list(islice(rows, _BATCH)):
            self._check()
            first_row, done = done + 2, done + len(batch)
            faults = misshapen(batch, len(table.columns), is_last=done == table.rows)
            texts, values = list(zip(*batch, strict=False)), []
            for at, reader in readers:
                read, reasons = reader.read(texts[at])
                values.append(read)
                faults = {place: (at, why) for place, why in reasons.items()} | faults
            claims.make(values, faults, first_row)
            rejects.add(faults, batch, first_row)
            kept = [place not in faults for place in range(len(batch))]
            values = [list(compress(each, kept)) for each in values]
            for place, known in names.items():
                values[place] = [_id_for(name, known) for name in values[place]]
            for at, index in indexes:
                for id_, key in enumerate(map(str.casefold, compress(texts[at], kept)), loaded + 1):
                    index[key] = _SEVERAL if key in index else id_
            loaded += len(values[0])
            yield values + [[value] * len(values[0]) for _, value in placed.fillers]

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

    def _column_reader(self, column: Column, field: Field) -> ColumnReader:
        read = (
            self._link_reader(column, field.target) if field.target else reader_for(field, column)
        )
        return ColumnReader(field, read)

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


def _id_for(name: Value, known: dict[str, tuple[int, str]]) -> int | None:
    if not isinstance(name, str):
        return None
    return known.setdefault(name.casefold(), (len(known) + 1, name))[0]


def _line(values: object) -> bytes:
    return f"{json.dumps(values, ensure_ascii=False, separators=(',', ':'))}\n".encode()
