"""The product and design roles on the agent loop."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.agents.designer import design_app
from engine.agents.designer.coverage import Claim, uncovered
from engine.core.brief import Brief
from engine.core.errors import Paused, ReplyError
from engine.llm import estimate_tokens

from . import sketches
from .scripted import crew_of

BRIEF = Brief(description=sketches.BRIEF)
PRODUCT, DESIGN = json.dumps(sketches.PRODUCT), json.dumps(sketches.DESIGN)
SLIPPED = DESIGN.replace("booking: Booking", "booking: Ticket")


def designed(*replies, brief=BRIEF):
    crew = crew_of(*replies, window=100_000)
    return design_app(brief, crew), crew


def edit(old, new, path="design.json"):
    return f'<edit path="{path}">\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n</edit>'


@pytest.mark.parametrize(
    "around", ["%s", "Here:\n```json\n%s\n```", '<file path="design.json">\n%s\n</file>']
)
def test_two_short_calls_give_a_design_tied_to_the_brief(around):
    blueprint, crew = designed(PRODUCT, around % DESIGN)
    assert [(need.quote, need.met_by, need.fixed) for need in blueprint.requirements[1:]] == [
        ("rate routes", ("field:route.mean_rating",), False),
        ("see a leaderboard", ("action:ranking", "page:top"), False),
        ("Use linen for the background and dark red for buttons", (), True),
    ]
    assert blueprint.journey == sketches.PRODUCT["journey"]
    assert blueprint.undelivered == ()
    assert "R3. Climbers are ranked by points." in crew.model.prompt(1)
    assert sum(estimate_tokens(crew.model.prompt(call)) for call in (0, 1)) < 3100


def test_the_example_in_the_prompt_is_a_sound_design():
    _, crew = designed(PRODUCT, DESIGN)
    text = crew.model.prompt(1)
    example, _ = json.JSONDecoder().raw_decode(text, text.index('{"title"'))
    example["met_by"]["R4"] = []
    blueprint, crew = designed(PRODUCT, json.dumps(example))
    assert crew.notify.texts("mend") == []
    assert blueprint.by_id["repair"].field("status").transitions[1].by == ("via:helpers",)


def test_a_slip_costs_one_small_edit():
    blueprint, crew = designed(PRODUCT, SLIPPED, edit("booking: Ticket", "booking: Booking"))
    assert blueprint == designed(PRODUCT, DESIGN)[0]
    feedback = crew.model.calls[2]["messages"][-1].text
    assert "The action “book”: “Ticket” is no entity (there are: Route, " in feedback
    assert "met_by" not in feedback


def test_after_the_last_turn_only_the_faulty_part_goes():
    blueprint, crew = designed(PRODUCT, SLIPPED, "It is fine.", edit('"title": "Crux",', "{"))
    assert [action.id for action in blueprint.actions] == ["ranking"]
    assert [bool(need.met_by) for need in blueprint.requirements] == [False, True, True, False]
    (loss,) = blueprint.undelivered
    assert "“book”" in loss
    assert loss in crew.notify.texts("mend")


def test_what_no_requirement_covers_is_handed_back_once_and_then_listed():
    brief = Brief(description=f"{sketches.BRIEF} Also rent lockers, and sell chalk.")
    more = edit(
        '"also": "climbing gym"', '"also": ["climbing gym", "rent lockers"]', "product.json"
    )
    blueprint, crew = designed(PRODUCT, more, DESIGN, brief=brief)
    assert "“Also rent lockers, and sell chalk”" in crew.model.calls[1]["messages"][-1].text
    assert blueprint.undelivered == ("No requirement covers “sell chalk”.",)


def test_each_given_requirement_reaches_the_design_role():
    brief = BRIEF.model_copy(update={"requirements": ("Rate routes", "Routes have a photo.")})
    blueprint, crew = designed(
        PRODUCT, DESIGN, edit('"R4":', '"R5": ["field:Route.Photo"], "R4":'), brief=brief
    )
    assert "met_by lacks R5" in crew.model.calls[2]["messages"][-1].text
    last = blueprint.requirements[-1]
    assert (last.id, last.text, last.met_by) == (
        "R5",
        brief.requirements[1],
        ("field:route.photo",),
    )


@pytest.mark.parametrize("before", [(), (PRODUCT,)])
@pytest.mark.parametrize("bad", ["no", '{"entities": [], "requirements": []}', "[1]"])
def test_the_tries_are_bounded_and_end_with_the_next_step(before, bad):
    with pytest.raises(ReplyError, match=r"no usable design.*stronger model"):
        designed(*before, bad, bad, bad)


def test_a_pause_is_not_taken_for_a_bad_reply():
    with pytest.raises(Paused):
        designed(PRODUCT, Paused("The cap is spent."))


def test_a_repeated_step_pays_nothing_and_another_brief_is_not_taken_for_it():
    blueprint, crew = designed(PRODUCT, DESIGN, PRODUCT, DESIGN)
    assert design_app(BRIEF, crew) == blueprint
    assert len(crew.model.calls) == 2
    design_app(Brief(description="A climbing gym"), crew)
    assert len(crew.model.calls) == 4


@pytest.mark.parametrize(
    ("brief", "claim", "left"),
    [
        ("Please implement a website. Thanks!", Claim("", ()), []),
        (
            "Users can lend, sell and swap books.",
            Claim("", ("swap books",)),
            ["Users can lend, sell"],
        ),
        ("It sends reminders.", Claim("A reminder is sent by sending an email.", ()), []),
        (
            "It sends reminders.",
            Claim("Sign in.", ("sends reminders by post",)),
            ["It sends reminders"],
        ),
        ("Prestar libros, cobrar multas.", Claim("", ("prestar libros",)), ["cobrar multas"]),
        ("Выдавать книги; брать штрафы.", Claim("", ("выдавать книги",)), ["брать штрафы"]),
        ("读者可以借书，管理员收罚款。", Claim("", ("读者可以借书",)), ["管理员收罚款"]),
        ("Needs:\n- QR\n- 3D view", Claim("", ("3D view",)), ["QR"]),
    ],
)
def test_the_clauses_that_nothing_covers(brief, claim, left):
    assert uncovered(brief, [claim]) == left


@given(st.text(max_size=80))
def test_what_is_left_is_the_briefs_own_words(brief):
    assert all(part and part in brief for part in uncovered(brief, [Claim("x", ("a",))]))
    assert uncovered(brief, [Claim("", (brief,))]) == []
