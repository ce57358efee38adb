"""The kind, the plan, and how its files are grouped into calls."""

import ast
import json
from graphlib import TopologicalSorter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.agents.batches import batches_of
from engine.agents.planner import make_plan
from engine.agents.qa import write_tests
from engine.agents.triage import infer_kind, other_stack_in
from engine.core.brief import Brief
from engine.core.errors import ReplyError
from engine.stacks.acceptance import inspect_acceptance
from engine.stacks.plan import ACCEPTANCE_PATH, PlannedFile
from tests.agents.scripted import Journal, ScriptedModel, crew_of
from tests.tally import BRIEF, PLAN

GOOD = json.dumps(PLAN)


def plan_from(*replies, kind="python", grammar=False, description=BRIEF, **brief):
    model, journal = ScriptedModel(list(replies), grammar=grammar), Journal()
    return make_plan(Brief(description=description, **brief), kind, model, journal), model, journal


def test_the_domain_is_a_hint_and_another_stack_is_named():
    model = ScriptedModel(['{"kind": "python", "other_stack": "Rust"}'])
    triage = infer_kind(Brief(description="grep in Rust", domain="cli"), model, Journal())
    assert (triage.kind, triage.other_stack) == ("python", "Rust")
    assert "used in a terminal" in model.prompt(0)


def test_a_small_model_cannot_choose_a_page_for_a_terminal():
    model = ScriptedModel(["Category: Terminal program"], grammar=True)
    assert infer_kind(Brief(description="snake", domain="cli"), model, Journal()).kind == "python"
    assert "page" not in model.calls[0]["grammar"]


@pytest.mark.parametrize(
    ("description", "kind", "named"),
    [
        ("A grep clone in rust", "python", "rust"),
        ("A C++ ray tracer", "python", "C++"),
        ("A todo list with React", "site", "React"),
        ("A todo list with React", "webapp", ""),
        ("Track rust on bridges. Go to a list of them", "webapp", ""),
    ],
)
def test_other_stacks_are_found_for_a_small_model(description, kind, named):
    assert other_stack_in(description, kind) == named


def test_plain_slips_are_mended_and_told():
    extra = [{"path": path} for path in ("README.md", "tests/test_x.py", "./tally/core.py")]
    files = [PLAN["files"][0], {**PLAN["files"][1], "imports": ["tally.core", "sys"]}, *extra]
    entry = {**PLAN["entry"], "module": "tally/__main__.py"}
    plan, _, journal = plan_from(json.dumps(PLAN | {"files": files, "entry": entry}))
    assert [(file.path, file.imports) for file in plan.files] == [
        ("tally/core.py", ()),
        ("tally/__main__.py", ("tally/core.py",)),
    ]
    assert plan.entry.module == "tally"
    assert len(journal.texts("mend")) == 3


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (GOOD[: GOOD.index("The command") + 5], ""),
        (GOOD.replace("tally/core.py", "../core.py"), "not inside the project"),
        (GOOD.replace('"module": "tally"', '"module": "other"'), "other.py"),
        (GOOD.replace("tally/core.py:mean", "nowhere.py:mean"), "needs a met_by"),
        (GOOD.replace("tally", "calendar"), "standard module"),
        (json.dumps(PLAN | {"requirements": []}), "no requirements"),
    ],
)
def test_an_unusable_plan_is_asked_for_again_a_bounded_number_of_times(reply, told):
    plan, model, _ = plan_from(reply, GOOD)
    assert len(plan.files) == 2
    assert told in model.calls[1]["messages"][-1].text
    with pytest.raises(ReplyError, match="no usable plan in 3 tries"):
        plan_from(reply, reply, reply)


def test_a_plan_with_a_comma_missing_needs_no_second_call():
    plan, _, _ = plan_from("Here it is:\n" + GOOD.replace('"Tally",', '"Tally"') + "\nEnjoy!")
    assert (plan.title, len(plan.requirements)) == ("Tally", 2)


def test_a_given_requirement_is_never_dropped():
    plan, _, _ = plan_from(GOOD, requirements=("finds their mean", "Reads a CSV file"))
    assert [need.text for need in plan.requirements[2:]] == ["Reads a CSV file"]


def test_naming_code_rules_out_the_cheaper_proof():
    needs = [{**PLAN["requirements"][0], "fixed": True}]
    assert not plan_from(json.dumps(PLAN | {"requirements": needs}))[0].requirements[0].fixed


def test_a_site_keeps_the_ids_that_the_brief_dictates_and_no_others():
    site = {
        "files": [{"path": "index.html"}],
        "requirements": [{"text": "It greets.", "fixed": True}],
        "element_ids": ["#total", "invented"],
    }
    words = 'Show the sum in #total, the name in #user-name and a <p id="hint">, on #abc.'
    plan, _, _ = plan_from(json.dumps(site), kind="site", description=words)
    assert set(plan.element_ids) == {"total", "user-name", "hint"}


def test_a_small_models_plan_and_examples_become_tests_that_can_fail():
    answer = "Name: Tally\nFunction: mean(numbers) - Returns the mean of the numbers.\n"
    answer += "Run: python main.py 1 '2"
    wish = "A command that finds the mean of numbers and draws a histogram"
    plan, _, _ = plan_from(answer, grammar=True, description=wish)
    assert [need.met_by for need in plan.requirements] == [("main.py:mean",), ("main.py:main",)]
    assert plan.undelivered == ("The plan may not cover “draws a histogram”.",)
    crew = crew_of('mean([1, 2]) == 1.5\nmean(["\'"]) == 0', 'prints "1.5"', grammar=True)
    text = write_tests(Brief(description=wish), plan, {}, crew).changes[ACCEPTANCE_PATH]
    assert inspect_acceptance(text, plan) == []
    assert "assert main.mean([1, 2]) == pytest.approx(1.5, abs=0.01)" in text
    assert len([node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assert)]) == 3


@pytest.mark.parametrize(("form", "whole"), [("function", True), ("script", False)])
def test_a_small_models_library_is_not_passed_off_as_a_script(form, whole):
    answer = "Name: Odd\nFunction: is_odd(number) - Returns True if the number is odd.\nLibrary."
    wish = f"A {form} that tells whether a number is odd"
    assert (plan_from(answer, grammar=True, description=wish)[0].undelivered == ()) is whole


def test_a_small_models_page_is_tested_by_role_and_label():
    answer = (
        "Name: Twice\nField: Number\nButton: Go\nFunction: twice() - Doubles it.\nShows: the result"
    )
    plan, _, _ = plan_from(answer, kind="site", grammar=True)
    crew = crew_of('fill "Number" "2"\nclick "Go"\nclick "Go"\nsee "4"', grammar=True)
    text = write_tests(Brief(description=BRIEF), plan, {}, crew).changes[ACCEPTANCE_PATH]
    assert inspect_acceptance(text, plan) == []
    assert text.count('page.get_by_role("button", name="Go").first.click()') == 2


def planned(lines, **imports):
    return [
        PlannedFile(path=path, purpose="", imports=tuple(needed), lines=lines)
        for path, needed in imports.items()
    ]


def test_small_related_files_and_cycles_share_a_call_and_strangers_do_not():
    assert [b.paths for b in batches_of(planned(50, a="", b="a", c=""))] == [("a", "b"), ("c",)]
    assert [b.paths for b in batches_of(planned(900, a="b", b="a", c="a"))] == [("a", "b"), ("c",)]


NAMES = "abcdefgh"


@given(
    st.lists(
        st.tuples(st.sets(st.sampled_from(NAMES), max_size=3), st.integers(1, 300)),
        min_size=8,
        max_size=8,
    )
)
def test_any_graph_gives_each_file_one_call_in_a_possible_order(graph):
    files = [
        PlannedFile(path=path, purpose="", imports=tuple(sorted(needed)), lines=lines)
        for path, (needed, lines) in zip(NAMES, graph, strict=True)
    ]
    batches = batches_of(files)
    assert sorted(path for batch in batches for path in batch.paths) == list(NAMES)
    home = {path: batch.paths for batch in batches for path in batch.paths}
    order = TopologicalSorter({b.paths: {home[path] for path in b.needs} for b in batches})
    assert len(list(order.static_order())) == len(batches)
