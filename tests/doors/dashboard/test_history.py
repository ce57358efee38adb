"""Import, history, restore, export, the project menu and the gallery, in real Chromium."""

import re
from contextlib import closing
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from engine.core.settings import Settings
from engine.core.tree import File
from engine.deliver.archive import unpack
from engine.runs import Runs
from engine.store import blobs, lineage
from tests.doors.dashboard.driving import NO_SANDBOX, dashboard
from tests.driving import until
from tests.zips import SITE, zipped

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with dashboard(REPOWRIGHT_HOME=str(folder / "home"), **NO_SANDBOX) as url:
            settings = Settings(home=folder / "home")
            with closing(Runs(settings)) as runs:
                yield url, runs
            patch.chdir(folder)


def button(within, name):
    return within.get_by_role("button", name=re.compile(rf"(^|\s){name}(\s|$)"))


def fetched(page, control):
    with page.expect_download() as pending:
        control.click()
    return Path(pending.value.path()).read_bytes()


def upload(page, data):
    file = {"name": "site.zip", "mimeType": "application/zip", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)
    button(page, "Import it").click()


def settled(runs, name):
    return until(lambda: (view := runs.named(name)).run.finished and view)


def test_a_zip_is_imported_and_its_history_read_restored_and_exported(page, served):
    url, runs = served
    page.goto(f"{url}/project?run=from-before-the-storage-was-cleared")
    page.get_by_role("link", name=re.compile("ZIP")).click()
    upload(page, zipped({**SITE, "../**out**.txt": b""}))
    expect(page.get_by_text("../**out**.txt leads out of the project")).to_be_visible()
    page.goto(f"{url}/history?import=1")
    upload(page, zipped({**SITE, ".env": b"KEY=1"}, "hello/"))
    page.wait_for_url(re.compile(r"/project\?run="))

    view = settled(runs, "hello")
    edited = {"index.html": File(b"<h1>Changed</h1>\n"), "package-lock.json": File(b"{}")}
    tree = blobs.put_tree(runs._database, edited)
    lineage.begin(runs._database, view.project.id, tree=tree, frame=tree, note="Edited *it*")
    page.goto(f"{url}/project?run={view.run.id}&tab=History")
    first, second, third = (page.locator(f".st-key-revision-{n}") for n in (1, 2, 3))
    expect(first).to_contain_text("passwords or keys: .env")
    expect(second).to_contain_text("Edited *it*")
    expect(second).to_contain_text("Not checked")
    second.get_by_text("What changed").click()
    expect(second).to_contain_text("+<h1>Changed</h1>")
    expect(second).to_contain_text("lock files, made by tools (1)")
    expect(second).not_to_contain_text("package-lock.json")
    for _ in range(2):
        assert unpack(fetched(page, button(first, "Download")))["css/site.css"]
        assert "css/site.css" not in unpack(fetched(page, button(second, "Download")))

    button(first, "Restore").click()
    expect(third).to_contain_text("Restored revision 1")
    expect(third).to_contain_text("Unchecked")
    button(page, "More").click()
    with_git = ZipFile(BytesIO(fetched(page, button(page, "Download with git history"))))
    assert with_git.read("hello/index.html") == SITE["index.html"]
    assert "hello/.git/HEAD" in with_git.namelist()


def test_projects_are_renamed_duplicated_searched_and_deleted(page, served):
    url, runs = served
    page.goto(f"{url}/history?import=1")
    upload(page, zipped(SITE, "bakery/"))
    page.wait_for_url(re.compile(r"/project\?run="))
    view = settled(runs, "bakery")
    page.goto(f"{url}/project?run={view.run.id}&tab=History")
    button(page, "More").click()
    button(page, "Rename").click()
    page.get_by_role("textbox", name="Title").fill("Corner *Bakery* <i>")
    button(page, "Save the name").click()
    expect(page.get_by_role("heading", name="Corner *Bakery* <i>")).to_be_visible()
    button(page, "More").click()
    button(page, "Duplicate").click()
    expect(page.get_by_role("heading", name="Corner *Bakery* <i> (copy)")).to_be_visible()

    page.goto(f"{url}/history")
    rows = page.locator("[class*=st-key-project-]")
    search = page.get_by_role("textbox", name="Search projects")
    search.fill("corner")
    expect(rows).to_have_count(2)
    search.fill("corner copy")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("Corner *Bakery* <i> (copy)")
    for answer in ("Keep it", "Delete for good"):
        assert len(runs.library.search("corner", 9)) == 2
        button(rows, "More").click()
        button(page, "Delete").click()
        button(page.get_by_role("dialog", name="Delete this project?"), answer).click()
        expect(page.get_by_text("Delete this project?")).to_be_hidden()
    expect(page.get_by_text("(copy) was deleted")).to_be_visible()
    assert [each.project.name for each in runs.library.search("corner", 9)] == ["bakery"]


def test_an_example_opens_on_its_preview_with_no_model(page, served):
    url, runs = served
    page.goto(f"{url}/gallery")
    expect(page.get_by_text("Example · ")).to_have_count(len(runs.library.examples()))
    expect(page.locator(".sketch").first).to_contain_text("Milestones")
    button(page, "Open Launchpad").click()
    expect(page.get_by_role("tab", name="Preview")).to_have_attribute("aria-selected", "true")
    expect(page.get_by_text("A saved example, built with no model")).to_be_visible()
    run = settled(runs, "launchpad").run
    assert (run.job, run.usage.calls) == ("blueprint", 0)
