"""The editor, in real Chromium. All tests share one dashboard."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from engine.core.models import ModelChoice
from engine.store import blobs, locks, projects, runs
from tests.doors.dashboard.driving import download, editor, type_at_top
from tests.doors.dashboard.editor.driving import (
    FAILED,
    FILES,
    button,
    is_marked,
    is_open,
    messages,
    row,
    shows,
    stored,
    type_at,
)
from tests.driving import until
from tests.standins import MODEL, Say, StandIn

pytestmark = pytest.mark.full


def test_an_edit_belongs_to_its_file_and_survives_everything(site, page):
    heard = messages(page)
    site.open(page, query="tab=Report")
    page.get_by_role("tab", name="Files").click()
    shows(page, "It adds up.")
    assert editor(page).locator(".ace_scroller").bounding_box()["height"] > 300

    type_at_top(page, "first ")
    row(page, "notes.txt").click()
    shows(page, "note 12")
    expect(page.get_by_text("Not saved yet, so").first).to_be_visible()
    row(page, "README.md").click()
    shows(page, "first # Sums")

    heard.clear()
    typed = "".join(f"{number:03} " for number in range(50))
    type_at_top(page, typed)
    stored(page)
    reruns = {m.script_finished for m in heard if m.HasField("script_finished")}
    assert ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY in reruns
    assert ForwardMsg.FINISHED_SUCCESSFULLY not in reruns

    type_at_top(page, "third ")
    page.get_by_role("tab", name="Checks").click()
    until(lambda: site.draft("README.md").startswith("third 000"))
    expect(page.get_by_text("It starts")).to_be_visible()
    page.get_by_role("tab", name="Files").click()
    shows(page, "third 000")
    type_at_top(page, "fourth ")
    page.reload()
    shows(page, "fourth third 000")
    expect(row(page, "README.md").get_by_title("Not saved yet")).to_be_visible()

    type_at_top(page, "fifth ")
    button(page, "Save").click()
    expect(page.get_by_text("Edited, not checked")).to_be_visible()
    expect(page.get_by_role("tab", name="Files")).to_have_attribute("aria-selected", "true")
    zipped = {path: file.data.decode() for path, file in download(page).items()}
    assert "Not checked" in zipped.pop("REPORT.html")
    assert zipped == {**FILES, "README.md": f"fifth fourth third {typed}first {FILES['README.md']}"}

    type_at_top(page, "regret ")
    expect(page.get_by_text("Not saved yet, so").first).to_be_visible()
    page.locator(".st-key-file-more button").click()
    page.get_by_role("menuitem", name="Discard my edits").click()
    expect(editor(page).locator(".ace_content")).not_to_contain_text("regret")
    assert not site.draft("README.md")


def test_the_tree_by_keyboard_and_search_in_2000_files(site, page):
    many = {f"data/part{n // 50}/file{n}.txt": f"row\nvalue {n}\n" for n in range(1995)}
    site.open(page, FILES | many)
    shows(page, "It adds up.")
    assert page.get_by_role("treeitem").count() == 5
    row(page, "README.md").focus()
    for key in ("Home", "s", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    shows(page, "step_0")
    expect(editor(page).locator(".ace_keyword").first).to_have_text("def")
    for key in ("ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect(row(page, "core.py")).to_have_count(0)

    search = page.get_by_role("searchbox", name="Search names and contents")
    search.fill("FILE1994")
    row(page, "data/part39/file1994.txt").click()
    shows(page, "value 1994")
    search.fill("step_77(")
    row(page, "sums/core.py, line 232").click()
    is_marked(page, "step_77")
    search.fill("nowhere at all")
    expect(page.get_by_text("No file has those words.")).to_be_visible()
    page.reload()
    is_marked(page, "step_77")


def test_files_are_made_renamed_locked_uploaded_and_deleted(site, page):
    site.open(
        page, FILES | {"win.txt": b"\xef\xbb\xbfone\r\ntwo\r\n"}, query="tab=Files&file=win.txt"
    )
    shows(page, "two")
    type_at(page, 2, "and\n")
    page.keyboard.press("Control+s")
    until(lambda: site.saved()["win.txt"] == b"\xef\xbb\xbfone\r\nand\r\ntwo\r\n")

    dialog = page.get_by_role("dialog")
    button(page, "New file").click()
    for name, cause in {".env": "holds passwords", "readme.MD": "named README.md already"}.items():
        dialog.get_by_label("Name").fill(name)
        button(dialog, "Create").click()
        expect(dialog).to_contain_text(cause)
    dialog.get_by_label("Name").fill("docs/plan.txt")
    button(dialog, "Create").click()
    is_open(page, "docs/plan.txt")
    type_at_top(page, "a plan")
    button(page, "Lock").click()
    expect(row(page, "plan.txt").get_by_title("Locked")).to_be_visible()

    row(page, "docs").click(button="right")
    page.get_by_role("menuitem", name="Rename").click()
    dialog.get_by_label("New name").fill("papers")
    button(dialog, "Rename").click()
    is_open(page, "papers/plan.txt")
    shows(page, "a plan")
    assert locks.of(site.database, site.run.project_id) == {"papers/plan.txt"}

    button(page, "Upload files").click()
    upload = {"name": "blob.bin", "mimeType": "application/octet-stream", "buffer": b"\0\xff"}
    dialog.locator("input[type=file]").set_input_files(upload)
    button(dialog, "Add to the project").click()
    expect(page.get_by_text("This file is not text")).to_be_visible()
    assert site.saved()["papers/blob.bin"] == b"\0\xff"

    row(page, "papers").press("Delete")
    expect(dialog).to_contain_text("the 2 files in it")
    expect(dialog).to_contain_text("unsaved edits to papers/plan.txt")
    button(dialog, "Delete it").click()
    shows(page, "It adds up.")
    assert site.saved().keys() == {*FILES, "win.txt"}


def test_previews_run_nothing_and_fetch_nothing(site, page):
    picture = io.BytesIO()
    Image.new("RGB", (40, 30), "teal").save(picture, "png")
    far = f"{site.url}/far.png"
    script = "top.document.title='ran'"
    files = {
        "README.md": f'# Sums\n\n<img src=x onerror="{script}">\n\n![far]({far}) ![near](logo.png)',
        "logo.png": picture.getvalue(),
        "mark.svg": f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" '
        f'onload="{script}"><script>{script}</script><image href="{far}"/></svg>',
        "big.txt": "long\n" * 300_000,
    }
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    site.open(page, files)
    shows(page, "Sums")
    page.locator(".st-key-file-preview button").click()
    expect(page.locator(".preview h1")).to_have_text("Sums")
    expect(page.locator(".preview")).to_contain_text("<img src=x")
    expect(page.get_by_alt_text("near")).to_have_js_property("naturalWidth", 40)
    for name, width in {"logo.png": 40, "mark.svg": 9}.items():
        row(page, name).click()
        expect(page.get_by_alt_text(name)).to_have_js_property("naturalWidth", width)
    row(page, "big.txt").click()
    expect(page.get_by_text("too large to show here (1.5 MB)")).to_be_visible()
    assert page.title() != "ran"
    assert far not in asked


def test_findings_lead_to_their_line_and_go_stale_with_an_edit(site, page):
    site.open(page, report=FAILED, query="tab=Report")
    expect(button(page, "Fix this")).to_have_count(2)
    button(page, "sums/cli.py, line 1").click()
    is_marked(page, "print")
    page.get_by_role("tab", name="Checks").click()
    expect(page.get_by_text("In gone.py, line 1")).to_be_visible()
    button(page, "sums/core.py, line 242").click()
    is_marked(page, "total + 80")
    expect(row(page, "core.py").get_by_title("Has problems")).to_be_visible()
    expect(button(page, "Fix this")).to_have_count(1)

    type_at_top(page, "X = 1")
    button(page, "Save").click()
    expect(page.get_by_text("From before your edits")).to_be_visible()
    button(page, "Line 242").click()
    is_marked(page, "total + 80")
    page.get_by_role("tab", name="Checks").click()
    expect(page.get_by_text("from before the latest edits")).to_be_visible()

    page.get_by_role("tab", name="Files").click()
    type_at_top(page, "Y = ")
    page.locator(".st-key-file-check button:visible").click()
    check = until(
        lambda: [
            r for r in runs.of_projects(site.database, [site.run.project_id]) if r.job == "recheck"
        ]
    )[0]
    checked = blobs.get_tree(
        site.database, projects.revision(site.database, check.revision_id).tree
    )
    assert checked["sums/core.py"].data.startswith(b"Y = X = 1def")
    page.wait_for_url(re.compile(f"run={check.id}"))
    is_open(page, "sums/core.py")


def test_two_tabs_lose_nothing(site, page):
    site.open(page, query="tab=Files&file=notes.txt")
    other = page.context.new_page()
    site.visit(other, "tab=Files&file=notes.txt")
    for tab in (page, other):
        shows(tab, "note 12")
    type_at(page, 1, "one ")
    type_at(other, 9, "two ")
    shows(other, "one note 1")
    stored(other)
    # With no click, a tab does not catch up before it types.
    page.keyboard.insert_text("more ")
    shows(page, "two note 9")

    type_at_top(other, "")
    shows(other, "one more note 1")
    page.keyboard.insert_text("left ")
    stored(page)
    other.keyboard.insert_text("right ")
    expect(other.get_by_text("being edited in another tab too")).to_be_visible()
    other.on("dialog", lambda asked: asked.accept())
    other.reload()
    expect(other.locator("code", has_text="right one more note 1")).to_be_visible()
    expect(other.locator("code", has_text="one more left note 1")).to_be_visible()
    button(other, "Keep mine").click()
    stored(other)
    lines = site.draft("notes.txt").split("\n")
    assert (lines[0], lines[8]) == ("right one more note 1", "two note 9")


@pytest.fixture
def slow_model():
    with StandIn(Say("", delay=300)) as server:
        yield server


def test_fix_this_starts_a_run_that_changes_files_under_the_editor(site, page, slow_model):
    choice = ModelChoice(provider="compatible", model=MODEL, base_url=slow_model.base_url())
    site.open(page, report=FAILED, query="tab=Files&file=sums/core.py", choice=choice)
    button(page, "Fix this").click()
    assert slow_model.asked.wait(60)
    run = runs.of_projects(site.database, [site.run.project_id])[0]
    assert run.brief.change.details == "sums/core.py:242: The name `totl` is not defined."

    site.visit(page, "tab=Files&file=notes.txt")
    shows(page, "note 12")
    site.revise({"notes.txt": FILES["notes.txt"].replace("note 12", "repaired")})
    type_at(page, 1, "mine ")
    shows(page, "repaired")
    button(page, "Save").click()
    expect(page.get_by_text("its files cannot be changed just now")).to_be_visible()
    assert site.draft("notes.txt").startswith("mine note 1")

    site.revise({"notes.txt": "theirs " + FILES["notes.txt"].replace("note 12", "again")})
    runs.stop(site.database, run, "cancelled")
    expect(page.locator("code", has_text="theirs note 1")).to_be_visible()
    expect(page.locator("code", has_text="mine note 1")).to_be_visible()
    button(page, "Keep mine").click()
    shows(page, "again")
    button(page, "Save").click()
    until(lambda: re.fullmatch(b"(?s)mine note 1.*again\n", site.saved()["notes.txt"]))


def test_a_plain_box_takes_over_when_ace_is_blocked(site, page):
    page.route("**/component/**/static/**", lambda route: route.abort())
    site.open(page)
    box = page.get_by_role("textbox", name="Text", exact=True)
    expect(box).to_have_value(FILES["README.md"])
    for word in ("one ", "two ", "three "):
        box.press("Control+Home")
        box.press_sequentially(word)
        until(lambda word=word: site.draft("README.md").startswith(word))
    row(page, "notes.txt").click()
    expect(box).to_have_value(FILES["notes.txt"])
    assert site.draft("README.md") == "three two one " + FILES["README.md"]


def test_the_editor_has_the_dashboards_colours(site, page):
    for scheme, colour in {"dark": "rgb(18, 19, 26)", "light": "rgb(251, 251, 254)"}.items():
        page.emulate_media(color_scheme=scheme)
        if scheme == "dark":
            site.open(page)
        expect(page.locator(".stApp")).to_have_css("background-color", colour)
        expect(editor(page).locator(".ace_editor")).to_have_css("background-color", colour)
