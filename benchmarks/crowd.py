"""A hosted dashboard on PostgreSQL under many visitors, and its memory over many runs.

Each visitor is a websocket session, not a browser, so drawing is not timed. They go through every
page in turn, and stay on each for half to one and a half times --pause. The stored projects are
copies of two real builds. The dashboard has no sandbox: no preview starts and no run is checked.
"""

import argparse
import asyncio
import json
import math
import os
import random
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.crowding.stocking import GAME, Guest, build_samples, replayed, stock
from benchmarks.crowding.visitor import TABS, Tab, new_tab
from benchmarks.product import COMMAND, await_port, free_port
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.settings import Settings
from engine.runs import Runs
from tests.standins import StandIn
from tests.standins.postgres import Postgres

_TABS = {
    "Report": "What was checked",
    "Checks": ":gray[",
    "Files": "README.md",
    "History": "Every version is kept",
}
_PAGES = {
    "New app": ("", "What do you want to build?"),
    "Examples": ("gallery", "saved designs"),
    "Settings": ("settings", "Standing instructions"),
    "Projects": ("history", "Open"),
}
_TOUR = (*_PAGES, "Search", "Project", *_TABS, "Shared")
_AT_ONCE = 4


async def _visit(page: str, tab: Tab, guest: Guest, dice: random.Random) -> float:
    """How long it took."""
    if page == "Project":
        address = f"project?run={dice.choice(guest.run_ids)}&tab=Preview"
        return await tab.open(address, "no live preview")
    if page in _TABS:
        return await tab.choose(TABS, page, _TABS[page])
    if page == "Search":
        return await tab.choose("Search projects", dice.choice(("2048", "supper")), "Open")
    if page == "Shared":
        began = time.monotonic()
        (await tab.http.get(guest.link)).raise_for_status()
        return time.monotonic() - began
    return await tab.open(*_PAGES[page])


async def _one_at_a_time(url: str, guest: Guest, server: psutil.Process) -> dict[str, int]:
    """The dashboard's processor time for each page. It depends little on what else is running."""
    spent, dice = defaultdict(list), random.Random(0)
    async with new_tab(url, guest.secret) as tab:
        for page in _TOUR * 7:
            before = _cpu(server)
            await _visit(page, tab, guest, dice)
            spent[page].append(_cpu(server) - before)
    # The first tours load the code.
    return {name: round(statistics.mean(each[2:]) * 1000) for name, each in spent.items()}


async def _crowd(
    url: str, guests: Sequence[Guest], seconds: float, pause: float, server: psutil.Process
) -> dict[str, Any]:
    times: dict[str, list[float]] = defaultdict(list)

    async def browse(number: int, tab: Tab) -> None:
        dice = random.Random(number)
        await asyncio.sleep(dice.uniform(0, pause))
        # Each begins elsewhere, so that they are not all on the same page at the same time.
        first = _TOUR.index(dice.choice([*_PAGES, "Project", "Shared"]))
        for page in islice(cycle(_TOUR), first, None):
            times[page].append(await _visit(page, tab, guests[number], dice))
            await tab.stay(min(dice.uniform(0.5, 1.5) * pause, end - time.monotonic()))
            if time.monotonic() >= end:
                return

    async with AsyncExitStack() as stack:
        tabs = [await stack.enter_async_context(new_tab(url, each.secret)) for each in guests]
        began, cpu = time.monotonic(), _cpu(server)
        end = began + seconds
        await asyncio.gather(*(browse(number, tab) for number, tab in enumerate(tabs)))
        took, cpu = time.monotonic() - began, _cpu(server) - cpu
        burst = await asyncio.gather(*(tab.open("history", "Open") for tab in tabs))
    pages = [each for own in times.values() for each in own]
    return {
        "pages": _spread(pages),
        "pages_per_second": round(len(pages) / took, 1),
        "p95_by_page": {name: _spread(own)["p95"] for name, own in times.items()},
        "timed_reruns": _spread([tick for tab in tabs for tick in tab.ticks]),
        "dashboard_cores": round(cpu / took, 2),
        "all_in_the_same_instant": _spread(burst),
    }


async def _memory(
    url: str, guests: Sequence[Guest], count: int, server: psutil.Process
) -> dict[str, Any]:
    """Each run is watched from a new tab until it ends, and its ZIP is fetched."""
    numbers, megabytes = iter(range(count)), []

    async def build() -> None:
        for number in numbers:
            guest = guests[number % len(guests)]
            async with new_tab(url, guest.secret) as tab:
                tab.http.headers["Authorization"] = f"Bearer {guest.token}"
                body = {"query": f"{GAME['description']} ({number})"}
                job = _json(await tab.http.post("/api/generate", json=body))
                await tab.open(f"project?run={job['job_id']}&tab=Report", "2048")
                while job["state"] in ("queued", "running"):
                    await tab.stay(0.6)
                    job = _json(await tab.http.get(f"/api/jobs/{job['job_id']}?after=99999"))
                if job["state"] != "done" or job["error"]:
                    raise RuntimeError(f"A run ended as {job['state']}: {job['error']}")
                (await tab.http.get(f"/api/download/{job['job_id']}")).raise_for_status()
            megabytes.append(server.memory_info().rss / 2**20)

    began = time.monotonic()
    await asyncio.gather(*(build() for _ in range(_AT_ONCE)))
    later = megabytes[count // 2 :]
    slope = statistics.linear_regression(range(len(later)), later).slope
    return {
        "runs": count,
        "seconds": round(time.monotonic() - began),
        "mb_after_each_tenth": [
            round(megabytes[math.ceil(count * n / 10) - 1]) for n in range(1, 11)
        ],
        "mb_per_100_runs_in_the_second_half": round(slope * 100, 1),
        "threads": server.num_threads(),
        "open_files": server.num_fds(),
    }


def _json(reply: httpx.Response) -> Any:
    if not reply.is_success:
        raise RuntimeError(f"{reply.url.path} answered {reply.status_code}: {reply.text}")
    return reply.json()


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def _spread(seconds: Sequence[float]) -> dict[str, float]:
    ranked = sorted(seconds)
    shares = {"median": 0.5, "p95": 0.95, "max": 1} if ranked else {}
    return {"count": len(ranked)} | {
        name: round(ranked[math.ceil(share * len(ranked)) - 1], 3) for name, share in shares.items()
    }


@contextmanager
def _dashboard(port: int, folder: Path, values: dict[str, Any]) -> Iterator[psutil.Process]:
    others = {k: v for k, v in os.environ.items() if not k.startswith("REPOWRIGHT_")}
    own = {f"REPOWRIGHT_{name.upper()}": str(value) for name, value in values.items()}
    server = subprocess.Popen(
        [COMMAND, "ui", "--port", str(port)],
        cwd=folder,
        env=others | own | {"STREAMLIT_SERVER_HEADLESS": "true"},
        stdout=subprocess.DEVNULL,
    )
    try:
        await_port(port, server)
        yield psutil.Process(server.pid)
    finally:
        server.terminate()
        server.wait()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=50)
    parser.add_argument("--projects", type=int, default=10_000, help="shared among the visitors")
    parser.add_argument("--pause", type=float, default=5, help="mean seconds spent on each page")
    parser.add_argument("--seconds", type=float, default=45, help="of browsing; 0 leaves it out")
    parser.add_argument("--runs", type=int, default=200, help="0 leaves them out")
    parser.add_argument("--samples", type=Path, help="keeps the two real builds for the next time")
    add_results_option(parser, "crowd")
    arguments = parser.parse_args()
    if not 0 < arguments.visitors <= arguments.projects // 2 or 0 < arguments.runs < _AT_ONCE:
        parser.error(f"Give a visitor or more, two projects for each, and {_AT_ONCE} runs or none.")
    return arguments


def _panels(result: dict[str, Any]) -> list[Panel]:
    megabytes = result.get("memory", {}).get("mb_after_each_tenth", ())
    figures = {
        "Seconds until a page answers, 95th percentile": result.get("p95_by_page"),
        "Milliseconds of processor time for a page": result["cpu_ms_by_page"],
        "Megabytes of memory": {f"{n}0% of the runs": mb for n, mb in enumerate(megabytes, 1)},
    }
    return [Panel(title, bars_of(bars)) for title, bars in figures.items() if bars]


def main() -> None:
    arguments, port = _arguments(), free_port()
    url = f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryDirectory(prefix="repowright-benchmark-") as name,
        Postgres() as postgres,
        StandIn(replayed) as model,
    ):
        folder = Path(name)
        home = arguments.samples or folder / "samples"
        samples = Settings(home=home, database_url=None, environment=False, build_images=False)
        result: dict[str, Any] = {"samples": build_samples(samples)}
        values: dict[str, Any] = {
            "home": folder / "home",
            "cache": folder / "cache",
            "database_url": postgres.new_database(),
            "secret_key": secrets.token_hex(32),
            "hosted": "anonymous",
            "public_url": url,
            "sandbox": "none",
            "log_level": "warning",
            "workers": _AT_ONCE,
        }
        values |= dict.fromkeys(("quota_tokens", "total_quota_tokens", "rate_limit"), 10**8)
        values |= dict.fromkeys(("person_storage_mb", "total_storage_mb"), 10**5)
        with closing(Runs(Settings(**values))) as door:
            guests = stock(samples, door, arguments.visitors, arguments.projects)
        result |= {name: getattr(arguments, name) for name in ("visitors", "projects", "pause")}
        with _dashboard(port, folder, values | {"base_url": model.base_url()}) as server:
            sys.stderr.write(f"The dashboard is process {server.pid}.\n")
            result["cpu_ms_by_page"] = asyncio.run(_one_at_a_time(url, guests[0], server))
            if arguments.seconds:
                browsing = _crowd(url, guests, arguments.seconds, arguments.pause, server)
                result |= asyncio.run(browsing)
            if arguments.runs:
                sys.stderr.write(f"Before the runs: {json.dumps(result)}\n")
                result["memory"] = asyncio.run(_memory(url, guests, arguments.runs, server))
    publish(arguments.results, result, "A crowd on one dashboard", _panels(result))


if __name__ == "__main__":
    main()
