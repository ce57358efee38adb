"""Which wishes a small model's design meets, and which are told as not delivered."""

import pytest

from .test_interview import MARINA, designed


def test_requirements_quote_the_description_and_what_the_frame_lacks_is_told():
    blueprint, _, _ = designed(
        f"{MARINA} They pay by card, and hoist flags. No charts.",
        features=[
            "- Book berths.\n- Pay for berths.\n- Hoist flags.\n"
            "- Import berths.\n- Book berths.\n- Paint the pontoon green"
        ],
    )
    requirement, *per_table = blueprint.requirements
    assert [other.entities for other in per_table] == [("skipper",), ("stay",), ("review",)]
    assert (requirement.text, requirement.entities) == ("Book berths.", ("berth",))
    assert requirement.quote == MARINA.rstrip(".")
    flags, payment, rest = blueprint.undelivered
    assert rest.startswith("No requirement covers")
    assert "“They pay by card”" in payment
    assert "“hoist flags”" in flags


@pytest.mark.parametrize(
    ("wish", "is_left"),
    [
        ("Skippers merge reviews", True),
        ("Manage stays", False),
        ("Keep track of skippers", False),
        ("Manage lockers", True),
        ("Post reviews", False),
        ("Posts", True),
    ],
)
def test_a_table_covers_keeping_its_rows_and_no_more(wish, is_left):
    blueprint, _, _ = designed(f"A marina. {wish}.", features=[""])
    assert any(wish in part for part in blueprint.undelivered) is is_left


def test_a_table_of_applications_covers_applying():
    tables = "Job: title text, pay money, city text\nApplication: job ref, note text, sent date"
    blueprint, _, _ = designed("Post jobs. Apply.", tables=[tables], features=[""])
    assert blueprint.undelivered == ()


@pytest.mark.parametrize(
    ("wish", "is_left"),
    [
        ("Candidates apply", False),
        ("Candidates apply for jobs", False),
        ("Candidates rank jobs", True),
    ],
)
def test_a_table_that_links_others_covers_that_act_and_no_other(wish, is_left):
    tables = (
        "Job: title text, pay money, city text\nCandidate: name text, email text, city text\n"
        "Application: job ref, candidate ref, sent date"
    )
    blueprint, _, _ = designed(f"Post jobs. {wish}.", tables=[tables], features=[""])
    assert any(wish in part for part in blueprint.undelivered) is is_left


DESK = (
    "Equipment: name text, serial_number text, price money\n"
    "Ticket: title text, equipment ref, cost money, status enum(reported|in_repair|fixed)"
)


def test_fields_options_views_and_totals_cover_the_words_that_ask_for_them():
    blueprint, _, _ = designed(
        "Staff manage equipment (name, serial number, price) and tickets. Each ticket is for one "
        "piece of equipment and has a title, a cost and a status: reported, in repair or fixed. "
        "Staff see the tickets on a board and a dashboard shows the total cost. Everyone signs in.",
        tables=[DESK],
        features=[""],
        audience=["internal"],
    )
    assert blueprint.by_id["ticket"].view("board")
    assert blueprint.undelivered == ()
    quotes = [need.quote for need in blueprint.requirements]
    assert quotes == ["Staff manage equipment", "tickets", "Everyone signs in"]


@pytest.mark.parametrize(
    "wish",
    [
        "Each ticket has a deadline",
        "Staff manage shifts",
        "Manage staff",
        "No cost",
        "Compare equipment prices",
        "A dashboard shows the average cost",
        "Technicians see the tickets",
    ],
)
def test_what_the_tables_lack_is_still_told(wish):
    blueprint, _, _ = designed(f"Equipment. {wish}.", tables=[DESK], features=[""])
    assert any(wish in part for part in blueprint.undelivered)


def test_a_board_that_is_not_built_is_told():
    blueprint, _, _ = designed(f"{MARINA} See the skippers on a board.", features=[""])
    assert blueprint.undelivered[0].startswith("There is no board")


@pytest.mark.parametrize("kind", ["emails", "text messages", "short messages"])
def test_sending_is_never_a_requirement(kind):
    blueprint, _, _ = designed(
        f"{MARINA} Send skippers {kind}.", features=[f"- Send skippers {kind}."]
    )
    assert not any("Send" in need.text for need in blueprint.requirements)
    assert blueprint.undelivered[0].startswith("Nothing is sent")
