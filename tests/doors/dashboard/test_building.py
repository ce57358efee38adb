"""Runs in the dashboard, in real Chromium."""

import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from engine.runs import open_runs
from tests.driving import DESIGN, JOB_BOARD, as_json, free_port, until
from tests.standins import Say, StandIn
from tests.tally import BRIEF, Cast

from .driving import (
    NO_SANDBOX,
    WHOLE_RUN,
    dashboard,
    describe,
    download,
)


def test_from_a_description_to_a_zip(page):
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
        page.get_by_role("tab", name="Report").click()
        picture = page.locator(".st-key-screenshot img")
        until(lambda: picture.evaluate("image => image.naturalWidth") > 300)
        built = download(page)
        assert built["scripts/start"].executable

        page.get_by_role("tab", name="Checks").click()
        expect(page.get_by_text(re.compile(r"passed in \d")).first).to_be_visible()

        assert b"Checks passed" in built["REPORT.html"].data
        page.get_by_role("link", name="Projects").click()
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_text("starts and passes its checks")).to_be_visible()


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
            expect(page.get_by_role("link", name="import a ZIP")).to_be_visible()
    assert [request.headers["authorization"] for request in server.requests] == [
        "Bearer visitor-key"
    ] * 3
    assert "visitor-key" not in Path("dashboard.log").read_text()


def test_cancel_and_resume_and_each_visitor_has_their_own_key(page, browser):
    words = "![x](/x.png) :red[**a**] :smile: <b>$b$</b>"
    words += (addresses := " a@b.example www.b.example http://b.example/a")
    design = DESIGN.replace("Shelf", words).replace("Keep books.", words)
    with StandIn(Say(design, delay=300), design) as server, dashboard(**NO_SANDBOX) as url:
        describe(page, url, server, words, key="first-key")
        assert server.asked.wait(60)
        page.get_by_role("button", name="Cancel").click()
        assert server.hung_up.wait(60)
        page.get_by_role("button", name="Resume").click()
        page.get_by_role("tab", name="Report").click()
        expect(page.get_by_text("What you asked for")).to_be_visible()
        shown = page.locator("summary").filter(has_text="x.png").first.inner_text()
        assert shown.replace("\u2060", "").strip().endswith(words)
        assert addresses in shown and not page.locator("a[href*='b.example']").count()

        with browser.new_context() as context:
            describe(context.new_page(), url, server, "a reading list")
            until(lambda: len(server.requests) == 3)
    assert ["first-key" in str(request.headers) for request in server.requests] == [
        True,
        True,
        False,
    ]


@pytest.mark.full
def test_an_inferred_kind_is_shown_with_its_proofs_and_can_be_overridden(page):
    with StandIn(Cast()) as server, dashboard() as url:
        describe(page, url, server, BRIEF, kind="Decide for me")
        expect(page.get_by_text("every requirement is proven")).to_be_visible(timeout=WHOLE_RUN)
        page.get_by_role("tab", name="Report").click()
        page.get_by_text("It averages.").click()
        expect(page.get_by_text("You wrote: “their mean”")).to_be_visible()
        assert "tally/core.py" in download(page)
        page.get_by_role("button", name="Python project").click()
        page.get_by_role("button", name="Static site").click()
        expect(page.get_by_label("Description")).to_have_value(BRIEF)
        expect(page.get_by_role("radio", name="Static site")).to_be_checked()


@pytest.mark.full
def test_a_run_is_watched_through_clicks_a_reload_and_a_lost_connection(page):
    cast, held = Cast(), threading.Event()

    def slowly(request):
        reply = cast(request)
        text = reply if isinstance(reply, str) else reply.text
        if '<file path="tally/core.py">' not in text or held.is_set():
            return reply
        held.set()
        return Say(text + "\nStill talking." * 2000, gap=0.5, stall_after=4)

    sockets = []

    def pass_through(socket):
        socket.connect_to_server()
        sockets.append(socket)

    page.route_web_socket(re.compile("_stcore/stream"), pass_through)
    with (
        StandIn(slowly) as server,
        dashboard(REPOWRIGHT_MODEL_TIMEOUT="600", **NO_SANDBOX) as url,
    ):
        describe(page, url, server, BRIEF, kind="Python project")
        lanes, files = page.locator(".st-key-lanes"), page.get_by_label("Files so far")
        # The reply has not ended, and its file is there already.
        expect(lanes).to_contain_text("core.py")
        expect(page.locator(".st-key-project-header")).to_contain_text("Working")
        expect(page.get_by_text(re.compile(r"Spent: [\d,]+ of 300,000 tokens"))).to_be_visible()
        page.get_by_role("tab", name="Files").click()
        expect(files.locator(".written").filter(has_text="core.py")).to_be_visible()
        page.reload()
        expect(files).to_contain_text("core.py")
        known = len(sockets)
        sockets[-1].close()
        until(lambda: page.wait_for_timeout(100) or len(sockets) > known)
        expect(lanes).to_contain_text("core.py")
        assert not server.hung_up.is_set()

        # The panel that polls goes away, and the page stays.
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("button", name="Download ZIP")).to_be_visible()
        expect(lanes).to_have_count(0)
        page.get_by_role("tab", name="Report").click()
        expect(page.get_by_text("not all of its checks could be run").first).to_be_visible()
        page.get_by_text("It averages.").click()
        expect(page.get_by_role("tab")).to_have_count(6)
        expect(page.get_by_role("tab", name="Report")).to_have_attribute("aria-selected", "true")
        with open_runs() as runs:
            assert len(runs.history(5)) == 1
