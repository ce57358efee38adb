"""The downloads, in real Chromium."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from engine.deliver.archive import unpack
from tests.doors.dashboard.driving import NO_SANDBOX, download
from tests.doors.dashboard.editor.driving import FILES, button, messages
from tests.driving import ROOT, as_json, until
from tests.standins import MODEL, StandIn
from tests.tally import BRIEF, Cast, role_of

pytestmark = pytest.mark.full


def test_downloads_are_made_on_a_click_and_work_every_time(site, page):
    heard = messages(page)
    leftovers = {".env": "KEY=secret\n", "sums/__pycache__/core.pyc": b"\0", "data.sqlite3": b"\0"}
    site.open(page, FILES | leftovers | {"blob.bin": b"\0\1"}, query="tab=Files&file=blob.bin")
    fetched = []
    page.on("download", lambda started: fetched.append(started))
    for _ in range(3):
        for name in ("Download ZIP", "Download"):
            button(page, name).click()
    until(lambda: page.wait_for_timeout(50) or len(fetched) == 6)
    contents = {}
    for one in fetched:
        contents.setdefault(Path(one.suggested_filename).suffix, set()).add(one.path().read_bytes())
    assert contents[".bin"] == {b"\0\1"}
    [zipped] = contents[".zip"]
    assert unpack(zipped).keys() == {*FILES, "blob.bin", "REPORT.html"}
    expect(page.get_by_text("This file is not text")).to_be_visible()
    elements = [message.delta.new_element for message in heard]
    offered = [one.download_button for one in elements if one.HasField("download_button")]
    assert offered
    assert all(one.deferred_file_id and not one.url for one in offered)


def recorded_site(request):
    exchange = json.loads((ROOT / "tests/fixtures/replies/agents/game-2048.json").read_bytes())
    if (role := role_of(request)) != "writer":
        return exchange[role]
    return exchange[role][request.text.partition("# Write these\n## ")[2].split()[0]]


@pytest.mark.parametrize("kind", ["python", "site"])
def test_the_zip_passes_its_checks_in_a_clean_folder(site, page, kind):
    """A site's checks open its pages in a browser, where a blank one fails."""
    brief, model = (BRIEF, Cast()) if kind == "python" else ("a 2048 game", recorded_site)
    with StandIn(model) as server:
        choice = ("--model", MODEL, "--base-url", server.base_url())
        _, built = as_json("build", brief, *choice, REPOWRIGHT_HOME=str(site.home), **NO_SANDBOX)
    page.goto(f"{site.url}/project?run={built['run']}&tab=Files")
    for path, file in download(page).items():
        target = Path("clean", path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.data)
        target.chmod(0o755 if file.executable else 0o644)
    status, checked = as_json("verify", "clean")
    assert (status, checked["kind"]) == (0, kind), checked
    assert checked["commands"]["start"] in Path("clean/README.md").read_text()
