"""Builds every description of a JSON Lines file, each in a new process."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.product import COMMAND, scratch_home
from engine.core.brief import checked_description
from engine.core.errors import InputError
from engine.core.text import decode
from engine.runs import open_runs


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
    outcome = json.loads(done.stdout)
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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to `repowright build`.", allow_abbrev=False
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("--results", type=Path, default=Path("generated/briefs.json"))
    parser.add_argument(
        "--jobs", type=int, default=1, help="builds at once, which spoils the times"
    )
    arguments, options = parser.parse_known_args()
    try:
        briefs = read_briefs(arguments.file)
    except (InputError, OSError) as error:
        parser.error(str(error))
    arguments.results.parent.mkdir(parents=True, exist_ok=True)
    results = []
    with scratch_home() as home, ThreadPoolExecutor(max(arguments.jobs, 1)) as pool:
        built = pool.map(lambda brief: build(brief, home, options), briefs)
        for number, result in enumerate(built, 1):
            results.append(result)
            arguments.results.write_text(json.dumps(results, indent=1), encoding="utf-8")
            print(number, result["verdict"], result["seconds"], file=sys.stderr, flush=True)
    times = [result["seconds"] for result in results]
    tokens = [r["usage"]["input_tokens"] + r["usage"]["output_tokens"] for r in results]
    summary = {
        "briefs": len(results),
        "runs_or_better": sum(result["verdict"] in ("runs", "verified") for result in results),
        "verified": sum(result["verdict"] == "verified" for result in results),
        "verified_at_first_attempt": sum(r["attempts"][:1] == ["verified"] for r in results),
        "median_seconds": round(statistics.median(times), 1),
        "slowest_seconds": max(times),
        "median_tokens": statistics.median(tokens),
    }
    for phase in ("design", "build", "verify"):
        if spent := [result["phases"][phase] for result in results if phase in result["phases"]]:
            summary[f"median_{phase}_seconds"] = round(statistics.median(spent), 1)
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
