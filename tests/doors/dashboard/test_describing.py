"""The first page and the settings, in real Chromium."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from engine.core.brief import Attachment
from engine.core.cancel import CancelToken
from engine.core.tree import File
from engine.runs import open_runs
from engine.sandbox import open_sandbox, sandbox_problem
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.frame import render
from tests.attached import image, pdf
from tests.doors.dashboard.driving import NO_SANDBOX, choose, dashboard, download
from tests.driving import DESIGN, JOB_BOARD, until
from tests.standins import MODEL, Fail, StandIn

pytestmark = pytest.mark.full
KEY, OPERATORS_KEY = "sk-typed-0123456789", "sk-operator-0123456789"


def attach(page, name, contents):
    upload = {"name": name, "mimeType": "application/octet-stream", "buffer": contents}
    page.locator(".st-key-attachments input[type=file]").set_input_files(upload)
    expect(
        page.get_by_role("combobox", name=f"What to do with {name.partition('.')[0]}")
    ).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name).click()


def set_up_the_model(page, url, server):
    page.goto(f"{url}/settings")
    choose(page, "Provider", "OpenAI-compatible")
    page.get_by_label("Base URL", exact=True).fill(server.base_url())
    press(page, "List the models")
    choose(page, "Pick from the list", MODEL)
    model = page.get_by_role("textbox", name="Model", exact=True)
    expect(model).to_have_value(MODEL)
    press(page, "Test the connection")
    expect(page.get_by_text("wants an API key")).to_be_visible()
    page.get_by_role("spinbutton", name="Cost cap").fill("2")
    page.get_by_role("textbox", name="Standing instructions").fill("Use *British* spelling.")
    press(page, "Save the instructions")
    expect(page.get_by_text("New projects will follow them")).to_be_visible()

    page.reload()
    expect(model).to_have_value(MODEL)
    expect(page.get_by_role("spinbutton", name="Cost cap")).to_have_value("2.00")
    page.get_by_role("textbox", name="API key").fill(KEY)
    press(page, "Test the connection")
    expect(page.get_by_text(f"It works: {MODEL}")).to_be_visible()


def test_from_the_settings_to_an_app_with_attachments(page):
    logo = image()
    with (
        StandIn(Fail(401), "OK", DESIGN, models=("other", MODEL)) as server,
        dashboard(REPOWRIGHT_API_KEY=OPERATORS_KEY, **NO_SANDBOX) as url,
    ):
        set_up_the_model(page, url, server)

        page.get_by_role("link", name="New app").click()
        expect(page.get_by_text("instructions apply: Use *British* spelling.")).to_be_visible()
        expect(page.get_by_role("link", name="ready-made example")).to_be_visible()
        page.get_by_label("Description").fill("a reading list")
        page.get_by_role("radio", name="Web app").click()
        attach(page, "crest.png", logo)
        attach(page, "home.png", image((80, 60)))
        choose(page, "What to do with home", "Make it look like this")
        attach(page, "spec.pdf", pdf("Every book has a rating."))
        attach(page, "scan.pdf", pdf(""))
        press(page, "Build it")
        expect(page.get_by_text("scan.pdf has no text to read")).to_be_visible()
        press(page, "Remove scan.pdf")
        expect(page.get_by_role("combobox", name="What to do with scan")).to_have_count(0)
        press(page, "Build it")
        page.wait_for_url(re.compile(r"/project\?run="))
        with open_runs() as runs:
            first = page.url.partition("run=")[2].partition("&")[0]
            until(lambda: not runs.run(first).active)
            assert runs.run(first).caps.cost_usd == 2
        assert download(page)["app/frontend/src/assets/logo.png"].data == logo

        asked = server.requests[2]
        assert asked.headers["authorization"] == f"Bearer {KEY}"
        assert "Use *British* spelling." in asked.text
        assert "Every book has a rating." in asked.text
        assert str(asked.body).count("data:image/png;base64,") == 1
        assert OPERATORS_KEY not in str([*server.requests, *server.listings])

        # A new visit has the model, but not the key.
        page.goto(url)
        page.get_by_label("Description").fill("a second reading list")
        page.get_by_text("Ask me questions first").click()
        page.get_by_text("Let me review the plan").click()
        expect(page.get_by_role("switch", name="Let me review")).to_be_checked()
        before = len(server.requests)
        press(page, "Build it")
        page.wait_for_url(re.compile(r"/project\?run="))
        until(lambda: len(server.requests) > before)
        assert "authorization" not in server.requests[-1].headers
        with open_runs() as runs:
            brief = runs.run(page.url.partition("run=")[2].partition("&")[0]).brief
        assert (brief.clarify, brief.review, brief.attachments) == (True, True, ())


def test_a_built_app_shows_its_logo_and_serves_its_pictures(page, settings):
    if problem := sandbox_problem(settings):
        pytest.skip(problem)
    # Too large for the bundler to inline.
    logo = image((300, 120), compress_level=0)
    tree = dict(render(Blueprint.model_validate_json(JOB_BOARD.read_bytes())))
    for use in ("logo", "picture"):
        tree[Attachment(name="a.png", use=use, blob="", shown="").path_in("webapp")] = File(logo)
    with open_sandbox(settings, CancelToken()) as box:
        box.put(tree)
        install = "npm ci --ignore-scripts --no-audit --no-fund"
        for command in (install, "npm run typecheck && npm run build"):
            done = box.run(f"cd app/frontend && {command}", timeout=400, network=command == install)
            assert done.exit_code == 0, done.output
        built = box.get("app/frontend/dist")

    def serve(route):
        path = urlsplit(route.request.url).path
        file = built.get(f"app/frontend/dist{'/index.html' if path == '/' else path}")
        sort = {"/": "text/html", ".js": "text/javascript", "css": "text/css"}.get(path[-3:])
        route.fulfill(status=200 if file else 404, body=file and file.data, content_type=sort)

    page.route("**/*", serve)
    page.goto("http://127.0.0.1:9221/")
    shown = page.locator("a[href='/'] img:visible")
    until(lambda: shown.evaluate("image => image.naturalWidth") == 300)
    expect(page.locator("link[rel=icon]")).to_have_attribute("href", shown.get_attribute("src"))
    assert built["app/frontend/dist/images/a.png"].data == logo
