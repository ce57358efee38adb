"""Checks that the parts of a blueprint fit each other. Each raises a `ValueError`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from .basics import CREATOR, USER
from .custom import Param
from .data import DATES, NUMERIC, UNSORTED, Entity
from .formulas import inputs_of, nesting_of, read_formula
from .grants import hops_of
from .pages import Block, Condition

if TYPE_CHECKING:
    from .app import Blueprint

ENTITY_PARTS = ("add", "list", "read", "change", "delete", "search", "export", "access")
_GROUPING = ("choice", "boolean", "text", "reference", *DATES)
_MOST_FORMULA_DEPTH = 5
# Past about 25, SQLite's parser runs out of stack.
_MOST_NESTING = 20


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def check_data(app: "Blueprint") -> None:
    reads: dict[tuple[str, str], list[tuple[str, str]]] = {}
    nesting: dict[tuple[str, str], int] = {}
    for entity in app.entities:
        with _at(entity.name):
            for _, grants in entity.permissions or ():
                _check_grants(app, grants, entity)
            grouped = any(CREATOR in group for group in entity.unique_together)
            if grouped and not app.sign_in and not entity.field(CREATOR):
                raise ValueError("a unique group with the creator needs sign_in")
        for field in entity.fields:
            with _at(f"{entity.name}.{field.name}"):
                for grants in (field.set_by, *(move.by for move in field.transitions)):
                    _check_grants(app, grants or (), entity)
                bare = field.required and not field.default and not field.transitions
                if field.set_by is not None and bare and field.type != "boolean":
                    raise ValueError("with set_by, it is optional or has a default")
                if field.formula:
                    term = read_formula(field.formula, entity, app.by_id)
                    reads[entity.id, field.id] = list(inputs_of(term, entity.id))
                    nesting[entity.id, field.id] = nesting_of(term)
    depths: dict[tuple[str, str], int] = {}
    try:
        for place in TopologicalSorter(reads).static_order():
            depths[place] = max((depths[other] + 1 for other in reads.get(place, ())), default=0)
            below = max((nesting[other] for other in reads.get(place, ())), default=0)
            nesting[place] = nesting.get(place, 0) + below
    except CycleError as error:
        cycle = " → ".join(".".join(place) for place in error.args[1])
        raise ValueError(f"the formulas of {cycle} depend on each other") from None
    if max(depths.values(), default=0) > _MOST_FORMULA_DEPTH:
        raise ValueError(f"formulas may build on each other only {_MOST_FORMULA_DEPTH} deep")
    if deep := [".".join(place) for place in nesting if nesting[place] > _MOST_NESTING]:
        raise ValueError(f"the formula of {deep[0]} has too many steps, with those that it uses")


def check_custom(app: "Blueprint") -> None:
    for action in app.actions:
        with _at(f"the {action.kind} {action.id}"):
            _check_grants(app, action.access, _entity(app, action.entity))
            _check_params(app, (*action.input, *action.output), depth=1)
            if entity := _entity(app, action.entity):
                check_when(app, action.when, entity)
    for rule in app.rules:
        with _at(f"the rule {rule.id}"):
            _entity(app, rule.entity)


def check_when(app: "Blueprint", when: Iterable[Condition], entity: Entity) -> None:
    for condition in when:
        field = entity.field(condition.field)
        if not field or field.type not in ("choice", "boolean"):
            raise ValueError(f"{condition.field!r} is no choice or boolean of {entity.id}")
        _check_conditions(app, [condition], entity)


def check_pages(app: "Blueprint") -> None:
    for page in app.pages:
        with _at(f"the page {page.id}"):
            _entity(app, page.entity)
            _check_grants(app, page.access, None)
            for block in page.blocks:
                if entity := _entity(app, block.entity):
                    _check_block(app, block, entity)
                for item in block.items:
                    if item.link and not leads_somewhere(app, item.link):
                        raise ValueError(f"the link {item.link!r} leads nowhere")


def leads_somewhere(app: "Blueprint", link: str) -> bool:
    kind, _, target = link.partition(":")
    if kind == "page":
        return any(page.id == target and not page.entity for page in app.pages)
    return app.sign_in if kind == "register" else target in app.by_id


def has_part(app: "Blueprint", part: str) -> bool:
    """Whether this names something that can meet a requirement. See `Requirement.met_by`."""
    kind, _, target = part.partition(":")
    first, _, second = target.partition(".")
    entity = app.by_id.get(first)
    if kind in ENTITY_PARTS:
        return target in app.by_id and (kind != "access" or app.sign_in)
    if kind == "view":
        return entity is not None and (second == "table" or entity.view(second) is not None)
    if kind == "field":
        return entity is not None and entity.field(second) is not None
    known = {
        "action": [action.id for action in app.actions],
        "rule": [rule.id for rule in app.rules],
        "page": [page.id for page in app.pages],
        "edits": ["frontend", "backend"],
    }
    return app.sign_in if part == "accounts" else target in known.get(kind, ())


def _entity(app: "Blueprint", entity_id: str | None) -> Entity | None:
    if entity_id and entity_id not in app.by_id:
        raise ValueError(f"{entity_id!r} is not the id of an entity")
    return app.by_id.get(entity_id or "")


def _check_grants(app: "Blueprint", grants: Iterable[str], entity: Entity | None) -> None:
    if not app.sign_in:
        return
    for grant in grants:
        if grant.startswith("role:") and all(grant != f"role:{role.id}" for role in app.roles):
            raise ValueError(f"{grant} names no role")
        if entity:
            hops_of(grant, entity, app.by_id)
        elif grant == CREATOR or grant.startswith("via:"):
            raise ValueError(f"{grant} needs a row, and there is none here")


def _check_params(app: "Blueprint", params: Iterable[Param], depth: int) -> None:
    for param in params:
        if depth > 4:
            raise ValueError("objects may be nested only 3 deep")
        if param.entity != USER or not app.sign_in:
            _entity(app, param.entity)
        _check_params(app, param.fields, depth + 1)


def _check_block(app: "Blueprint", block: Block, entity: Entity) -> None:
    def type_of(field_id: str) -> str:
        if field := entity.field(field_id):
            return "" if field.secret else field.type
        named = app.sign_in and not entity.anonymous
        return {"created_at": "datetime", CREATOR: "reference" if named else ""}.get(field_id, "")

    if block.view not in (None, "table") and not entity.view(block.view or ""):
        raise ValueError(f"{entity.id} has no {block.view} view")
    if block.field and type_of(block.field) not in NUMERIC:
        raise ValueError(f"{block.field!r} is no number of {entity.id}")
    if block.by and type_of(block.by) not in _GROUPING:
        raise ValueError(f"{entity.id} cannot be grouped by {block.by!r}")
    sort = block.sort.removeprefix("-")
    if sort and (type_of(sort) in ("", *UNSORTED) or (sort == CREATOR and not entity.field(sort))):
        raise ValueError(f"{entity.id} cannot be sorted by {sort!r}")
    _check_conditions(app, block.where, entity)


def _check_conditions(app: "Blueprint", conditions: Iterable[Condition], entity: Entity) -> None:
    for condition in conditions:
        field = entity.field(condition.field)
        values: tuple[str, ...] = ("me",) if app.sign_in and condition.field == CREATOR else ()
        if field:
            values = ("me",) if field.target == USER else field.choices
            values = (
                () if field.secret else ("true", "false") if field.type == "boolean" else values
            )
        if condition.value not in values:
            raise ValueError(f"{entity.id}.{condition.field} cannot equal {condition.value!r}")
