import json
import random

import pytest

from engine.agents.changing import Asked, revise
from engine.agents.changing.design import edited, shown
from engine.agents.changing.readings import readings_of
from engine.agents.designer.growing import with_entity
from engine.core.brief import Brief
from engine.core.errors import ReplyError
from engine.core.tree import File
from engine.llm import estimate_tokens
from engine.stacks.webapp.reading import read_blueprint
from tests.agents.scripted import crew_of
from tests.apps import FOLDER, blueprint_of, written_for

TRACKER, SHOP = blueprint_of("tracker"), blueprint_of("shop")
OLD = read_blueprint((FOLDER.parent / "job-board.json").read_bytes(), "job-board")
BOARD = "app/frontend/src/components/board/BoardCard.tsx"


def revised(request, *answers, blueprint=TRACKER, tree=None, details="", **profile):
    replies = [a if isinstance(a, str) else json.dumps({"summary": "Done.", **a}) for a in answers]
    crew = crew_of(*replies, **({"window": 100_000} | profile))
    asked = Asked(Brief(description="A tracker"), request, details, ("Add labels",))
    return revise(asked, blueprint, crew, tree), crew


def of_issue(**fields):
    return {"design": {"entities": {"issue": {"fields": fields}}}}


@pytest.mark.parametrize("blueprint", [TRACKER, SHOP, OLD], ids=lambda b: b.title)
def test_an_edit_that_repeats_the_design_or_is_empty_changes_nothing(blueprint):
    for design in ({}, json.loads(shown(blueprint, "", 10**6))):
        result, _ = revised("Tidy up", {"design": design}, blueprint=blueprint)
        assert (result.blueprint, result.orders, result.declined) == (blueprint, (), False)


def test_a_new_field_its_requirement_and_an_order_leave_all_else_alone():
    needs = {
        "R3": {"text": "It keeps a start.", "quote": "START dates", "met_by": "field:Issue.Start"},
        "R4": {"text": "Late is red.", "quote": "in red", "met_by": ["edits:frontend"]},
    }
    order = {"role": "frontend", "do": "Make them red.", "files": ["board/BoardCard.tsx"]}
    answer = of_issue(start={"type": "date", "after": "title"})
    answer |= {"requirements": needs, "orders": [order]}
    result, crew = revised("add start dates, late in red", answer, tree={BOARD: File(b"")})
    new, was = result.blueprint, TRACKER.by_id["issue"]
    assert new.by_id["issue"].fields[1].name == "Start"
    assert [f for f in new.by_id["issue"].fields if f.id != "start"] == list(was.fields)
    assert [e for e in new.entities if e.id != "issue"] == [e for e in TRACKER.entities if e != was]
    assert (new.pages, new.requirements[:2]) == (TRACKER.pages, TRACKER.requirements)
    assert [(n.quote, n.met_by) for n in new.requirements[2:]] == [
        ("start dates", ("field:issue.start",)),
        ("in red", ("edits:frontend",)),
    ]
    assert result.orders[0].files == (BOARD,)
    prompt = crew.model.prompt(0)
    assert "Add labels" in prompt and "BoardCard.tsx" in prompt
    assert estimate_tokens(prompt) < 5000


def test_a_rename_keeps_ids_and_examples():
    design = {"entities": {"issue": {"name": "Ticket", "fields": {"due": {"name": "Deadline"}}}}}
    issue = revised("Rename", {"design": design})[0].blueprint.by_id["issue"]
    assert (issue.plural, issue.field("due").name) == ("Tickets", "Deadline")
    assert issue.field("title") == TRACKER.by_id["issue"].field("title")


def test_the_uses_of_a_renamed_choice_follow_it():
    answer = of_issue(status={"choices": ["To do", "Doing", "In review", "Finished"]})
    new = revised("Rename the columns", answer)[0].blueprint
    assert new.by_id["issue"].field("status").transitions[0].target == "Doing"
    assert new.pages[0].blocks[0].where[0].value == "Doing"
    assert new.by_id["project"].field("done").formula == 'count(issue, status="Finished")'


def test_what_only_showed_a_removed_part_goes_with_it():
    design = {"entities": {"label": None, "issue": {"fields": {"due": None}}}}
    new = revised("Drop labels and due dates", {"design": design})[0].blueprint
    issue = new.by_id["issue"]
    assert [view.type for view in issue.views] == ["board", "table"]
    assert not issue.field("labels") and not {"due", "labels"} & {*issue.views[0].fields}
    assert new.pages[0].blocks[-1].sort == ""


@pytest.mark.parametrize(
    ("answer", "finding"),
    [
        ("Sure!", "no JSON"),
        ({"entities": {}}, "entities"),
        (of_issue(start={"type": "day"}), "entities.issue.fields.start.type"),
        (of_issue(colour=None), "no 'colour' to remove"),
        (of_issue(due={"id": "deadline"}), "never changes"),
        (of_issue(points=None), "'points'"),
        ({"design": {"entities": {"issues": {"fields": {"a": {"type": "text"}}}}}}, "permissions"),
        ({"design": {"entities": {"issue": {"views": {"board": None}}}}}, "R1 (view:issue.board)"),
        ({"withdraw": {"R2": "it is in the way"}}, "words of the request"),
        ({"requirements": {"R2": {"text": "Anything goes."}}}, "words of the request"),
        ({"requirements": {"R2": {"met_by": "fixed"}}}, "must still name"),
        ({"requirements": {"R3": {"text": "A.", "quote": "it", "met_by": "rule:x"}}}, "of R3"),
        ({"requirements": {"R1": {"met_by": "edits:backend"}}}, "no order"),
        ({"orders": [{"role": "backend", "do": "X", "files": ["tests/harness/a.py"]}]}, "only"),
    ],
)
def test_an_invalid_edit_goes_back_as_a_finding(answer, finding):
    result, crew = revised("Change it", answer, {"design": {"title": "Rail"}})
    assert finding in crew.model.calls[1]["messages"][-1].text
    assert result.blueprint == TRACKER.model_copy(update={"title": "Rail"})


def test_no_usable_answer_is_an_error_that_says_what_to_do():
    with pytest.raises(ReplyError, match="Reword the request"):
        revised("Change it", *["No."] * 4)


def test_a_requirement_is_withdrawn_on_the_requests_words_and_the_user_is_told():
    design = {"entities": {"issue": {"views": {"board": None}}}}
    result, crew = revised(
        "Lose the board", {"design": design, "withdraw": {"R1": "lose the board"}}
    )
    assert [need.id for need in result.blueprint.requirements] == ["R2"]
    assert "withdraws R1" in crew.notify.texts("notice")[0]


def test_what_cannot_be_done_is_declined_with_its_reason():
    answer = {"cannot": True, "summary": "It has no GPS.", "design": {"title": "X"}}
    result, crew = revised("Fix this", answer, details="start" + "x" * 90_000 + "end")
    assert (result.blueprint, result.declined, result.summary) == (TRACKER, True, "It has no GPS.")
    assert crew.model.prompt(0).endswith("xend") and len(crew.model.prompt(0)) < 25_000


def test_a_design_too_large_for_the_window_shows_what_the_request_mentions():
    design = json.loads(shown(SHOP, "give reviews a title", 500))
    assert "stars" in design["entities"]["review"]["fields"]
    assert design["entities"]["order"] == "Order (not shown)"


def test_any_patch_gives_a_blueprint_or_a_finding():
    chance = random.Random(5)
    keys = "entities issue fields due views board pages overview blocks 1 items where theme "
    keys += "primary name type after permissions read roles parent choices unique_together id"

    def value(depth):
        if depth and chance.random() < 0.8:
            return {chance.choice(keys.split()): value(depth - 1)}
        return chance.choice([None, "", "due", 3, True, [], [1], [{}], [[{}]], {}])

    starts = (["entities", "issue"], ["entities", "issue", "fields", "due"], [], ["entities", "x"])
    starts += (["pages", "overview", "blocks", "1"], ["entities", "issue", "views", "board"])
    refused = 0
    for _ in range(150):
        patch = {chance.choice(keys.split()): value(2)}
        for key in reversed(chance.choice(starts)):
            patch = {key: patch}
        try:
            edited(TRACKER, patch)
        except ValueError:
            refused += 1
    assert 0 < refused < 150


def small(request, *answers, **more):
    result, crew = revised(request, *answers, grammar=True, **more)
    assert len(crew.model.calls) == len(answers)
    for call, answer in zip(crew.model.calls, answers, strict=True):
        assert (
            "root ::= (" not in call["grammar"].replace('"" ', "")
            or f'"{answer}"' in call["grammar"]
        )
    return result


def test_the_small_model_adds_a_field_and_says_what_it_did_not_do():
    answers = ("add a field", "Issues", "start dates")
    result = small("add start dates and show overdue cards in red", *answers)
    issue, need = result.blueprint.by_id["issue"], result.blueprint.requirements[-1]
    assert (issue.fields[-1].name, issue.fields[-1].type) == ("Start date", "date")
    assert issue.views[0].fields[-1] == "start_date"
    assert (need.id, need.quote, need.met_by) == (
        "R3",
        "add start dates",
        ("field:issue.start_date",),
    )
    assert "“show overdue cards in red” was not done" in result.blueprint.undelivered[0]


@pytest.mark.parametrize(
    ("wish", "answers", "read", "expected"),
    [
        (
            "rename Room to Place",
            ["rename something", "the field Room of Meetings"],
            lambda app: app.by_id["meeting"].field("room").name,
            "Place",
        ),
        (
            "call issues tickets",
            ["rename something", "the table Issues", "tickets"],
            lambda app: (app.by_id["issue"].name, app.by_id["issue"].plural),
            ("Ticket", "Tickets"),
        ),
        (
            'rename "In review" to "Testing"',
            ["rename something", "the option In review of the field Status of Issues"],
            lambda app: app.by_id["issue"].field("status").transitions[2].target,
            "Testing",
        ),
        (
            "add Blocker as a priority",
            ["add an option"],
            lambda app: app.by_id["issue"].field("priority").choices[-1],
            "Blocker",
        ),
        (
            "remove the meetings table",
            ["remove something", "the table Meetings"],
            lambda app: list(app.by_id),
            ["project", "issue", "comment", "label"],
        ),
        (
            "I also want to keep track of sprints",
            ["add a table", "name text, starts date"],
            lambda app: app.entities[-1].name,
            "Sprint",
        ),
        (
            "meetings should have an agenda",
            ["add a field", "a long text"],
            lambda app: [(f.name, f.type) for f in app.by_id["meeting"].fields[-1:]],
            [("Agenda", "long_text")],
        ),
        (
            "add sprints",
            ["add a table", "name text, starts date"],
            lambda app: (
                [f.id for f in app.by_id["sprint"].fields],
                app.by_id["sprint"].grants.read,
            ),
            (["name", "starts"], ("creator",)),
        ),
        (
            "make it dark green",
            ["change the app's colour", "the whole app"],
            lambda app: app.theme.primary,
            "#006400",
        ),
        (
            "show the issues on a board by priority",
            ["add a board or a calendar"],
            lambda app: (app.by_id["issue"].view("board").field, app.requirements[-1].met_by),
            ("priority", ("view:issue.board",)),
        ),
        ("call the app “Rail”", ["change the app's title"], lambda app: app.title, "Rail"),
    ],
)
def test_what_the_small_model_can_change(wish, answers, read, expected):
    result = small(wish, *answers)
    assert read(result.blueprint) == expected
    assert result.blueprint.requirements[:2] == TRACKER.requirements


@pytest.mark.parametrize(
    ("wish", "is_only_the_table"),
    [
        ("remove label meetings", True),
        ("remove the label meetings table", True),
        ("remove the label from label meetings", False),
    ],
)
def test_a_name_in_full_is_not_taken_for_its_words(wish, is_only_the_table):
    app = with_entity(TRACKER, "meeting", name="Label meeting", plural="Label meetings")
    _, crew = revised(wish, "remove something", "something else", grammar=True, blueprint=app)
    offered = crew.model.calls[1]["grammar"]
    assert '"the table Label meetings"' in offered
    assert ('"the table Labels"' not in offered) is is_only_the_table


@pytest.mark.parametrize(
    ("wish", "answers", "more"),
    [
        ("email me every morning", [], {}),
        ("add a dark mode", ["something else"], {}),
        ("remove the search box from meetings", ["remove something", "the table Meetings"], {}),
        ("sort the issues by status", [], {}),
        ("show labels on a calendar", ["add a board or a calendar"], {}),
        ("add a button to print an issue", [], {}),
        ("remove the footer", ["remove something"], {}),
        ("fix this", [], {"details": "TypeError"}),
        (
            "rename Stock to Supply",
            ["rename something", "the field Stock of Products"],
            {"blueprint": SHOP, "tree": written_for("shop")},
        ),
    ],
)
def test_the_small_model_declines_the_rest(wish, answers, more):
    result = small(wish, *answers, **more)
    assert result.declined and result.blueprint == more.get("blueprint", TRACKER)
    assert "hosted model" in result.summary


@pytest.mark.parametrize(
    ("wish", "readings"),
    [
        ("Add a deadline to issues", ["add a field", "add a table"]),
        ("Add a Name field", ["add a field"]),
        ("Add “Remove later” as a priority", ["add an option", "add a field"]),
        ("Put the issues on a calendar", ["add a board or a calendar"]),
        ("We don’t need the room", ["remove something"]),
        ("Change Room to Place", ["rename something"]),
        ("Call the app Rail", ["change the app's title", "rename something"]),
        ("Use a blue theme", ["change the app's colour"]),
        ("Change the room to a number", []),
        ("Let members delete issues", []),
        ("Add a chart of issues", []),
        ("Make late issues red", []),
    ],
)
def test_only_what_a_wishs_words_allow_for_is_offered(wish, readings):
    assert readings_of(wish, TRACKER) == readings
