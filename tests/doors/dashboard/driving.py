"""Starts the dashboard, and does in it what many tests do."""

import re
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from playwright.sync_api import TimeoutError as BrowserTimeout

from engine.deliver.archive import unpack
from engine.runs import open_runs
from tests.driving import free_port, started, until
from tests.standins import MODEL

WHOLE_RUN = 300_000
NO_SANDBOX = {"REPOWRIGHT_SANDBOX": "none"}


@contextmanager
def dashboard(port=None, **variables):
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert process.poll() is None, Path("dashboard.log").read_text()
        try:
            return httpx.get(f"{url}/_stcore/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with (
        Path("dashboard.log").open("a") as log,
        started(
            "ui", "--port", port, output=log, STREAMLIT_SERVER_HEADLESS="true", **variables
        ) as process,
    ):
        until(answers)
        yield url
    assert "Traceback" not in Path("dashboard.log").read_text()


def choose(page, label, option):
    """A list that is opened while its expander still unfolds may close again."""

    def chosen():
        with suppress(BrowserTimeout):
            page.get_by_role("combobox", name=label).click()
            page.get_by_role("option", name=option).click(timeout=5000)
            return True

    until(chosen)


def describe(page, url, server, text, key=None, kind="Web app"):
    page.goto(url)
    page.get_by_label("Description").fill(text)
    page.get_by_role("radio", name=kind).click()
    page.get_by_text("Model settings", exact=True).click()
    choose(page, "Provider", "OpenAI-compatible")
    page.get_by_role("textbox", name="Base URL").fill(server.base_url())
    page.get_by_role("textbox", name="Model", exact=True).fill(MODEL)
    if key:
        page.get_by_role("textbox", name="API key").fill(key)
    page.get_by_role("button", name="Build it").click()
    page.wait_for_url(re.compile(r"/project\?run="))


def editor(page):
    return page.frame_locator("iframe[title*=streamlit_ace]")


def type_at_top(page, text):
    editor(page).locator(".ace_content").click()
    page.keyboard.press("Control+Home")
    page.keyboard.type(text)


def stored_draft(path):
    with open_runs() as runs:
        draft = runs.drafts(runs.history(1)[0].revision.id).get(path)
    return draft.text if draft else ""


def download(page):
    with page.expect_download() as pending:
        page.get_by_role("button", name="Download ZIP").click()
    return unpack(Path(pending.value.path()).read_bytes())
