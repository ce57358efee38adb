from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from pydantic import SecretStr
from sqlalchemy import func, inspect, select, text

from engine.core.brief import Brief
from engine.core.errors import Cancelled, ConflictError, InputError, Paused, StoreError
from engine.core.models import Caps, ModelChoice, Usage
from engine.core.records import FixPattern
from engine.core.settings import Settings
from engine.core.tree import File
from engine.store import blobs, journal, keys, patterns, projects, runs, tables
from engine.store.database import open_database, unhurried

CAPS = Caps(tokens=100, cost_usd=1)
ALL_TABLES = tables.metadata.sorted_tables
TREE = {"a.txt": File(b"a\n"), "bin/run": File(b"#!/bin/sh\n", True), "b.png": File(b"\0\xff")}


@pytest.fixture
def database(settings):
    database = open_database(settings)
    yield database
    database.engine.dispose()


def new_run(database, project=None):
    project = project or projects.create(database, "ann", "shelf", "webapp")
    brief, choice = Brief(description="d"), ModelChoice()
    return runs.create(
        database, project, job="design", brief=brief, choice=choice, caps=CAPS, worker="w"
    )


def test_the_migrations_build_the_declared_schema(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_many_first_starts_at_once_make_one_store(settings):
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(open_database, [settings] * 4))
    projects.create(opened[0], "ann", "shelf", "webapp")
    assert [len(projects.newest(database, "ann", 9, 0)) for database in opened] == [1] * 4


def as_released(database, version):
    """Rebuilds the store with that version's own schema, and the rows that fit it."""
    with database.write() as connection:
        rows = {t.name: connection.execute(t.select()).mappings().all() for t in ALL_TABLES}
        tables.metadata.drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(tables.__file__).parent / "migrations"))
        command.upgrade(config, version)
        released = inspect(connection).get_table_names()
        for table in (t for t in ALL_TABLES if rows[t.name] and t.name in released):
            kept = [column["name"] for column in inspect(connection).get_columns(table.name)]
            connection.execute(table.insert(), [{k: r[k] for k in kept} for r in rows[table.name]])


@pytest.mark.parametrize("version", ["1", "2", "3", "4"])
def test_a_released_store_opens_whole(database, settings, version):
    run = new_run(database)
    revision_id = runs.add_revision(database, run, blobs.put_tree(database, TREE), "Built")
    commands = {"setup": "a", "start": "b", "test": "c"}
    need = {"id": "R1", "text": "Keep books.", "quote": "", "status": "unproven"}
    checks = [{"name": "start", "title": "It starts", "status": "passed"}]
    report = {"checks": checks, "commands": commands, "requirements": [need], "undelivered": []}
    with database.write() as connection:
        brief = {"description": "d", "kind": "webapp"}
        connection.execute(tables.runs.update().values(brief=brief, report=report))
        connection.execute(tables.revisions.update().values(verdict="runs"))
        edit = projects.add_revision(connection, run.project_id, tree="", frame="", note="Edited a")
    as_released(database, version)
    upgraded = open_database(settings)
    stored, built = runs.get(upgraded, run.id), projects.revision(upgraded, revision_id)
    assert (stored.brief, stored.report.requirements[0].text) == (run.brief, "Keep books.")
    assert (blobs.get_tree(upgraded, built.tree), built.run_id, built.verdict) == (
        TREE,
        run.id,
        "runs",
    )
    assert projects.revision(upgraded, edit.id) == edit
    assert patterns.recall(upgraded, "ann", ["anything"]) == []
    with upgraded.read() as connection:
        held = connection.scalars(select(tables.holdings.c.hash).filter_by(owner="ann"))
        assert set(held) == set(connection.scalars(select(tables.blobs.c.hash)))


def test_only_the_newest_cures_are_kept(database):
    cures = [FixPattern(finding=f"fault {number}", cure="old") for number in range(501)]
    patterns.learn(database, "ann", [*cures, FixPattern(finding="fault 0", cure="new")])
    recalled = patterns.recall(database, "ann", ["fault 0", "fault 1", "fault 2"])
    assert [(p.finding, p.cure) for p in recalled] == [("fault 0", "new"), ("fault 2", "old")]


def test_a_newer_store_is_refused(database, settings):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(InputError, match="newer Repowright"):
        open_database(settings)


@pytest.mark.sqlite
def test_a_damaged_store_is_explained_and_left_alone(settings):
    settings.home.mkdir()
    (settings.home / "store.sqlite3").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="REPOWRIGHT_HOME"):
        open_database(settings)
    assert (settings.home / "store.sqlite3").read_bytes() == b"not a database" * 100


def test_a_tree_comes_back_exactly_and_is_stored_once(database):
    assert blobs.put_tree(database, TREE) == blobs.put_tree(database, dict(reversed(TREE.items())))
    assert blobs.get_tree(database, blobs.put_tree(database, TREE)) == TREE
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.blobs)) == len(TREE) + 1


def test_events_from_many_threads_are_numbered_without_gaps_or_repeats(database):
    run = new_run(database)

    def append(number):
        with database.write() as connection:
            journal.append(connection, run.id, f"key-{number % 20}", "notice", "a\0\udc80", {})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(60)))
    assert [event.number for event in journal.read(database, run.id)] == list(range(1, 21))
    assert [event.number for event in journal.read(database, run.id, after=18)] == [19, 20]


def test_the_ledger_charges_every_call_and_recalls_only_whole_replies(database):
    ledger = journal.RunLedger(database, new_run(database).id)
    call = Usage(model="m", calls=1, input_tokens=10, output_tokens=5, cost_usd=0.25)
    ledger.record("k", None, call)
    assert ledger.recall("k") is None
    ledger.record("k", "whole", call)
    assert ledger.recall("k") == "whole"
    assert (ledger.spent().calls, ledger.spent().tokens, ledger.spent().cost_usd) == (2, 30, 0.5)
    ledger.record("other", "x", Usage(model="m", calls=1))
    assert ledger.spent().cost_usd is None


def test_an_attempt_that_was_replaced_changes_nothing(database):
    first = new_run(database)
    second = runs.take_over(database, first, "other")
    assert runs.take_over(database, first, "third") is None
    runs.stop(database, first, "done")
    with pytest.raises(Cancelled):
        runs.add_revision(database, first, blobs.put_tree(database, TREE), "late")
    assert runs.get(database, first.id) == second
    assert (runs.is_current(database, first), runs.is_current(database, second)) == (False, True)


def test_a_repeated_step_makes_no_second_revision(database):
    run, tree = new_run(database), blobs.put_tree(database, TREE)
    assert runs.add_revision(database, run, tree, "x") == runs.add_revision(
        database, run, tree, "x"
    )


def test_a_project_has_one_active_run(database):
    project = projects.get(database, "ann", new_run(database).project_id)
    with pytest.raises(ConflictError):
        new_run(database, project)


def test_keys_are_sealed_with_a_secret_that_only_the_owner_reads(database, settings):
    sealed = keys.seal(settings, SecretStr("marked-key"))
    assert "marked-key" not in sealed
    assert keys.unseal(Settings(home=settings.home), sealed).get_secret_value() == "marked-key"
    assert (settings.home / "secret.key").stat().st_mode & 0o077 == 0
    with pytest.raises(Paused, match="REPOWRIGHT_SECRET_KEY"):
        keys.unseal(Settings(home=settings.home, secret_key="another"), sealed)


def test_only_an_unhurried_write_does_not_wait_for_the_disk(tmp_path):
    database = open_database(Settings(home=tmp_path, database_url=None))
    levels = []
    for each in (database, unhurried(database), database):
        with each.write() as connection:
            levels.append(connection.scalar(text("PRAGMA synchronous")))
    database.engine.dispose()
    assert levels == [2, 1, 2]
