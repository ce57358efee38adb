"""Seconds from a cancel, made by another process, until none of the run's children is at work."""

import argparse
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from benchmarks.product import COMMAND, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.progress import Progress
from engine.runs import Runs, open_runs

_TARGET_SECONDS = 2
_MOMENTS: dict[str, Callable[[Progress], bool]] = {
    "model": lambda p: p.streamed_tokens > 0,
    "installing": lambda p: p.phase == "verify" and p.activity != "",
    "browser": lambda p: any(check.name == "start" for check in p.checks),
}


def _working(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _cancel_at(runs: Runs, moment: str, arguments: list[str]) -> float:
    command = [COMMAND, "build", "--name", "cancelled", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as build:
        progress = Progress()
        while build.poll() is None:
            time.sleep(0.05)
            views = runs.history(1)
            if not views or not views[0].run.active:
                continue
            run = views[0].run
            progress = progress.after(runs.events(run.id, progress.cursor))
            if _MOMENTS[moment](progress):
                time.sleep(0.5)
                children = psutil.Process(build.pid).children(recursive=True)
                began = time.monotonic()
                runs.cancel(run.id)
                while any(map(_working, children)):
                    time.sleep(0.01)
                return round(time.monotonic() - began, 2)
    raise SystemExit(f"The run ended before the moment {moment!r}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("description", help="for cancelling the built-in model")
    parser.add_argument("blueprint", help="for cancelling the checks")
    parser.add_argument("--during", action="append", choices=list(_MOMENTS), help="by default all")
    add_results_option(parser, "cancel")
    arguments = parser.parse_args()
    designing = ["--provider", "builtin", arguments.description]
    checking = ["--blueprint", arguments.blueprint]
    seconds = {}
    with scratch_home() as home, open_runs() as runs:
        for moment in arguments.during or _MOMENTS:
            source = designing if moment == "model" else checking
            seconds[moment] = _cancel_at(runs, moment, [*source, "--output", str(home / "out")])
    results = {"seconds": seconds, "target_seconds": _TARGET_SECONDS}
    bars = bars_of(seconds | {"target": _TARGET_SECONDS})
    publish(arguments.results, results, "Cancel", [Panel("Seconds until all has ended", bars)])


if __name__ == "__main__":
    main()
