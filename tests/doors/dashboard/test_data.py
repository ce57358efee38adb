"""The user's own data in the dashboard, in real Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.doors.dashboard.driving import NO_SANDBOX, WHOLE_RUN, choose, dashboard
from tests.driving import DESIGN
from tests.standins import MODEL, StandIn
from tests.standins.hub import DatasetHub

pytestmark = pytest.mark.full
BOOKS = b"Title,Read on\nEmma,01/02/2030\nPersuasion,03/04/2030,*stray*\n"


def test_from_a_proposed_data_set_to_its_mapping_and_rejected_rows(page):
    books = {"ada/books": {"license": "cc0-1.0", "files": {"train.csv": BOOKS}}}
    with (
        DatasetHub(books) as hub,
        StandIn('{"searches": ["books"]}', '{"name": "ada/books"}', DESIGN) as server,
        dashboard(HF_ENDPOINT=hub.origin, HF_HOME=str(Path("hf").absolute()), **NO_SANDBOX) as url,
    ):
        page.goto(url)
        page.get_by_label("Description").fill("a reading list")
        page.get_by_role("radio", name="Web app").click()
        page.get_by_text("Model settings", exact=True).click()
        choose(page, "Provider", "OpenAI-compatible")
        page.get_by_role("textbox", name="Base URL").fill(server.base_url())
        page.get_by_role("textbox", name="Model", exact=True).fill(MODEL)
        page.get_by_text("More options", exact=True).click()
        choose(page, "Dates in tables", "Month first")
        page.get_by_role("button", name="Find one").click()
        expect(page.get_by_text("Licence: cc0-1.0")).to_be_visible(timeout=WHOLE_RUN)
        page.get_by_role("button", name="Use this data set").click()
        expect(page.get_by_role("textbox", name="Hugging Face")).to_have_value("ada/books")
        page.get_by_role("button", name="Build it").click()
        page.wait_for_url(re.compile(r"/project\?run="), timeout=WHOLE_RUN)

        page.get_by_role("button", name="Download ZIP").wait_for(timeout=WHOLE_RUN)
        page.get_by_role("tab", name="Data").click()
        tab = page.get_by_role("tabpanel", name="Data")
        expect(tab.get_by_text("1 of 2 rows are loaded as Books")).to_be_visible()
        expect(tab.get_by_text("The month comes first.")).to_be_attached()
        with page.expect_download() as pending:
            tab.get_by_role("button", name="list of rejected rows").click()
        assert "3,,*stray*," in Path(pending.value.path()).read_text()
