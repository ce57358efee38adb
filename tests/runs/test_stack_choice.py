"""Which back end and database a web app gets."""

import json
from contextlib import closing

import pytest

from engine import public
from engine.agents.stacking import named_in
from engine.core.brief import Brief
from engine.core.errors import InputError
from engine.core.settings import Settings
from engine.runs import Runs
from engine.runs.request import Request, accept
from engine.stacks.webapp.choice import Wish, settled
from tests.agents.scripted import crew_of
from tests.agents.test_one_call import REPLY
from tests.driving import JOB_BOARD
from tests.runs.seeding import seed
from tests.standins import MODEL, StandIn


def wish(words):
    backend, _, database = words.partition("/")
    return Wish(backend=backend or None, database=database or None)


@pytest.mark.parametrize(
    ("chosen", "named", "built"),
    [
        ("", "", "fastapi/sqlite"),
        ("express", "", "express/postgres"),
        ("/postgres", "", "fastapi/postgres"),
        ("/postgres", "express", "express/postgres"),
        ("fastapi", "express/postgres", "fastapi/postgres"),
        ("/sqlite", "express/postgres", "fastapi/sqlite"),
        ("", "express/sqlite", "express/postgres"),
    ],
)
def test_a_choice_beats_the_description(chosen, named, built):
    assert dict(settled(wish(chosen), wish(named))) == dict(wish(built))


@pytest.mark.parametrize(
    ("description", "named"),
    [
        ("A shop, built with Express and PostgreSQL", "express/postgres"),
        ("A wiki (React, Express, Postgres)", "express/postgres"),
        ("A forum with a Node.js back end", "express"),
        ("A CRM using Express.", "express"),
        ("A CRM with an Express backend", "express"),
        ("A diary on FastAPI, with SQLite", "fastapi/sqlite"),
        ("A diary in PostgreSQL, not SQLite", "/postgres"),
        ("A diary. Instead of SQLite, use Postgres", "/postgres"),
        ("A shop with express delivery", ""),
        ("A job board for Node.js developers", ""),
        ("A catalogue of PostgreSQL courses", ""),
        ("A blog about Express.js", ""),
        ("A courier using express lanes", ""),
        ("A forum where people express opinions", ""),
        ("A mind map whose nodes can be linked", ""),
    ],
)
def test_for_a_small_model_only_plain_wording_names_a_stack(description, named):
    crew = crew_of(grammar=True)
    assert named_in(Brief(description=description), crew.model, crew.notify) == wish(named)


def test_a_description_that_names_nothing_costs_no_call():
    crew = crew_of()
    assert named_in(Brief(description="A job board"), crew.model, crew.notify) == Wish()
    assert not crew.model.calls


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"backend": "express", "database": "sqlite"}, "Choose the database postgres"),
        ({"backend": "rails"}, "fastapi or express, not 'rails'"),
        ({"database": "mysql"}, "sqlite or postgres, not 'mysql'"),
        ({"database": "postgres", "kind": "site"}, "only for a web app"),
    ],
)
def test_a_stack_that_cannot_be_built_is_refused_at_once(options, said):
    with pytest.raises(InputError, match=said):
        accept(Request("A job board", **options), Settings())


def test_a_choice_moves_a_blueprint_file_to_that_stack():
    moved = accept(Request(blueprint=JOB_BOARD, backend="express"), Settings()).blueprint
    assert json.loads(moved)["database"] == "postgres"
    kept = json.loads(accept(Request(blueprint=("moved.json", moved)), Settings()).blueprint)
    assert (kept["backend"], kept["database"]) == ("express", "postgres")


def test_the_stack_that_a_model_reads_from_the_description_is_built(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    replies, events = ['{"backend": "", "database": "postgres"}', REPLY], []
    with StandIn(lambda _: replies.pop(0)) as server:
        outcome = public.build(
            "Skippers book a berth. Keep it in Postgres.",
            kind="webapp",
            model=MODEL,
            base_url=server.base_url(),
            on_event=events.append,
        )
    blueprint = json.loads((outcome.directory / "design/blueprint.json").read_bytes())
    assert (blueprint["backend"], blueprint["database"]) == ("fastapi", "postgres")
    assert "FastAPI, React and PostgreSQL" in server.requests[1].text
    assert "Built in FastAPI, React and PostgreSQL." in [event.text for event in events]


@pytest.mark.parametrize(
    ("blueprint", "shown"),
    [
        ('{"title": "Jobs"}', "FastAPI, React and SQLite"),
        ('{"backend": "express", "database": "postgres"}', "Express, React and PostgreSQL"),
        ('{"backend": "<b>"}', ""),
        ('{"backend": ', ""),
        (None, ""),
    ],
)
def test_a_revision_tells_its_stack(settings, blueprint, shown):
    files = {"design/blueprint.json": blueprint} if blueprint else {"a.txt": ""}
    with closing(Runs(settings)) as runs:
        run = seed(runs._database, files)
        assert runs.library.stack(run.revision_id) == shown
