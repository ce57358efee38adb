"""What plain code adds to a small model's tables. The answers here are model-written."""

import pytest

from engine.agents import design

from .scripted import Journal
from .test_interview import ANSWERS, MARINA, TABLES, SmallModel

BOAT = "Boat: name text, length float, owner text"
CONTACT = "Contact: name text, email text, message text"


def designed(tables, description="A boatyard", screen="a table of boats", **more):
    answers = {
        "Designing the tables": [tables],
        "Choosing the main screen": [screen],
        "Deciding who sees what": [more.get("audience", "internal")],
        "Listing the requirements": [more.get("features", "")],
    }
    return design(description, SmallModel(ANSWERS | answers), Journal())


@pytest.mark.parametrize(
    ("screen", "entity", "view", "field"),
    [
        ("a kanban board of boats", "boat", "board", "status"),
        ("a kanban board of repairs", "repair", "board", "status"),
        ("a calendar of boats", "boat", "calendar", "start"),
        ("a calendar of users", "boat", "calendar", "start"),
    ],
)
def test_the_main_screen_leads_and_gets_what_it_lacks(screen, entity, view, field):
    app = designed(BOAT, screen=screen)
    first = app.entities[0]
    assert (first.id, first.views[0].type, first.views[0].field) == (entity, view, field)
    assert (app.pages[0].path, app.pages[0].blocks[0].entity) == ("/", entity)
    assert app.requirements[0].met_by == (f"view:{entity}.{view}",)


def test_a_table_that_is_the_screen_gives_way_to_it():
    app = designed(f"{BOAT}\nKanban: boat ref, lane text, cards int", screen="a table of jobs")
    assert [entity.id for entity in app.entities] == ["job", "boat"]
    assert app.entities[0].views[0].type == "board"


def test_words_of_the_description_choose_no_view():
    app = designed(BOAT, "Boats on a kanban board and a calendar")
    assert app.entities[0].views == ()
    assert [text.partition(" (")[0] for text in app.undelivered[:2]] == [
        "No records are shown on a calendar",
        "There is no board, and nothing to drag",
    ]
    built = designed(BOAT, "Boats on a kanban board", "a kanban board of boats")
    assert built.undelivered == ()


def test_a_long_description_gets_nothing_made_up_for_its_screen():
    app = designed(BOAT, f"{MARINA} " * 5, "a kanban board of waves")
    assert [(entity.id, entity.views) for entity in app.entities] == [("boat", ())]


def test_a_public_site_has_a_landing_page_cards_comments_and_a_contact_form():
    app = designed(f"{TABLES}\n{CONTACT}\nStory: title text, content text, cover text", MARINA)
    views = {entity.id: [view.type for view in entity.views] for entity in app.entities}
    assert (views["berth"], views["review"], views["story"]) == (["cards"], ["comments"], ["feed"])
    assert app.theme.layout == "topbar"
    assert [block.type for block in app.pages[0].blocks] == ["hero", "search", "rows", "rows"]
    berth, review, contact = (app.by_id[name] for name in ("berth", "review", "contact"))
    assert [field.formula for field in berth.fields if field.formula] == [
        "count(review)",
        "avg(review.rating)",
    ]
    assert (review.parent, review.field("rating").max) == ("berth", 5)
    assert app.by_id["stay"].parent is None
    assert [field.type for field in app.by_id["story"].fields] == ["text", "markdown", "image"]
    assert (contact.grants.create, contact.grants.read) == (("anyone",), ("creator",))
    assert app.pages[-1].blocks[0].entity == "contact"


@pytest.mark.parametrize(
    ("name", "kind"),
    [("hours_worked", "number"), ("minutes", "number"), ("hours_fee", "money")],
)
def test_time_spent_is_no_money(name, kind):
    assert designed(f"{BOAT}, {name} money").entities[0].field(name).type == kind


@pytest.mark.parametrize("name", ["Editor", "Member", "Role"])
def test_a_table_named_like_a_role_is_shared_too(name):
    app = designed(f"{name}: name text, city text, joined date", "Manage a boatyard")
    assert app.entities[0].grants.update == ("creator", "role:editor")


def test_colleagues_share_a_staff_tool_and_strangers_do_not():
    tables = (
        f"{BOAT}\nTag: name text, colour text, weight int\nBoatTag: id int, boat ref, tag ref\n"
        "Repair: title text, boat ref, start date, end date, status enum(new|started|done)"
    )
    app = designed(tables, "Manage a boatyard")
    repair = app.by_id["repair"]
    assert (repair.grants.update, repair.grants.delete) == (
        ("creator", "role:editor"),
        ("creator",),
    )
    assert [(role.id, role.open) for role in app.roles] == [("editor", False), ("member", True)]
    assert [(view.type, view.end) for view in repair.views] == [
        ("board", None),
        ("calendar", "end"),
    ]
    assert repair.field("status").default == "New"
    assert app.by_id["boat"].field("tags").type == "references"
    assert "Repairs by status" in [block.title for block in app.pages[0].blocks]
    club = designed(tables, "A club for boats")
    assert (club.by_id["repair"].grants.update, club.roles) == (("creator",), ())
    assert "boat_tag" in club.by_id


@pytest.mark.parametrize(
    ("feature", "met_by"),
    [
        ("Add and delete boats", ("add:boat", "delete:boat")),
        ("Search boats by owner", ("search:boat",)),
        ("View boat details", ("read:boat",)),
        ("Register and log in", ("accounts",)),
        ("Race boats", ()),
        ("View their own boats", ()),
        ("Add boats to a fleet", ()),
        ("View reports", ()),
    ],
)
def test_a_requirement_is_met_only_if_it_says_no_more_than_the_frame(feature, met_by):
    tables = f"{BOAT}\nReport: title text, pages int, issued date"
    need = designed(tables, feature, features=f"- {feature}").requirements[0]
    assert (need.text, need.met_by) == (f"{feature}.", met_by)
