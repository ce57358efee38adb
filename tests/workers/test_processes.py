"""`repowright worker` on a real PostgreSQL, each process with a home of its own."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import httpx
import pytest
from pydantic import SecretStr

from benchmarks.fleet import fleet
from engine.store import tables
from tests.driving import free_port, until
from tests.standins import StandIn
from tests.standins.postgres import Postgres, sql
from tests.workers.greeting import Gated, asking

pytestmark = pytest.mark.full
KEY = SecretStr("marked-key-0123456789")


@pytest.fixture
def gate():
    gated = Gated()
    yield gated
    gated.open.set()


@pytest.fixture
def model(gate):
    with StandIn(gate) as server:
        yield server


@pytest.fixture
def workers(tmp_path, postgres_url):
    with fleet(tmp_path, postgres_url, slots=1, timeout=5) as made:
        yield made


def writing(workers, model, gate):
    """A new run, once its design is finished and its page has been asked for."""
    before, run = len(gate.pages), workers.door.start(asking(model, key=KEY))
    until(lambda: len(gate.pages) > before)
    return run.id


def ended(workers, run_id):
    until(lambda: not workers.door.run(run_id).active)
    run = workers.door.run(run_id)
    assert (run.verdict, run.usage.calls) == ("unchecked", 2), run.error
    return run


def last_words(member, status):
    assert member.process.wait(90) == status, member.log.read_text()
    text = " ".join(member.log.read_text().split())
    assert "Traceback" not in text and KEY.get_secret_value() not in text
    return text


def test_a_killed_workers_run_goes_on_though_every_other_slot_is_taken(workers, model, gate):
    doomed = workers.add().ready()
    first = writing(workers, model, gate)
    workers.add().ready()
    second, waiting = writing(workers, model, gate), workers.door.start(asking(model))
    doomed.process.kill()
    until(lambda: len(gate.pages) == 3)
    assert (len(gate.plans), workers.door.place(waiting.id).place) == (2, 1)
    assert gate.pages[2].headers["authorization"] == f"Bearer {KEY.get_secret_value()}"
    gate.open.set()
    assert [ended(workers, each).attempt for each in (first, second, waiting.id)] == [2, 1, 1]


@pytest.mark.parametrize("store", ["postgres", "sqlite"])
def test_a_killed_workers_silence_is_not_waited_out(tmp_path, model, gate, postgres_url, store):
    url = postgres_url if store == "postgres" else f"sqlite:///{tmp_path / 'store.sqlite3'}"
    with fleet(tmp_path, url, slots=1) as workers:
        doomed = workers.add().ready()
        run_id = writing(workers, model, gate)
        workers.add().ready()
        doomed.process.kill()
        doomed.process.wait()

        def heard_lately():
            """So that it is never silent for the whole time-out."""
            its = tables.workers.update().filter_by(id=doomed.id)
            with workers.door._database.write() as connection:
                connection.execute(its.values(seen_at=tables.now() - timedelta(seconds=5)))
            return workers.door.run(run_id).attempt == 2

        until(heard_lately)
        gate.open.set()
        assert ended(workers, run_id).attempt == 2


def test_a_paused_worker_wakes_to_a_reply_changes_nothing_and_works_on(workers, model, gate):
    sleeper = workers.add().ready()
    run_id = writing(workers, model, gate)
    heir = workers.add().ready()
    sleeper.process.send_signal(signal.SIGSTOP)
    gate.open.set()
    before = ended(workers, run_id), workers.door.events(run_id)
    heir.process.terminate()
    last_words(heir, 0)
    sleeper.process.send_signal(signal.SIGCONT)
    # It has one slot, so the old attempt is over by the time this one ends.
    ended(workers, workers.door.start(asking(model)).id)
    assert (workers.door.run(run_id), workers.door.events(run_id)) == before
    sleeper.process.terminate()
    last_words(sleeper, 0)


def test_sigterm_finishes_what_runs_and_takes_nothing_new(workers, model, gate):
    port = free_port()
    member = workers.add(
        "--port", str(port), REPOWRIGHT_WORKERS="2", REPOWRIGHT_DRAIN_SECONDS="400"
    )
    run_id = writing(workers, model, gate)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
        assert http.get("/readyz").text == "ready\n"
        assert "repowright_model_calls_total 1.0" in http.get("/metrics").text
        member.process.terminate()
        until(lambda: http.get("/readyz").text == "draining\n")
        assert http.get("/healthz").status_code == 200
    later = workers.door.start(asking(model))
    gate.open.set()
    assert f"run={run_id}" in last_words(member, 0)
    assert ended(workers, run_id).attempt == 1
    assert "No worker is running" in workers.door.place(later.id).text


@pytest.mark.parametrize("seconds", ["0", "400"])
def test_the_end_of_the_drain_or_a_second_signal_hands_over(workers, model, gate, seconds):
    member = workers.add(REPOWRIGHT_DRAIN_SECONDS=seconds)
    run_id = writing(workers, model, gate)
    member.process.terminate()
    until(lambda: "Draining" in member.log.read_text())
    if seconds != "0":
        member.process.terminate()
    last_words(member, 0)
    assert workers.door.place(run_id).place == 1
    gate.open.set()
    workers.add()
    assert (ended(workers, run_id).crashes, len(gate.plans)) == (0, 1)


@pytest.mark.parametrize("crash", [False, True])
def test_a_reply_that_comes_while_the_database_is_away_is_kept(tmp_path, model, gate, crash):
    with ExitStack() as held:
        server = held.enter_context(Postgres())
        pool = held.enter_context(ThreadPoolExecutor())
        workers = held.enter_context(fleet(tmp_path, server.new_database(), slots=1, timeout=5))
        members = [workers.add().ready() for _ in range(2)]
        run_id = writing(workers, model, gate)
        waited = pool.submit(workers.door.wait, run_id, lambda _: None)
        server.stop(crash=crash)
        gate.open.set()
        # Longer than a worker may be silent.
        server.restart(down=7)
        assert waited.result(90).attempt == ended(workers, run_id).attempt == 1
        assert (len(gate.plans), len(gate.pages)) == (1, 1)
        assert [member.process.poll() for member in members] == [None, None]


def test_a_worker_stops_although_the_database_is_away(tmp_path, model, gate):
    with Postgres() as server, fleet(tmp_path, server.new_database(), slots=1) as workers:
        member = workers.add(REPOWRIGHT_DRAIN_SECONDS="0")
        writing(workers, model, gate)
        server.stop()
        member.process.terminate()
        assert member.process.wait(90) == 0


def test_a_worker_with_another_secret_says_so_and_takes_nothing(workers, model):
    run = workers.door.start(asking(model, key=KEY))
    assert "differs from that of" in last_words(workers.add(REPOWRIGHT_SECRET_KEY="another"), 2)
    del workers.variables["REPOWRIGHT_SECRET_KEY"]
    assert "needs REPOWRIGHT_SECRET_KEY" in last_words(workers.add(), 2)
    workers.door.close()
    alone = workers.add(REPOWRIGHT_SECRET_KEY="another")
    assert "not the one that the waiting runs" in last_words(alone, 2)
    url = workers.variables["REPOWRIGHT_DATABASE_URL"]
    assert sql(url, "SELECT id, state, attempt FROM runs") == [(run.id, "queued", 1)]


def test_a_worker_of_an_older_format_stops_and_says_so(workers, model, gate, postgres_url):
    member = workers.add()
    run_id = writing(workers, model, gate)
    sql(postgres_url, "UPDATE alembic_version SET version_num = '999'")
    assert "newer Repowright has changed the store's format" in last_words(member, 1)
    assert not sql(postgres_url, "SELECT 1 FROM workers WHERE id = %s", member.id)
    assert workers.door.run(run_id).active
    assert "written by a newer Repowright" in last_words(workers.add(), 2)
