"""The questions before a design."""

import json

from engine.agents.clarifying import for_a_small_model, questions_for
from engine.agents.designer.interview.access import ask_sign_in
from engine.agents.designer.interview.looks import colours_wished
from engine.agents.designer.interview.questions import Questions
from engine.core.brief import Brief
from tests.agents.scripted import Journal, ScriptedModel

BRIEF = Brief(description="A reading list")


def test_questions_are_few_distinct_and_on_one_line():
    given = [{"text": f"Why\n{n // 2}?", "options": ["a", "a", " ", 2, *"cdef"]} for n in range(12)]
    model = ScriptedModel([json.dumps({"questions": [{"text": " "}, *given]})])
    queries = questions_for(BRIEF, "webapp", model, Journal())
    assert [query.text for query in queries] == ["Why 0?", "Why 1?", "Why 2?", "Why 3?"]
    assert queries[0].options == ("a", "2", "c", "d")


def test_a_model_that_gives_no_usable_questions_stops_nothing():
    journal = Journal()
    assert questions_for(BRIEF, "site", ScriptedModel(["no"] * 3), journal) == ()
    assert "goes by the description" in journal.texts("notice")[-1]


def small_asks(description, kind="webapp"):
    model = ScriptedModel([], grammar=True)
    return questions_for(Brief(description=description), kind, model, Journal())


def test_a_small_model_asks_only_what_is_open_and_what_it_will_read():
    assert len(small_asks("A reading list")) == 3
    assert len(small_asks("A reading list with a login, in the colour red")) == 1
    assert small_asks("A reading list. " * 120) == small_asks("Sums", "python") == ()


def test_a_small_models_design_acts_on_its_answers():
    sign_in, details, colour = small_asks("A reading list")
    answers = [
        (sign_in.text, sign_in.options[1]),
        (details.text, "Ratings"),
        (colour.text, "Green"),
    ]
    text = for_a_small_model(Brief(description="A reading list", answers=answers)).text
    assert "?" not in text and "Also keep track of ratings." in text
    assert colours_wished(text)[0] == "green"
    assert not ask_sign_in(Questions(ScriptedModel(["No login."], grammar=True), text), text)
    agreed = Brief(description="A reading list", answers=[(sign_in.text, sign_in.options[0])])
    assert for_a_small_model(agreed).text == "A reading list"
