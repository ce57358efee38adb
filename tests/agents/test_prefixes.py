"""Providers cache a prompt's beginning, so a role's instructions say nothing of the one app."""

import pytest

from engine.agents.prompts import briefing
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.names import name_app
from tests.apps import FOLDER, blueprint_of, on_express

BLUEPRINTS = [blueprint_of(path.stem) for path in sorted(FOLDER.glob("*.json"))]
NOTHING = {"owed": (), "order": None, "tests": "", "weak": (), "cases": (), "notes": ()}


@pytest.mark.parametrize("role", ["frontend", "backend", "database", "qa"])
@pytest.mark.parametrize("stack", [lambda same: same, on_express], ids=["fastapi", "express"])
def test_apps_of_one_stack_share_each_roles_instructions(role, stack):
    context = {"path": ACCEPTANCE_PATH, "tools": ("tell",), **NOTHING}
    prompts = [
        briefing(f"team/{role}", app=name_app(stack(plan)), brief=plan.summary, **context)
        for plan in BLUEPRINTS
        if plan.sign_in
    ]
    assert len({task.text for _, task in prompts}) > 1
    assert len({system.text for system, _ in prompts}) == 1
