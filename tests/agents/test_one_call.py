"""A whole design in one reply, which either role may give."""

import json
from pathlib import Path

import pytest

from engine.agents.designer import design_app
from engine.core.brief import Brief

from .scripted import crew_of
from .sketches import PRODUCT

BRIEF = Brief(description="Skippers book a berth {{ 7 * 7 }} and see the tide on a chart.")
# A model-written reply.
DESIGN = {
    "title": "Harbour",
    "summary": "Book a berth. Notes may hold ``` and { braces.",
    "sign_in": True,
    "currency": "GBP",
    "primary_colour": "steel blue",
    "background_colour": "#f5f9fc",
    "entities": [
        {
            "name": "Berth",
            "plural": "Berths",
            "access": "public",
            "fields": [
                {"name": "Code", "type": "text", "required": True, "examples": ["A1", "A2"]},
                {"name": "Length", "type": "number", "target": None, "examples": [9.5, None]},
                {"name": "Power", "type": "boolean", "examples": [True, False]},
            ],
        },
        {
            "name": "Stay",
            "access": "private",
            "fields": [{"name": "Berth", "type": "reference", "target": "Berth"}],
        },
    ],
    "requirements": [
        {"text": "Berths can be booked.", "quote": "book a berth", "entities": ["Stay"]}
    ],
    "undelivered": ["There is no tide chart."],
}
REPLY = json.dumps(DESIGN)
RECORDED = sorted((Path(__file__).parents[1] / "fixtures/replies").glob("*.json"))


def test_one_call_gives_the_whole_design():
    crew = crew_of(REPLY)
    blueprint = design_app(BRIEF, crew)
    assert crew.notify.texts("mend") == []
    (call,) = crew.model.calls
    assert call["messages"][-1].text == BRIEF.description
    assert (blueprint.title, blueprint.currency) == ("Harbour", "GBP")
    assert blueprint.summary == DESIGN["summary"]
    assert blueprint.theme.primary == "#4682b4"
    assert [field.examples for field in blueprint.entities[0].fields] == [
        ("A1", "A2"),
        ("9.5", ""),
        ("true", "false"),
    ]
    assert blueprint.requirements[0].quote == "book a berth"
    assert blueprint.requirements[0].entities == ("stay",)
    assert blueprint.undelivered == ("There is no tide chart.",)


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.stem)
def test_it_ends_the_design_whichever_role_gives_it(path):
    reply = json.loads(path.read_bytes())["reply"]
    covering = {"requirements": [{**PRODUCT["requirements"][0], "quote": BRIEF.description}]}
    first, second = crew_of(reply), crew_of(json.dumps(covering), f"```json\n{reply}\n```")
    blueprint = design_app(BRIEF, first)
    assert blueprint.title == json.loads(reply)["title"]
    assert design_app(BRIEF, second) == blueprint
    assert (len(first.model.calls), len(second.model.calls)) == (1, 2)


def test_one_that_is_cut_short_does_not_pass_for_a_smaller_design():
    crew = crew_of(f"```json\n{REPLY[: REPLY.index('Stay') - 12]}\n```", REPLY)
    assert len(design_app(BRIEF, crew).entities) == 2


def test_a_given_requirement_is_added_to_it():
    brief = BRIEF.model_copy(update={"requirements": ("Stays end after they start.",)})
    _, added = design_app(brief, crew_of(REPLY)).requirements
    assert (added.id, added.text, added.met_by) == ("R2", "Stays end after they start.", ())
