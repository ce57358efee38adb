"""Whose preview sleeps, and what an environment's try-out costs. Nothing runs in a sandbox."""

import random
import socket
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest

from engine.core.cancel import CancelToken
from engine.core.errors import BusyError, Paused
from engine.core.models import Tally
from engine.preview import crowding, hosting
from engine.preview.gateway import MAX_BODY, Gateway
from engine.preview.state import Preview
from engine.runs import Request, previews
from tests.driving import until
from tests.limits.conftest import site_of, spent
from tests.llm.conftest import ask


class Showing:
    """In place of a stage. Like one, it makes room only once it has been started."""

    def __init__(self, settings, shelf, make_room):
        self.shelf, self.retry, self.awake = shelf, make_room, True
        self.use()

    def use(self):
        self.used_at = time.monotonic()

    def reset(self):
        pass

    def stop(self):
        self.awake = False

    def view(self):
        return Preview(state="ready" if self.awake else "stopped")


@pytest.fixture
def runs(opening, monkeypatch):
    monkeypatch.setattr(hosting, "Stage", Showing)
    monkeypatch.setattr(previews, "sandbox_problem", lambda _: None)
    return opening(max_previews=3, person_previews=2, person_storage_mb=1, workers=0)


def started(visitor, name):
    project_id = site_of(visitor, name).project_id
    visitor.previews.start(project_id)
    return project_id


def awake(visitor, *project_ids):
    return [visitor.previews.state(each).state == "ready" for each in project_ids]


def test_a_visitor_puts_to_sleep_only_own_previews_and_unused_ones(runs):
    ada, bob, eve = map(runs.acting_for, ("ada", "bob", "eve"))
    bobs = [started(bob, "one")]
    adas = [started(ada, name) for name in ("one", "two", "three")]
    assert awake(ada, *adas) + awake(bob, *bobs) == [False, True, True, True]
    assert "2 at a time" in ada.previews.state(adas[0]).step

    bobs.append(started(bob, "two"))
    assert awake(ada, *adas) + awake(bob, *bobs) == [False, True, True, False, True]

    eves = started(eve, "one")
    assert awake(eve, eves) == [False] and "Try again" in eve.previews.state(eves).step
    runs._access.installation.host.find(adas[2]).stage.used_at -= 61
    assert eve.previews.start(eves).state == "ready"
    assert awake(ada, *adas) + awake(bob, *bobs) == [False, True, False, False, True]


def test_an_address_dies_unless_its_owner_keeps_looking(runs):
    ada = runs.acting_for("ada")
    project_id = started(ada, "one")
    installation = runs._access.installation
    host = installation.host

    def status(token):
        url = f"http://127.0.0.1:{host.gateway.server_address[1]}/.repowright/state"
        headers = {"Host": f"{token}.localhost", "Accept": "text/html"}
        reply = httpx.get(url, headers=headers, trust_env=False)
        assert ("ask them for the new address" in reply.text) == (reply.status_code == 404)
        return reply.status_code

    place = host.find(project_id)
    place.attended_at -= previews.ADDRESS_SECONDS - 30
    ada.previews.state(project_id)
    place.attended_at -= previews.ADDRESS_SECONDS - 30
    ada.view(ada.history(1)[0].run.id)
    place.attended_at -= previews.ADDRESS_SECONDS - 30
    # Whoever was given the address uses it, which renews nothing.
    place.visit(navigating=True)
    assert status(place.token) == 200
    place.attended_at -= 31
    assert status(place.token) == 404
    ada.previews.start(project_id)
    second = host.find(project_id)
    assert (status(place.token), status(second.token), place.stage.awake) == (404, 200, False)

    before = second.token
    ada.previews.reset_data(project_id)
    assert (status(before), status(second.token)) == (404, 200)
    second.attended_at -= previews.ADDRESS_SECONDS + 1
    installation.end_lapsed_previews()
    assert (host.projects(), second.stage.awake) == ([], False)


def test_what_is_entered_in_a_preview_counts_as_storage(runs):
    ada = runs.acting_for("ada")
    project_id = started(ada, "one")
    shelf, data = runs._access.installation.host.find(project_id).stage.shelf, random.Random(0)
    shelf.save("files", kept := data.randbytes(900_000))
    with pytest.raises(BusyError, match="past 1 MB"):
        shelf.save("files", data.randbytes(1_000_000))
    assert shelf.get("files") == kept


def test_a_model_that_tries_an_environment_is_charged(shared, opening, monkeypatch):
    def try_model(open_model, names, seed):
        with open_model(Tally(), CancelToken()) as model:
            ask(model)

    ada = opening(quota_tokens=8600).acting_for("ada")
    ground = SimpleNamespace(view=SimpleNamespace(tasks=()), try_model=try_model)
    monkeypatch.setattr(ada.environments, "_ground", lambda _: ground)
    ada.environments.try_model("any", Request(), 1)
    with pytest.raises(Paused, match="Your quota is spent"):
        ada.environments.try_model("any", Request(), 1)
    assert (spent(ada), len(shared.requests)) == (120, 1)


def test_bodies_that_never_arrive_take_neither_all_memory_nor_all_connections(
    configure, monkeypatch
):
    monkeypatch.setattr(crowding, "MOST_REQUESTS", 3)
    apps = {name: SimpleNamespace(token=name) for name in "abcd"}
    with closing(Gateway(configure(), apps.get)) as gateway, ExitStack() as held:

        def status(name, size):
            stream = held.enter_context(socket.create_connection(gateway.server_address, 60))
            head = f"Host: {name}.localhost\r\nContent-Length: {size}\r\nExpect: 100-continue"
            stream.sendall(f"POST / HTTP/1.1\r\n{head}\r\n\r\n".encode())
            return int(stream.recv(4096).split()[1])

        assert [status(name, MAX_BODY) for name in "aabcd"] == [100, 503, 100, 100, 503]
        assert [status(name, 100) for name in "aaad"] == [100, 100, 503, 100]
        held.close()
        until(lambda: status("a", MAX_BODY) == 100)
