"""What is made of a small model's answers. Those here are model-written, with its usual slips."""

import threading
from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import UndefinedError

from engine.agents import design
from engine.agents.designer.colours import colours_in, to_hex
from engine.agents.prompts import prompt
from engine.core.errors import ReplyError
from engine.llm import Profile

from .scripted import Journal

MARINA = "A marina site where skippers book berths and review them."
TABLES = """\
Berth: name text, pontoon text, price money, description text
Skipper: skipper_id text, name text, phone text, email text, stay_id text
Stay: berth ref, skipper_id ref, date date, time datetime, status enum(booked|checked_in)
Reviews: berth_ref text, user ref, author ref, rating money, comment text"""
LEAK = "Hive: name text, apiary ref, frames int"
FALLBACK_SUMMARY = "Keep track of berths, skippers and stays."
ANSWERS = {
    "Designing the tables": [TABLES],
    "Naming the app": ["Name: Safe Harbour\nTagline: Find a berth for the night."],
    "Listing the requirements": ["- Book berths.\n- Add skippers."],
    "Deciding who sees what": ["public"],
    "Inventing example berths": [
        '"name", "price", "pontoon"\n"Gull", 30, "North"\n"Tern", 42.5, "Pontoon 2"\n'
        '"Gull", 31, "East"\n"Skua, outer", 55, "South"'
    ],
}


@dataclass
class SmallModel:
    """Answers by the question's purpose, and by attempt where there are several."""

    answers: dict
    name = "small"
    profile = Profile(window=8192, tools=False, grammar=True)
    prompts: list = field(default_factory=list)
    grammars: dict = field(default_factory=dict)

    def ask(self, messages, *, purpose, max_tokens, grammar, attempt=0):
        self.prompts.append("\n".join(message.text for message in messages))
        self.grammars[purpose] = grammar
        return self.answers.get(purpose, [""])[attempt]


def designed(description=MARINA, **changes):
    purposes = {
        "tables": "Designing the tables",
        "title": "Naming the app",
        "features": "Listing the requirements",
        "parent": "Linking the table Mooring",
        "audience": "Deciding who sees what",
        "accounts": "Deciding on sign-in",
        "berths": "Inventing example berths",
        "missing": "Looking for a missing table",
        "again": "Designing the table Mooring",
        "deed": "Recording what people do",
    }
    model = SmallModel(ANSWERS | {purposes[key]: value for key, value in changes.items()})
    journal = Journal()
    return design(description, model, journal), journal, model


def shape(blueprint):
    """Without the fields that are inferred."""
    return {
        e.name: {f.name: f.target or f.type for f in e.fields if not f.formula and f.id != "photo"}
        for e in blueprint.entities
    }


def test_the_short_notation_becomes_typed_and_linked_tables():
    blueprint, _, _ = designed()
    assert (blueprint.title, blueprint.summary) == ("Safe Harbour", "Find a berth for the night.")
    assert shape(blueprint) == {
        "Berth": {"Name": "text", "Pontoon": "text", "Price": "money", "Description": "long_text"},
        "Skipper": {"Name": "text", "Phone": "phone", "Email": "email"},
        "Stay": {"Berth": "berth", "Skipper": "skipper", "Date": "datetime", "Status": "choice"},
        "Review": {"Berth": "berth", "Author": "user", "Rating": "integer", "Comment": "long_text"},
    }
    stay = blueprint.entities[2]
    assert [f.name for f in stay.fields if f.required] == ["Berth", "Status"]
    assert stay.fields[-1].choices == ("Booked", "Checked in")


@pytest.mark.parametrize(
    ("extra", "why"),
    [
        (LEAK, "worked example"),
        ("Berths: name text, depth float, width float", "twice"),
        ("BerthSearch: query text, page int, size int", "not a kind of record"),
        ("AddBerth: query text, page int, size int", "not a kind of record"),
        ("BerthStay: berth ref, stay ref, status enum(booked|checked_in)", "only repeats Stay"),
    ],
)
def test_a_table_that_is_not_one_is_left_out_and_told(extra, why):
    blueprint, journal, _ = designed(tables=[f"{TABLES}\n{extra}"])
    assert list(shape(blueprint)) == ["Berth", "Skipper", "Stay", "Review"]
    assert any(why in text for text in journal.texts("mend"))


def test_a_worked_examples_table_stays_if_it_is_asked_for_or_has_its_own_fields():
    tables = [f"{LEAK}\nTicket: subject text, priority int, status enum(open|closed)"]
    assert list(shape(designed("My hives", tables=tables)[0])) == ["Hive", "Ticket"]


def test_nothing_but_leaks_is_asked_again_and_then_refused():
    assert "Berth" in shape(designed(tables=[LEAK, TABLES])[0])
    with pytest.raises(ReplyError, match="stronger model"):
        designed(tables=[LEAK] * 3)


def test_a_table_that_is_asked_for_but_came_as_a_copy_is_asked_again():
    blueprint, _, _ = designed(
        f"{MARINA} Also moorings.",
        tables=[f"{TABLES}\nMooring: name text, pontoon text, price money"],
        again=["Mooring: buoy text, depth float, swinging bool"],
    )
    assert shape(blueprint)["Mooring"] == {"Buoy": "text", "Depth": "number", "Swinging": "boolean"}


@pytest.mark.parametrize(
    ("description", "audience", "levels"),
    [
        (MARINA, "public", ["public", "members", "private", "public"]),
        (MARINA, "internal", ["members"] * 4),
        (MARINA, "personal", ["private"] * 4),
    ],
)
def test_contact_details_and_dealings_are_never_public(description, audience, levels):
    blueprint, _, _ = designed(description, audience=[audience])
    assert [entity.access for entity in blueprint.entities] == levels


@pytest.mark.parametrize(
    ("description", "offered"),
    [(MARINA, True), ("Manage a marina.", False), ("A personal log of berths.", False)],
)
def test_a_staff_tool_or_a_private_log_cannot_be_made_public(description, offered):
    model = SmallModel(ANSWERS)
    design(description, model, Journal())
    assert ("public" in model.grammars["Deciding who sees what"]) is offered


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("No login needed.", False),
        ("I don't want accounts or sign-up.", False),
        ("It works without authentication.", False),
        ("Anyone can look without login, but must sign in to book.", True),
        ("People without an account cannot book.", True),
        ("Berths have no roof.", True),
    ],
)
def test_sign_in_is_off_only_when_plainly_declined_and_the_model_agrees(sentence, wanted):
    description = f"{MARINA} {sentence}"
    assert designed(description, accounts=["No login."])[0].sign_in is wanted
    assert designed(description, accounts=["Login."])[0].sign_in is True


@pytest.mark.parametrize(
    ("wish", "primary", "background"),
    [
        ("Sea green on old lace.", "#2e8b57", "#fdf5e6"),
        ("A black page with #fc0 buttons.", "#ffcc00", "#000000"),
        ("Navy for the background; make the controls gold.", "#ffd700", "#000080"),
        ("Green buttons on a cream background.", "#008000", "#fffdd0"),
        ("Use a purple theme.", "#800080", "#f8fafc"),
        ("Use a cream background.", "#4f46e5", "#fffdd0"),
        ("It is on the Red Sea.", "#4f46e5", "#f8fafc"),
    ],
)
def test_the_descriptions_colours_are_used(wish, primary, background):
    theme = designed(f"{MARINA} {wish}")[0].theme
    assert (theme.primary, theme.background) == (primary, background)


def test_the_question_about_tables_does_not_see_the_colours():
    _, _, model = designed(f"{MARINA} Use a purple theme. Prices are in euros.")
    assert model.prompts[0].endswith(f"{MARINA} Prices are in euros.")


def test_the_currency_is_the_descriptions():
    assert designed(f"{MARINA} Fees start at £20.")[0].currency == "GBP"


def test_demo_rows_stay_aligned_without_repeats_or_placeholders():
    name, pontoon, price, *_ = designed()[0].entities[0].fields
    assert name.examples == ("Gull", "Tern", "Skua, outer")
    assert price.examples == ("31", "42.5", "55")
    assert pontoon.examples == ("East", "", "South")
    numbered = "\n".join(f'"Berth {n}", "Price", "Pontoon"' for n in range(5))
    assert designed(berths=[numbered])[0].entities[0].fields[0].examples == ()


def test_a_title_that_got_stuck_is_not_used():
    blueprint, _, _ = designed(title=["Name: Sea Sea Sea\nTagline: The sea the sea the sea."])
    assert (blueprint.title, blueprint.summary) == ("Berths", FALLBACK_SUMMARY)


@pytest.mark.parametrize("sentence", [f"{MARINA} ", "游艇码头的泊位预订。", "x"])
def test_a_long_description_is_read_in_part_and_that_is_said(sentence):
    description = (sentence * 50_000)[:49_900] + ". Use a purple theme."
    blueprint, journal, model = designed(description)
    assert max(len(text.encode()) for text in model.prompts) < 4000
    assert journal.texts("notice") == [blueprint.undelivered[0]]
    assert "49,921 characters" in blueprint.undelivered[0]
    assert blueprint.theme.primary == "#800080"


@settings(max_examples=40)
@given(st.text(min_size=1).filter(str.strip))
def test_no_description_breaks_the_interview(description):
    blueprint, _, _ = designed(description)
    assert "Berth" in shape(blueprint)


@given(st.lists(st.sampled_from(["dark", "red", "Sea", "GREEN", "#abc", "#12345", "-", " ", "é"])))
def test_every_colour_that_is_found_has_a_code(parts):
    assert all(to_hex(colour) for colour in colours_in("".join(parts)))


def test_a_prompt_with_a_missing_variable_is_an_error():
    with pytest.raises(UndefinedError):
        prompt("again")


def test_a_tagline_does_not_promise_what_is_not_built():
    blueprint, _, _ = designed(title=["Name: Quay\nTagline: Book a berth and get SMS alerts."])
    assert blueprint.summary == FALLBACK_SUMMARY


def test_a_kind_of_record_that_became_a_column_gets_its_table():
    blueprint, _, _ = designed(
        "A guide to berths, with reviews",
        tables=["Berth: name text, depth float, review text"],
        missing=["Review: stars int, comment text, visited date"],
    )
    assert shape(blueprint) == {
        "Berth": {"Name": "text", "Depth": "number"},
        "Review": {"Berth": "berth", "Stars": "integer", "Comment": "long_text", "Visited": "date"},
    }


@pytest.mark.parametrize(
    ("ending", "added"),
    [("skippers book them.", ["Booking"]), ("pontoons", []), ("its depth", [])],
)
def test_what_people_do_last_gets_a_table(ending, added):
    blueprint, _, model = designed(
        f"A site where owners offer berths and {ending}",
        tables=["Berth: name text, depth float, price money"],
        deed=["Booking: berth ref, arrival date, nights int"],
    )
    assert list(shape(blueprint)) == ["Berth", *added]
    assert any("Each time skippers book them," in said for said in model.prompts) == bool(added)


@pytest.mark.parametrize(("answer", "links"), [("one Berth", ["berth"]), ("no other table", [])])
def test_a_table_with_no_ties_is_asked_where_it_belongs(answer, links):
    blueprint, _, _ = designed(
        tables=[f"{TABLES}\nMooring: buoy text, depth float, swinging bool"],
        parent=[f"Each Mooring belongs to {answer}"],
    )
    assert [field.target for field in blueprint.entities[-1].fields if field.target] == links


def test_what_follows_from_the_tables_is_asked_before_the_server_forgets_them():
    blueprint, _, model = designed(
        tables=[f"{TABLES}\nMooring: buoy text"],
        again=["Mooring: buoy text, depth float, swinging bool"],
        parent=["Each Mooring belongs to one Berth"],
    )
    assert list(shape(blueprint)["Mooring"]) == ["Buoy", "Berth", "Depth", "Swinging"]
    quoting = [number for number, text in enumerate(model.prompts) if TABLES in text]
    assert quoting == [1, 2]


def test_the_name_and_the_examples_are_asked_for_at_once():
    both = threading.Barrier(2, timeout=30)

    class Together(SmallModel):
        def ask(self, messages, *, purpose, **options):
            if purpose in ("Naming the app", "Inventing example berths"):
                assert messages[0].shared
                both.wait()
            return super().ask(messages, purpose=purpose, **options)

    assert design(MARINA, Together(ANSWERS), Journal()) == designed()[0]


def test_a_table_that_shares_only_everyday_fields_is_not_taken_for_a_copy():
    tables = (
        "Permit: name text, notes text, issued date, status enum(valid|expired)\n"
        "Repair: name text, notes text, issued date, status enum(open|done)"
    )
    assert list(shape(designed("A marina", tables=[tables])[0])) == ["Permit", "Repair"]
