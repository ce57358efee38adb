"""A change from its request to its verdict. The model and the checks are scripted."""

from contextlib import closing

import pytest

from engine.core.errors import InputError, NotFoundError
from engine.core.models import ModelChoice
from engine.core.settings import load_settings
from engine.core.tree import File
from engine.pipeline.work import Work
from engine.runs import Request, Runs, open_runs
from engine.stacks.python.manifests import LOCK_PATH
from tests.apps import tree_of
from tests.changes import (
    CORE_PATH,
    Script,
    by_hand,
    cafe,
    finish,
    imported,
    largest,
    marked,
    model_at,
    tally,
    text_of,
)
from tests.standins import Fail, StandIn
from tests.tally import edit, file

CHECKOUT = "app/backend/server/features/checkout.py"
PRODUCT = "app/backend/server/models/product.py"
RESTOCK = "app/backend/server/features/restock.py"


@pytest.fixture
def checked(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    trees = []
    monkeypatch.setattr(Work, "check", lambda *given, **_: trees.append(given[1]) or marked(*given))
    return trees


@pytest.fixture
def runs(checked):
    with open_runs() as opened:
        yield opened


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def ask(runs, script):
    with StandIn(script) as server:

        def ask(run, text, **options):
            return finish(runs, runs.changes.start(run.id, text, model_at(server, **options)))

        yield ask


def last(runs, run):
    return runs.changes.conversation(run.id)[-1]


def test_a_change_keeps_edits_shows_its_conflict_and_can_be_undone(runs, ask, script, checked):
    first = imported(runs, tally())
    by_hand(runs, first, CORE_PATH, "def mean", "# Mine.\ndef mean")
    by_hand(runs, first, "README.md", "Sums numbers.", "My own words.")
    before = by_hand(runs, first, "README.md", "scripts/test", "scripts/test  # A line of mine.")
    runs.keep_draft(before.id, "tally/__main__.py", "# unsaved\n")
    script.then(**largest())
    run = ask(first, "Also find the largest")
    assert (run.error, run.verdict, len(run.report.requirements)) == (None, "verified", 3)
    assert "# Mine." in script.prompts["writer"][0]
    assert all(text in text_of(runs, run, CORE_PATH) for text in ("# Mine.", "def largest"))
    said = last(runs, run)
    assert said.summary == "It now finds the largest number."
    assert (said.can_undo, said.edited_since, said.lost) == (True, False, ())
    assert CORE_PATH in said.files
    assert not {LOCK_PATH, "tally/__main__.py"} & set(said.files)
    assert list(runs.drafts(run.revision_id)) == ["tally/__main__.py"]
    (conflict,) = runs.changes.conflicts(run.id)
    assert (conflict.places[0].mine, conflict.places[0].new) == ("My own words.", "Sums and more.")
    assert "README.md" in run.report.notes[0]

    assert runs.library.undo(run.id).tree == before.tree
    assert (last(runs, run).undone, runs.changes.conflicts(run.id)) == (True, [])
    runs.library.restore(run.revision_id)
    runs.changes.resolve(run.id, "README.md", take_new=True)
    readme = text_of(runs, run, "README.md")
    assert ["Sums and more." in readme, "A line of mine." in readme] == [True, True]
    assert (runs.changes.conflicts(run.id), last(runs, run).edited_since) == ([], True)

    # With no model named, the project's last one is asked.
    view, checks = runs.view(run.id), len(checked)
    script.then(plan={"summary": "It does that already."})
    idle = finish(runs, runs.changes.start(run.id, "Sum numbers", Request()))
    assert last(runs, idle).summary.startswith("Nothing was changed.")
    assert "- Also find the largest" in script.prompts["plan"][-1]
    after = runs.view(run.id)
    assert (after.revision, after.status, len(checked)) == (view.revision, view.status, checks)

    for text, cause in ((" ?", "empty"), ("x" * 10_001, "limit is 10,000"), ("a\0", "not text")):
        with pytest.raises(InputError, match=cause):
            runs.changes.start(run.id, text, Request())
    hosted = Request(choice=ModelChoice(provider="openai"))
    assert runs.changes.model(run.id, hosted) == (hosted.choice, True)
    with closing(Runs(load_settings(), owner="other")) as other, pytest.raises(NotFoundError):
        other.changes.conversation(run.id)


@pytest.mark.full
def test_a_lock_holds_against_the_frame_and_against_repair(runs, ask, script):
    first = imported(runs, tally())
    readme, main = (text_of(runs, first, path) for path in ("README.md", "tally/__main__.py"))
    for path in ("README.md", "tally/__main__.py"):
        runs.editor.set_locked(first.project_id, path, True)
    script.then(**largest("  # BROKEN"))
    script.then(repair=[edit("tally/__main__.py", "import sys", "import sys  # here")])
    script.then(
        repair=[edit(CORE_PATH, "    return max(numbers)  # BROKEN", "    return max(numbers)")]
    )
    run = ask(first, "Also find the largest")
    assert run.verdict == "verified"
    assert [text_of(runs, run, path) for path in ("README.md", "tally/__main__.py")] == [
        readme,
        main,
    ]
    assert "You locked" in runs.changes.conflicts(run.id)[0].why
    revision = runs.view(run.id).revision
    runs.changes.resolve(run.id, "README.md", take_new=False)
    assert (runs.changes.conflicts(run.id), runs.view(run.id).revision) == ([], revision)


@pytest.mark.full
@pytest.mark.parametrize("stopped_in", ["writer", "repair"])
def test_an_edit_saved_while_the_run_is_stopped_survives(runs, ask, script, stopped_in):
    first = imported(runs, tally())
    script.then(**{stopped_in: Fail(401)}).then(**largest("  # BROKEN"))
    script.then(
        repair=edit(CORE_PATH, "    return max(numbers)  # BROKEN", "    return max(numbers)")
    )
    run = ask(first, "Also find the largest")
    assert run.error
    by_hand(runs, run, CORE_PATH, "/ len(numbers)", "/ len(numbers)  # Mine.")
    runs.resume(run.id, Request())
    run = finish(runs, run)
    code = text_of(runs, run, CORE_PATH)
    assert ("# Mine." in code, "def largest" in code, "BROKEN" in code) == (True, True, False)
    assert (run.verdict, runs.view(run.id).checked_by.id) == ("verified", run.id)
    assert len(script.prompts["plan"]) == 1


@pytest.mark.full
def test_a_lost_proof_is_said_once_and_not_repaired_by_later_changes(runs, ask, script):
    script.then(**largest("  # FAILS R2"))
    run = ask(imported(runs, tally()), "Also find the largest", repair_rounds=0)
    lost = "“It averages.” was proven before this change, and now fails its test."
    assert (run.verdict, run.report.notes[0], last(runs, run).lost) == ("runs", lost, (lost,))
    script.then(plan={"summary": "A new title.", "design": {"title": "Totals"}})
    run = ask(run, "Call it Totals")
    assert (last(runs, run).lost, "repair" in script.prompts) == ((), False)
    assert runs.view(run.id).project.title == "Totals"
    assert [said.can_undo for said in runs.changes.conversation(run.id)] == [False, True]


@pytest.mark.full
def test_in_an_imported_site_only_what_the_change_broke_is_repaired(runs, ask, script):
    first = imported(runs, cafe() | {"old.css": File(b"/* BROKEN */\n")})
    script.then(writer=edit("index.html", "<p>Open daily.</p>", "<p>BROKEN on Sundays.</p>"))
    script.then(writer=edit("index.html", "<p>BROKEN on Sundays.</p>", "<p>Shut on Sundays.</p>"))
    run = ask(first, "Say that we are shut on Sundays")
    assert "Shut on Sundays." in text_of(runs, run, "index.html")
    assert (last(runs, run).files, len(script.prompts["writer"])) == (("index.html",), 2)
    assert "old.css: It is broken" not in script.prompts["writer"][1]


def migrations(runs, run):
    revision = runs.view(run.id).revision.id
    return {p: runs.read(revision, p) for p in runs.paths(revision) if "/versions/0" in p}


@pytest.mark.full
def test_a_web_app_asks_before_dropping_data_and_its_repair_buries_nothing(runs, ask, script):
    first = imported(runs, tree_of("shop"))
    by_hand(runs, first, PRODUCT, "\nclass ", "\n# Mine.\nclass ")
    revision, earlier = runs.view(first.id).revision, migrations(runs, first)
    drop = {
        "summary": "No emails.",
        "design": {"entities": {"enquiry": {"fields": {"email": None}}}},
    }
    script.then(design=[drop, drop])
    run = ask(first, "Drop the email of enquiries")
    assert (run.question.sort, "mail" in run.question.data["losses"][0]) == ("drop", True)
    runs.answer(run.id, False)
    assert finish(runs, run).finished
    assert (runs.view(run.id).revision, last(runs, run).after_id) == (revision, None)
    run = ask(first, "Drop the email of enquiries")
    runs.answer(run.id, True)
    assert finish(runs, run).verdict == "verified"
    assert len(script.prompts["design"]) == 2

    # A new action that cannot be mended goes, and the new field stays.
    action = {"name": "Restock", "entity": "product", "description": "Adds ten to the stock."}
    fields = {"product": {"fields": {"colour": {"type": "text"}}}}
    design = {"entities": fields, "actions": {"restock": action}}
    code = (
        text_of(runs, run, CHECKOUT).replace("checkout", "restock").replace("Checkout", "Restock")
    )
    script.then(design={"summary": "Colours.", "design": design})
    script.then(backend=[file(RESTOCK, f"{code}# BROKEN\n")] * 8)
    run = ask(run, "Add a colour, and restocking", repair_rounds=0)
    now = migrations(runs, run)
    assert (run.verdict, len(now), earlier.items() <= now.items()) == ("runs", 3, True)
    assert all(word in text_of(runs, run, PRODUCT) for word in ("# Mine.", "colour"))
    assert "“Restock” was taken out: its code could not" in last(runs, run).unmet[0]
    assert RESTOCK not in runs.paths(run.revision_id)
    assert runs.progress(run.id).look

    # A feature that worked before is never taken out.
    script.replies.clear()
    order = {"role": "backend", "do": "Tidy it.", "files": [CHECKOUT]}
    script.then(design={"summary": "Tidier.", "orders": [order]})
    script.then(backend=file(CHECKOUT, text_of(runs, run, CHECKOUT) + "# BROKEN\n"))
    run = ask(run, "Tidy the checkout", repair_rounds=1)
    assert (run.verdict, CHECKOUT in runs.paths(run.revision_id)) == ("failed", True)
    assert (last(runs, run).files, len(last(runs, run).lost)) == ((CHECKOUT,), 5)


@pytest.mark.full
def test_lines_that_both_sides_added_stay_until_the_user_decides(runs, ask, script):
    first = imported(runs, tally())
    script.then(writer=Fail(401)).then(**largest())
    run = ask(first, "Also find the largest")
    by_hand(runs, run, CORE_PATH, "def total", "LIMIT = 9\n\n\ndef total")
    runs.resume(run.id, Request())
    finish(runs, run)
    (conflict,) = runs.changes.conflicts(run.id)
    assert (conflict.both_kept, conflict.places[0].mine.strip()) == (True, "LIMIT = 9")
    runs.changes.resolve(run.id, CORE_PATH, take_new=True)
    assert [text_of(runs, run, CORE_PATH).count(word) for word in ("LIMIT", "largest")] == [0, 1]
