import json
import re
from pathlib import Path

import pytest

from engine.stacks.webapp.backend.access import offer_test
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.names import name_app
from tests.apps import blueprint_of

TRACKER = Path(__file__).parents[1] / "fixtures/blueprints/tracker.json"


def test_an_action_is_offered_only_for_the_choices_that_it_names():
    plan = json.loads(TRACKER.read_text())
    entity, field = next(
        (e, f) for e in Blueprint.model_validate(plan).entities for f in e.fields if f.choices
    )
    when = [{"field": field.id, "value": value} for value in field.choices[:2]]
    action = {"id": "nudge", "name": "Nudge", "description": "Nudges.", "entity": entity.id}
    plan["actions"] = [*plan.get("actions", []), {**action, "when": when}]
    app = name_app(Blueprint.model_validate(plan))
    test = offer_test(app, app.entity(entity.id), app.blueprint.actions[-1])
    assert test == f"user is not None and self.{field.id} in {field.choices[:2]!r}"

    when[0]["value"] = "No such choice"
    with pytest.raises(ValueError, match="cannot equal"):
        Blueprint.model_validate(plan)


def test_a_card_with_no_name_is_titled_by_the_row_that_it_is_about():
    plan = blueprint_of("shop").model_dump()
    plan["entities"][4]["views"] = [{"type": "cards"}]
    tree = render(Blueprint.model_validate(plan))
    cards = tree["app/frontend/src/features/order-lines/OrderLineCards.tsx"].data.decode()
    assert re.search(r"subject=\{\(\w+\) => \w+\.product\}", cards)
