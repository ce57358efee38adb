"""Building a list of descriptions in pieces, and labelling what their designs can store."""

import json
import sys
from pathlib import Path

import pytest

from benchmarks import briefs, coverage
from tests.standins import MODEL, StandIn

BRIEFS = [
    {"description": "Berths", "data": ["berths", "moorings"]},
    {"description": "Nothing comes of this", "data": ["flags"]},
    {"description": "Skippers", "data": ["boats", "skippers"]},
]
TABLE = {"name": "Berth", "fields": [{"name": "Name", "type": "text"}]}


@pytest.fixture
def built(monkeypatch, tmp_path):
    """The descriptions that have been built so far."""
    monkeypatch.chdir(tmp_path)
    # `scratch_home` sets these, and they must be put back.
    monkeypatch.setenv("REPOWRIGHT_HOME", str(tmp_path))
    monkeypatch.setenv("REPOWRIGHT_ENVIRONMENT", "false")
    Path("briefs.jsonl").write_text("\n".join(map(json.dumps, BRIEFS)))
    seen = []

    def build(brief, home, options):
        seen.append(brief["description"])
        fails = brief == BRIEFS[1]
        return {
            "brief": brief,
            "kind": "webapp",
            "verdict": "failed" if fails else "runs",
            "seconds": 40.0 * len(seen),
            "phases": {"design": 10.0 * len(seen)} | ({} if fails else {"verify": 25.0}),
            "attempts": [],
            "usage": {"input_tokens": 5, "output_tokens": 5},
            "blueprint": None if fails else {"sign_in": True, "entities": [TABLE]},
        }

    monkeypatch.setattr(briefs, "build", build)
    return seen


def run(module, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["benchmark", *arguments])
        module.main()


def measure(*more):
    run(briefs, "briefs.jsonl", "--results", "out.json", "--kind", "webapp", *more)
    return json.loads(Path("out.json").read_bytes())


def test_pieces_add_up_to_one_result_with_design_and_checks_apart(built):
    first = measure("--resume", "--limit", "2")
    assert (first["built"], first["briefs"]) == (2, 3)
    whole = measure("--resume", "--limit", "2")
    assert measure("--resume") == whole
    assert built == [brief["description"] for brief in BRIEFS]
    assert (whole["runs_or_better"], whole["median_seconds"]) == (2, 80)
    assert (whole["median_design_seconds"], whole["median_verify_seconds"]) == (20, 25)
    assert "120 (design 30, checks 25, runs)" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    ("file", "text", "more", "cause"),
    [
        ("unused", "", ["--model", "other"], "other options (--kind webapp)"),
        ("briefs.jsonl", '"Something else"', [], "other descriptions"),
        ("out.json", "[1", [], "was not written by"),
    ],
)
def test_another_measurement_is_not_resumed(built, capsys, file, text, more, cause):
    measure("--limit", "1")
    Path(file).write_text(text)
    before = Path("out.json").read_bytes()
    with pytest.raises(SystemExit):
        measure("--resume", *more)
    assert cause in capsys.readouterr().err
    assert (len(built), Path("out.json").read_bytes()) == (1, before)


def test_coverage_names_what_is_missing_and_counts_a_failed_build(built):
    measure()
    with StandIn('{"covered": [1, 4, 4, 99]}') as server:
        labeller = ["--provider", "compatible", "--base-url", server.base_url(), "--model", MODEL]
        run(coverage, "out.json", "--results", "covered.json", *labeller)
    found = json.loads(Path("covered.json").read_bytes())
    assert [each["missing"] for each in found["briefs"]] == [["moorings"], ["flags"], ["boats"]]
    assert "2 of 5, or 40%" in Path("covered.svg").read_text()
