"""What stands in front of Streamlit in each mode, and the settings with which it does not start."""

import re

import httpx
import pytest
from playwright.sync_api import expect
from pydantic import SecretStr
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from engine.core.settings import Settings
from pages.serving import modes
from pages.serving.hosted import Hosted
from pages.serving.local import LocalOnly
from pages.serving.sign_in import auth_section
from tests.doors.dashboard.driving import NO_SANDBOX, dashboard
from tests.driving import free_port, repowright, started, until
from tests.people.visiting import own_page
from tests.people.wire import tab

PUBLIC = "https://apps.example.com"
OIDC = {
    "hosted": "oidc",
    "public_url": PUBLIC,
    "oidc_issuer": "https://id.example.com/",
    "oidc_client_id": "an id",
    "oidc_client_secret": "a secret",
}


async def echo(scope, receive, send):
    """Says which cookies came, and sets Streamlit's."""
    reply = PlainTextResponse(dict(scope["headers"]).get(b"cookie", b""))
    reply.set_cookie("_streamlit_user", "signed")
    await reply(scope, receive, send)


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"hosted": "yes"}, "REPOWRIGHT_HOSTED is wrong"),
        ({"hosted": ""}, "Set REPOWRIGHT_HOSTED to oidc"),
        ({"public_url": ""}, "needs REPOWRIGHT_PUBLIC_URL"),
        ({"public_url": f"{PUBLIC}/apps"}, "with no path"),
        ({"oidc_client_secret": ""}, f"OIDC_CLIENT_SECRET. Register {PUBLIC}/oauth2callback"),
        ({"oidc_issuer": "http://id.example.com"}, "must be an https address"),
        ({"secret_key": "short"}, "32 random characters"),
        ({"allowed_emails": "*@example.com"}, "REPOWRIGHT_ALLOWED_EMAILS is wrong"),
        ({"hosted": "anonymous", "allowed_emails": "@example.com"}, "would keep nobody out"),
        ({"workspace_days": "0"}, "REPOWRIGHT_WORKSPACE_DAYS is wrong"),
        ({"preview_domain": "a b"}, "REPOWRIGHT_PREVIEW_DOMAIN is not a domain"),
    ],
)
def test_a_wrong_setting_is_named(changed, said, monkeypatch, capsys):
    monkeypatch.setattr(modes, "configure_server_logs", lambda _: None)
    for name, value in (OIDC | changed).items():
        monkeypatch.setenv(f"REPOWRIGHT_{name.upper()}", value)

    with pytest.raises(SystemExit, match="2"):
        modes.mode_or_exit()
    assert said in capsys.readouterr().err


def test_sign_in_may_be_set_in_streamlits_secrets(tmp_path):
    settings = Settings(home=tmp_path / "new", hosted="oidc", public_url=PUBLIC, oidc_client_id="a")
    written = {"server_metadata_url": "https://id.example", "client_id": "b", "client_secret": "c"}

    section = auth_section(settings, written)

    assert (section["client_id"], section["client_secret"]) == ("a", "c")
    assert section == auth_section(settings, written)
    elsewhere = settings.model_copy(update={"home": tmp_path})
    assert section["cookie_secret"] != auth_section(elsewhere, written)["cookie_secret"]


@pytest.mark.parametrize(
    ("client", "headers", "status"),
    [
        ("127.0.0.1", {}, 200),
        ("192.0.2.1", {}, 403),
        ("127.0.0.1", {"X-Forwarded-For": "192.0.2.1"}, 403),
        ("127.0.0.1", {"Host": "apps.example.com"}, 403),
    ],
)
def test_local_mode_answers_only_its_machine(client, headers, status):
    http = TestClient(LocalOnly(echo), "http://localhost", client=(client, 1))
    assert http.get("/", headers=headers).status_code == status


def test_local_mode_lets_another_machine_in_only_with_its_key():
    app = LocalOnly(echo, [SecretStr("the key; 1")])
    http = TestClient(app, "http://box.example", client=("192.0.2.1", 1), follow_redirects=False)
    for path in ("/", "/?key=", "/?key=wrong", "/media/a.zip", "/_stcore/upload_file/a/b"):
        assert http.get(path, headers={"Cookie": "repowright-key="}).status_code == 403
    assert http.get("/shared/token").status_code == 200

    reply = http.get("http://box.example//other.example/project?run=1&key=the+key%3B+1")

    assert reply.headers["location"] == "/other.example/project?run=1"
    assert "HttpOnly" in reply.headers["set-cookie"]
    assert http.get("/").status_code == 200
    # Such as a preview on another port.
    with (
        pytest.raises(WebSocketDisconnect),
        http.websocket_connect("ws://box.example/", headers={"Origin": "http://box.example:8502"}),
    ):
        pass


def test_a_preview_on_a_sibling_domain_cannot_plant_a_cookie():
    settings = Settings(**OIDC, preview_domain="previews.example.com")
    planted = "_streamlit_user=planted; repowright=planted; __Host-_streamlit_user=own"

    reply = TestClient(Hosted(echo, settings), PUBLIC).get(
        "/", headers={"Cookie": planted, "Accept": "text/html"}
    )

    assert reply.text == "repowright=planted; _streamlit_user=own"
    cookies = reply.headers.get_list("set-cookie")
    assert [c.partition("=")[0] for c in cookies] == ["__Host-_streamlit_user", "__Host-repowright"]
    assert all("Secure" in cookie and "planted" not in cookie for cookie in cookies)


@pytest.mark.full
def test_the_command_does_not_start_without_a_setting():
    done = repowright("ui", "--port", free_port(), REPOWRIGHT_HOSTED="anonymous")

    assert done.returncode == 2
    assert "needs REPOWRIGHT_PUBLIC_URL" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.full
def test_local_mode_has_no_entrance_and_refuses_a_proxy():
    with dashboard(**NO_SANDBOX) as url, tab(url) as own:
        assert "What do you want to build?" in own.open("")
        assert "Guest" not in own.open("")
        proxied = own.http.get("/", headers={"X-Forwarded-For": "192.0.2.1"})
    assert (proxied.status_code, "REPOWRIGHT_HOSTED" in proxied.text) == (403, True)


@pytest.mark.full
def test_a_host_that_is_given_opens_local_mode_to_whoever_has_its_key(tmp_path, browser):
    port, log = free_port(), tmp_path / "ui.log"
    # The command takes only 127.0.0.1 for this machine, and nobody else can reach this one either.
    url, options = f"http://127.0.0.2:{port}", ("--host", "127.0.0.2", "--port", port)

    def status():
        try:
            return httpx.get(url, headers={"Host": "box.example"}, trust_env=False).status_code
        except httpx.TransportError:
            return None

    with log.open("w") as file, started("ui", *options, output=file, **NO_SANDBOX, **_HEADLESS):
        assert until(status) == 403
        key = re.search(r"/\?key=(\S+)", log.read_text())[1]
        with own_page(browser) as page:
            page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.1"})
            page.goto(url)
            expect(page.get_by_text("This dashboard needs its key")).to_be_visible()
            page.goto(f"{url}/?key={key}")
            expect(page.get_by_text("What do you want to build?")).to_be_visible(timeout=60_000)
            assert key not in page.url


_HEADLESS = {"STREAMLIT_SERVER_HEADLESS": "true"}
