import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from engine.core.settings import load_settings

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = (
            load_settings().chromium or shutil.which("chromium") or shutil.which("chromium-browser")
        )
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 1000}) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()
