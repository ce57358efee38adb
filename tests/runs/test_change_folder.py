"""A change to a project in a folder."""

import asyncio
from pathlib import Path

import pytest

from engine import public
from engine.core.tree import File
from engine.deliver import folder
from engine.deliver.archive import unpack
from engine.pipeline.work import Work
from engine.runs import blocking, open_runs
from tests.apps import tree_of
from tests.changes import CORE_PATH, Script, by_hand, imported, largest, marked, tally, write_out
from tests.standins import MODEL, StandIn


@pytest.fixture(autouse=True)
def scripted_checks(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    monkeypatch.setattr(Work, "check", marked)


def files(**texts):
    return {path.replace("__", "/"): File(text.encode()) for path, text in texts.items()}


def test_an_update_touches_only_what_differs_and_nothing_that_is_not_ours():
    root, outside = Path("project"), Path("outside")
    before = files(same="1", edit="1", busy="1", busy_gone="1", old__gone="1", swap="1")
    after = files(same="1", edit="2", busy="2", new__file="2", taken="2", link__x="2", swap__in="2")
    after |= {".env": File(b"2"), "data.db": File(b"2"), "run": File(b"#!", executable=True)}
    write_out(before | files(same="mine", busy="mine", busy_gone="mine", taken="mine"), root)
    (root / "edit").chmod(0o600)
    outside.mkdir()
    (root / "link").symlink_to(outside.absolute())
    changed, refused = folder.update(root, before, after)
    assert changed == ["edit", "new/file", "old/gone", "run", "swap", "swap/in"]
    assert sorted(refused) == [".env", "busy", "busy_gone", "data.db", "link/x", "taken"]
    assert {(root / name).read_text() for name in ("same", "busy", "busy_gone", "taken")} == {
        "mine"
    }
    assert ((root / "edit").read_text(), (root / "edit").stat().st_mode & 0o777) == ("2", 0o600)
    assert (root / "run").stat().st_mode & 0o100
    assert not [*outside.iterdir(), *root.glob("old"), *root.glob(".*")]


@pytest.mark.full
def test_a_delivered_folder_is_changed_as_it_stands_and_can_be_undone():
    root = Path("out/tally")
    with open_runs() as runs:
        run = imported(runs, tally(), "tally")
        runs.hand_over(run, Path("out").absolute(), print)
        (root / ".env").write_text("SECRET=marked-secret")
        (root / "NOTES.md").write_text("Mine.")
        (root / CORE_PATH).write_text(mine := (root / CORE_PATH).read_text() + "# Mine.\n")
        replies = largest()

        def meanwhile():
            (root / "README.md").write_text("Edited meanwhile.")
            return largest()["writer"]

        with StandIn(Script(**replies | {"writer": meanwhile})) as server:
            options = {"model": MODEL, "base_url": server.base_url()}
            outcome = asyncio.run(public.change_async(root, "Find the largest", **options))
        assert (outcome.name, outcome.verdict) == ("tally", "verified")
        assert (CORE_PATH in outcome.changed, outcome.conflicts) == (True, ("README.md",))
        assert (root / "README.md").read_text() == "Edited meanwhile."
        assert all(text in (root / CORE_PATH).read_text() for text in ("# Mine.", "def largest"))
        assert "It finds the largest." in (root / "REPORT.html").read_text()
        packed = unpack(outcome.zip.read_bytes())
        assert packed[CORE_PATH].data == (root / CORE_PATH).read_bytes()
        assert ("NOTES.md" in packed, ".env" in packed) == (True, False)
        assert not any("marked-secret" in request.text for request in server.requests)

        assert CORE_PATH in blocking.undo(root).changed
        assert (root / CORE_PATH).read_text() == mine
        with pytest.raises(public.InputError, match="no change to undo"):
            blocking.undo(root)

        # What was done in the dashboard since is not buried.
        edited = by_hand(runs, run, CORE_PATH, "def total", "# There.\ndef total")
        with StandIn(Script(**replies)) as server:
            again = public.change(root, "Find the largest", model=MODEL, base_url=server.base_url())
        assert (again.name, runs.view(run.id).revision) == ("tally-2", edited)


@pytest.mark.full
def test_an_unknown_web_app_loses_no_data_unasked_and_pays_once():
    root = Path("shop")
    write_out(tree_of("shop"), root)
    (root / "app/database/app.sqlite3").write_bytes(b"rows")
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    design = {"entities": {"enquiry": {"fields": {"email": None}}}}
    with StandIn(Script(design={"summary": "No emails.", "design": design})) as server:
        options = {"model": MODEL, "base_url": server.base_url()}
        refused = public.change(root, "Drop the email", **options)
        assert (refused.state, refused.verdict, refused.changed) == ("cancelled", None, ())
        assert all(word in refused.error for word in ("mail", "--allow-data-loss"))
        assert all(path.read_bytes() == data for path, data in before.items())
        done = public.change(root, "Drop the email", allow_data_loss=True, **options)
    assert (done.run, done.verdict, done.zip) == (refused.run, "verified", None)
    assert sum("You change the design" in request.text for request in server.requests) == 1
    differing = {path for path, data in before.items() if path.read_bytes() != data}
    added = {root / path for path in done.changed} - differing
    assert [path.parent.name for path in added] == ["versions"]
    assert not [*Path().glob(".shop*"), *root.glob("REPORT*")]
