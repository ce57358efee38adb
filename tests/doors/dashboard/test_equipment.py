"""The settings page's list of what will be used, and the containers' status, in real Chromium."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from engine.runs import Runs
from tests.deliver.test_report import report
from tests.doors.dashboard.driving import dashboard
from tests.runs.seeding import seed
from tests.verify.conftest import edited
from tests.verify.containers.trying import checked, tree_on

pytestmark = pytest.mark.full
KEY = "sk-never-shown-0123456789"


def test_both_are_shown(page, settings):
    tree = edited(tree_on("fastapi-sqlite"), "Dockerfile", "COPY app/database/", "COPY data/")
    made = report(containers=checked("fastapi-sqlite", tree, settings, None))
    with closing(Runs(settings)) as runs:
        run = seed(runs._access.database, {"Dockerfile": tree["Dockerfile"]}, made)
    with dashboard(OPENAI_API_KEY=KEY) as url:
        page.goto(f"{url}/settings")
        for text in ("OpenAI: ", "bubblewrap", "Node.js 2", "Docker does not answer"):
            expect(page.get_by_text(text)).to_be_visible()
        assert KEY not in page.content()

        page.goto(f"{url}/project?run={run.id}&tab=Report")
        expect(page.get_by_role("heading", name="Containers")).to_be_visible()
        expect(page.get_by_text("It copies data/")).to_be_visible()
        expect(page.get_by_role("button", name="Fix this")).to_have_count(0)
        page.get_by_role("tab", name="Checks").click()
        # The report's copy of this sentence lingers until the page is redrawn.
        checks = page.get_by_role("tabpanel", name="Checks")
        expect(checks.get_by_text("A check of the containers failed.")).to_be_visible()
        expect(checks.get_by_text("failed in ")).to_be_visible()
