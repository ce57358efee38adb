"""Times a warm `repowright build --blueprint FILE` in Docker against one in bubblewrap.

The engine is the one that DOCKER_HOST names. If it runs on this machine, ENGINE_PID may name the
process that its containers descend from, and processor time is then compared too.
"""

import argparse
import ctypes
import os
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.product import build_blueprint, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish

TARGET = 1.5
_KINDS = ("bubblewrap", "docker")
_PR_SET_CHILD_SUBREAPER = 36

_Pair = dict[str, dict[str, float]]
"""For each sandbox, its figure in each unit."""


def adopt_orphans() -> None:
    """bubblewrap ends without waiting for its first process, whose time would go uncounted."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def processor_seconds(engine: int | None) -> float:
    """Of the builds so far and of the engine, with all their processes that have ended."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    total = sum(os.times()[2:4])
    for process in psutil.Process(engine).children(recursive=True) if engine else ():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def one_run(kind: str, blueprint: Path, home: Path, engine: int | None) -> dict[str, float]:
    os.environ["REPOWRIGHT_SANDBOX"] = kind
    began, used = time.monotonic(), processor_seconds(engine)
    build_blueprint(blueprint, home)
    taken = {"seconds": time.monotonic() - began}
    if engine:
        taken["processor_seconds"] = processor_seconds(engine) - used
    return {name: round(value, 2) for name, value in taken.items()}


def measure(blueprint: Path, rounds: int, engine: int | None) -> list[_Pair]:
    os.environ["REPOWRIGHT_BUILD_IMAGES"] = "false"  # The app's own images are no part of this.
    adopt_orphans()
    with scratch_home() as home:
        # In turns, so that a busy spell slows both alike. The first pair only warms up.
        return [
            {kind: one_run(kind, blueprint, home, engine) for kind in _KINDS}
            for _ in range(rounds + 1)
        ][1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", type=Path)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 21), metavar="1-20")
    add_results_option(parser, "docker_run")
    arguments = parser.parse_args()
    engine = int(os.environ.get("ENGINE_PID", 0)) or None
    pairs = measure(arguments.blueprint, arguments.rounds, engine)
    ratios, panels = {}, []
    for unit in pairs[0]["docker"]:
        ratio = median(pair["docker"][unit] / pair["bubblewrap"][unit] for pair in pairs)
        ratios[unit] = round(ratio, 2)
        bars = bars_of({kind: median(pair[kind][unit] for pair in pairs) for kind in _KINDS})
        panels.append(Panel(f"Median {unit.replace('_', ' ')}: a ratio of {ratio:.2f}", bars))
    results = {"blueprint": str(arguments.blueprint), "rounds": pairs, "ratio": ratios}
    publish(arguments.results, results | {"target": TARGET}, "Docker against bubblewrap", panels)


if __name__ == "__main__":
    main()
