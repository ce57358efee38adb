"""From a description to a checked Python project, with a scripted model and the real checks."""

import asyncio
import subprocess

import pytest

from engine import public
from engine.runs import open_runs
from tests.driving import COMMAND, as_json, repowright
from tests.standins import MODEL, Say, StandIn
from tests.tally import BRIEF, TESTS, WRONG_CORE, Cast, edit

FIX = edit("tally/core.py", "    return sum(numbers) / 2", "    return sum(numbers) / len(numbers)")
DISPUTE = Say(
    calls=[
        ("dispute", {"test": "test_r2_averages", "reason": "The mean of 1, 2 and 6 is 3."}),
        ("finish", {"summary": "The test is wrong."}),
    ]
)
WRONG_TESTS = TESTS.replace("6]) == 3", "6]) == 4")


def build(cast, **options):
    with StandIn(cast) as server:
        return public.build(BRIEF, model=MODEL, base_url=server.base_url(), **options)


def flags(server):
    return ("--provider", "compatible", "--model", MODEL, "--base-url", server.base_url())


def statuses(outcome):
    return [need.status for need in outcome.requirements]


def test_a_bug_is_found_by_qa_repaired_with_the_tools_and_verified():
    look = Say(calls=[("python", {"code": "from tally.core import mean; mean([3, 3, 3])"})])
    cast = Cast(WRONG_CORE, repair=[look, FIX])
    with StandIn(cast) as server:
        done = repowright(
            *("build", "--description", BRIEF, "--requirement", "finds their mean"),
            *("--domain", "cli", "--name", "tally", "--verbose", *flags(server)),
        )
    assert (done.returncode, "verified" in done.stdout) == (0, True), done.stdout + done.stderr
    assert "Kind: Python project" in done.stderr
    assert "First attempt: runs, with 1 of 2 requirements proven." in done.stderr
    assert "repair: python" in done.stderr
    assert "\n    4.5" in done.stderr
    assert "- finds their mean" in cast.prompts["planner"][0]
    status, again = as_json("verify", "generated/tally")
    assert (status, again["kind"], again["verdict"]) == (0, "python", "verified")


@pytest.mark.full
def test_a_wrong_test_is_disputed_and_the_report_says_so():
    ruling = edit(
        "tests/test_acceptance.py",
        "    assert mean([1, 2, 6]) == 4",
        "    assert mean([1, 2, 6]) == 3",
    )
    cast = Cast(tests=WRONG_TESTS, repair=[DISPUTE], referee=[ruling])
    outcome = build(cast)
    assert outcome.verdict == "verified"
    assert any("disputed test_r2_averages. QA agreed" in note for note in outcome.notes)
    assert "len(numbers)" not in cast.prompts["referee"][0]


@pytest.mark.full
def test_a_test_that_qa_keeps_caps_the_verdict_and_ships_marked():
    cast = Cast(tests=WRONG_TESTS, repair=[DISPUTE], referee=["The test is right."])
    outcome = build(cast)
    assert (outcome.verdict, statuses(outcome)) == ("runs", ["proven", "failed"])
    assert len(cast.prompts["referee"]) == 1
    assert any("QA kept the test" in note for note in outcome.notes)
    assert "xfail" in (outcome.directory / "tests/test_acceptance.py").read_text()


@pytest.mark.full
def test_a_test_that_proves_nothing_goes_back_to_qa_once():
    weak = TESTS.replace("mean([1, 2, 6]) == 3", "callable(mean)")
    stronger = "    assert callable(mean)\n\n\ndef test_r2_value():\n    assert mean([2, 4]) == 3"
    cast = Cast(tests=weak)
    cast.replies["qa"].append(
        edit("tests/test_acceptance.py", "    assert callable(mean)", stronger)
    )
    assert statuses(build(cast, rounds=0)) == ["proven", "unproven"]
    cast.prompts["qa"].clear()
    assert build(cast).verdict == "verified"


def test_with_no_description_it_asks_and_without_tests_it_is_unchecked():
    cast = Cast()
    with StandIn(cast) as server:
        command = [COMMAND, "build", "--no-test", *flags(server)]
        done = subprocess.run(
            command, input=b"\xef\xbb\xbfSum it\r\n", capture_output=True, check=False
        )
    assert b"What do you want to build?" in done.stderr
    assert (done.returncode, cast.prompts["qa"]) == (3, []), done.stdout
    assert cast.prompts["planner"][0].endswith("Sum it")


def test_async_code_gets_events_in_its_loop_and_can_cancel(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    cast = Cast(planner=[Say("{}", delay=300), Cast().replies["planner"][0]])

    async def scenario(server):
        options = {"name": "tally", "model": MODEL, "base_url": server.base_url()}
        kinds = []

        async def on_event(event):
            kinds.append(event.kind)

        first = asyncio.create_task(public.build_async(BRIEF, on_event=on_event, **options))
        while not first.done() and not ("kind" in kinds and cast.prompts["planner"]):
            await asyncio.sleep(0.05)
        first.cancel()
        with pytest.raises(asyncio.CancelledError):
            await first
        with open_runs() as runs:
            assert runs.named("tally").run.state == "cancelled"
        with pytest.raises(public.InputError, match="domain 'desktop'"):
            await public.build_async(BRIEF, domain="desktop", **options)
        return await public.build_async(resume=True, **options)

    with StandIn(cast) as server:
        outcome = asyncio.run(scenario(server))
    assert (outcome.kind, outcome.verdict) == ("python", "unchecked")
    assert len(cast.prompts["triage"]) == 1
