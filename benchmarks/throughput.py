"""Runs a minute on one worker and on four, with PostgreSQL.

The runs only wait for a model of fixed latency, and are not checked. So this measures scheduling
alone, and says nothing of how many real builds a machine can check at once.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.fleet import Fleet, fleet
from benchmarks.results import Panel, add_results_option, bars_of, publish
from tests.standins import StandIn
from tests.standins.postgres import Postgres
from tests.workers import greeting

# All workers share this machine, so more runs at once would measure its processors.
_SLOTS = 1
_TARGET = 3.5


def _seconds(workers: Fleet, model: StandIn, count: int) -> float:
    """From the first submission until all have ended."""
    door, began = workers.door, time.monotonic()
    ids = [door.start(greeting.asking(model)).id for _ in range(count)]
    for run_id in ids:
        while door.run(run_id).active:
            time.sleep(0.1)
    seconds = time.monotonic() - began
    for run in map(door.run, ids):
        if (run.finished, run.usage.calls, run.attempt) != (True, 2, 1):
            raise SystemExit(f"A run did not end plainly after two calls: {run}")
    return seconds


def _measure(url: str, model: StandIn, size: int, count: int) -> float:
    with (
        tempfile.TemporaryDirectory(prefix="repowright-benchmark-") as folder,
        fleet(Path(folder), url, slots=_SLOTS) as workers,
    ):
        members = [workers.add() for _ in range(size)]
        for member in members:
            member.ready()
        # A worker loads the model's client in its first run.
        latency, model.latency = model.latency, 1
        _seconds(workers, model, size * _SLOTS)
        model.latency = latency
        return _seconds(workers, model, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=12, help="a multiple of 4 fills every slot")
    parser.add_argument("--latency", type=float, default=5.0, help="seconds a call")
    add_results_option(parser, "throughput")
    given = parser.parse_args()
    with Postgres() as server, StandIn(greeting.reply, latency=given.latency) as model:
        one, four = (_measure(server.new_database(), model, size, given.runs) for size in (1, 4))
    rates = {"one": round(given.runs * 60 / one, 1), "four": round(given.runs * 60 / four, 1)}
    result = {
        "measures": "scheduling alone",
        "runs": given.runs,
        "latency": given.latency,
        "slots_a_worker": _SLOTS,
        "runs_a_minute": rates,
        "ratio": round(one / four, 2),
        "target": _TARGET,
    }
    panel = Panel("Runs a minute, by the number of workers", bars_of(rates))
    publish(given.results, result, "Throughput, which measures scheduling alone", [panel])


if __name__ == "__main__":
    main()
