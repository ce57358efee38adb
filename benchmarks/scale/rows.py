"""How long a generated app takes to list a page of a large table."""

import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import TypedDict

import httpx
import psutil

from benchmarks.product import free_port, scratch_home
from benchmarks.scale.entities import TRACKER
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.checks import REQUIREMENTS_PATHS
from engine.stacks.webapp.databases import SQLITE
from engine.stacks.webapp.frame import render

_PROJECTS = 200
_QUERIES: dict[str, dict[str, str]] = {
    "plain": {},
    "filtered": {"status": "In review", "priority": "High"},
    "filtered by a label": {"label_ids": "2"},
    "sorted": {"sort": "title"},
    "sorted by an aggregate": {"sort": "-comment_count"},
    "searched": {"q": "discount"},
}
# The app's own server, with a byte written for each SQL statement.
_COUNTING_SERVER = """
import runpy, sys
from sqlalchemy import Engine, event
tally = open(sys.argv.pop(), "ab", buffering=0)
event.listen(Engine, "before_cursor_execute", lambda *_: tally.write(b".") and None)
runpy.run_module("server", run_name="__main__")
"""


class Listing(TypedDict):
    rows_seen: int
    page_ms: dict[str, dict[str, float]]
    statements_by_page_size: dict[str, int]


@contextmanager
def _served(root: Path, port: int) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    for path, file in render(Blueprint.model_validate_json(TRACKER.read_bytes())).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(file.data)
    uv, python = [sys.executable, "-m", "uv", "--quiet"], str(root / ".venv/bin/python")
    subprocess.run([*uv, "venv", "--no-project", "--python", sys.executable], cwd=root, check=True)
    install = ["pip", "install", "--python", python, "-r", REQUIREMENTS_PATHS[0]]
    subprocess.run([*uv, *install], cwd=root, check=True)
    settings = {"PATH": os.defpath, "HOST": "127.0.0.1", "PORT": str(port), "DEMO_ACCOUNTS": "true"}
    command, log = [python, "-c", _COUNTING_SERVER, str(root / "tally")], root / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=root / "app/backend", env=settings, stdout=output, stderr=output
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False, timeout=60) as api,
    ):
        try:
            while not _answers(api):
                if server.poll() is not None:
                    raise SystemExit(f"The app did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield api, psutil.Process(server.pid)
        finally:
            server.terminate()


def _answers(api: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return api.get("/health").is_success
    return False


def _fill(path: Path, rows: int, member: int) -> None:
    """Each issue gets a comment and a label. The member is in half of the projects."""
    with closing(sqlite3.connect(path)) as database, database:
        _multiply(database, "projects", _PROJECTS, name="name || ' ' || n")
        project = f"1 + n % {_PROJECTS}"
        title = "title || ' ' || (n * 7919 % 100003)"
        _multiply(database, "issues", rows, title=title, project_id=project, rank="n")
        _multiply(database, "comments", rows, issue_id="n")
        links = "INSERT OR IGNORE INTO {} (owner_id, target_id) SELECT {}"
        database.execute(links.format("issues__labels", "id, 1 + id / 7 % 5 FROM issues"))
        database.execute(links.format("projects__members", f"id, {member} + id % 2 FROM projects"))


def _multiply(database: sqlite3.Connection, table: str, count: int, **changed: str) -> None:
    """Copies the demo rows in turn, as rows number `n`, until there are `count`."""
    (demo,) = database.execute(f"SELECT max(id) FROM {table}").fetchone()
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = [{"id": "n", **changed}.get(column, f'"{column}"') for column in columns]
    database.execute(
        f"WITH RECURSIVE numbers(n) AS (SELECT {demo + 1} UNION ALL SELECT n + 1 FROM numbers"
        f" WHERE n < {count}) INSERT INTO {table} SELECT {', '.join(values)}"
        f" FROM numbers JOIN {table} ON id = 1 + n % {demo}"
    )


def listings(rows: int, repeats: int, port: int | None) -> dict[str, Listing]:
    with scratch_home() as root, _served(root, port or free_port()) as (api, server):
        member, *_, admin = api.get("/auth/demo").raise_for_status().json()
        _fill(root / SQLITE.path, rows, member["id"])

        def page(**query: str) -> tuple[float, int, int]:
            """Its seconds, its statements, and how many rows match."""
            before, began = (root / "tally").stat().st_size, time.perf_counter()
            body = api.get("/issues", params=query).raise_for_status().json()
            seconds = time.perf_counter() - began
            if len(body["items"]) != int(query["page_size"]):
                raise SystemExit(f"The page for {query} is not full. Use more --rows.")
            return seconds, (root / "tally").stat().st_size - before, body["total"]

        def timed(query: dict[str, str]) -> dict[str, float]:
            """On a busy machine, only the server's processor time means much."""
            before = sum(server.cpu_times()[:2])
            waited = median(page(**query, page_size="20")[0] for _ in range(repeats))
            worked = (sum(server.cpu_times()[:2]) - before) / repeats
            return {"median": round(1000 * waited), "processor": round(1000 * worked)}

        results: dict[str, Listing] = {}
        for name, account in (("member", member), ("admin", admin)):
            signed_in = api.post(f"/auth/demo/{account['id']}").raise_for_status().json()
            api.headers["Authorization"] = f"Bearer {signed_in['token']}"
            results[name] = {
                "rows_seen": page(page_size="20")[2],
                "page_ms": {kind: timed(query) for kind, query in _QUERIES.items()},
                "statements_by_page_size": {size: page(page_size=size)[1] for size in ("5", "100")},
            }
    return results
