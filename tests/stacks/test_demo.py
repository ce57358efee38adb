import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.stacks.webapp.blueprint import Blueprint, Field
from engine.stacks.webapp.demo.data import demo_data
from engine.stacks.webapp.demo.examples import example
from engine.stacks.webapp.demo.vocabulary import vocabulary
from engine.stacks.webapp.demo.written import completed
from engine.stacks.webapp.names import name_app
from tests.apps import blueprint_of
from tests.stacks.demo_rules import assert_seedable, moment
from tests.stacks.strategies import blueprints, fixture, names


def rows(entity, *others, **fields):
    """The demo rows of an entity. Each keyword is a field: its type, or a dictionary."""
    plans = [
        {"id": key, "name": key.replace("_", " "), **({"type": f} if isinstance(f, str) else f)}
        for key, f in fields.items()
    ]
    own = {"id": "e", "name": entity, "plural": "Things", "fields": plans}
    blueprint = Blueprint.model_validate({"title": "T", "entities": [own, *others]})
    return demo_data(name_app(blueprint))["things"]


def text(*examples):
    return {"type": "text", "required": True, "examples": examples}


@pytest.mark.parametrize(
    ("type_", "given_", "expected"),
    [
        ("money", "$1,200.5", "1200.50"),
        ("money", "NaN", None),
        ("money", "12,50", None),
        ("integer", "12.0", 12),
        ("integer", "12.5", None),
        ("integer", "9" * 30, None),
        ("number", "-3.5", -3.5),
        ("boolean", "No", False),
        ("date", "2031-02-30", None),
        ("datetime", "2031-02-28T09:30+02:00", "2031-02-28T07:30:00Z"),
        ("email", "Jo@Gmail.com", "jo@gmail.example.com"),
        ("email", "jo@example.org", "jo@example.org"),
        ("url", "javascript:alert(1)", None),
        ("phone", "call me", None),
        ("text", "x" * 201, None),
    ],
)
def test_an_example_is_read_by_its_type(type_, given_, expected):
    assert example(Field(id="f", name="F", type=type_, examples=(given_,)), 0) == expected


def test_examples_line_up_and_are_not_padded():
    price = {"type": "money", "examples": ["3", "4", "5", "free"]}
    found = rows("Drink", name=text("Tea", "", "Cocoa", "Water", "Tea"), price=price)
    assert [row["name"] for row in found] == ["Tea", "Cocoa", "Water"]
    assert [row["price"] for row in found[:2]] == ["3.00", "5.00"]
    assert re.fullmatch(r"\d+\.\d\d", found[2]["price"])


def test_a_reference_follows_its_example():
    field = {"id": "n", "name": "Name", **text("Red", "Blue")}
    team = {"id": "team", "name": "Team", "plural": "Teams", "fields": [field]}
    link = {"type": "reference", "target": "team", "examples": ["blue", "Blue", "Red"]}
    found = rows("Player", team, name=text("A", "B", "C"), team=link)
    assert [row["team_id"] for row in found] == [2, 2, 1]


def test_nobody_plays_against_themselves():
    team = {
        "id": "t",
        "name": "Team",
        "plural": "Teams",
        "fields": [{"id": "n", "name": "Name", **text("A", "B", "C")}],
    }
    link = {"type": "reference", "target": "t"}
    assert all(
        row["home_id"] != row["away_id"] for row in rows("Match", team, home=link, away=link)
    )


def test_an_email_address_fits_the_name():
    assert (
        rows("Client", name=text("Zoë Park"), email="email")[0]["email"] == "zoe.park@example.com"
    )
    for row in rows("Patient", first_name="text", last_name="text", email="email"):
        assert row["email"] == f"{row['first_name']}.{row['last_name']}@example.com".lower()
    assert (
        rows("Supplier", name=text("Acme"), email="email")[0]["email"] == "hello@acme.example.com"
    )


def test_numbers_fit_their_names():
    for row in rows("Order", rating="integer", quantity="integer", price="money", total="money"):
        assert 1 <= row["rating"] <= 5
        assert float(row["total"]) == row["quantity"] * float(row["price"])
    assert all(float(row["price"]) > 100_000 for row in rows("Property", price="money"))


@pytest.mark.parametrize("examples", [[], ["2031-05-01", "1999-12-31"]])
@pytest.mark.parametrize("entity", ["Booking", "Project", "Meeting"])
def test_a_row_starts_before_it_ends(entity, examples):
    for row in rows(entity, end="datetime", start={"type": "datetime", "examples": examples}):
        assert moment(row["start"]) < moment(row["end"])


def test_dates_agree_with_the_status():
    status = {"type": "choice", "choices": ["Scheduled", "Completed"]}
    for row in rows("Appointment", status=status, date="date", date_of_birth="date"):
        assert row["date"].startswith("today+" if row["status"] == "Scheduled" else "today-")
        assert moment(row["date_of_birth"]).year < 2012


def test_sentences_mention_the_row():
    job = demo_data(name_app(fixture("job-board")))["jobs"][0]
    assert job["title"] in job["description"]


def test_an_optional_field_that_cannot_be_guessed_stays_empty():
    assert rows("Loom", name=text("Old Betsy"), heddle="text")[0]["heddle"] is None


@pytest.mark.parametrize(("name", "type_"), [("texts", "text"), ("sentences", "long_text")])
def test_every_entry_of_the_vocabulary_can_be_used(name, type_):
    for key in vocabulary(name):
        entity, _, field = key.rpartition(".")
        for row in rows(entity or "Widget", **{field: type_}):
            (value,) = (v for k, v in row.items() if k not in ("id", "created_at", "created_by_id"))
            assert value and not re.search(r"[{}^]", value), key


@given(st.data())
def test_rows_are_complete_and_their_references_hold(data):
    words = data.draw(st.lists(st.sampled_from(sorted(vocabulary("texts"))) | names(), max_size=30))
    app = name_app(data.draw(blueprints(extra_names=words)))
    tables = demo_data(app)
    assert all(tables[entity.plural] for entity in app.entities)
    assert_seedable(tables, app)
    assert json.loads(completed(json.dumps(tables), app)) == tables


def test_tight_constraints_hold():
    found = rows(
        "Seat",
        name={"type": "text", "required": True, "unique": True},
        rating={"type": "integer", "min": 70, "max": 72, "unique": True},
        price={"type": "money", "max": -1, "examples": ["5"]},
    )
    assert sorted(row["rating"] for row in found) == [70, 71, 72]
    assert all(float(row["price"]) <= -1 for row in found)


def test_the_first_account_finds_the_tracker_lived_in():
    app = name_app(blueprint_of("tracker"))
    tables = demo_data(app)
    assert_seedable(tables, app)
    members = {project["id"]: project["member_ids"] for project in tables["projects"]}
    seen = [issue for issue in tables["issues"] if 1 in members[issue["project_id"]]]
    assert {issue["status"] for issue in seen} == {"To do", "In progress", "In review", "Done"}
    assert any(issue["assignee_id"] == 1 for issue in seen)
    assert all(issue["assignee_id"] in members[issue["project_id"]] for issue in tables["issues"])
    assert {comment["issue_id"] for comment in tables["comments"]} >= {i["id"] for i in seen}
    assert any(
        m["starts"].startswith("today+0") and 1 in m["guest_ids"] for m in tables["meetings"]
    )
    created = {issue["id"]: moment(issue["created_at"]) for issue in tables["issues"]}
    assert all(moment(c["created_at"]) > created[c["issue_id"]] for c in tables["comments"])
    assert len({at.date() for at in created.values()}) > 4
    assert "\n- " in tables["issues"][0]["description"]


def test_the_shops_rows_belong_to_those_who_could_have_added_them():
    app = name_app(blueprint_of("shop"))
    tables = demo_data(app)
    assert_seedable(tables, app)
    roles = {user["id"]: user["role"] for user in tables["users"]}
    assert {roles[row["created_by_id"]] for row in tables["products"]} == {"staff"}
    assert {roles[row["created_by_id"]] for row in tables["orders"]} == {"customer"}
    assert 1 < sum(row["created_by_id"] == 1 for row in tables["orders"]) < len(tables["orders"])
    assert tables["products"][2]["photo"].startswith("emoji:🏺")


def test_a_cover_is_guessed_or_left_empty():
    found = rows("Widget", name=text("Violin", "Sprocket"), photo="image")
    assert [row["photo"] and row["photo"][:7] for row in found] == ["emoji:🎻", None]
