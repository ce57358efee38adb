"""Two visitors of one real dashboard try each other's pages, files, downloads and sessions."""

import ast
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import update
from websockets.exceptions import InvalidStatus

from engine.deliver.archive import unpack
from engine.store import tables
from tests.driving import ROOT
from tests.people.owning import MARK, PATH, furnish, installation, new_guest, rows
from tests.people.visiting import hosted
from tests.people.wire import tab

AS_PAGE = {"Accept": "text/html"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with installation(tmp_path_factory.mktemp("pages")) as runs, hosted("anonymous") as url:
        yield runs, url


@pytest.fixture(scope="module")
def owner(served):
    guest = new_guest(served[0])
    return guest, furnish(guest.runs).run


@pytest.fixture
def stranger(served):
    return new_guest(served[0])


def addresses(own, run):
    """Every page that the navigation has, and every tab of the project's."""
    own.open(f"project?run={run.id}")
    blocks = (delta.add_block for delta in own.sent("delta"))
    tabs = [block.tab.label for block in blocks if block.HasField("tab")]
    pages = [page.url_pathname for page in own.sent("navigation")[0].app_pages]
    assert len(tabs) >= 6
    assert len(pages) == len([*ROOT.glob("pages/views/[!_]*.py")]) - 1
    query = f"run={run.id}&file={PATH}"
    return [*(f"{p}?{query}" for p in pages), *(f"project?{query}&tab={name}" for name in tabs)]


def test_no_page_shows_anything_of_anothers(served, owner, stranger):
    (runs, url), (guest, run) = served, owner
    with tab(url, guest.secret) as own, tab(url, stranger.secret) as other, tab(url) as nobody:
        every, before = addresses(own, run), rows(runs)
        for address in every:
            assert MARK not in other.open(address), address
            assert not other.elements("exception")
            assert "Allow cookies" in nobody.open(address), address
            assert not nobody.elements("text_area") + nobody.elements("file_uploader")
        assert "no such run" in other.open(every[-1])
        assert rows(runs) == before

        for address in ("", "history", "settings", every[-1]):
            assert MARK in own.open(address), address
        assert "What will be used" not in own.open("settings")


def test_pictures_and_downloads_go_only_to_the_browser_that_was_shown_them(served, owner, stranger):
    url, (guest, run) = served[1], owner
    mine = furnish(stranger.runs).run
    with tab(url, guest.secret) as own, tab(url, stranger.secret) as other:
        own.open(f"project?run={run.id}&tab=Report")
        picture = own.elements("imgs")[0].imgs[0].url
        zip_id = next(b for b in own.elements("download_button") if "ZIP" in b.label)
        own.download(zip_id.deferred_file_id)
        address = own.downloaded().deferred_file.url
        assert MARK.encode() in unpack(own.http.get(address).content)[PATH].data
        assert own.http.get(picture).headers["cache-control"] == "private, no-cache"

        # Having the page repeat an address does not make it one's own.
        stranger.runs.keep_unsent_description(address)
        assert address in other.open("")
        other.open(f"project?run={mine.id}&tab=History")
        other.download(zip_id.deferred_file_id)
        other.download(allowed := other.elements("download_button")[0].deferred_file_id)
        other.send(load_git_info=True)
        assert other.downloaded().request_id == allowed
        other.send(app_heartbeat=True)
        other.until(lambda message: message.heartbeat_ack)

        assert len(other.sent("backend_operation_response")) == 1
        for each in (picture, address, address.rpartition(".")[0]):
            assert other.http.get(each).status_code == 404
            assert httpx.get(url + each, trust_env=False).status_code == 404


def test_a_session_and_its_uploads_are_its_browsers(served, owner, stranger):
    url, (guest, _) = served[1], owner
    with tab(url, guest.secret) as own, tab(url) as nobody:
        own.open("history")
        nobody.open("history")
        with tab(url, stranger.secret, session=own.session) as other:
            other.open("history")

            assert other.session != own.session
            assert other.upload(own.session) == nobody.upload(nobody.session) == 404
            assert other.http.delete(f"/_stcore/upload_file/{own.session}/a").status_code == 404
        assert own.upload(own.session) == 204
        assert own.upload(own.session, content=iter([b"of no stated size"])) == 411
    with tab(url, guest.secret, session=own.session) as again:
        again.open("history")
        assert again.session == own.session


def test_the_dashboard_answers_only_at_its_address(served, owner):
    url = served[1]
    with pytest.raises(InvalidStatus), tab(url, owner[0].secret, origin="http://preview.localhost"):
        pass
    with httpx.Client(base_url=url, trust_env=False) as http:
        elsewhere = http.get("/", headers={"Host": "other.example"})
        assert (elsewhere.status_code, url in elsewhere.text) == (421, True)
        assert http.get("/api/jobs").status_code == 401
        # A cookie is no token, so another site cannot have a browser call the API.
        cookie = {"Cookie": f"repowright={owner[0].secret}"}
        assert http.get("/api/jobs", headers=cookie).status_code == 401
        for path in ("agent/openapi.json", "script-health-check"):
            assert http.get(f"/_stcore/{path}").status_code == 404


def test_a_browser_keeps_its_workspace_until_that_expires(served, stranger):
    runs, url = served

    def secret_after(cookie):
        reply = httpx.get(url, headers=AS_PAGE | {"Cookie": cookie}, trust_env=False)
        assert "HttpOnly" in reply.headers["set-cookie"]
        return reply.cookies["repowright"]

    before = rows(runs)
    assert len({secret_after("other=1"), secret_after("repowright=local"), "local"}) == 3
    assert secret_after(f"repowright={stranger.secret}") == stranger.secret
    assert rows(runs) == before

    with tab(url, stranger.secret) as open_tab:
        assert "It is deleted after 7 days" in open_tab.open("history")
        with runs._database.write() as connection:
            # Within the minute for which the deleting waits.
            seen = tables.now() - timedelta(days=7, milliseconds=1)
            own = update(tables.people).filter_by(id=stranger.runs.owner)
            connection.execute(own.values(seen_at=seen))

        assert "has expired" in open_tab.open("history")
    assert secret_after(f"repowright={stranger.secret}") != stranger.secret


def test_pages_reach_the_engine_only_through_the_entrance():
    def opens_engine(path):
        names = (n.name for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.alias))
        return not {"open_runs", "open_database", "load_settings"}.isdisjoint(names)

    found = {p.relative_to(ROOT).as_posix() for p in ROOT.glob("pages/**/*.py") if opens_engine(p)}

    serving = {f"pages/serving/{name}.py" for name in ("hosted", "launching", "modes")}
    assert found == {"pages/parts/entrance.py", *serving}
    # Streamlit would serve these without the entrance.
    assert [path.name for path in ROOT.glob("pages/*.py")] == ["__init__.py"]
