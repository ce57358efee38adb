import gzip
import io
import json
import stat
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
import sqlalchemy as sql
from pydantic import SecretStr

from engine.core.errors import InputError, StoreError
from engine.core.settings import Settings
from engine.runs import Runs
from engine.runs.backups import back_up, restore
from engine.store import blobs, journal, projects, runs, tables
from engine.store.database import connect, open_database, stored_version, upgrade
from tests.conftest import FIXTURES
from tests.driving import COMMAND, DESIGN, repowright, started, until
from tests.runs.seeding import seed
from tests.runs.test_runs import KEY, asking
from tests.standins import Say, StandIn

pytestmark = pytest.mark.sqlite
ON_BOTH = pytest.mark.parametrize(
    "on_postgres", [False, pytest.param(True, marks=pytest.mark.full)]
)
FIRST = FIXTURES / "released/backup-1.jsonl"
KEPT = [table for table in tables.metadata.sorted_tables if table.name != "workers"]
AWKWARD = {
    sql.Text: ["é \"'\\ \r\n\u2028 🙂", ""],
    sql.BigInteger: [2**53 + 1, 0],
    sql.Integer: [2**31 - 1, -1],
    sql.Float: [0.1 + 0.2, 1e-300],
    sql.Boolean: [True, False],
    sql.JSON: [{"b": ["\n", None, 1.5], "a": "ü"}, 7],
    sql.LargeBinary: [bytes(range(256)), b""],
    tables.Instant: [
        datetime(2027, 3, 28, 1, 30, 0, 999999, UTC),
        datetime(1970, 1, 1, tzinfo=UTC),
    ],
}


def store(folder, url=None, **more):
    url = url or f"sqlite:///{folder}/store.sqlite3"
    return Settings(home=folder, database_url=SecretStr(url), sandbox="none", **more)


def fill(settings):
    """Two rows in every table that the schema has now: an awkward one, and an emptier one."""

    def value(column, number):
        if number and column.nullable:
            return sql.null()
        return next(both for kind, both in AWKWARD.items() if isinstance(column.type, kind))[number]

    with open_database(settings).write() as connection:
        for table in KEPT:
            for number in (0, 1):
                connection.execute(table.insert().values({c: value(c, number) for c in table.c}))


def contents(settings):
    with connect(settings).read() as connection:
        if stored_version(connection) is None:
            return None
        found = {}
        for table in KEPT:
            query = sql.select(table, *(column.is_(None) for column in table.c))
            rows = connection.execute(query.order_by(*table.primary_key))
            found[table.name] = [tuple(row) for row in rows]
        return found


def packed(settings):
    back_up(settings, file := io.BytesIO())
    return file.getvalue()


def test_every_table_moves_to_postgresql_and_back(tmp_path, postgres_url):
    first, last = store(tmp_path / "first"), store(tmp_path / "last")
    # Its sessions are not in UTC.
    middle = store(tmp_path / "middle", f"{postgres_url}?options=-ctimezone%3DAsia/Kolkata")
    fill(first)
    open_database(middle)
    restore(middle, io.BytesIO(packed(first)))
    restore(last, io.BytesIO(packed(middle)))
    assert all(len(rows) == 2 for rows in contents(first).values())
    assert contents(first) == contents(middle) == contents(last)


def test_no_table_counts_its_own_ids():
    """A restore would have to move PostgreSQL's sequence on."""
    assert [table.name for table in KEPT if table.autoincrement_column is not None] == []


@ON_BOTH
def test_a_backup_is_of_one_moment_and_holds_up_no_writer(tmp_path, request, on_postgres):
    source = store(tmp_path / "a", request.getfixturevalue("postgres_url") if on_postgres else None)
    database = open_database(source)
    seed(database, {"noise": Random(1).randbytes(400_000)})
    before, late = contents(source), []

    class Busy(io.BytesIO):
        def write(self, data):
            if len(late) < 3:
                late.append(seed(database, {"late": str(len(late))}))
            return super().write(data)

    back_up(source, file := Busy())
    restore(copy := store(tmp_path / "b"), io.BytesIO(file.getvalue()))
    assert len(contents(source)["runs"]) == 4
    assert contents(copy) == before


@ON_BOTH
def test_a_backup_of_the_first_format_restores_and_is_migrated(tmp_path, request, on_postgres):
    target = store(tmp_path / "a", request.getfixturevalue("postgres_url") if on_postgres else None)
    # A dashboard has already made today's tables there.
    open_database(target)
    restore(target, io.BytesIO(gzip.compress(FIRST.read_bytes())))
    with closing(Runs(target)) as opened:
        view = opened.named("sums")
        assert opened.read(view.revision.id, "sums.py") == "print('1 + 1 ≈ 2')\n".encode()
        assert [event.text for event in opened.events(view.run.id)] == ["Done"]


@ON_BOTH
def test_an_old_backup_lets_no_workspace_expire(tmp_path, request, monkeypatch, on_postgres):
    then = tables.now() - timedelta(days=30)
    with open_database(source := store(tmp_path / "a")).write() as connection:
        for name, kind, days in (("a", "anonymous", 1), ("b", "anonymous", 8), ("c", "oidc", 1)):
            times = dict.fromkeys(("created_at", "seen_at"), then - timedelta(days))
            connection.execute(tables.people.insert().values(id=name, kind=kind, name="", **times))
    with monkeypatch.context() as patch:
        patch.setattr("engine.store.backup.now", lambda: then)
        data = packed(source)
    target = store(tmp_path / "b", request.getfixturevalue("postgres_url") if on_postgres else None)
    restore(target, io.BytesIO(data))
    with connect(target).read() as connection:
        seen = connection.scalars(sql.select(tables.people.c.seen_at).order_by("id"))
        assert [round((tables.now() - at) / timedelta(1)) for at in seen] == [1, 8, 31]


def test_an_older_store_is_backed_up_without_being_upgraded(tmp_path):
    old = store(tmp_path)
    with connect(old).write() as connection:
        upgrade(connection, "2")
        connection.execute(tables.blobs.insert().values(hash="h", data=b"kept"))
    restore(new := store(tmp_path / "new"), io.BytesIO(packed(old)))
    assert blobs.get(open_database(new), "h") == b"kept"
    with connect(old).read() as connection:
        assert stored_version(connection) == "2"


def spoiled(whole):
    random, lines = Random(9), gzip.decompress(whole).splitlines(keepends=True)
    for end in (0, 1, 30, len(whole) // 2, len(whole) - 9, len(whole) - 1):
        yield whole[:end]
    for _ in range(6):
        # The first ten bytes are gzip's date and flags.
        at = random.randrange(10, len(whole))
        yield whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]
    yield whole + whole
    yield b"".join(lines)
    odd = [b"", b"[]\n", b"null\n", b'{"table":"people","columns":[]}\n', b"[" * 9999 + b"\n"]
    for other in odd:
        at = random.randrange(len(lines))
        yield gzip.compress(b"".join([*lines[:at], other, *lines[at + 1 :]]))
    yield gzip.compress(b"".join(lines).replace(b"1970-01-01", b"then"))


@pytest.mark.full
def test_a_damaged_backup_changes_nothing(tmp_path):
    fill(source := store(tmp_path / "a"))
    open_database(target := store(tmp_path / "b"))
    empty = contents(target)
    for data in spoiled(whole := packed(source)):
        with pytest.raises(InputError, match=r"damaged or cut off|not a backup"):
            restore(target, io.BytesIO(data))
        assert contents(target) == empty
    restore(target, io.BytesIO(whole))
    assert contents(target) == contents(source)


@ON_BOTH
@pytest.mark.full
def test_a_cut_off_older_backup_leaves_todays_schema(tmp_path, request, on_postgres):
    target = store(tmp_path / "a", request.getfixturevalue("postgres_url") if on_postgres else None)
    open_database(target)
    empty = contents(target)
    with pytest.raises(InputError, match="cut off"):
        restore(target, io.BytesIO(gzip.compress(FIRST.read_bytes())[:-3]))
    assert contents(target) == empty


def test_blank_lines_and_other_zones_mean_the_same(tmp_path):
    text = FIRST.read_text("utf-8").replace("T10:08:10.507905+00:00", "T15:38:10.507905+05:30")
    data = gzip.compress(text.replace("\n", "\r\n \n").encode())
    restore(target := store(tmp_path), io.BytesIO(data))
    with open_database(target).read() as connection:
        made = connection.execute(tables.projects.select()).one().created_at
    assert made.isoformat() == "2026-12-30T10:08:10.507905+00:00"


def test_an_empty_file_is_called_empty(tmp_path):
    with pytest.raises(InputError, match="it is empty"):
        restore(store(tmp_path), io.BytesIO())


@pytest.mark.parametrize("newer", [{"version": 2}, {"store": "999"}])
def test_a_newer_backup_is_refused(tmp_path, newer):
    head, _, rest = FIRST.read_text("utf-8").partition("\n")
    text = f"{json.dumps(json.loads(head) | newer)}\n{rest}"
    with pytest.raises(InputError, match="newer Repowright"):
        restore(target := store(tmp_path), io.BytesIO(gzip.compress(text.encode())))
    assert contents(target) is None


@pytest.mark.full
def test_what_postgresql_cannot_hold_is_replaced_or_named(tmp_path, postgres_url):
    database = open_database(source := store(tmp_path / "a"))
    run, target = seed(database, {"a.py": "1"}), store(tmp_path / "b", postgres_url)
    with database.write() as connection:
        connection.execute(tables.events.update().values(text="\0", data={"a": "\0"}))
        connection.execute(tables.runs.update().values(crashes=2**40))
    with pytest.raises(InputError, match=r"backup's runs: .*out of range"):
        restore(target, io.BytesIO(packed(source)))
    assert contents(target) is None
    with database.write() as connection:
        connection.execute(tables.runs.update().values(crashes=0))
    restore(target, io.BytesIO(packed(source)))
    (event,) = journal.read(open_database(target), run.id)
    assert (event.text, event.data) == ("\ufffd", {"a": "\ufffd"})


@pytest.mark.full
def test_only_a_backup_is_overwritten_and_only_its_owner_reads_it(tmp_path):
    with pytest.raises(InputError, match="no store here"):
        back_up(source := store(tmp_path), tmp_path / "copy")
    fill(source)
    for other in (tmp_path / "store.sqlite3", tmp_path):
        with pytest.raises(InputError, match="is not a backup"):
            back_up(source, other)
    for _ in range(2):
        assert back_up(source, tmp_path / "copy").projects == 2
    assert stat.S_IMODE((tmp_path / "copy").stat().st_mode) == 0o600
    with pytest.raises(InputError, match="not empty"):
        restore(source, tmp_path / "copy")
    (tmp_path / "junk").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="not a database"):
        back_up(store(tmp_path, f"sqlite:///{tmp_path}/junk"), tmp_path / "copy")
    assert restore(store(tmp_path / "new"), tmp_path / "copy").projects == 2


@pytest.mark.full
@pytest.mark.parametrize("same_secret", [True, False])
def test_an_unfinished_run_goes_on_in_the_restored_store(tmp_path, postgres_url, same_secret):
    old = store(tmp_path / "a", secret_key=SecretStr("the old secret"))
    secret = old.secret_key if same_secret else SecretStr("another secret")
    new = store(tmp_path / "b", postgres_url, secret_key=secret)
    with StandIn(Say(DESIGN, delay=300), DESIGN) as model:
        with closing(Runs(old, serving=True)) as first:
            run = first.start(asking(model, key=SecretStr(KEY)))
            assert model.asked.wait(60)
            data = packed(old)
        assert KEY.encode() not in gzip.decompress(data)
        summary = restore(new, io.BytesIO(data))
        assert (summary.unfinished, summary.unreadable_keys) == (1, 0 if same_secret else 1)
        with closing(Runs(new, serving=True)) as second:
            until(lambda: not second.run(run.id).active)
            if not same_secret:
                assert "give the key again" in second.run(run.id).error
                second.resume(run.id, asking(model, key=SecretStr(KEY)))
            assert until(lambda: second.run(run.id).verdict) == "unchecked"
    assert model.requests[-1].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.full
def test_the_commands_move_a_store_through_a_pipe_or_a_file(settings, tmp_path, postgres_url):
    run = seed(open_database(settings), {"a.py": "1"})
    there = {"REPOWRIGHT_DATABASE_URL": postgres_url, "REPOWRIGHT_HOME": str(tmp_path / "b")}
    line = 'env -u REPOWRIGHT_DATABASE_URL REPOWRIGHT_HOME="$1" "$0" backup - | "$0" restore -'
    with started("-c", line, COMMAND, settings.home, command="sh", **there) as both:
        assert "Restored 1 project and 1 run" in both.communicate()[1]
    assert repowright("backup", "copy.gz", **there).returncode == 0
    again = repowright("restore", "copy.gz", **there)
    assert (again.returncode, "not empty" in again.stderr) == (2, True)
    moved = open_database(store(tmp_path / "b", postgres_url))
    assert runs.get(moved, run.id) == run
    assert len(projects.newest(moved, "local", 9, 0)) == 1


@pytest.mark.full
def test_a_large_store_passes_through_little_memory(tmp_path, postgres_url):
    source, target = store(tmp_path / "a", postgres_url), store(tmp_path / "b")
    database, random = open_database(source), Random(3)
    hashes = [blobs.put(database, random.randbytes(1 << 20)) for _ in range(120)]
    tracemalloc.start()
    back_up(source, tmp_path / "copy")
    restore(target, tmp_path / "copy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 << 20
    assert sum(blobs.sizes(open_database(target), hashes).values()) == 120 << 20
