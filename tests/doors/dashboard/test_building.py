"""Runs in the dashboard, in real Chromium."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.driving import DESIGN, JOB_BOARD, as_json, free_port, until
from tests.standins import Say, StandIn
from tests.tally import BRIEF, Cast

from .driving import (
    NO_SANDBOX,
    WHOLE_RUN,
    dashboard,
    describe,
    download,
    editor,
    stored_draft,
    type_at_top,
)


def test_from_a_description_to_an_edited_zip(page):
    with StandIn(Say(DESIGN, delay=3)) as server, dashboard() as url:
        page.goto(url)
        expect(page.get_by_text("A hosted model builds far more")).to_be_visible()
        page.get_by_role("button", name="Build it").click()
        expect(page.get_by_text("The description is empty")).to_be_visible()

        page.get_by_role("button", name="Job board").click()
        expect(page.get_by_label("Description")).to_have_value(re.compile("candidates apply"))
        page.reload()
        expect(page.get_by_label("Description")).to_have_value(re.compile("candidates apply"))

        describe(page, url, server, "a reading list")
        expect(page.get_by_text("Design it")).to_be_visible()
        page.reload()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        expect(page.get_by_text("starts and passes its checks")).to_be_visible(timeout=WHOLE_RUN)
        assert len(server.requests) == 1
        picture = page.locator(".st-key-screenshot img")
        until(lambda: picture.evaluate("image => image.naturalWidth") > 300)
        built = download(page)
        assert built["scripts/start"].executable

        page.get_by_role("tab", name="Checks").click()
        expect(page.get_by_text(re.compile(r"passed in \d")).first).to_be_visible()

        # An edit belongs to its file, and survives another file, another tab and a reload.
        page.get_by_role("tab", name="Files").click()
        typed = "".join(f"{number:03} " for number in range(50))
        type_at_top(page, typed)
        until(lambda: stored_draft("README.md").startswith(typed))
        page.get_by_role("button", name=".gitignore").click()
        expect(editor(page).locator(".ace_content")).to_contain_text("node_modules")
        page.get_by_role("button", name="README.md").click()
        expect(editor(page).locator(".ace_content")).to_contain_text("000 001")
        page.get_by_role("link", name="History").click()
        expect(page.get_by_role("button", name="Open")).to_be_visible()
        page.go_back()
        page.get_by_role("tab", name="Files").click()
        expect(editor(page).locator(".ace_content")).to_contain_text("000 001")
        page.reload()
        expect(editor(page).locator(".ace_content")).to_contain_text("000 001")
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("saved as revision 2")).to_be_visible()
        edited = download(page)
        assert b"Not checked" in edited.pop("REPORT.html").data
        assert b"Checks passed" in built.pop("REPORT.html").data
        assert edited.pop("README.md").data == typed.encode() + built.pop("README.md").data
        assert edited == built

        page.get_by_role("link", name="History").click()
        expect(page.get_by_text("Edited, not checked")).to_be_visible()
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_role("button", name="Check this revision")).to_be_visible()


def test_a_killed_dashboard_goes_on_and_the_command_leaves_its_live_run_alone(page):
    port = free_port()
    with StandIn("no design", Say(DESIGN, delay=300), DESIGN) as server:
        with dashboard(port, **NO_SANDBOX) as url:
            describe(page, url, server, "a reading list", key="visitor-key")
            until(lambda: len(server.requests) == 2)
            assert as_json("build", "--blueprint", JOB_BOARD, **NO_SANDBOX)[0] == 3
            assert len(server.requests) == 2
        with dashboard(port, **NO_SANDBOX) as url:
            page.reload()
            expect(page.get_by_text("not all of its checks could be run")).to_be_visible()
            page.goto(f"{url}/history")
            expect(page.get_by_text("Hirely", exact=True)).to_be_visible()
            page.goto(f"{url}/project?run=gone")
            expect(page.get_by_text("There is no such run here")).to_be_visible()
    assert [request.headers["authorization"] for request in server.requests] == [
        "Bearer visitor-key"
    ] * 3
    assert "visitor-key" not in Path("dashboard.log").read_text()


def test_cancel_and_resume_and_each_visitor_has_their_own_key(page, browser):
    words = "![x](/x.png) :red[**a**] :smile: <b>$b$</b>"
    design = DESIGN.replace("Shelf", words).replace("Keep books.", words)
    with StandIn(Say(design, delay=300), design) as server, dashboard(**NO_SANDBOX) as url:
        describe(page, url, server, words, key="first-key")
        assert server.asked.wait(60)
        page.get_by_role("button", name="Cancel").click()
        assert server.hung_up.wait(60)
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text("What you asked for")).to_be_visible()
        shown = page.locator("summary").filter(has_text="x.png").first.inner_text()
        assert shown.replace("\u2060", "").strip().endswith(words)

        with browser.new_context() as context:
            describe(context.new_page(), url, server, "a reading list")
            until(lambda: len(server.requests) == 3)
    assert ["first-key" in str(request.headers) for request in server.requests] == [
        True,
        True,
        False,
    ]


def test_an_inferred_kind_is_shown_with_its_proofs_and_can_be_overridden(page):
    with StandIn(Cast()) as server, dashboard() as url:
        describe(page, url, server, BRIEF, kind="Decide for me")
        expect(page.get_by_text("every requirement is proven")).to_be_visible(timeout=WHOLE_RUN)
        page.get_by_text("It averages.").click()
        expect(page.get_by_text("You wrote: “their mean”")).to_be_visible()
        assert "tally/core.py" in download(page)
        page.get_by_role("button", name="Python project").click()
        page.get_by_role("button", name="Static site").click()
        expect(page.get_by_label("Description")).to_have_value(BRIEF)
        expect(page.get_by_role("radio", name="Static site")).to_be_checked()
