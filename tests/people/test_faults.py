"""A fault's own words go to the log, and to the operator. A visitor reads none of them."""

import socket
from contextlib import ExitStack

import pytest

from engine.core.cancel import CancelToken
from engine.core.errors import ContentsError, MissingToolError, ModelError, SandboxError, StoreError
from engine.core.people import LOCAL_OWNER
from engine.llm import connection
from engine.preview import playground, stage
from engine.runs import previews, steps
from engine.store import runs as stored_runs
from tests.driving import until
from tests.people.owning import furnish, installation, new_guest
from tests.workers.greeting import lined_up

PRIVATE = "/srv/zqoperator"
FAULTS = [
    SandboxError(f"The sandbox's folder could not be made ({PRIVATE})."),
    MissingToolError(f"Docker does not answer at {PRIVATE}."),
    StoreError(f"The store cannot be used: {PRIVATE}."),
    PermissionError(13, "Permission denied", PRIVATE),
]


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.setattr(previews, "sandbox_problem", lambda _: None)
    with installation(tmp_path) as opened:
        yield opened


def raising(fault):
    def fail(*_):
        raise fault

    return fail


def test_a_run_tells_the_cause_to_the_operator_alone(runs, caplog):
    database, visitor = runs._database, new_guest(runs).runs.owner

    def told(owner, fault):
        run = lined_up(database, owner)
        steps._settle(database, runs.settings.for_owner(owner), run, fault)
        return stored_runs.get(database, run.id).error

    for fault in FAULTS:
        caplog.clear()
        assert PRIVATE not in told(visitor, fault)
        assert PRIVATE in caplog.text
    assert PRIVATE in told(LOCAL_OWNER, FAULTS[0])
    assert told(visitor, ContentsError("It is too large.")) == "It is too large."


def test_an_environment_and_its_try_out_do_not_tell_it(runs, monkeypatch, caplog):
    settings = new_guest(runs).runs.settings
    for fault in FAULTS:
        caplog.clear()
        monkeypatch.setattr(playground, "Bench", raising(fault))
        ground = playground.Ground(settings, {})
        ground._thread.join()
        ground._try(raising(fault), ["a task"], 0, CancelToken())
        assert ground.view.note and ground.view.tryout.error
        assert PRIVATE not in str(ground.view)
        assert caplog.text.count(PRIVATE) == 2


def test_a_preview_does_not_tell_it(runs, monkeypatch):
    own = new_guest(runs).runs
    project_id = furnish(own).run.project_id
    for fault in (*FAULTS, KeyError(PRIVATE)):
        monkeypatch.setattr(stage, "Bench", raising(fault))
        own.previews.start(project_id)
        problems = until(lambda: own.previews.state(project_id).problems)
        assert PRIVATE not in f"{problems} {own.previews.log(project_id)}"
        own.previews.stop(project_id)


def test_a_port_that_is_taken_is_not_named(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(previews, "sandbox_problem", lambda _: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with installation(tmp_path, REPOWRIGHT_PREVIEW_PORT=port) as runs:
            own = new_guest(runs).runs
            preview = own.previews.start(furnish(own).run.project_id)
    assert preview.state == "unavailable"
    assert port in caplog.text and port not in preview.step


def test_a_shared_built_in_model_that_cannot_start_does_not_tell_it(runs, monkeypatch, caplog):
    monkeypatch.setattr(connection, "find_weights", raising(ModelError(f"No room in {PRIVATE}.")))
    settings, cancel = new_guest(runs).runs.settings, CancelToken()
    built_in = connection.Connection(None, None, settings, print, cancel, ExitStack())
    with pytest.raises(ModelError, match="cannot be used") as told, built_in.ready([], "Asking"):
        pass
    assert PRIVATE in caplog.text and PRIVATE not in str(told.value)
