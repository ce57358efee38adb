"""Questions and the plan review through the facade, with a stand-in for the model."""

import json
from contextlib import closing

import pytest

from engine.core.brief import Brief
from engine.core.errors import ConflictError, InputError, NotFoundError
from engine.core.models import ModelChoice
from engine.pipeline import reviewing
from engine.pipeline.reviewing_apps import revised_for
from engine.runs import Request, Runs, open_runs
from engine.stacks.webapp import outline
from tests import tally
from tests.agents.scripted import crew_of
from tests.apps import blueprint_of
from tests.driving import DESIGN
from tests.standins import MODEL, StandIn

QUESTIONS = json.dumps(
    {
        "questions": [
            {"text": "Who reads the list?", "options": ["Only me", "Everyone"]},
            {"text": "Are books rated?", "options": ["Yes", "No"]},
        ]
    }
)
SHOP = blueprint_of("shop")


@pytest.fixture
def runs(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    with open_runs() as opened:
        yield opened


def start(runs, server, description, **options):
    choice = ModelChoice(provider="compatible", model=MODEL, base_url=server.base_url())
    return stopped(runs, runs.start(Request(description=description, choice=choice, **options)))


def stopped(runs, run):
    return runs.wait(run.id, lambda event: None)


def built(runs, run):
    runs.answer(run.id, runs.reviews.approval(run.id))
    run = stopped(runs, run)
    assert run.error is None
    return run, json.loads(runs.read(run.revision_id, "design/blueprint.json"))


def test_from_questions_through_a_review_nothing_is_paid_for_twice_or_lost(runs):
    reviews = runs.reviews
    with StandIn('{"kind": "webapp"}', QUESTIONS, DESIGN) as server:
        run = start(runs, server, "a reading list", kind=None, clarify=True, review=True)
        assert reviews.queries(run.id)[0].options == ("Only me", "Everyone")
        with pytest.raises(InputError, match="Give 2 answers"):
            reviews.answers(run.id, ["Only me"])
        runs.answer(run.id, reviews.answers(run.id, ["My book\nclub", ""]))
        run = stopped(runs, run)
        assert run.brief.answers == (("Who reads the list?", "My book club"),)
        assert "My book club" in server.requests[2].text
        assert (run.question.sort, run.revision_id) == ("review", None)

        reviews.edit(run.id, "field:book.pages", name="Title")
        with pytest.raises(InputError, match="another field called"):
            reviews.approval(run.id)
        with (
            closing(Runs(runs.settings, owner="someone else")) as other,
            pytest.raises(NotFoundError),
        ):
            other.reviews.edit(run.id, "field:book.pages", removed=True)
        # Even an answer that skips the check builds nothing, and a cancel keeps the edits.
        runs.answer(run.id, True)
        assert stopped(runs, run).question.sort == "review"
        runs.cancel(run.id)
        runs.resume(run.id, Request())
        stopped(runs, run)
        assert list(reviews.review(run.id).problems) == ["field:book.pages"]

        reviews.edit(run.id, "field:book.pages", name="Length")
        reviews.edit(run.id, "need:R1", removed=True)
        run, app = built(runs, run)
    assert (len(server.requests), run.usage.calls) == (3, 3)
    assert [(f["id"], f["name"]) for f in app["entities"][0]["fields"]][1] == ("pages", "Length")
    assert (app["requirements"], app["undelivered"]) == ([], [])
    assert run.brief.answers[1] == (reviewing.LEFT_OUT, "Keep books.")
    with pytest.raises(ConflictError):
        reviews.edit(run.id, "title:", name="Late")


@pytest.mark.full
def test_a_requirement_added_to_a_project_is_planned_written_and_tested(runs):
    core = {**tally.PLAN["files"][0], "interface": "total, mean, and largest(numbers) -> float"}
    addition = {
        "requirements": [{"id": "R3", "met_by": ["tally/core.py:largest"]}],
        "files": [core],
    }
    cast = tally.Cast(
        core=tally.CORE
        + "\n\ndef largest(numbers: list[float]) -> float:\n    return max(numbers)\n",
        tests=tally.TESTS.replace("r2_averages", "r3_finds_the_largest"),
    )

    def reply(request):
        if "questions first" in request.text:
            return '{"questions": []}'
        return json.dumps(addition) if "You extend the plan" in request.text else cast(request)

    with StandIn(reply) as server:
        run = start(runs, server, tally.BRIEF, kind="python", clarify=True, review=True)
        runs.reviews.edit(run.id, "title:", name="Something else")
        runs.reviews.undo_all(run.id)
        assert not runs.reviews.review(run.id).edited
        runs.reviews.add(run.id, "need", "It finds the largest.")
        runs.reviews.edit(run.id, "need:R2", removed=True)
        run, plan = built(runs, run)
    assert [(need["id"], need["met_by"]) for need in plan["requirements"]] == [
        ("R1", ["tally/core.py:total"]),
        ("R3", ["tally/core.py:largest"]),
    ]
    assert (plan["title"], len(cast.prompts["planner"])) == ("Tally", 1)
    assert "R3: It finds the largest." in cast.prompts["qa"][0]
    assert "no longer wants? It averages." in cast.prompts["writer"][0]


def revised(answer):
    """The shop, less a field and with one more requirement, after the model's answer."""
    before = outline.rows_of(SHOP)
    rows = outline.edited(before, "field:post.cover", {"removed": True})
    rows = outline.added(outline.edited(rows, "title:", {"name": "Mine"}), "need", "Keep sizes.")
    result, crew = outline.applied(SHOP, rows), crew_of(json.dumps({"summary": "Done.", **answer}))
    brief = Brief(description="A shop")
    app = revised_for(result.design, result, before, rows, brief, crew)
    assert "R6: Keep sizes." in crew.model.prompt(0)
    return app, app.requirements[-1], crew.notify.texts("notice")


def test_a_web_app_is_revised_for_a_new_requirement_but_not_against_the_edits():
    entities = {
        "product": {"fields": {"size": {"type": "text"}}},
        "post": {"fields": {"cover": {"type": "image"}}},
    }
    tie = {"R6": {"text": "Other words.", "quote": "Keep sizes", "met_by": ["field:product.size"]}}
    app, need, _ = revised({"design": {"title": "Its", "entities": entities}, "requirements": tie})
    assert (need.text, need.met_by) == ("Keep sizes.", ("field:product.size",))
    assert (app.title, app.by_id["post"].field("cover")) == ("Mine", None)


def test_a_revision_that_takes_away_what_was_approved_is_left_out():
    app, need, notices = revised({"design": {"pages": {"sales": None}}})
    assert "sales" in [page.id for page in app.pages] and not need.met_by
    assert "left out" in notices[0]


def test_hand_edits_that_a_first_build_never_makes_prove_nothing():
    orders = [{"role": "frontend", "do": "Show sizes."}]
    _, need, _ = revised({"orders": orders, "requirements": {"R6": {"met_by": ["edits:frontend"]}}})
    assert (need.id, need.met_by) == ("R6", ())
