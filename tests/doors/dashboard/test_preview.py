import os
import re
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect

from engine.core.models import ModelChoice
from engine.core.settings import Settings
from engine.core.tree import File
from tests.doors.dashboard.driving import dashboard
from tests.driving import until
from tests.preview.showing import Stored, edited, files
from tests.preview.test_python import DIARY
from tests.standins import MODEL, Say, StandIn
from tests.verify.conftest import frame

pytestmark = pytest.mark.full

SITE = files(
    {
        "index.html": """<!doctype html><title>Count</title><h1>One</h1><p id="count"></p>
<button onclick="count.textContent = ++localStorage.count">Add</button>
<button onclick="missing()">Break</button>
<button onclick="try { top.location = 'about:blank' } catch { this.textContent = 'Refused' }">
Leave</button>
<script>count.textContent = localStorage.count ??= 0</script>"""
    }
)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("preview")
    with chdir(folder), dashboard(REPOWRIGHT_HOME=str(folder / "home")) as url:
        yield url, Settings(home=folder / "home")


def opened(page, served, kind, tree, choice=None):
    url, settings = served
    project = Stored(settings, kind, tree, choice)
    page.goto(f"{url}/project?run={project.run.id}&tab=Preview")
    return project, page.frame_locator("iframe[title=Preview]")


def press(element):
    """With the mouse. Playwright's own click misses in a scaled frame of another origin."""
    middle = """(element) => {
        const box = element.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2].map((n) => n / innerWidth);
    }"""
    expect(element).to_be_visible()
    x, y = element.evaluate(middle)
    box = element.page.locator("iframe[title=Preview]").bounding_box()
    place = box["x"] + x * box["width"], box["y"] + y * box["width"]

    def hovered():  # A new frame gets the mouse only once it has been painted.
        element.page.mouse.move(*place, steps=2)
        return element.evaluate("(element) => element.matches(':hover')")

    until(hovered)
    element.page.mouse.click(*place)


def shot(page, name):
    if folder := os.environ.get("SHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=Path(folder, f"preview-{name}.png"))


def test_a_site_at_two_widths_with_an_error_an_update_and_a_reset(page, served):
    project, site = opened(page, served, "site", SITE)
    press(site.get_by_role("button", name="Add"))
    body = site.locator("body")
    assert body.evaluate("window.mark = innerWidth") == 1280
    assert page.locator("iframe[title=Preview]").bounding_box()["width"] < 1000
    assert body.evaluate("document.referrer") == ""
    press(site.get_by_role("button", name="Leave"))
    expect(site.get_by_role("button", name="Refused")).to_be_visible()

    press(site.get_by_role("button", name="Break"))
    expect(page.get_by_text("Something went wrong on a page.")).to_be_visible()
    expect(page.get_by_role("button", name="Fix this")).to_be_enabled()
    expect(page.get_by_text("missing is not defined")).to_be_hidden()
    shot(page, "error")
    page.get_by_text("Details", exact=True).click()
    expect(page.get_by_text("missing is not defined")).to_be_visible()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("Something went wrong on a page.")).to_be_hidden()

    page.get_by_role("radio", name="Phone").click()
    until(lambda: body.evaluate("innerWidth") == 390)
    assert body.evaluate("window.mark") == 1280, "the frame has loaded again"
    page.get_by_role("button", name=re.compile(r"^Log\b")).click()
    expect(page.get_by_text("GET / 200")).to_be_visible()
    shot(page, "log")
    page.keyboard.press("Escape")

    project.revise(edited(SITE, "index.html", "One", "Two"))
    expect(site.get_by_role("heading")).to_have_text("Two")
    expect(site.locator("#count")).to_have_text("1")
    with page.context.expect_page() as own_tab:
        page.get_by_role("link", name="Open in a tab").click()
    expect(own_tab.value.get_by_role("heading")).to_have_text("Two")
    assert own_tab.value.evaluate("opener") is None
    own_tab.value.close()

    page.get_by_role("button", name="Reset data").click()
    expect(page.get_by_text("This cannot be undone")).to_be_visible()
    expect(site.locator("#count")).to_have_text("1")
    shot(page, "reset")
    page.get_by_role("button", name="Yes, delete the data").click()
    expect(site.locator("#count")).to_have_text("0")
    expect(page.get_by_text("This cannot be undone")).to_be_hidden()


def test_fix_this_hands_the_error_to_the_model_while_the_preview_goes_on(page, served):
    with StandIn(Say("", delay=300)) as server:
        choice = ModelChoice(provider="compatible", model=MODEL, base_url=server.base_url())
        _, site = opened(page, served, "site", SITE, choice)
        press(site.get_by_role("button", name="Break"))
        page.get_by_role("button", name="Fix this").click()
        until(lambda: page.wait_for_timeout(200) or server.requests)
        assert "missing is not defined" in server.requests[0].text
        expect(page.get_by_role("button", name="Fix this")).to_be_disabled()
        expect(site.get_by_role("heading")).to_have_text("One")
        shot(page, "fixing")
        page.get_by_role("button", name="Cancel").click()


def test_signing_in_works_in_the_frame_and_lasts_through_an_update(page, served):
    project, app = opened(page, served, "webapp", frame())
    expect(page.get_by_text("The preview is starting")).to_be_visible()
    shot(page, "starting")
    accounts = app.get_by_role("region", name="Demo accounts").get_by_role("button")
    accounts.first.wait_for(timeout=200_000)
    press(accounts.first)
    expect(accounts).to_have_count(0)
    expect(app.get_by_role("link", name="Notes").first).to_be_visible()
    shot(page, "laptop")

    index = "app/frontend/index.html"
    project.revise(edited(frame(), index, "</body>", "<p>Updated</p></body>"))
    expect(app.locator("body > p")).to_be_attached()
    expect(page.get_by_text("Revision 2", exact=False).first).to_be_visible()
    signed_in = "fetch('/api/notes', {headers: {Authorization: `Bearer ${localStorage.token}`}})"
    assert app.locator("body").evaluate(f"{signed_in}.then((reply) => reply.status)") == 200
    expect(page.get_by_role("button", name="Fix this")).to_have_count(0)
    page.get_by_role("radio", name="Phone").click()
    shot(page, "phone")


def test_a_python_program_is_run_with_arguments_and_input(page, served):
    opened(page, served, "python", {**DIARY, "README.md": File(b"A diary")})
    page.get_by_role("textbox", name="Arguments").fill('"**a b**" c d e')
    page.get_by_role("textbox", name="Input").fill("hello")
    page.get_by_role("button", name=re.compile(r"\bRun$")).click()
    expect(page.get_by_text("first ['**a b**', 'c', 'd', 'e'] ['hello'] True")).to_be_visible()
    expect(page.get_by_text("Exit status 0")).to_be_visible()
    shot(page, "python")
