"""Change by asking, in Chromium. The model is scripted, and nothing is run."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from engine.core.models import ModelChoice
from engine.pipeline.work import Work
from engine.runs import Request, open_runs
from tests.apps import tree_of
from tests.changes import (
    CORE_PATH,
    Script,
    by_hand,
    finish,
    imported,
    largest,
    marked,
    model_at,
    tally,
    text_of,
)
from tests.doors.dashboard.driving import NO_SANDBOX, dashboard
from tests.driving import until
from tests.standins import MODEL, StandIn

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changing")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("REPOWRIGHT_HOME", str(folder / "home"))
        with dashboard(**NO_SANDBOX) as url:
            yield url, folder / "home"


@pytest.fixture
def runs(served, monkeypatch):
    """What is prepared here has scripted checks."""
    monkeypatch.setenv("REPOWRIGHT_HOME", str(served[1]))
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    monkeypatch.setattr(Work, "check", marked)
    sharing = open_runs()
    yield aside(sharing.__enter__)
    aside(sharing.__exit__, None, None, None)


def aside(job, *arguments):
    """DBOS refuses the thread in which Playwright has its event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(job, *arguments).result()


def change(runs, *arguments):
    return finish(runs, runs.changes.start(*arguments))


def show(page, served, run, tab="Run it"):
    page.goto(f"{served[0]}/project?run={run.id}&tab={tab}")


def ask(page, text):
    page.get_by_label("What should be different?").fill(text)
    page.get_by_role("button", name="Change it").click()


def shoot(page, name):
    if folder := os.environ.get("SHOTS"):
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(folder, f"c2-{name}.png"))


def test_a_lost_proof_is_undone_and_a_conflict_is_decided(page, served, runs):
    first = aside(imported, runs, tally())
    by_hand(runs, first, "README.md", "Sums numbers.", "My own words.")
    script = Script(**largest("  # FAILS R2")).then(**largest())
    with StandIn(script) as server:
        request = model_at(server, repair_rounds=0)
        aside(change, runs, first.id, "Find the **largest** :smile:", request)
        show(page, served, first)
        expect(page.get_by_text("Find the **largest** :")).to_be_visible()
        expect(page.get_by_text("“It averages.” was proven before").first).to_be_visible()
        shoot(page, "lost")
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("Undone")).to_be_visible()
        assert "def largest" not in text_of(runs, first, CORE_PATH)

        ask(page, "?!")
        expect(page.get_by_text("The request is empty")).to_be_visible()
        expect(page.get_by_label("What should be different?")).to_have_value("?!")
        ask(page, "Also find the largest number")
        expect(page.get_by_role("button", name="Take the new")).to_be_enabled()
    expect(page.get_by_label("What should be different?")).to_have_value("")
    for side in ("My own words.", "Sums and more."):
        expect(page.locator("code", has_text=side)).to_be_visible()
    page.set_viewport_size({"width": 1366, "height": 1500})
    shoot(page, "conflict")
    page.get_by_role("button", name="Take the new").click()
    expect(page.get_by_role("button", name="Keep mine")).to_have_count(0)
    assert "Sums and more." in text_of(runs, first, "README.md")
    page.get_by_role("button", name=" files").first.click()
    expect(page.get_by_role("dialog").get_by_text(CORE_PATH)).to_be_visible()
    shoot(page, "diff")


def test_data_is_dropped_only_if_the_user_agrees(page, served, runs):
    first = aside(imported, runs, tree_of("shop"), "shop")
    drop = {
        "summary": "No emails.",
        "design": {"entities": {"enquiry": {"fields": {"email": None}}}},
    }
    with StandIn(Script(design=drop)) as server:
        run = aside(change, runs, first.id, "Drop the email", model_at(server))
        show(page, served, run)
        expect(page.get_by_role("heading", name="This change would delete data")).to_be_visible()
        shoot(page, "question")
        page.get_by_role("button", name="Keep my data").click()
        expect(page.get_by_text("You chose to keep your data.").first).to_be_visible()
    assert runs.view(run.id).revision.id == first.revision_id


def test_a_finding_is_fixed_with_a_key_that_is_asked_for_in_place(page, served, runs):
    first = aside(imported, runs, tally(), "keyed")
    script = Script(**largest("  # BROKEN")).then(plan={"summary": "It cannot be helped."})
    with StandIn(script) as server:
        choice = ModelChoice(
            provider="anthropic", model=MODEL, base_url=server.base_url("anthropic")
        )
        request = Request(choice=choice, key=SecretStr("first-key"), repair_rounds=0)
        run = aside(change, runs, first.id, "Find the largest", request)
        show(page, served, run, "Checks")
        fields = page.get_by_role("textbox", name="API key for Anthropic")
        expect(fields).to_have_count(1)
        page.get_by_role("button", name="Fix this").first.click()
        expect(fields).to_have_count(2)
        shoot(page, "key")
        fields.last.fill("second-key")
        fields.last.press("Enter")
        until(lambda: len(script.prompts["plan"]) == 2)
        expect(page.get_by_text("It cannot be helped.").first).to_be_visible()
    assert "It is broken." in script.prompts["plan"][1]
    assert "second-key" in server.requests[-1].headers.values()
