"""Questions and the plan review in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests import tally
from tests.doors.dashboard.driving import NO_SANDBOX, dashboard, download
from tests.driving import ROOT, until
from tests.runs.test_review import QUESTIONS
from tests.standins import StandIn

pytestmark = pytest.mark.full
JOB_BOARD = json.loads((ROOT / "tests/fixtures/replies/job-board.json").read_bytes())
ODD = '<b>"Q&A"</b> $$1$$ (%%) }'
DRAWN = "‹b›”Q&A”‹/b›$$1$$[%%]]·money"
NOTE_HEIGHTS = """box => {
    window.heights = new Set([box.offsetHeight]);
    new ResizeObserver(() => heights.add(box.offsetHeight)).observe(box);
}"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("review")
    with pytest.MonkeyPatch.context() as patch, StandIn() as server:
        patch.chdir(home)
        model = {"REPOWRIGHT_BASE_URL": server.base_url()}
        with dashboard(REPOWRIGHT_HOME=str(home), **model, **NO_SANDBOX) as url:
            yield url, server
            patch.chdir(home)


def begin(page, served, description, kind, *replies):
    """Gives the list that the model's requests will join."""
    url, server = served
    requests = []

    def reply(request):
        requests.append(request.text)
        return replies[len(requests) - 1]

    server.script[:] = [reply]
    page.goto(url)
    page.get_by_label("Description").fill(description)
    page.get_by_role("radio", name=kind).click()
    page.get_by_text("Ask me questions first").click()
    page.get_by_text("Let me review the plan").click()
    page.get_by_role("button", name="Build it").click()
    return requests


def enter(box, text):
    box.fill(text)
    box.press("Enter")


def part(page, key):
    return page.locator(f".st-key-review-{key}")


def test_questions_then_a_plan_that_is_edited_reloaded_and_built(page, served):
    declined = '{"summary": "It cannot.", "cannot": true}'
    replies = (QUESTIONS, JOB_BOARD["reply"], declined)
    asked = begin(page, served, JOB_BOARD["description"], "Web app", *replies)
    page.get_by_text("Everyone", exact=True).click()
    page.get_by_placeholder("Anything to add?").fill("Guests too")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Price unknown")).to_be_visible()
    assert "Who reads the list? Everyone. Guests too" in asked[1]
    assert "Are books rated?" not in asked[1]

    enter(page.get_by_label("Title", exact=True), "Hire me")
    expect(page.get_by_role("button", name="Undo all edits")).to_be_enabled()
    enter(page.get_by_label("Add something that it must do"), "Send a pigeon.")
    expect(page.get_by_label("Requirement").last).to_have_value("Send a pigeon.")
    part(page, "remove-need-R1").get_by_role("button").click()
    expect(page.get_by_role("button", name="Put back")).to_be_visible()

    page.get_by_role("tab", name="Data").click()
    diagram = part(page, "diagram").locator("img")
    expect(diagram).to_be_visible()
    enter(page.get_by_label("Add a field"), "title")
    expect(page.get_by_text("Put this right first")).to_be_visible()
    expect(page.get_by_role("button", name="Build this")).to_be_disabled()
    page.reload()
    page.get_by_role("tab", name="Data").click()
    field = part(page, "field-job-title_2")
    expect(field).to_contain_text("another field called")
    expect(diagram).to_be_visible()
    part(page, "diagram").evaluate(NOTE_HEIGHTS)
    enter(field.get_by_label("Field name"), ODD)
    expect(page.get_by_role("button", name="Build this")).to_be_enabled()
    field.get_by_role("combobox").click()
    page.get_by_role("option", name="Money").click()
    drawn = """([image, words]) => fetch(image.src).then(reply => reply.text()).then(text =>
        new DOMParser().parseFromString(text, "image/svg+xml").documentElement.textContent
            .replaceAll(/[\\s\\u2060]/g, "").includes(words))"""
    until(lambda: page.evaluate(drawn, [diagram.element_handle(), DRAWN]))
    # Were it to change height as it is redrawn, the fields would jump and an open list would close.
    assert page.evaluate("heights.size") == 1

    page.get_by_role("tab", name="Pages").click()
    page.get_by_role("button", name="Add the page").click()
    expect(page.get_by_label("Page name")).to_have_value("Job list")
    page.get_by_role("tab", name="For developers").click()
    expect(page.get_by_text('"Hire me"')).to_be_visible()

    page.get_by_role("button", name="Build this").click()
    expect(page.get_by_text("not all of its checks could be run")).to_be_visible()
    app = json.loads(download(page)["design/blueprint.json"].data)
    assert (app["title"], app["pages"][0]["title"]) == ("Hire me", "Job list")
    assert [app["entities"][0]["fields"][-1][key] for key in ("name", "type")] == [ODD, "money"]
    assert app["requirements"][0]["id"] == "R2"
    assert app["requirements"][-1]["text"] == "Send a pigeon."
    assert len(asked) == 3


def test_a_projects_files_and_packages_and_a_cancel(page, served):
    asked = begin(page, served, tally.BRIEF, "Python", QUESTIONS, json.dumps(tally.PLAN))
    page.get_by_role("button", name="Skip the questions").click()
    page.get_by_role("tab", name="Files and packages").click()
    enter(page.get_by_label("Add a package"), "rich")
    expect(page.get_by_label("Package", exact=True)).to_have_value("rich")
    page.get_by_role("button", name="Remove").first.click()
    expect(page.get_by_text(re.compile("“It sums.” is left out"))).to_be_visible()
    expect(page.get_by_text("No requirement is left")).to_be_visible()
    page.get_by_role("button", name="Undo all edits").click()
    page.get_by_role("button", name="Yes, undo them").click()
    expect(page.get_by_role("button", name="Build this")).to_be_enabled()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Here is the plan")).to_be_visible()
    assert len(asked) == 2 and "Answers" not in asked[1]
