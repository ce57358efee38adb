"""What a release has written stays readable. These files are never made again: add new ones."""

import gzip
import io
import json
from contextlib import closing

import pytest
import sqlalchemy as sql
from pydantic import SecretStr

from engine.core.settings import Settings
from engine.core.tree import digest
from engine.deliver.archive import unpack
from engine.runs import Runs
from engine.runs.backups import restore
from engine.stacks.reading import read_design
from engine.stacks.webapp.blueprint import Blueprint
from engine.store import tables
from engine.store.database import open_database
from tests.conftest import FIXTURES
from tests.driving import until
from tests.ops.test_backup import packed

pytestmark = pytest.mark.sqlite
RELEASED = FIXTURES / "released"


def hosted(home, **more):
    secret = SecretStr("the secret of the released store")
    return Settings(home=home, sandbox="none", hosted="oidc", secret_key=secret, **more)


def stored(home, version):
    """Each later one is that of format 5, opened and used by its release."""
    store = gzip.decompress((RELEASED / f"store-{version}.sqlite3.gz").read_bytes())
    (home / "store.sqlite3").write_bytes(store)
    return hosted(home)


def whole(runs):
    """Gives the visitor's view of the store, once all that they left in it has been found."""
    left = json.loads((RELEASED / "store-5.json").read_text())
    theirs = runs.acting_for(runs.reception.bearer(left["token"]).id)
    dice, paused = theirs.named("dice"), theirs.named("paused")
    files = unpack(theirs.zip(dice.revision.id))
    assert {path: digest(files[path].data)[:16] for path in left["files"]} == left["files"]
    assert (dice.build.verdict, dice.build.usage.calls) == ("unchecked", left["calls"])
    assert len(theirs.events(dice.build.id)) == left["events"]
    assert theirs.drafts(dice.revision.id)["index.html"].text == "<h1>Café</h1>\n"
    assert [link.path for link in theirs.sharing.of_project(dice.project.id)] == [left["link"]]
    assert b"Roll" in runs.showroom.files(left["link"].rpartition("/")[2], "index.html")
    assert (paused.run.state, runs.history(9)) == ("paused", [])
    return theirs


@pytest.mark.parametrize(("version", "job"), [(5, "check"), (6, "recheck")])
def test_a_store_opens_whole(tmp_path, version, job):
    released = stored(tmp_path, version)
    found = sql.inspect(open_database(released).engine)
    for table in tables.metadata.sorted_tables:
        assert {column["name"] for column in found.get_columns(table.name)} == set(table.c.keys())
    with closing(Runs(released)) as runs:
        waiting = whole(runs).named("dice").run
    assert (waiting.state, waiting.job) == ("queued", job)


@pytest.mark.full
def test_it_moves_to_postgresql_where_its_waiting_run_ends(tmp_path, postgres_url):
    released = stored(tmp_path, 5)
    moved = hosted(tmp_path / "moved", database_url=SecretStr(postgres_url))
    assert restore(moved, io.BytesIO(packed(released))).unfinished == 1
    with closing(Runs(moved, serving=True)) as runs:
        theirs = whole(runs)
        assert until(lambda: theirs.named("dice").run.verdict) == "unchecked"


def test_a_blueprint_of_version_2_opens_whole():
    def known(now, then):
        """Without the fields that have been added since."""
        if isinstance(then, dict):
            return {key: known(now[key], value) for key, value in then.items()}
        if isinstance(then, list):
            return [known(*pair) for pair in zip(now, then, strict=True)]
        return now

    data = (RELEASED / "blueprint-2.json").read_bytes()
    read = json.loads(read_design(Blueprint, data, "blueprint").model_dump_json())
    assert known(read, json.loads(data)) == json.loads(data)
