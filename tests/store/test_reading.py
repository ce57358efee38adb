"""What makes reads cheap must not make them wrong."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, text

from engine.core.errors import NotFoundError
from engine.core.records import Draft
from engine.core.settings import Settings
from engine.store import glancing, postgres, projects
from engine.store.database import open_database
from tests.standins.postgres import sql


@pytest.fixture
def database(settings, monkeypatch):
    monkeypatch.setattr(glancing, "_SECONDS", 600)
    database = open_database(settings)
    yield database
    database.engine.dispose()


@pytest.fixture
def shelf(database):
    return projects.create(database, "ann", "shelf", "webapp").id


def elsewhere(action, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(action, *arguments).result()


def test_a_glance_asks_once_and_keeps_nothing_afterwards(database, shelf):
    asked = []
    event.listen(database.engine, "before_cursor_execute", lambda *_: asked.append(1))
    with glancing.glance():
        assert projects.get(database, "ann", shelf) == projects.get(database, "ann", shelf)
    assert len(asked) == 1
    projects.get(database, "ann", shelf)
    assert len(asked) == 2


def test_an_answer_is_not_given_to_another_owner_or_store(database, shelf, tmp_path):
    other = open_database(Settings(home=tmp_path / "other", database_url=None))
    with glancing.glance():
        projects.get(database, "ann", shelf)
        for store, owner in ((database, "bob"), (other, "ann")):
            with pytest.raises(NotFoundError):
                projects.get(store, owner, shelf)
    other.engine.dispose()


def test_a_page_sees_its_own_writes_and_cannot_alter_an_answer(database, shelf):
    with glancing.glance():
        assert projects.get_drafts(database, shelf) == {}
        projects.set_draft(database, shelf, "a.py", Draft(path="a.py", text="a", base=""))
        projects.get_drafts(database, shelf).clear()
        assert list(projects.get_drafts(database, shelf)) == ["a.py"]


def test_other_threads_see_a_write_at_once_and_a_waiting_page_soon(database, shelf, monkeypatch):
    with glancing.glance():
        projects.get(database, "ann", shelf)
        elsewhere(projects.retitle, database, shelf, "New")
        assert elsewhere(projects.get, database, "ann", shelf).title == "New"
        assert projects.get(database, "ann", shelf).title == "shelf"
        monkeypatch.setattr(glancing, "_SECONDS", -1)
        assert projects.get(database, "ann", shelf).title == "New"


def test_only_a_connection_that_was_ended_or_long_idle_is_pinged(
    postgres_url, tmp_path, monkeypatch
):
    monkeypatch.setattr(postgres, "_TRUSTED_SECONDS", 600)
    database = open_database(Settings(home=tmp_path, database_url=postgres_url))
    pings, ping = [], database.engine.dialect.do_ping
    monkeypatch.setattr(database.engine.dialect, "do_ping", lambda c: pings.append(1) or ping(c))

    def backend():
        with database.read() as connection:
            return connection.scalar(text("SELECT pg_backend_pid()"))

    first = backend()
    assert (backend(), pings) == (first, [])
    sql(postgres_url, "SELECT pg_terminate_backend(%s, 5000)", first)
    assert backend() != first
    assert len(pings) == 1
    monkeypatch.setattr(postgres, "_TRUSTED_SECONDS", -1)
    backend()
    assert len(pings) == 2
    database.engine.dispose()
