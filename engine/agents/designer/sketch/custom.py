"""The actions, reports and rules that the back-end role will write."""

from contextlib import suppress
from functools import partial

from ....stacks.webapp.blueprint import USER, Action, Condition, Entity, Rule
from ....stacks.webapp.blueprint.coherence import check_when
from ....stacks.webapp.names import snake
from ...wording import label, stem
from ..growing import changed
from .forms import Sketch, SketchAction, SketchRule, name_of
from .notation import read_contract
from .pages import condition
from .progress import Progress


def add_actions(work: Progress, sketch: Sketch) -> None:
    for kind, parts in (("action", sketch.actions), ("report", sketch.reports)):
        for part in parts:
            with work.part(f"The {kind} “{name_of(part)}”", name=name_of(part)):
                action = _action(work, kind, SketchAction.model_validate(part))
                work.app = changed(work.app, actions=(*work.app.actions, action))


def add_rules(work: Progress, sketch: Sketch) -> None:
    for part in sketch.rules:
        with work.part(f"The rule “{name_of(part)}”", name=name_of(part)):
            given = SketchRule.model_validate(part)
            rule = Rule.model_validate(
                {
                    "id": snake(given.id, "rule"),
                    "description": given.does,
                    "entity": work.entity(given.on).id,
                    "when": snake(given.when, "before_save"),
                }
            )
            work.app = changed(work.app, rules=(*work.app.rules, rule))


def _action(work: Progress, kind: str, given: SketchAction) -> Action:
    entity = work.entity(given.on) if given.on else None
    if given.button and not entity:
        raise ValueError("a button needs `on`; without a row, a custom page must call it")
    return Action.model_validate(
        {
            "id": snake(given.id, kind),
            "name": label(given.name or given.id),
            "description": given.does,
            "kind": kind,
            "entity": entity.id if entity else None,
            "access": work.grants(given.who, entity),
            "input": read_contract(given.input, partial(_row_type, work)),
            "output": read_contract(given.output, partial(_row_type, work)),
            "button": given.button,
            "when": _when(work, given, entity),
        }
    )


def _when(work: Progress, given: SketchAction, entity: Entity | None) -> list[Condition]:
    if not given.when:
        return []
    if entity and isinstance(given.when, dict):
        with suppress(ValueError):
            when = [
                Condition.model_validate(
                    condition(name, str(v).lower() if isinstance(v, bool) else str(v), entity)
                )
                for name, values in given.when.items()
                for v in (values if isinstance(values, list) else [values])
            ]
            check_when(work.app, when, entity)
            return when
    name = label(given.name or given.id)
    work.mends.append(
        f"Left out the `when` of “{name}”: it must name its row's choices or booleans."
    )
    return []


def _row_type(work: Progress, name: str) -> str:
    return USER if stem(name) == USER else work.entity(name).id
