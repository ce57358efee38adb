"""The arguments of env/tasks/tables.py: the app's data and actions, as Python source."""

from collections.abc import Iterable, Mapping

from ..backend.tables import pairs_table
from ..blueprint import CREATOR, USER, Field
from ..blueprint.custom import Param
from ..blueprint.data import UPLOADS
from ..blueprint.grants import hops_of
from ..frontend.actions import ParamView
from ..names import NamedAction, NamedApp, NamedEntity, NamedField

_CREATOR_KEY = "created_by_id"


def constant(entity: NamedEntity) -> str:
    return entity.plural.upper()


def action_constant(action: NamedAction) -> str:
    return f"{action.name.upper()}_ACTION"


def settable(entity: NamedEntity) -> list[NamedField]:
    """The fields that a task can set. An agent has no files to upload."""
    return [named for named in entity.written if named.field.type not in UPLOADS]


def is_playable(action: NamedAction) -> bool:
    """Whether it changes data, and its required input is one that a task can make up."""
    needed = (param for param in action.action.input if param.required)
    simple = all(not (param.fields or param.many or param.id == "id") for param in needed)
    return simple and action.action.kind == "action"


def table_source(app: NamedApp, named: NamedEntity) -> str:
    entity, blueprint, fields = named.entity, app.blueprint, settable(named)
    others = [f.key for f in named.fields if f not in fields and not f.field.formula]
    calendar = entity.view("calendar")
    groups = [*((f.field.id,) for f in fields if f.field.unique), *entity.unique_together]
    grants = blueprint.permissions(entity)
    options = {
        "label": named.label_field and named.label_field.key,
        "parent": entity.parent and named.field(entity.parent).key,
        "unique": tuple(tuple(_key(named, part) for part in group) for group in groups),
        "period": calendar
        and calendar.end
        and tuple(named.field(str(part)).key for part in (calendar.field, calendar.end)),
        "watched": (*others, *[_CREATOR_KEY] * blueprint.sign_in),
        **{
            verb: _grants(app, named, getattr(grants, verb))
            for verb in ("read", "create", "update", "delete")
        },
        "has_rules": any(rule.entity is named for rule in app.rules),
    }
    names = ", ".join(map(repr, (named.plural, entity.name, entity.plural)))
    listed = "".join(f"{_field_source(app, named, field)}, " for field in fields)
    return f"Table({names}, ({listed}){_keywords(options)})"


def action_source(app: NamedApp, named: NamedAction) -> str:
    action, entity = named.action, named.entity
    when: dict[str, tuple[object, ...]] = {}
    for condition in action.when:
        assert entity
        field = entity.field(condition.field)
        value = condition.value == "true" if field.field.type == "boolean" else condition.value
        when[field.key] = (*when.get(field.key, ()), value)
    needed = [param for param in action.input if param.required and is_playable(named)]
    inputs = "".join(f"{_param_source(app, param)}, " for param in needed)
    options = {"access": _grants(app, entity, action.access), "when": when}
    table = constant(entity) if entity else None
    return f"Action({action.name!r}, {named.route!r}, {table}, ({inputs}){_keywords(options)})"


def _field_source(app: NamedApp, entity: NamedEntity, named: NamedField) -> str:
    field = named.field
    moves = {
        (move.source, move.target): _grants(app, entity, move.by) or ("anyone",)
        for move in field.transitions
    }
    options = {
        "required": field.required,
        "default": field.start if field.transitions else field.default,
        "choices": field.choices,
        "target": _table(app, field.target),
        "links": field.type == "references" and pairs_table(app, entity, named),
        "set_by": _grants(app, entity, field.set_by),
        "moves": moves,
    }
    return f"Field({named.key!r}, {field.name!r}, {field.type!r}{_keywords(options)}{_ends(field)})"


def _ends(field: Field) -> str:
    ends = {"low": field.min, "high": field.max}
    return "".join(f", {name}={value:f}" for name, value in ends.items() if value is not None)


def _param_source(app: NamedApp, param: Param) -> str:
    kind = "reference" if param.entity else param.type
    options = {"choices": param.choices, "target": _table(app, param.entity)}
    return f"Field({param.id!r}, {ParamView(app, param).label!r}, {kind!r}{_keywords(options)})"


def _table(app: NamedApp, target: str | None) -> str | None:
    return target and ("users" if target == USER else app.entity(target).plural)


def _key(entity: NamedEntity, part: str) -> str:
    is_creator = part == CREATOR and not entity.entity.field(part)
    return _CREATOR_KEY if is_creator else entity.field(part).key


def _grants(
    app: NamedApp, entity: NamedEntity | None, grants: Iterable[str] | None
) -> tuple[str, ...] | None:
    """None if anyone holds them. The admin needs none, so an empty list is written as theirs."""
    if grants is None or "anyone" in grants or not app.blueprint.sign_in:
        return None

    def path(grant: str) -> str:
        hops = hops_of(grant, entity.entity, app.blueprint.by_id) if entity else ()
        keys = (app.entity(e.id).field(f.id).key if f else _CREATOR_KEY for e, f in hops)
        return ".".join(keys) or grant

    return tuple(map(path, grants)) or ("role:admin",)


def _keywords(options: Mapping[str, object]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items() if value)
