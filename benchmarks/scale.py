"""How the time grows with a blueprint's entities, and with an app's rows."""

import argparse
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.product import COMMAND, scratch_home
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.checks import DATABASE_PATH, REQUIREMENTS_PATHS
from engine.stacks.webapp.frame import render

_TRACKER = Path(__file__).parents[1] / "tests/fixtures/blueprints/tracker.json"
_SIZES = (6, 60)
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


def _blueprint(size: int) -> Blueprint:
    """Groups of three: cards with members, a board below them, and its comments."""
    tracker = json.loads(_TRACKER.read_bytes())
    entities = []
    for group in range(size // 3):
        project, issue, comment = json.loads(json.dumps(tracker["entities"][:3]))
        issue["fields"] = [field for field in issue["fields"] if field["id"] != "labels"]
        issue["views"][0]["fields"].remove("labels")
        for entity in (project, issue, comment):
            entity["id"] += f"_{group}"
            entity["name"] += f" {group + 1}"
            entity["plural"] += f" {group + 1}"
            for field in entity["fields"]:
                if field.get("target", "user") != "user":
                    field["target"] += f"_{group}"
                for name in ("issue", "comment") if "formula" in field else ():
                    field["formula"] = field["formula"].replace(f"({name}", f"({name}_{group}")
            entities.append(entity)
    return Blueprint.model_validate(
        {"title": f"Size {size}", "roles": tracker["roles"], "entities": entities}
    )


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _growth(work: Callable[[Blueprint], object], repeats: int) -> dict[str, object]:
    small, large = map(_blueprint, _SIZES)
    # Caches that fill on first use would flatter the ratio.
    work(small)
    pairs = [(_seconds(lambda: work(small)), _seconds(lambda: work(large))) for _ in range(repeats)]
    few, many = (median(times) for times in zip(*pairs, strict=True))
    seconds = dict(zip(_SIZES, (round(few, 2), round(many, 2)), strict=True))
    return {"seconds by entities": seconds, "ratio": round(many / few, 1)}


def _build(blueprint: Blueprint) -> None:
    with scratch_home() as home:
        (home / "blueprint.json").write_text(blueprint.model_dump_json(), encoding="utf-8")
        command = [COMMAND, "build", "--blueprint", "blueprint.json", "--json"]
        done = subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{blueprint.title} did not build:\n{done.stdout}{done.stderr[-2000:]}")


@contextmanager
def _served(root: Path, port: int) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    for path, file in render(Blueprint.model_validate_json(_TRACKER.read_bytes())).items():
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


def _listing(rows: int, repeats: int, port: int) -> dict[str, object]:
    with scratch_home() as root, _served(root, port) as (api, server):
        member, *_, admin = api.get("/auth/demo").raise_for_status().json()
        _fill(root / DATABASE_PATH, rows, member["id"])

        def page(**query: str) -> tuple[float, int, int]:
            """Its seconds, its statements, and how many rows match."""
            before, began = (root / "tally").stat().st_size, time.perf_counter()
            body = api.get("/issues", params=query).raise_for_status().json()
            seconds = time.perf_counter() - began
            if len(body["items"]) != int(query["page_size"]):
                raise SystemExit(f"The page for {query} is not full. Use more --rows.")
            return seconds, (root / "tally").stat().st_size - before, body["total"]

        def timed(query: dict[str, str]) -> str:
            """On a busy machine, only the server's processor time means much."""
            before = sum(server.cpu_times()[:2])
            waited = median(page(**query, page_size="20")[0] for _ in range(repeats))
            worked = (sum(server.cpu_times()[:2]) - before) / repeats
            return f"median {1000 * waited:.0f} ms, processor {1000 * worked:.0f} ms"

        results: dict[str, object] = {}
        for name, account in (("member", member), ("admin", admin)):
            signed_in = api.post(f"/auth/demo/{account['id']}").raise_for_status().json()
            api.headers["Authorization"] = f"Bearer {signed_in['token']}"
            results[name] = {
                "rows seen": page(page_size="20")[2],
                "a page": {kind: timed(query) for kind, query in _QUERIES.items()},
                "statements by page size": {size: page(page_size=size)[1] for size in ("5", "100")},
            }
    return results


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=("render", "build", "rows"))
    parser.add_argument("--rows", type=int, default=100_000, help="in the main table")
    parser.add_argument("--repeats", type=int, help="by default 3 renders, 1 build and 15 requests")
    parser.add_argument("--port", type=int, help="for the app; by default a free one")
    given = parser.parse_args()
    parts: dict[str, Callable[[], dict[str, object]]] = {
        "render": lambda: _growth(render, given.repeats or 3),
        "build": lambda: _growth(_build, given.repeats or 1),
        "rows": lambda: _listing(given.rows, given.repeats or 15, given.port or _free_port()),
    }
    print(json.dumps({part: parts[part]() for part in given.part or parts}, indent=2))


if __name__ == "__main__":
    main()
