"""What a worker puts right by itself: locks of frozen processes, strays, and DBOS's leavings."""

from datetime import timedelta

import pytest
from dbos import DBOS
from sqlalchemy import text

from engine.core.settings import Settings
from engine.runs import Request, open_runs, workflows
from engine.store import line, runs, tables, workers
from engine.store.database import Unreachable, open_database
from tests.driving import until
from tests.standins import StandIn
from tests.workers.greeting import asking, lined_up, reply

pytestmark = pytest.mark.full


@pytest.fixture
def on_postgres(settings, postgres_url):
    """Two processes' views of one store."""
    both = [open_database(Settings(home=settings.home, database_url=postgres_url)) for _ in "ab"]
    yield both
    for database in both:
        database.engine.dispose()


def test_a_process_that_froze_in_a_transaction_is_cut_off(on_postgres):
    frozen, other = on_postgres
    run = lined_up(other, "ann")
    for database in on_postgres:
        workers.join(database, database.process, "", 3600, alone=True)
    long_ago = tables.now() - timedelta(hours=2)
    with other.write() as connection:
        connection.execute(tables.workers.update().values(heard_since=long_ago))
        its = tables.workers.c.id == frozen.process
        connection.execute(tables.workers.update().where(its).values(seen_at=long_ago))
    with pytest.raises(Unreachable), frozen.write() as connection:
        # Or the server's own time-out would end it.
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        connection.execute(tables.runs.update().values(error="late"))
        workers.cut_off(other, 3600)
        assert runs.take_over(other, run, line.NOBODY)
    assert runs.get(other, run.id).error is None


def test_closed_connections_tell_of_death_only_once_others_have_lasted(on_postgres, monkeypatch):
    silent, other = on_postgres
    both = {silent.process, other.process}
    for database in on_postgres:
        workers.join(database, database.process, "", 3600, alone=True)
    with other.write() as connection:
        its = tables.workers.update().filter_by(id=silent.process)
        connection.execute(its.values(seen_at=tables.now() - timedelta(minutes=30)))
    with monkeypatch.context() as patch:
        patch.setattr(workers, "_HUNG_UP", 0)
        patch.setattr(workers, "_RECONNECT_SECONDS", 0)
        assert workers.not_dead(other, 3600) == both
        silent.engine.dispose()
        until(lambda: workers.not_dead(other, 3600) == {other.process})
    # As just after a restart: no connection is a quarter of an hour old.
    assert workers.not_dead(other, 3600) == both


def test_postgres_takes_text_that_sqlite_takes(on_postgres):
    database = on_postgres[0]
    run = lined_up(database, "ann")
    runs.set_brief(database, run, run.brief.model_copy(update={"description": "c\0d"}))
    assert runs.get(database, run.id).brief.description == "c\ufffdd"
    assert runs.find(database, f"{run.id}\0") is None


def test_a_run_whose_submission_failed_is_found_again(monkeypatch):
    def away(*_):
        raise Unreachable("Away.")

    monkeypatch.setattr(line, "join", away)
    with open_runs(serving=True) as served, StandIn(reply) as model:
        run = served.start(asking(model))
        assert until(lambda: served.run(run.id).verdict) == "unchecked"


def test_a_run_that_keeps_killing_its_process_pauses(database):
    run = runs.take_over(database, lined_up(database, "local"), "gone", crashes=5)
    runs.begin(database, run)
    with open_runs(serving=True) as served:
        assert "ended 6 times at the same point" in until(lambda: served.run(run.id).error)
        assert served.run(run.id).state == "paused"


def test_tidying_keeps_only_what_a_resume_needs(monkeypatch):
    monkeypatch.setattr(workflows, "_KEPT", timedelta(0))
    with open_runs(serving=True) as served, StandIn(reply) as model:
        _, paused = (
            served.wait(served.start(asking(model, max_tokens=cap)).id, lambda _: None)
            for cap in (None, 10)
        )
        worker = served._worker()
        until(lambda: not DBOS.list_workflows(status="PENDING"))
        DBOS.register_queue("own-forgotten")
        worker._workflows.tidy(served._database)
        assert [each.workflow_id for each in DBOS.list_workflows()] == [f"{paused.id}:1"]
        assert [queue.name for queue in DBOS.list_queues()] == [f"own-{worker.id}"]
        served.resume(paused.id, Request(max_tokens=500_000))
        assert served.wait(paused.id, lambda _: None).verdict == "unchecked"
