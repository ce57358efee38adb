"""Times a web app's whole run, with a model that answers at once, against the bare tools.

The run is the command, from its start to its end, through a stand-in model on loopback that gives
model-written replies. Proving is taken off, and the environment is timed in a run of its own.

The bare tools are every command, HTTP request and browser action that the checks of that run's
project make, done again in the same order and at the same parallelism. They have the same programs,
bytecode and file system, but no model, rendering, sandbox, judging, store or report. They run on
this machine, so give it only a blueprint of your own.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.flooring.recording import Log, record
from benchmarks.flooring.replaying import lay_out, replay, tool_environment
from benchmarks.product import COMMAND, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.errors import RepowrightError, RunError
from engine.core.events import Event
from engine.core.settings import load_settings
from engine.core.tree import Tree
from engine.pipeline.folders import read_folder
from engine.runs import open_runs
from engine.sandbox.folders import work_folder
from engine.verify.webapp.acceptance import PROVING
from tests.apps import team_role_of
from tests.standins import MODEL, StandIn

TARGET = 1.25
REPLIES = ("job-board", "issue-tracker", "vet-practice", "team/tracker", "team/shop")
_FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "replies"


@dataclass(frozen=True)
class Built:
    tree: Tree
    seconds: float
    """Without proving."""
    parts: dict[str, float]
    checks: dict[str, float]


@contextmanager
def _arguments(source: str | Path) -> Iterator[list[str]]:
    """A path is a blueprint, which needs no model."""
    if isinstance(source, Path):
        yield ["--blueprint", str(source)]
        return
    said = json.loads((_FOLDER / f"{source}.json").read_bytes())
    with StandIn(lambda asked: said.get("reply") or said[team_role_of(asked)].pop(0)) as model:
        route = ["--provider", "compatible", "--base-url", model.base_url(), "--model", MODEL]
        yield [said["description"], "--kind", "webapp", *route]


def build(source: str | Path, home: Path, *, environment: bool = False) -> Built:
    options = ["--json", "--output", tempfile.mkdtemp(dir=home)]
    options.append("--env" if environment else "--no-env")
    with _arguments(source) as arguments:
        began = time.time()
        done = subprocess.run([COMMAND, "build", *arguments, *options], capture_output=True)
        ended = time.time()
    if done.returncode:
        raise RunError(f"The build ended with status {done.returncode}:\n{done.stderr[-2000:]!r}")
    outcome = json.loads(done.stdout)
    if environment and outcome["environment"]["status"] != "runs":
        raise RunError(f"The environment did not pass: {outcome['environment']['summary']}")
    with open_runs() as runs:
        parts = parts_of(runs.events(outcome["run"]), began, ended)
    return Built(
        read_folder(Path(outcome["directory"]), lambda *_, **__: None),
        ended - began - parts["proving"],
        parts,
        {check["name"]: check["seconds"] for check in outcome["checks"]},
    )


def parts_of(events: Sequence[Event], began: float, ended: float) -> dict[str, float]:
    """Seconds that add up to the whole. Proving lasts until the event after it."""
    times = [event.at.replace(tzinfo=event.at.tzinfo or UTC).timestamp() for event in events]
    timed = list(zip(events, times, strict=True))
    phases = {e.data["phase"]: at for e, at in reversed(timed) if e.kind == "phase"}
    last_check = max(at for event, at in timed if event.kind == "check")
    proving = sum(end - at for (event, at), (_, end) in pairwise(timed) if event.text == PROVING)
    first = min(phases.values())
    return {
        "starting the command": first - began,
        "the design": phases["frame"] - first,
        "writing the code": phases["verify"] - phases["frame"],
        "the checks": last_check - phases["verify"],
        "proving": proving,
        "the report, the ZIP and ending": ended - last_check - proving,
    }


def _bare(log: Log, tree: Tree, env: dict[str, str]) -> tuple[float, dict[str, float]]:
    settings = load_settings()
    with work_folder(settings.cache / "sandboxes", settings.sandbox_disk_mb) as project:
        lay_out(project, tree, env)
        return replay(log, project, env)


def _medians(rounds: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: round(statistics.median(r[name] for r in rounds), 2) for name in rounds[0]}


def measure(source: str | Path, rounds: int, home: Path, env: dict[str, str]) -> dict[str, Any]:
    # The team's replies hold no tasks for an environment.
    has_environment = not str(source).startswith("team/")
    # The first build and the first install only warm the caches.
    tree = build(source, home, environment=has_environment).tree
    log = record(tree)
    _bare({"install": log["install"]}, tree, env)
    # In turns, so that a busy spell slows both alike.
    pairs = [(build(source, home), _bare(log, tree, env)) for _ in range(rounds)]
    seconds = [{"run": ours.seconds, "bare_tools": bare[0]} for ours, bare in pairs]
    medians = _medians(seconds)
    found = {
        "ratio": round(medians["run"] / medians["bare_tools"], 2),
        "seconds": medians,
        "rounds": [_medians([each]) for each in seconds],
        "parts": _medians([ours.parts for ours, _ in pairs]),
        "checks": _medians([ours.checks for ours, _ in pairs]),
        "bare_checks": _medians([bare[1] for _, bare in pairs]),
        "moves": {name: len(moves) for name, moves in log.items()},
    }
    if has_environment:
        whole = [build(source, home, environment=True).seconds for _ in range(rounds)]
        found["with_environment"] = round(statistics.median(whole), 2)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", type=Path, nargs="?", help="build this, with no model")
    parser.add_argument("--replies", nargs="+", choices=REPLIES, default=["job-board", "team/shop"])
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 21), metavar="1-20")
    add_results_option(parser, "floor")
    given = parser.parse_args()
    sources = [given.blueprint.absolute()] if given.blueprint else given.replies
    try:
        with scratch_home() as home:
            os.environ["REPOWRIGHT_BUILD_IMAGES"] = "false"
            env = tool_environment(home / "tools")
            apps = {Path(s).stem: measure(s, given.rounds, home, env) for s in sources}
    except (RepowrightError, OSError) as error:
        sys.exit(str(error))
    ratios = {name: found["ratio"] for name, found in apps.items()}
    panels = [Panel("A run over the bare tools", bars_of({**ratios, "target": TARGET}))]
    for name, found in apps.items():
        shown = {**found["parts"], "the bare tools": found["seconds"]["bare_tools"]}
        panels.append(Panel(f"Seconds of {name}", bars_of(shown)))
    publish(given.results, {"target": TARGET, "apps": apps}, "Against the bare tools", panels)


if __name__ == "__main__":
    main()
