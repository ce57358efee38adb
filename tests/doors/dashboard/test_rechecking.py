"""The quick check of an edit, in real Chromium and a real sandbox."""

import pytest
from playwright.sync_api import expect

from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.python.frame import integrate
from engine.store.database import open_database
from tests.doors.dashboard.driving import WHOLE_RUN, dashboard
from tests.runs.seeding import revise, seed
from tests.verify.conftest import edited
from tests.verify.python.projects import TALLY, TALLY_PLAN

pytestmark = pytest.mark.full


def test_a_quick_check_marks_what_it_carried_and_leads_to_a_full_one(page, settings):
    tree, database = integrate(TALLY_PLAN, TALLY), open_database(settings)
    run = seed(database, tree)

    def press(name, then):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_text(then).first).to_be_visible(timeout=WHOLE_RUN)

    with dashboard(REPOWRIGHT_HOME=str(settings.home)) as url:
        files = f"{url}/project?run={run.id}&tab=Files&file={ACCEPTANCE_PATH}"
        page.goto(files)
        press("Check again", "Verified")

        revise(database, run.project_id, edited(tree, ACCEPTANCE_PATH, '== "ccc"', '== "a"'))
        page.goto(files)
        press("Check again", "After your edits, this fails: the test of R2.")
        expect(page.get_by_text("Problems in this file")).to_be_visible()
        expect(page.get_by_text("From before your edits")).to_have_count(0)
        expect(page.get_by_text("Edited, not checked")).to_be_visible()
        page.get_by_role("tab", name="Checks").click()
        expect(page.get_by_role("heading", name="Carried over, not run again")).to_be_visible()
        expect(page.get_by_text("R1, proven: It counts words.")).to_be_visible()
        press("Check in full", "Each check ran in a sandbox")
        expect(page.get_by_text("Carried over")).to_have_count(0)
    database.engine.dispose()
