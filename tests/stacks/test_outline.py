"""A blueprint as editable rows, and back."""

import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.agents.planner.draft import PythonDraft
from engine.agents.planner.mend import mended
from engine.core.brief import Brief
from engine.core.errors import InputError
from engine.stacks import plan_rows
from engine.stacks import rows as flat
from engine.stacks.webapp import outline
from engine.stacks.webapp.blueprint import Blueprint, Requirement
from engine.stacks.webapp.frame import render
from tests import tally
from tests.apps import blueprint_of
from tests.stacks.strategies import AWKWARD, blueprints

SHOP, TRACKER = blueprint_of("shop"), blueprint_of("tracker")
PLAN = mended(
    PythonDraft.model_validate({**tally.PLAN, "packages": ["rich"]}),
    Brief(description=tally.BRIEF),
    "python",
)[0]
GONE = {"removed": True}


def rows_after(app, *steps):
    """A step is a key with its changes, or the arguments of an addition."""
    rows = outline.rows_of(app)
    for step in steps:
        is_edit = isinstance(step[1], dict)
        rows = outline.edited(rows, *step) if is_edit else outline.added(rows, *step)
    return rows


def after(app, *steps):
    result = outline.applied(app, rows_after(app, *steps))
    assert not result.remarks.problems
    return result.design, " ".join(result.remarks.notes)


def ids(parts):
    return [part.id for part in parts]


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(blueprints(max_entities=3, max_fields=5) | st.sampled_from([SHOP, TRACKER]))
def test_an_unedited_review_gives_the_very_same_blueprint(app):
    result = outline.applied(app, outline.rows_of(app))
    assert result.design.model_dump_json() == app.model_dump_json()
    assert (result.remarks, result.asked, result.stale) == (flat.Remarks(), (), ())


def random_step(rows, dice):
    row, name = dice.choice(rows), dice.choice((*AWKWARD, "", "x" * 61, "Name", "creator"))
    table = dice.choice(flat.of_sort(rows, "table")).id
    if dice.random() < 0.2:
        sort = dice.choice(["need", "table", "field", "page"])
        return outline.added(rows, sort, name, table, dice.choice(list(outline.VIEW_NAMES)))
    choices = dice.sample([*row.choices, "New", "Newer"], dice.randint(1, len(row.choices) + 2))
    changes = [GONE, GONE, {"name": name}]
    if row.sort == "field":
        changes += [
            {"type": dice.choice(list(outline.TYPE_NAMES)), "target": table, "choices": choices},
            {"required": not row.required},
            {"choices": choices, "target": table},
        ]
    try:
        return outline.edited(rows, row.key, dice.choice(changes))
    except InputError:
        return rows


def check_random_edits(app, seed):
    dice, rows = random.Random(seed), outline.rows_of(app)
    for _ in range(dice.randint(1, 8)):
        rows = random_step(rows, dice)
    result = outline.applied(app, rows)
    said = result.remarks
    assert "do not fit together" not in said.problems.get(flat.WHOLE, "")
    Blueprint.model_validate_json(result.design.model_dump_json())
    if not said.problems:
        wanted = {row.key: row.name for row in rows if not row.removed and row.key not in said.gone}
        tables = {key.partition(":")[2] for key in wanted if key.startswith("table:")}
        orphans = {row.key for row in flat.of_sort(rows, "field") if row.table not in tables}
        found = {row.key: row.name for row in outline.rows_of(result.design)}
        assert found == {key: name for key, name in wanted.items() if key not in orphans}
    return result


@pytest.mark.parametrize("seeds", [12, pytest.param(400, marks=pytest.mark.full)])
@pytest.mark.parametrize("app", [SHOP, TRACKER], ids=["shop", "tracker"])
def test_any_edits_are_taken_in_or_explained_and_nothing_goes_unsaid(app, seeds):
    for seed in range(seeds):
        check_random_edits(app, seed)


@pytest.mark.full
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(blueprints(), st.integers(0, 2**32))
def test_so_it_is_with_any_blueprint(app, seed):
    assert outline.applied(app, outline.rows_of(app)).design == app
    check_random_edits(app, seed)


def test_a_rename_keeps_ids_and_all_that_the_rows_do_not_show():
    app, notes = after(
        TRACKER, ("table:issue", {"name": "Story"}), ("field:issue.points", {"name": "Effort"})
    )
    expected = TRACKER.model_dump_json()
    for old, new in (
        ('"name":"Issue","plural":"Issues"', '"name":"Story","plural":"Stories"'),
        ('"name":"Points","type":"integer","required":false,"choices":[],"target":null,'
         '"examples":[],"unique":false,"min":"0"', None),
    ):  # fmt: skip
        assert old in expected
        expected = expected.replace(old, new or old.replace("Points", "Effort"))
    assert (app.model_dump_json(), notes) == (expected, "")


def test_what_depended_on_a_table_goes_with_it_and_comes_back_with_it():
    rows = rows_after(SHOP, ("table:review", GONE), ("table:cart_item", GONE))
    result = outline.applied(SHOP, rows)
    assert set(result.remarks.gone) == {"field:product.rating", "feature:within_stock", "need:R3"}
    assert result.design.by_id["product"].views[0].fields == ("category", "price")
    assert result.design.pages[0].blocks[2].sort == ""
    assert result.design.undelivered == SHOP.undelivered
    for key in ("table:review", "table:cart_item"):
        rows = outline.edited(rows, key, {"removed": False})
    assert outline.applied(SHOP, rows).design == SHOP


def test_losing_the_link_that_gave_access_opens_the_rows_to_nobody_else():
    app, notes = after(TRACKER, ("table:project", GONE))
    issue = app.by_id["issue"]
    assert (issue.parent, issue.grants.read) == (None, ("creator",))
    assert "Now each person may see" in notes and "stand on their own" in notes


def test_a_removed_requirement_takes_its_own_feature_along_and_is_not_undelivered():
    app, notes = after(SHOP, ("need:R2", GONE), ("need:R3", GONE))
    assert (ids(app.requirements), app.rules, app.undelivered) == (["R1", "R4", "R5"], (), ())
    assert "cart" not in ids(app.pages)
    assert [item.title for item in app.pages[0].blocks[0].items] == ["Shop now"]
    assert "loses “Your cart”" in notes


def test_a_requirement_that_is_reworded_is_no_longer_tied_to_what_met_the_old_words():
    rows = rows_after(SHOP, ("need:R4", {"name": "Search by smell."}), ("need", "Gift cards."))
    result = outline.applied(SHOP, rows)
    needs = {need.id: need for need in result.design.requirements}
    assert result.asked == ("R4", "R6")
    assert (needs["R4"].met_by, needs["R6"].text) == ((), "Gift cards.")


def test_a_renamed_choice_is_followed_into_steps_formulas_and_pages():
    choices = ["To do", "Doing", "In review", "Finished"]
    app, notes = after(TRACKER, ("field:issue.status", {"choices": choices}))
    moves = {(m.source, m.target): m.by for m in app.by_id["issue"].field("status").transitions}
    assert moves["In review", "Finished"] == ("role:manager", "via:assignee")
    assert app.by_id["project"].field("done").formula == "count(issue, status='Finished')"
    assert (app.pages[0].blocks[0].where[0].value, notes) == ("Doing", "")


@pytest.mark.parametrize(
    "choices",
    [["To do", "In progress", "Done"], ["To do", "In progress", "In review", "Tested", "Done"]],
)
def test_steps_are_mended_without_a_way_round_an_approval(choices):
    app, notes = after(TRACKER, ("field:issue.status", {"choices": choices}))
    moves = app.by_id["issue"].field("status").transitions
    assert {move.target for move in moves} == set(choices) and "steps" in notes
    assert {m.by for m in moves if m.target == "Done"} == {("role:manager", "via:assignee")}


def test_a_new_type_keeps_the_options_that_fit_and_names_the_others():
    app, _ = after(TRACKER, ("field:issue.points", {"type": "number"}))
    assert app.by_id["issue"].field("points").max == 100
    app, notes = after(TRACKER, ("field:issue.status", {"type": "text"}))
    assert not app.by_id["issue"].view("board") and ids(app.requirements) == ["R2"]
    assert "loses its order of steps" in notes and "lose their board" in notes


def test_additions_and_a_new_order_render():
    rows = rows_after(
        SHOP,
        ("table", "Supplier"),
        ("field", "Creator", "product"),
        ("field:product.creator_2", {"type": "reference", "target": "supplier"}),
        ("page", "", "order", "board"),
        ("title:", {"name": "Leaf & Co"}),
        ("colour:", {"name": "#AA0000"}),
    )
    result = outline.applied(SHOP, flat.moved(rows, "page:order_board", -1))
    app = result.design
    assert ids(app.pages) == ["home", "cart", "contact", "order_board", "sales"]
    assert app.pages[3].access == ("signed_in", "role:staff")
    assert [view.type for view in app.by_id["order"].views] == ["table", "board"]
    assert "#aa0000" in app.requirements[-1].text
    assert "app/backend/server/routers/suppliers.py" in render(app)


def test_a_page_in_the_place_of_a_tables_own_follows_it():
    page = {"id": "item", "title": "Item", "path": "/products/:id", "entity": "product"}
    old = Blueprint.model_validate({**dict(SHOP), "pages": [{**page, "custom": "One product."}],
                                    "requirements": []})  # fmt: skip
    result = outline.applied(old, rows_after(old, ("table:product", {"name": "Plant"})))
    assert result.design.pages[0].path == "/plants/:id"
    assert result.stale == ("The table “Product” is now called “Plant”.",)


@pytest.mark.parametrize(
    ("steps", "key", "words"),
    [
        ([("field:issue.due", {"name": "title"})], "field:issue.due", "another field called"),
        ([("field:issue.due", {"type": "choice"})], "field:issue.due", "Write the choices"),
        ([("field:issue.due", {"type": "reference"})], "field:issue.due", "Choose the table"),
        ([("field:issue.status", {"required": False})], "field:issue.status", "step by step"),
        ([("table:label", {"name": " "})], "table:label", "needs a name"),
        ([("table", "issue")], "table:issue_2", "Another table"),
        ([("field:label.name", GONE)], "table:label", "needs a field"),
        ([("page", "", "label", "calendar")], "page:label_calendar", "holds a date"),
        ([("need", "word " * 200)], "need:R3", "at most 600"),
        ([("colour:", {"name": "red"})], "colour:", "Pick a colour"),
        (
            [("field:project.name", {"type": "reference", "target": "issue"})],
            "field:project.name",
            "could never be added",
        ),
    ],
)
def test_an_edit_that_cannot_work_is_explained_at_its_row(steps, key, words):
    problems = outline.applied(TRACKER, rows_after(TRACKER, *steps)).remarks.problems
    assert list(problems) == [key] and words in problems[key]


@pytest.mark.parametrize(
    ("key", "changes"),
    [
        ("field:product.cost", {"type": "text"}),
        ("table:product", {"id": "other"}),
        ("field:product.name", {"required": "perhaps"}),
        ("need:R1", {"name": "x" * 5001}),
        ("need:R99", GONE),
    ],
)
def test_what_is_no_edit_is_refused(key, changes):
    with pytest.raises(InputError):
        rows_after(SHOP, (key, changes))


def test_names_stay_text_in_the_diagram():
    name = '"]} <b>`$$a$$ %% #1; direction TB'
    rows = rows_after(TRACKER, ("table:label", {"plural": name}), ("field", name, "label"))
    plain, odd = (outline.diagram_of(r, ()) for r in (outline.rows_of(TRACKER), rows))
    signs = re.compile(r'["}<`;(]|\$\$|%%|direction\s')
    assert signs.findall(odd) == signs.findall(plain)
    assert "Labels" not in outline.diagram_of(rows, ["table:label", "field:issue.labels"])


def plan_after(*steps):
    rows = plan_rows.rows_of(PLAN)
    for key, change in steps:
        is_edit = isinstance(change, dict)
        rows = (
            flat.edited(rows, key, change) if is_edit else plan_rows.added(PLAN, rows, key, change)
        )
    return plan_rows.applied(PLAN, rows)


def test_a_plan_keeps_what_is_not_edited_and_loses_what_needed_a_file():
    assert plan_after().design == PLAN
    result = plan_after(
        ("file:tally/core.py", GONE), ("need", "It greets."), ("package", "httpx>=0.27")
    )
    plan = result.design
    assert (ids(plan.requirements), set(result.remarks.gone)) == (["R3"], {"need:R1", "need:R2"})
    assert (plan.files[0].imports, plan.packages) == ((), ("rich", "httpx>=0.27"))


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([("file:tally/__main__.py", GONE)], "must stay"),
        ([("package", "--index-url x")], "by its name"),
        ([("package", "Rich>=13")], "listed twice"),
        ([("need:R1", GONE), ("need:R2", GONE)], "nothing to build"),
    ],
)
def test_an_edit_of_a_plan_that_cannot_work_is_explained(steps, words):
    assert words in " ".join(plan_after(*steps).remarks.problems.values())


def test_a_table_outlives_its_last_requirement_and_that_is_told():
    need = Requirement(id="R9", text="Keep meetings.", entities=("meeting",))
    others = [other.model_copy(update={"entities": ("issue",)}) for other in TRACKER.requirements]
    old = TRACKER.model_copy(update={"requirements": (*others, need)})
    app, notes = after(old, ("need:R9", GONE), ("need:R1", GONE))
    assert "meeting" in app.by_id
    assert re.findall("about the table “(.*?)”", notes) == ["Meetings"]
