import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.agents import design
from engine.agents.designer.draft import Draft
from engine.agents.designer.one_call import read_draft
from engine.core.errors import Paused, ReplyError

from .scripted import Journal, ScriptedModel

DESCRIPTION = "Skippers book a berth {{ 7 * 7 }} and see the tide on a chart."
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


def test_one_call_gives_the_whole_design():
    model, journal = ScriptedModel([REPLY]), Journal()
    blueprint = design(DESCRIPTION, model, journal)
    assert journal == []
    (call,) = model.calls
    assert call["schema"] is Draft
    assert call["messages"][-1].text == DESCRIPTION
    assert (blueprint.title, blueprint.currency) == ("Harbour", "GBP")
    assert blueprint.theme.primary == "#4682b4"
    assert [field.examples for field in blueprint.entities[0].fields] == [
        ("A1", "A2"),
        ("9.5", ""),
        ("true", "false"),
    ]
    assert blueprint.requirements[0].quote == "book a berth"
    assert blueprint.requirements[0].entities == ("stay",)
    assert blueprint.undelivered == ("There is no tide chart.",)


@pytest.mark.parametrize("around", ["```json\n%s\n```", "Here {it} is:\n%s\nAnything else? {}"])
def test_prose_and_fences_around_the_json_are_passed_over(around):
    assert read_draft(around % REPLY).summary == DESIGN["summary"]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        ("I would suggest a marina app.", "no JSON object"),
        (REPLY.replace('"Harbour",', '"Harbour"'), "Expecting ','"),
        (REPLY[: REPLY.index("Stay") + 2], "Unterminated string"),
        ('{"title": "Harbour"}', "entities: Field required"),
        ('{"entities": [{"name": "Berth", "fields": "Code"}]}', "entities.0.fields"),
        ('{"entities": []}', "no entity"),
        ('{"entities": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:25],
)
def test_an_unusable_reply_is_asked_again_with_the_problem(bad, problem):
    model, journal = ScriptedModel([bad, REPLY]), Journal()
    assert len(design(DESCRIPTION, model, journal).entities) == 2
    assert [call["attempt"] for call in model.calls] == [0, 1]
    assert problem in model.calls[1]["messages"][-1].text
    assert problem in journal.texts("notice")[0]


def test_the_tries_are_bounded_and_end_with_the_next_step():
    model = ScriptedModel(["no"] * 9)
    with pytest.raises(ReplyError, match=r"3 tries.*stronger model"):
        design(DESCRIPTION, model, Journal())
    assert len(model.calls) == 3


def test_a_pause_is_not_taken_for_a_bad_reply():
    with pytest.raises(Paused):
        design(DESCRIPTION, ScriptedModel([Paused("The cap is spent."), REPLY]), Journal())


@given(st.integers(0, len(REPLY) - 1))
def test_a_reply_that_is_cut_anywhere_is_refused(length):
    with pytest.raises(ValueError, match="JSON"):
        read_draft(REPLY[:length])


def test_the_schema_uses_only_what_every_vendor_takes():
    def keywords(schema):
        yield from schema
        for part in [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]:
            yield from keywords(part)
        if "items" in schema:
            yield from keywords(schema["items"])

    plain = {"type", "properties", "required", "items", "enum", "$defs", "$ref"}
    assert set(keywords(Draft.model_json_schema())) <= {*plain, "title", "description", "default"}
