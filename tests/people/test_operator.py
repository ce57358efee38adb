"""What is the operator's stays out of a visitor's reach, whichever door asks for it."""

import threading
from pathlib import Path

import pytest
from huggingface_hub import constants
from pydantic import SecretStr
from starlette.testclient import TestClient

from engine.api import create_api
from engine.core.brief import Brief
from engine.core.errors import InputError, StoreError
from engine.core.models import ModelChoice
from engine.preview.following import Follower
from engine.preview.shelf import Shelf
from engine.preview.stage import Stage
from engine.runs import Request, examine_machine, examine_model, steps
from engine.runs.publishing import Target
from engine.store import people, projects
from engine.store.database import Unreachable
from tests.driving import JOB_BOARD, until
from tests.people.owning import PATH, furnish, installation, new_guest, rows
from tests.runs.seeding import begin
from tests.standins.hub import DatasetHub
from tests.standins.loopback import dead_origin

ONLY = "only for this server's operator"
OPERATORS = "what-only-the-operator-knows-0123456789"
BRIEF = Brief(description="A page")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    with dead_origin() as nowhere:
        variables = {
            "GITHUB_TOKEN": OPERATORS,
            "GITHUB_USERNAME": "the-operator",
            "REPOWRIGHT_BASE_URL": nowhere,
            "HF_ENDPOINT": nowhere,
        }
        with installation(tmp_path_factory.mktemp("operator"), **variables) as opened:
            yield opened


@pytest.fixture
def visitor(runs):
    return new_guest(runs).runs


def test_no_path_of_the_server_is_read_or_written(runs, visitor):
    (notes := Path("notes.txt")).write_text(OPERATORS)
    run, before = furnish(visitor).run, rows(runs)
    attaching = Request("A page", attachments=[notes], operator=True)

    for attempt in (
        lambda: visitor.start(Request(blueprint=JOB_BOARD, operator=True)),
        lambda: visitor.start(attaching),
        lambda: visitor.preferences.complete(BRIEF, attaching),
        lambda: visitor.start(Request("A page"), Path("out")),
        lambda: visitor.hand_over(run, Path("out"), print),
    ):
        with pytest.raises(InputError, match=ONLY):
            attempt()
    assert rows(runs) == before
    assert not Path("out").exists()
    assert runs.preferences.complete(BRIEF, attaching).attachments


def test_a_model_file_is_refused_without_a_look_at_it(visitor):
    Path("there.gguf").write_bytes(b"GGUF")
    said = set()
    for name in ("there.gguf", "absent.gguf"):
        choice = ModelChoice(provider="builtin", model=str(Path(name).absolute()))
        request = Request("A page", choice=choice, operator=True)
        for method in (visitor.start, visitor.preferences.test_connection):
            with pytest.raises(InputError, match="built-in") as caught:
                method(request)
            said.add(str(caught.value))

    assert len(said) == 1


def test_the_github_account_is_not_lent(runs, visitor):
    revision_id = furnish(visitor).run.revision_id
    with pytest.raises(InputError, match="Give one with the scopes"):
        visitor.publishing.start(revision_id, Target(private=True))

    own = visitor.publishing.start(revision_id, Target(private=True, token=SecretStr("my-own")))

    assert own.repository == "plans"
    assert runs.publishing.account().token == SecretStr(OPERATORS)
    assert runs.publishing.account().owner == "the-operator"


def test_publishing_confirms_no_guess_at_the_operators_secrets(visitor):
    run = furnish(visitor).run
    visitor.editor.upload(run.project_id, "", {"guess.txt": OPERATORS.encode()})
    revision_id = visitor.view(run.id).revision.id

    started = visitor.publishing.start(revision_id, Target(private=True, token=SecretStr("my-own")))

    assert started.state == "working"
    assert PATH in visitor.paths(revision_id)


@pytest.mark.full
def test_the_hubs_token_is_not_lent(runs, visitor, monkeypatch, tmp_path):
    request = Request(dataset="own/rows", operator=True)
    with DatasetHub({"own/rows": {"files": {"train.csv": b"name,size\nOak,3\n"}}}) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        monkeypatch.setenv("HF_TOKEN", OPERATORS)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

        assert visitor.preferences.complete(BRIEF, request).attachments
        assert hub.tokens == {None}
        runs.preferences.complete(BRIEF, request)
        assert f"Bearer {OPERATORS}" in hub.tokens


def test_the_machine_is_not_described(visitor):
    with pytest.raises(InputError, match=ONLY):
        examine_machine(visitor.settings)
    with pytest.raises(InputError, match=ONLY):
        examine_model(Request(), visitor.settings)


def test_a_visitor_cannot_act_for_anyone_else(runs, visitor):
    for owner in (runs.owner, new_guest(runs).runs.owner):
        with pytest.raises(InputError, match=ONLY):
            visitor.acting_for(owner)


def test_the_database_is_not_described(runs, monkeypatch, caplog):
    def away(*_):
        raise StoreError('The store cannot be used: connection to "db.internal" failed.')

    api = create_api(runs.settings, exposed=True)
    api.state.runs = runs
    monkeypatch.setattr(people, "token_with", away)

    reply = TestClient(api).get("/jobs", headers={"Authorization": "Bearer anything"})

    assert (reply.status_code, "db.internal" in reply.text) == (503, False)
    assert "db.internal" in caplog.text


def test_a_run_and_a_preview_do_not_describe_it_either(visitor, monkeypatch):
    database, cause = visitor._database, 'The store cannot be used: "db.internal" is away.'
    run = begin(database, projects.create(database, visitor.owner, "notes", "site"))
    steps._settle(database, visitor.settings, run, StoreError(cause))
    assert "cannot reach its store" in visitor.run(run.id).error
    assert "db.internal" not in repr(visitor.events(run.id))

    seen, begun = [], threading.Event()

    def wanted(_):
        seen.append(stage.view().state)
        raise (Unreachable if len(seen) == 1 else StoreError)(cause)

    monkeypatch.setattr(Follower, "wanted", wanted)
    stage = Stage(visitor.settings, Shelf(database, run.project_id), begun.wait)
    begun.set()
    try:
        (problem,) = until(lambda: stage.view().problems)
    finally:
        stage.stop()
    assert seen[:2] == ["starting", "starting"]
    assert "cannot reach its store" in problem.what
