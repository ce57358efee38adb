"""Puts projects, files and events straight into a store, so that no build has to make them."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy import func, insert, select

from benchmarks.product import scratch_home
from engine.core.brief import Brief, Kind
from engine.core.models import Caps, ModelChoice
from engine.core.people import LOCAL_OWNER
from engine.core.records import Run
from engine.core.settings import load_settings
from engine.core.tree import File, Tree
from engine.runs import Runs
from engine.store import blobs, journal, projects, runs, tables
from engine.store.database import Database, open_database

_LINES = 200


@contextmanager
def scratch_store() -> Iterator[tuple[Runs, Database]]:
    """The facade to measure, and the database behind it to fill."""
    with scratch_home(), closing(Runs(load_settings())) as facade:
        database = open_database(facade.settings)
        try:
            yield facade, database
        finally:
            database.engine.dispose()


def new_run(database: Database, name: str, kind: Kind, worker: str = "benchmark") -> Run:
    return runs.create(
        database,
        projects.create_numbered(database, LOCAL_OWNER, name, kind, bool),
        job="design",
        brief=Brief(description=f"A project called {name}", kind=kind),
        choice=ModelChoice(),
        caps=Caps(tokens=300_000, cost_usd=5),
        worker=worker,
    )


def finished_run(database: Database, name: str, tree: Tree) -> Run:
    run = new_run(database, name, "python")
    runs.add_revision(database, run, blobs.put_tree(database, tree), "Built")
    runs.stop(database, run, "done")
    return runs.get(database, run.id)


def many_files(count: int, per_folder: int = 50, word: str = "value") -> Tree:
    return {
        f"part{number // per_folder}/file{number}.py": File(
            "".join(f"{word}_{number}_{line} = {line}\n" for line in range(_LINES)).encode()
        )
        for number in range(count)
    }


def fill_journal(database: Database, run: Run, count: int) -> None:
    """Until the run has that many events."""
    newest = select(func.max(tables.events.c.number)).filter_by(run_id=run.id)
    same = {"run_id": run.id, "at": tables.now(), "kind": "action", "data": {}}
    with database.write() as connection:
        rows = [
            same | {"number": number, "key": str(number), "text": f"writer: read file{number}.py"}
            for number in range((connection.scalar(newest) or 0) + 1, count + 1)
        ]
        if rows:
            connection.execute(insert(tables.events), rows)


def tell(database: Database, run: Run) -> str:
    """Adds one notice, and gives its text."""
    text = f"Notice {time.time_ns()}"
    with database.write() as connection:
        journal.append(connection, run.id, text, "notice", text, {})
    return text
