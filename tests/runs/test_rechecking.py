"""A result that is carried over never becomes a verdict. Marks in the files fail the checks."""

from contextlib import closing, nullcontext

import pytest

from engine import public, verify
from engine.agents import designer
from engine.core.cancel import CancelToken
from engine.core.report import Report
from engine.deliver.archive import unpack
from engine.pipeline import teamwork
from engine.pipeline.beginnings import Beginnings
from engine.runs import Runs, open_runs
from engine.stacks.webapp.checks import STEPS
from engine.stacks.webapp.frame import COMMANDS
from engine.store import projects
from engine.store.database import open_database
from engine.verify import running
from engine.verify.rechecking import carrying
from engine.verify.spared import NOTHING
from engine.verify.trial import Failed
from tests.apps import blueprint_of, tree_of
from tests.runs.seeding import begin, finish
from tests.runs.test_team import CART, CHECKOUT, Team, files_by
from tests.standins import MODEL, StandIn
from tests.tally import edit

NAMES = {step.name for step in STEPS}


@pytest.fixture
def checks(monkeypatch):
    """The names of those that ran, for each tree. The real scheduler runs them."""
    ran = []

    def check_tree(tree, *, settings, notify, spared=NOTHING, **_):
        def act(trial):
            ran[-1].add(trial.name)
            if trial.name == "pages" and (left := tree[CART].data.count(b"BROKEN")):
                raise Failed(*(f"The cart is broken in way {'abc'[n]}." for n in range(left)))

        ran.append(set())
        checking = running.Checking(tree, settings, notify, CancelToken(), spared=spared)
        checking.run(STEPS, lambda _: dict.fromkeys(NAMES, act))
        checks = [
            check.model_copy(
                update={
                    "findings": tuple(f.model_copy(update={"path": CART}) for f in check.findings)
                }
            )
            for check in checking.checks
        ]
        return checking.evidence(Report(checks=checks, commands=COMMANDS))

    monkeypatch.setattr(verify, "check_tree", check_tree)
    monkeypatch.setattr(carrying, "check_tree", check_tree)
    monkeypatch.setattr(running, "open_sandbox", lambda *_, **__: nullcontext())
    monkeypatch.setattr(Beginnings, "begin_install", lambda *_: None)
    monkeypatch.setattr(running, "require_room", lambda *_: None)
    return ran


def test_a_quick_check_gives_findings_but_only_a_full_one_a_verdict(checks, settings):
    database = open_database(settings)
    with closing(Runs(settings)) as runs:
        project = projects.create(database, "local", "shop", "webapp")
        first = finish(database, begin(database, project), tree_of("shop"))

        def check(path=None, added=""):
            if path:
                newest = runs.view(first.id).revision.id
                runs.keep_draft(newest, path, runs.read(newest, path).decode() + added)
                runs.save_drafts(newest)
            run = runs.wait(runs.check_again(first.id, quick=True).id, lambda _: None)
            view = runs.view(first.id)
            return run, view, runs.editor.rechecked(view)

        assert check()[1].status == "runs"
        run, view, quick = check(CART, "// BROKEN\n")
        assert NAMES - checks[-1] == set(quick.carried) == {"tests", "api", "access", "inputs"}
        assert [check.name for check in quick.ran if check.status == "failed"] == ["pages"]

        runs.library.restore(first.revision_id)
        check()
        run, view, quick = check("README.md", "More.\n")
        assert (checks[-1], quick.ran) == (set(), [])
        assert (run.report, run.verdict, view.status) == (None, "unchecked", "edited")
        assert view.revision.verdict is None
        assert b"It installs" not in unpack(runs.zip(view.revision.id))["REPORT.html"].data

        # It goes on from the last quick check. With nothing edited since, it is a full one.
        assert check("Dockerfile", "\n")[2].carried
        run, view, quick = check()
        assert (checks[-1], view.status, quick) == (NAMES, "runs", None)
        assert check(CHECKOUT, "\n")[1].status == "runs"


@pytest.mark.full
@pytest.mark.parametrize("ending", ["mended", "stuck"])
def test_repair_carries_results_only_between_rounds(checks, monkeypatch, ending):
    monkeypatch.setattr(designer, "design_app", lambda *_: blueprint_of("shop"))
    carried = []
    monkeypatch.setattr(teamwork._Mending, "_take_out", lambda m, _: carried.extend(m.base.carried))
    marks = [f"// BROKEN {n}" for n in range(3)]
    edits = [edit(CART, mark, "") for mark in marks[: 3 if ending == "mended" else 2]]
    team = Team(frontend=[files_by("frontend", cart="\n".join([*marks, ""])), *edits, "No more."])
    with StandIn(team) as server:
        outcome = public.build(
            "A shop", kind="webapp", model=MODEL, base_url=server.base_url(), rounds=5
        )
    assert [NAMES - each for each in checks] == [
        set(),
        set(),
        {"tests", "api", "access", "inputs"},
        set(),
    ]
    assert carried == []
    assert outcome.verdict == ("runs" if ending == "mended" else "failed")
    assert [check.name for check in outcome.checks] == [step.name for step in STEPS]
    assert "skipped" not in {check.status for check in outcome.checks}
    with open_runs() as runs:
        assert "were carried over" in runs.progress(outcome.run).rounds[2]
