"""Builds every description of a JSON Lines file, each in a new process."""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.product import COMMAND, scratch_home
from benchmarks.results import Bar, Panel, add_results_option, bars_of, write_json, write_results
from engine.core.brief import checked_description
from engine.core.errors import InputError
from engine.core.text import decode
from engine.runs import open_runs

_GOOD = ("runs", "verified")
_WRONG_CALL = 2
_PHASES = {
    "design": "design",
    "frame": "frame",
    "build": "agents",
    "verify": "checks",
    "deliver": "delivery",
}
_APART = ("design", "verify")


def read_briefs(path: Path) -> list[dict[str, Any]]:
    """Each line is a string, or an object with a `description` and perhaps a `data` list."""
    briefs = []
    for number, line in enumerate(decode(path.read_bytes(), str(path)).split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except ValueError:
            raise InputError(
                f"{path}, line {number}, is not JSON. Put one object a line."
            ) from None
        brief = value if isinstance(value, dict) else {"description": value}
        if not isinstance(brief.get("description"), str):
            raise InputError(f"{path}, line {number}, has no description.")
        try:
            checked_description(brief["description"])
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        briefs.append(brief)
    if not briefs:
        raise InputError(f"{path} holds no descriptions.")
    return briefs


def from_journal(run_id: str | None) -> dict[str, Any]:
    """Each phase's seconds, and each attempt's verdict."""
    with open_runs() as runs:
        events = runs.events(run_id) if run_id else []
    marks = [event for event in events if event.kind == "phase"]
    return {
        "phases": {
            str(end.data["phase"]): round((end.at - start.at).total_seconds(), 1)
            for start, end in zip(marks[::2], marks[1::2], strict=False)
        },
        "attempts": [event.data["verdict"] for event in events if event.kind == "round"],
    }


def build(brief: dict[str, Any], home: Path, options: list[str]) -> dict[str, Any]:
    command = [COMMAND, "build", "--json", "--output", str(home / "out"), *options]
    began = time.monotonic()
    done = subprocess.run([*command, "--", brief["description"]], capture_output=True, check=False)
    seconds = round(time.monotonic() - began, 1)
    try:
        outcome = json.loads(done.stdout)
    except ValueError:
        sys.stderr.buffer.write(done.stderr)
        raise SystemExit(f"A build ended with status {done.returncode}, and no result.") from None
    if not outcome.get("run") and done.returncode == _WRONG_CALL:
        raise SystemExit(f"`repowright build` refused: {outcome['error']}")
    if outcome["error"]:
        sys.stderr.buffer.write(done.stderr)
    folder = outcome["directory"]
    return {
        "brief": brief,
        "verdict": outcome["verdict"],
        "seconds": seconds,
        **from_journal(outcome["run"]),
        "kind": outcome["kind"],
        "requirements": outcome["requirements"],
        "error": outcome["error"],
        "failed": [check for check in outcome["checks"] if check["status"] == "failed"],
        "usage": outcome["usage"],
        "blueprint": folder and json.loads(Path(folder, "design/blueprint.json").read_bytes()),
    }


def read_results(path: Path) -> dict[str, Any]:
    """What `main` wrote."""
    try:
        results = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        results = None
    if not isinstance(results, dict) or not {"options", "builds"} <= results.keys():
        raise InputError(f"{path} was not written by benchmarks.briefs. Name a file that was.")
    return results


def _built_before(path: Path, briefs: list[dict[str, Any]], options: list[str]) -> list[Any]:
    if not path.exists():
        return []
    results = read_results(path)
    builds: list[Any] = results["builds"]
    if results["options"] != options:
        raise InputError(
            f"{path} was measured with other options ({shlex.join(results['options']) or 'none'}). "
            "Give those, or other --results."
        )
    if [each["brief"] for each in builds] != briefs[: len(builds)]:
        raise InputError(f"{path} is of other descriptions. Give those, or other --results.")
    return builds


def summary(builds: list[dict[str, Any]]) -> dict[str, Any]:
    times = [each["seconds"] for each in builds]
    tokens = [each["usage"]["input_tokens"] + each["usage"]["output_tokens"] for each in builds]
    figures = {
        "built": len(builds),
        "runs_or_better": sum(each["verdict"] in _GOOD for each in builds),
        "verified": sum(each["verdict"] == "verified" for each in builds),
        "verified_at_first_attempt": sum(each["attempts"][:1] == ["verified"] for each in builds),
        "median_seconds": round(statistics.median(times), 1),
        "slowest_seconds": max(times),
        "median_tokens": statistics.median(tokens),
    }
    for phase in _PHASES:
        if spent := [each["phases"][phase] for each in builds if phase in each["phases"]]:
            figures[f"median_{phase}_seconds"] = round(statistics.median(spent), 1)
    return figures


def _panels(builds: list[dict[str, Any]]) -> list[Panel]:
    figures = summary(builds)
    medians = {"whole build": figures["median_seconds"]} | {
        label: figures[key]
        for phase, label in _PHASES.items()
        if (key := f"median_{phase}_seconds") in figures
    }
    verdicts = Counter(each["verdict"] or "no verdict" for each in builds)
    each_build = []
    for number, each in enumerate(builds, 1):
        parts = [f"{_PHASES[p]} {each['phases'][p]:g}" for p in _APART if p in each["phases"]]
        told = ", ".join([*parts, each["verdict"] or "no verdict"])
        each_build.append(Bar(str(number), each["seconds"], f"{each['seconds']:g} ({told})"))
    return [
        Panel("Median seconds", bars_of(medians)),
        Panel("Verdicts", bars_of(verdicts), len(builds)),
        Panel("Seconds of each description", each_build),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to `repowright build`.", allow_abbrev=False
    )
    parser.add_argument("file", type=Path)
    add_results_option(parser, "briefs")
    add = parser.add_argument
    add("--jobs", type=int, default=1, help="builds at once, which spoils the times")
    add("--resume", action="store_true", help="go on after the builds that the results hold")
    add("--limit", type=int, metavar="N", help="stop after N builds")
    given, options = parser.parse_known_args()
    if given.jobs < 1 or (given.limit is not None and given.limit < 1):
        parser.error("--jobs and --limit must be 1 or more.")
    try:
        briefs = read_briefs(given.file)
        builds = _built_before(given.results, briefs, options) if given.resume else []
    except (InputError, OSError) as error:
        parser.error(str(error))

    def so_far() -> dict[str, Any]:
        return {"briefs": len(briefs), **summary(builds), "options": options}

    with scratch_home() as home, ThreadPoolExecutor(given.jobs) as pool:
        waiting = briefs[len(builds) :][: given.limit]
        # One job runs in this thread, so that a failure or Ctrl-C begins no further build.
        each = map if given.jobs == 1 else pool.map
        for result in each(lambda brief: build(brief, home, options), waiting):
            builds.append(result)
            write_json(given.results, {**so_far(), "builds": builds})
            print(len(builds), result["verdict"], result["seconds"], file=sys.stderr, flush=True)
    title = f"{len(builds)} of {len(briefs)} descriptions, each built in a new process"
    print(json.dumps(so_far(), indent=2), flush=True)  # the builds hold whole blueprints
    chart = write_results(given.results, {**so_far(), "builds": builds}, title, _panels(builds))
    print(f"Wrote {given.results} and {chart}", file=sys.stderr)


if __name__ == "__main__":
    main()
