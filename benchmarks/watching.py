"""How soon an event is on screen, and what a progress tick costs as the journal grows."""

import argparse
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from benchmarks.product import dashboard_page
from benchmarks.results import Bar, Panel, add_results_option, bars_of, publish
from benchmarks.seeding import fill_journal, new_run, scratch_store, tell
from engine.core.records import Run
from engine.runs import Runs
from engine.runs.presence import Presence
from engine.store import runs
from engine.store.database import Database


@contextmanager
def _running(database: Database, facade: Runs) -> Iterator[Run]:
    """A run that this process holds, so that no dashboard takes it over."""
    presence = Presence(database, facade.settings.home)
    presence.beat()
    run = new_run(database, "watched", "site", presence.id)
    runs.begin(database, run)
    try:
        yield run
    finally:
        presence.leave()


def _tick_ms(database: Database, facade: Runs, run: Run) -> float:
    seconds = []
    for _ in range(50):
        tell(database, run)
        began = time.perf_counter()
        facade.run(run.id)
        facade.progress(run.id)
        seconds.append(time.perf_counter() - began)
    return round(1000 * median(seconds), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=50_000)
    add_results_option(parser, "watching")
    arguments = parser.parse_args()
    ticks, delays = {}, []
    with scratch_store() as (facade, database), _running(database, facade) as run:
        for count in sorted({500, arguments.events}):
            fill_journal(database, run, count)
            ticks[count] = _tick_ms(database, facade, run)
        with dashboard_page() as (page, url, _):
            page.goto(f"{url}/project?run={run.id}")
            page.get_by_role("button", name="Cancel").wait_for()
            for _moment in range(20):
                time.sleep(random.random())
                text, began = tell(database, run), time.perf_counter()
                page.wait_for_function("t => document.body.innerText.includes(t)", arg=text)
                delays.append(time.perf_counter() - began)
    on_screen = {"median": round(median(delays), 2), "worst": round(max(delays), 2)}
    results = {"tick_ms_by_events": ticks, "on_screen_seconds": on_screen}
    panels = [
        Panel("Seconds until an event is on screen", bars_of(on_screen | {"target": 1})),
        Panel("One tick, in ms", [Bar(f"{count:,} events", ms) for count, ms in ticks.items()]),
    ]
    publish(arguments.results, results, "Watching a run", panels)


if __name__ == "__main__":
    main()
