"""Gives each test a `page`: a fresh browser tab at index.html, in a sub-path, with no network."""

import json
import os
import re
import runpy
import shutil
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect, sync_playwright

SUB_PATH = "/some/folder/"
BROWSERS = (
    os.environ.get("CHROMIUM", ""),
    "chromium",
    "google-chrome",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
FLAGS = (
    "--disable-gpu",
    # Even headless, each window would render its address bar's pop-ups, which is slow.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "BackForwardCache,Translate,OptimizationHints,MediaRouter,HttpsUpgrades,PaintHolding",
)
# The same numbers in every run. A tab's name outlives a reload, so each load gets new ones.
SEEDED_RANDOM = """(() => {
    const load = (Number(window.name) || 0) + 1;
    if (window === window.top) window.name = load;
    let state = (load * 987654321) % 2147483647;
    Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
})()"""
FIXED_RANDOM = """((values) => {
    let next = 0;
    const random = () => values[next++ % values.length];
    Object.defineProperty(Math, "random", { get: () => random, set() {}, configurable: true });
})"""
PAGE_ERRORS = pytest.StashKey[list]()

expect.set_options(timeout=2000)


class PageError(Exception):
    """A script of the site threw an error that nothing caught."""


@pytest.fixture(scope="session")
def site():
    """The site's address."""
    serve = runpy.run_path(str(Path(__file__).parent.parent / "scripts" / "serve.py"))
    with serve["Server"](0, SUB_PATH) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.address
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium or Chrome, or else the one that Playwright downloaded."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        except Error as error:
            reason = error.message.partition("\n")[0]
            pytest.exit(f"No browser started ({reason}). scripts/setup says how to get one.")
        yield chromium
        chromium.close()


@pytest.fixture
def context(browser, site):
    context = browser.new_context(
        base_url=site,
        viewport={"width": 1280, "height": 800},
        locale="en-US",
        timezone_id="UTC",
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(4000)
    context.set_default_navigation_timeout(15000)
    # A test fakes an outside service with page.route, which comes before this.
    origin = site.removesuffix(SUB_PATH)
    context.route(re.compile(f"^(?!{re.escape(origin)}/)https?:"), lambda route: route.abort())
    context.add_init_script(SEEDED_RANDOM)
    yield context
    context.close()


@pytest.fixture
def page(context, site, request):
    errors = request.node.stash.setdefault(PAGE_ERRORS, [])

    def note(error):
        place = re.search(rf"{re.escape(site)}([^\s:?]+)[^\s:]*:(\d+)", error.stack or "")
        where = f" at {place[1]}:{place[2]}" if place else ""
        errors.append(f"The page threw an error{where}: {error.message}")

    page = context.new_page()
    page.on("pageerror", note)
    page.goto("index.html")
    return page


@pytest.fixture
def fix_random(page):
    """`fix_random(0.0, 0.5)` reloads the page, with Math.random going round these values."""

    def fix(*values):
        page.add_init_script(f"{FIXED_RANDOM}({json.dumps(values or [0])})")
        page.reload()

    return fix


@pytest.fixture
def fix_time(page):
    """`fix_time("2030-01-15T09:00")` reloads the page, with its clock stopped at that time in UTC.

    `page.clock.run_for(1000)` then moves it on by a second.
    """

    def fix(moment):
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        page.clock.install(time=moment - timedelta(minutes=1))
        page.clock.pause_at(moment)
        page.reload()

    return fix


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """An uncaught error in the page fails a test that would pass, and explains one that fails."""
    errors = item.stash.get(PAGE_ERRORS, [])
    try:
        result = yield
        if errors:
            raise PageError("The test's steps passed, but not without an error in the page.")
    except Exception as failure:
        for error in list(dict.fromkeys(errors))[:3]:
            failure.add_note(error)
        raise
    return result
