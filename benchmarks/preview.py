"""Seconds from a blueprint to its app's first page in a browser, and from an edit to the next."""

import argparse
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.product import scratch_home
from engine.core.brief import Brief
from engine.core.models import ModelChoice
from engine.core.settings import load_settings
from engine.core.tree import File
from engine.runs import Request, Runs
from engine.runs.facade import LOCAL_OWNER
from engine.stacks.webapp.integrating import integrate
from engine.stacks.webapp.reading import read_blueprint
from engine.store import blobs, journal, projects
from engine.store import runs as stored_runs
from engine.store.database import open_database

_INDEX = "app/frontend/index.html"


def _see(runs: Runs, project_id: str, page: Page) -> None:
    while not (state := runs.previews.state(project_id)).url:
        if state.state not in ("waiting", "starting"):
            raise SystemExit(f"The preview is {state.state}: {state.step or state.problems}")
        time.sleep(0.05)
    page.goto(state.url)
    page.get_by_role("heading").first.wait_for()


def _after_design(runs: Runs, page: Page, path: Path, design_seconds: float) -> dict[str, float]:
    """A pause stands in for the model. What follows it is what the frame phase does."""
    database = open_database(runs.settings)
    project = projects.create_numbered(database, LOCAL_OWNER, "designed", "webapp", bool)
    run = stored_runs.create(
        database,
        project,
        job="design",
        brief=Brief(description=path.stem, kind="webapp"),
        choice=ModelChoice(),
        caps=runs.default_caps,
        worker="benchmark",
    )
    runs.previews.start(project.id)
    time.sleep(design_seconds)
    began = time.monotonic()
    tree = integrate(read_blueprint(path.read_bytes(), path.name), {}, "it is being written")[0]
    look = {"tree": blobs.put_tree(database, tree)}
    with database.write() as connection:
        journal.append(connection, run.id, "look", "look", "A first look is ready", look)
    _see(runs, project.id, page)
    first = time.monotonic()
    tree[_INDEX] = File(tree[_INDEX].data.replace(b"<body>", b"<body><p id=edit>Edited</p>"))
    stored_runs.add_revision(database, run, blobs.put_tree(database, tree), "Edited")
    page.locator("#edit").wait_for()
    seconds = {"after_design": first - began, "update": time.monotonic() - first}
    stored_runs.stop(database, run, "cancelled")
    runs.previews.stop(project.id)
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
    return {"from_file": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", type=Path)
    parser.add_argument("--design-seconds", type=float, default=20)
    arguments = parser.parse_args()
    with scratch_home(), closing(Runs(load_settings())) as runs, sync_playwright() as playwright:
        browser = runs.settings.chromium or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.set_default_timeout(300_000)
        seconds = _after_design(runs, page, arguments.blueprint, arguments.design_seconds)
        seconds |= _from_file(runs, page, arguments.blueprint)
    figures = {**seconds, "load_average": os.getloadavg()[0]}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
