"""The repair loop's rules. The checks are scripted: a line `# fault: X` in the code is one."""

import json
import re
from contextlib import closing

import pytest

from engine.core.errors import ConflictError
from engine.core.models import ModelChoice
from engine.core.report import Check, Commands, Finding, Report
from engine.core.settings import load_settings
from engine.pipeline.work import Work
from engine.runs import Request, Runs, open_runs
from tests.standins import MODEL, Fail, StandIn
from tests.tally import BRIEF, CORE, PLAN, Cast, file


@pytest.fixture(autouse=True)
def checked(monkeypatch):
    """The faults of each tree that was checked."""
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    seen = []

    def check(_work, tree, _kind, **_options):
        seen.append(faults := re.findall(r"# fault: (\w+)", tree["tally/core.py"].data.decode()))
        findings = [Finding(path="tally/core.py", message=f"{fault} is wrong") for fault in faults]
        status = "failed" if faults else "passed"
        checks = [Check(name="tests", title="Tests", status=status, findings=findings)]
        return Report(checks=checks, commands=Commands(setup="", start="", test="")), ()

    monkeypatch.setattr(Work, "check", check)
    return seen


@pytest.fixture
def runs():
    with open_runs() as opened:
        yield opened


def core(*faults):
    return "".join(f"# fault: {fault}\n" for fault in faults) + CORE


def rewritten(*faults):
    return file("tally/core.py", core(*faults)) + "It is fixed now."


def asking(server, **options):
    choice = ModelChoice(provider="compatible", model=MODEL, base_url=server.base_url())
    return Request(description=BRIEF, choice=choice, **options)


def finish(runs, run):
    return runs.wait(run.id, lambda event: None)


def build(runs, cast, **options):
    with StandIn(cast) as server:
        return finish(runs, runs.start(asking(server, **options)))


def shipped(runs, run):
    assert runs.view(run.id).checked_by.id == run.id
    return runs.read(run.revision_id, "tally/core.py").decode()


def test_repair_gets_all_findings_at_once_and_each_improvement_is_a_revision(runs):
    cast = Cast(core("alpha", "beta"), repair=[rewritten("beta"), rewritten()])
    run = build(runs, cast)
    assert (run.verdict, shipped(runs, run)) == ("runs", CORE)
    assert all(f"{fault} is wrong" in cast.prompts["repair"][0] for fault in ("alpha", "beta"))
    assert runs.view(run.id).revision.number == 3
    assert (run.brief.kind, run.brief.inferred) == ("python", True)


def test_a_worse_attempt_is_undone_and_a_claim_counts_for_nothing(runs):
    cast = Cast(core("alpha"), repair=[rewritten("beta", "gamma")])
    run = build(runs, cast, repair_rounds=2)
    assert (run.verdict, shipped(runs, run)) == ("failed", core("alpha"))
    assert "# fault: alpha" in cast.prompts["repair"][1]
    assert "was undone" in cast.prompts["repair"][1]
    assert "limit of rounds, which is 2" in run.report.notes[-1]


def test_a_cycle_is_nudged_once_and_then_stopped_with_the_best_kept(runs, checked):
    cast = Cast(core("alpha"), repair=[rewritten("beta"), rewritten("alpha")] * 10)
    run = build(runs, cast, repair_rounds=20)
    assert ["seems stuck" in prompt for prompt in cast.prompts["repair"]] == [False, False, True]
    assert "stuck, and stopped in round 3: it went back" in run.report.notes[-1]
    assert (shipped(runs, run), checked) == (core("alpha"), [["alpha"], ["beta"]])


def test_a_model_that_returns_the_same_file_is_stopped_early(runs):
    run = build(runs, Cast(core("alpha"), repair=[rewritten("alpha")]), repair_rounds=20)
    assert "stuck, and stopped in round 1" in run.report.notes[-1]


def test_no_rounds_means_no_repair(runs):
    cast = Cast(core("alpha"))
    assert build(runs, cast, repair_rounds=0).verdict == "failed"
    assert cast.prompts["repair"] == []


def test_a_resumed_repair_repeats_no_call_and_no_check(runs, checked):
    cast = Cast(core("alpha", "beta"), repair=[rewritten("beta"), Fail(401), rewritten()])
    with StandIn(cast) as server:
        run = finish(runs, runs.start(asking(server)))
        assert run.error
        assert (run.needs_model, shipped(runs, run)) == (True, core("beta"))
        asked = len(server.requests)
        runs.resume(run.id, Request())
        run = finish(runs, run)
    assert (run.verdict, len(server.requests) - asked, len(checked)) == ("runs", 1, 3)
    assert runs.view(run.id).revision.number == 3


def test_a_resumed_repair_does_not_bury_an_edit(runs):
    with StandIn(Cast(core("alpha"), repair=[Fail(401), rewritten()])) as server:
        run = finish(runs, runs.start(asking(server, name="tally")))
        runs.keep_draft(run.revision_id, "tally/core.py", core("mine"))
        edited = runs.save_drafts(run.revision_id)
        runs.resume(run.id, Request())
        assert "edited since" in finish(runs, run).report.notes[-1]
        assert runs.view(run.id).revision == edited
        with pytest.raises(ConflictError, match="has edits"):
            runs.start(asking(server, name="tally"))


def test_a_cure_is_recalled_in_the_same_owners_later_runs_only():
    def recalled(owner):
        cast = Cast(core("alpha"), repair=[rewritten()])
        with closing(Runs(load_settings(), owner=owner)) as runs:
            build(runs, cast)
        return "“alpha is wrong” was cured by" in cast.prompts["repair"][0]

    assert [recalled(owner) for owner in ("ann", "bob", "ann")] == [False, False, True]


def test_qa_never_sees_the_code_and_independent_files_are_written_at_once(runs):
    extra = [{"path": f"tally/part{number}.py"} for number in range(4)]
    cast = Cast(planner=[json.dumps(PLAN | {"files": [*PLAN["files"], *extra]})])
    cast.files |= {entry["path"]: "SIZE = 1\n" for entry in extra}
    with StandIn(cast, latency=0.5) as server:
        finish(runs, runs.start(asking(server, kind="python")))
    assert server.peak > 2
    assert (len(cast.prompts["writer"]), cast.prompts["triage"]) == (6, [])
    assert "total(numbers) -> float" in cast.prompts["qa"][0]
    assert "return sum" not in cast.prompts["qa"][0]


def test_a_stack_that_cannot_be_built_is_named(runs):
    run = build(runs, Cast(triage=['{"kind": "python", "other_stack": "Rust"}']))
    sentence = "Repowright cannot build with Rust. This is a Python project instead."
    assert sentence in [event.text for event in runs.events(run.id) if event.kind == "notice"]
    assert (
        sentence in json.loads(runs.read(run.revision_id, "design/blueprint.json"))["undelivered"]
    )
