"""How soon an event is on screen, and what a progress tick costs as the journal grows."""

import argparse
import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from sqlalchemy import func, insert, select

from benchmarks.product import dashboard_page, scratch_home
from engine.core.brief import Brief
from engine.core.models import ModelChoice
from engine.core.records import Run
from engine.core.settings import load_settings
from engine.runs import Runs
from engine.runs.facade import LOCAL_OWNER
from engine.runs.presence import Presence
from engine.store import journal, projects, runs, tables
from engine.store.database import Database, open_database


@contextmanager
def _running(database: Database, facade: Runs) -> Iterator[Run]:
    """A run that this process holds, so that no dashboard takes it over."""
    presence = Presence(database, facade.settings.home)
    presence.beat()
    project = projects.create_numbered(database, LOCAL_OWNER, "watched", "site", lambda _: True)
    run = runs.create(
        database,
        project,
        job="design",
        brief=Brief(description="A run to watch", kind="site"),
        choice=ModelChoice(),
        caps=facade.default_caps,
        worker=presence.id,
    )
    runs.begin(database, run)
    try:
        yield run
    finally:
        presence.leave()


def _fill(database: Database, run: Run, count: int) -> None:
    with database.write() as connection:
        last = connection.scalar(select(func.max(tables.events.c.number))) or 0
        rows = [
            {"number": number, "key": str(number), "text": f"writer: read file{number}.py"}
            for number in range(last + 1, count + 1)
        ]
        same = {"run_id": run.id, "at": tables.now(), "kind": "action", "data": {}}
        connection.execute(insert(tables.events), [same | row for row in rows])


def _tell(database: Database, run: Run) -> str:
    text = f"Notice {time.time_ns()}"
    with database.write() as connection:
        journal.append(connection, run.id, text, "notice", text, {})
    return text


def _tick_ms(database: Database, facade: Runs, run: Run) -> float:
    seconds = []
    for _ in range(50):
        _tell(database, run)
        began = time.perf_counter()
        facade.run(run.id)
        facade.progress(run.id)
        seconds.append(time.perf_counter() - began)
    return round(1000 * median(seconds), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=50_000)
    arguments = parser.parse_args()
    with scratch_home():
        facade, database = Runs(load_settings()), open_database(load_settings())
        with _running(database, facade) as run:
            ticks = {}
            for count in (500, arguments.events):
                _fill(database, run, count)
                ticks[count] = _tick_ms(database, facade, run)
            with dashboard_page() as (page, url, _):
                page.goto(f"{url}/project?run={run.id}")
                page.get_by_role("button", name="Cancel").wait_for()
                delays = []
                for _moment in range(20):
                    time.sleep(random.random())
                    text, began = _tell(database, run), time.perf_counter()
                    page.wait_for_function("t => document.body.innerText.includes(t)", arg=text)
                    delays.append(time.perf_counter() - began)
    on_screen = {"median": round(median(delays), 2), "worst": round(max(delays), 2)}
    print(json.dumps({"tick_ms_by_events": ticks, "on_screen_seconds": on_screen}))


if __name__ == "__main__":
    main()
