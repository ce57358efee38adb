import json
import socket
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from engine.core.errors import NotFoundError
from engine.runs import Runs
from tests.preview.showing import PAGE, Stored, ask, files, reached, shown

FIRST = files({"index.html": "<!doctype html><h1>One</h1>", "old.css": "h1 {}", ".secret": "x"})
SECOND = files({"public/index.html": "<!doctype html><h1>Two</h1>"})


def test_a_site_is_served_from_the_sandbox_and_follows_its_revisions(runs, settings):
    project = Stored(settings, "site", FIRST)
    assert runs.previews.state(project.id).state == "stopped"
    runs.previews.start(project.id)
    first = shown(runs, project)
    url, port = first.url, urlsplit(first.url).port
    page = ask(url, headers=PAGE)
    assert "<h1>One</h1>" in page.text and first.version in page.text
    assert page.headers["referrer-policy"] == "same-origin"
    assert [ask(url, path).status_code for path in ("/old.css", "/.secret")] == [200, 404]
    for host in (f"{'0' * 32}.localhost", "localhost", "127.0.0.1"):
        assert ask(f"http://{host}:{port}").status_code == 404

    report = {"version": first.version, "page": "/", "text": f"TypeError: no\nat {url}a.js"}
    ask(url, "/.repowright/error", "POST", content=json.dumps(report))
    (problem,) = runs.previews.state(project.id).problems
    assert "TypeError: no" in problem.details
    assert urlsplit(url).hostname not in problem.details

    project.revise(files({"index.htm": "Lost"}))
    assert reached(runs, project, lambda state: state.outdated).revision == 1
    assert "One" in ask(url).text

    second = shown(runs, project, project.revise(SECOND))
    assert (second.url, second.problems) == (url, ())
    assert ask(url, "/.repowright/state").json()["version"] == second.version != first.version
    assert "Two" in ask(url).text and ask(url, "/old.css").status_code == 404

    runs.previews.stop(project.id)
    assert ask(url).status_code == 404
    runs.previews.close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.full
def test_it_sleeps_when_idle_or_crowded_out_and_a_visit_wakes_it(settings):
    few = settings.model_copy(update={"max_previews": 1, "preview_idle": 4})
    one, other = Stored(settings, "site", FIRST), Stored(settings, "site", SECOND)
    with closing(Runs(few)) as runs:
        runs.previews.start(one.id)
        url = shown(runs, one).url
        reached(runs, one, lambda state: state.state == "stopped")
        assert ask(url, "/.repowright/state").json()["state"] == "stopped"
        assert "One" in ask(url).text

        runs.previews.start(other.id)
        shown(runs, other)
        assert runs.previews.state(one.id).state == "stopped"
        assert "The preview is starting" in ask(url, headers=PAGE).text
        assert shown(runs, one).url == url
        assert runs.previews.state(other.id).state == "stopped"

        runs.previews.reset_data(one.id)
        fresh = shown(runs, one).url
        assert ask(url, headers=PAGE).headers["location"] == fresh != url


def test_it_says_why_there_is_none(settings):
    project = Stored(settings, "site", FIRST)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for change, words in (
            ({"sandbox": "none"}, "sandbox is turned off"),
            ({"preview_port": taken.getsockname()[1]}, "REPOWRIGHT_PREVIEW_PORT"),
            ({"preview_domain": "not a domain"}, "REPOWRIGHT_PREVIEW_DOMAIN"),
        ):
            with closing(Runs(settings.model_copy(update=change))) as runs:
                state = runs.previews.start(project.id)
                assert state.state == "unavailable" and words in state.step


def test_another_owner_can_do_nothing_with_it(settings):
    project = Stored(settings, "site", FIRST)
    with closing(Runs(settings, owner="someone else")) as runs:
        for call in ("start", "state", "log", "reset_data", "run", "interrupt", "stop"):
            with pytest.raises(NotFoundError):
                getattr(runs.previews, call)(project.id)
