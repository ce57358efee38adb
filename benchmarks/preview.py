"""Seconds from a blueprint to its app's first page in a browser, and from an edit to the next."""

import argparse
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.results import Panel, add_results_option, bars_of, publish
from benchmarks.seeding import new_run, scratch_store
from engine.core.tree import File
from engine.runs import Request, Runs
from engine.stacks.webapp.integrating import integrate
from engine.stacks.webapp.reading import read_blueprint
from engine.store import blobs, journal
from engine.store import runs as stored_runs
from engine.store.database import Database

_INDEX = "app/frontend/index.html"


def _see(runs: Runs, project_id: str, page: Page) -> None:
    while not (state := runs.previews.state(project_id)).url:
        if state.state not in ("waiting", "starting"):
            raise SystemExit(f"The preview is {state.state}: {state.step or state.problems}")
        time.sleep(0.05)
    page.goto(state.url)
    page.get_by_role("heading").first.wait_for()


def _after_design(
    runs: Runs, database: Database, page: Page, path: Path, design_seconds: float
) -> dict[str, float]:
    """A pause stands in for the model. What follows it is what the frame phase does."""
    run = new_run(database, "designed", "webapp")
    runs.previews.start(run.project_id)
    time.sleep(design_seconds)
    began = time.monotonic()
    tree = integrate(read_blueprint(path.read_bytes(), path.name), {}, "it is being written")[0]
    look = {"tree": blobs.put_tree(database, tree)}
    with database.write() as connection:
        journal.append(connection, run.id, "look", "look", "A first look is ready", look)
    _see(runs, run.project_id, page)
    first = time.monotonic()
    tree[_INDEX] = File(tree[_INDEX].data.replace(b"<body>", b"<body><p id=edit>Edited</p>"))
    stored_runs.add_revision(database, run, blobs.put_tree(database, tree), "Edited")
    page.locator("#edit").wait_for()
    seconds = {"after the design": first - began, "after an edit": time.monotonic() - first}
    stored_runs.stop(database, run, "cancelled")
    runs.previews.stop(run.project_id)
    return seconds


def _from_file(runs: Runs, page: Page, path: Path) -> dict[str, float]:
    """A real run, with no design to prepare behind, and with its checks beside the preview."""
    began = time.monotonic()
    # DBOS refuses a thread with an event loop, which Playwright gives this one.
    with ThreadPoolExecutor(1) as aside:
        run = aside.submit(runs.start, Request(blueprint=path)).result()
        runs.previews.start(run.project_id)
        _see(runs, run.project_id, page)
        seconds = time.monotonic() - began
        aside.submit(runs.cancel, run.id).result()
    return {"from a file": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", type=Path)
    parser.add_argument("--design-seconds", type=float, default=20)
    add_results_option(parser, "preview")
    arguments = parser.parse_args()
    with scratch_store() as (runs, database), sync_playwright() as playwright:
        browser = runs.settings.chromium or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.set_default_timeout(300_000)
        seconds = _after_design(runs, database, page, arguments.blueprint, arguments.design_seconds)
        seconds |= _from_file(runs, page, arguments.blueprint)
    seconds = {name: round(value, 1) for name, value in seconds.items()}
    panel = Panel("Seconds until the page is on screen", bars_of(seconds))
    publish(arguments.results, {"seconds": seconds}, "The preview", [panel])


if __name__ == "__main__":
    main()
