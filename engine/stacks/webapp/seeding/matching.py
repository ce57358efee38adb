"""Which entity a table is about, and which field each of its columns fills. Names decide."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from ..blueprint import USER, Blueprint, Entity, Field
from ..names import snake
from .columns import MAX_NAME, Column, Table

_BESIDE = " (imported)"


@lru_cache(4096)
def folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


@lru_cache(4096)
def _as_id(name: str) -> str:
    return folded(snake(name, "field"))


def beside(name: str) -> str:
    """The name of a field for a column whose namesake cannot take it."""
    return name[: MAX_NAME - len(_BESIDE)].strip() + _BESIDE


def why_unfillable(entity: Entity, field: Field) -> str:
    if field.formula:
        return f"The app computes {field.name}."
    if field.target == USER:
        return f"{field.name} holds an account, and a file makes none."
    if field.type in ("image", "file"):
        return f"{field.name} holds an upload."
    if field.type == "references" or field.target == entity.id:
        return f"{field.name} is a kind of link that is not loaded."
    return ""


def fields_for(entity: Entity, columns: Sequence[Column]) -> dict[str, Field]:
    """By the column's name. Closer names choose first, and no field gets two columns."""
    found: dict[str, Field] = {}
    tests: Sequence[Callable[[str, Field], object]] = (
        lambda name, field: field.name == beside(name),
        lambda name, field: field.name.casefold() == name.casefold(),
        lambda name, field: folded(field.name) == folded(name),
        # An id outlives a renaming.
        lambda name, field: folded(field.id) in (folded(name), _as_id(name)),
        lambda name, field: field.target and folded(name) == f"{folded(field.name)}id",
        # "Job title" is a job's title.
        lambda name, field: folded(name) == folded(entity.name + field.name),
    )
    for test in tests:
        for column in (column for column in columns if column.name not in found):
            used = {field.id for field in found.values()}
            free = (field for field in entity.fields if field.id not in used)
            if match := next((field for field in free if test(column.name, field)), None):
                found[column.name] = match
    return found


def is_named_after(entity: Entity, table: Table) -> bool:
    names = (entity.id, entity.name, entity.plural)
    return folded(table.name.removesuffix(".csv")) in {folded(snake(n, "item")) for n in names}


def entities_for(
    blueprint: Blueprint, tables: Sequence[Table], taken: Collection[str] = ()
) -> dict[str, Entity]:
    """By the table's name. An entity must have that name, or share half the columns or fields."""
    ranked = []
    for table in tables:
        for entity in blueprint.entities:
            shared, named = len(fields_for(entity, table.columns)), is_named_after(entity, table)
            enough = 2 * shared >= min(len(table.columns), len(entity.fields))
            # Nearly every table has a column called Name.
            if named or (enough and shared >= min(2, len(table.columns))):
                ranked.append(((named, shared, -len(entity.fields)), table, entity))
    found: dict[str, Entity] = {}
    for _, table, entity in sorted(ranked, key=lambda entry: entry[0], reverse=True):
        if table.name not in found and entity not in found.values() and entity.id not in taken:
            found[table.name] = entity
    return found
