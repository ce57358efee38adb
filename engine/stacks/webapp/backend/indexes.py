"""Indexes of several columns, which answer an app's usual queries without reading its rows."""

from collections.abc import Iterator

from ..blueprint.formulas import Aggregate, Operation, Term, read_formula
from ..names import NamedApp, NamedEntity
from .access import reading_keys


def covering_indexes(app: NamedApp, entity: NamedEntity) -> tuple[tuple[str, ...], ...]:
    found = [*_for_views(app, entity), *_for_aggregates(app, entity)]
    groups = dict.fromkeys(tuple(dict.fromkeys(keys)) for keys in found)
    return tuple(keys for keys in groups if len(keys) > 1)


def _for_views(app: NamedApp, entity: NamedEntity) -> Iterator[list[str]]:
    for view in entity.entity.views:
        keys = [entity.field(name).key for name in (view.field, view.end) if name]
        if view.type == "board":
            yield [*keys, "rank", *reading_keys(app, entity)]
        elif view.type == "calendar":
            yield [*keys, *reading_keys(app, entity)]


def _for_aggregates(app: NamedApp, entity: NamedEntity) -> Iterator[list[str]]:
    for link in entity.fields:
        if link.field.type != "reference" or link.field.target not in (
            by_id := app.blueprint.by_id
        ):
            continue
        owner = by_id[link.field.target]
        terms = (read_formula(f.formula, owner, by_id) for f in owner.fields if f.formula)
        read = [
            field
            for term in terms
            for found in _aggregates(term)
            if found.entity is entity.entity and found.link is link.field
            for field in (found.field, *(field for field, _ in found.where))
        ]
        yield [link.key, *(entity.field(f.id).key for f in read if f and not f.formula)]


def _aggregates(term: Term) -> Iterator[Aggregate]:
    if isinstance(term, Operation):
        yield from _aggregates(term.left)
        yield from _aggregates(term.right)
    elif isinstance(term, Aggregate):
        yield term
