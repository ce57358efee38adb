"""Milliseconds to accept a job over HTTP, while the server builds and checks two web apps."""

import argparse
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx

from benchmarks.product import COMMAND, await_port, free_port, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish

_SECRET = "the benchmark's secret"
_PAUSE_SECONDS = 0.25


@contextmanager
def _server(nowhere: str) -> Iterator[httpx.Client]:
    """The jobs that are timed wait behind the two builds, and could call only `nowhere`."""
    port = free_port()
    variables = {
        "REPOWRIGHT_WORKERS": "2",
        "REPOWRIGHT_SANDBOX": "bubblewrap",
        "REPOWRIGHT_BUILD_IMAGES": "false",
        "REPOWRIGHT_RATE_LIMIT": "100000",
        "REPOWRIGHT_MAX_WAITING": "100000",
        "REPOWRIGHT_ACCESS_TOKENS": _SECRET.replace(" ", "-"),
        "REPOWRIGHT_TASK_PROVIDER": "compatible",
        "REPOWRIGHT_BASE_URL": nowhere,
        "REPOWRIGHT_CALLBACK_NETWORKS": "127.0.0.1",
        "GITHUB_API_URL": nowhere,
        "GITHUB_TOKEN": "unused",
        "USER_SECRET": _SECRET,
    }
    server = subprocess.Popen([COMMAND, "serve", "--port", str(port)], env=os.environ | variables)
    try:
        await_port(port, server)
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {variables['REPOWRIGHT_ACCESS_TOKENS']}"},
            timeout=300,
            trust_env=False,
        ) as http:
            yield http
    finally:
        server.terminate()
        server.wait()


def _timed(http: httpx.Client, path: str, body: dict[str, Any], key: str) -> float:
    began = time.perf_counter()
    reply = http.post(path, json=body, headers={"Idempotency-Key": key}).raise_for_status()
    seconds = time.perf_counter() - began
    if job := reply.json().get("job_id"):
        http.post(f"/jobs/{job}/cancel")
    return 1000 * seconds


def _samples(
    http: httpx.Client, builds: list[str], nowhere: str, most: int
) -> dict[str, list[float]]:
    def states() -> set[str]:
        return {http.get(f"/jobs/{job}?after=1000000").json()["state"] for job in builds}

    while "queued" in states():
        time.sleep(0.05)
    samples: dict[str, list[float]] = {"/generate": [], "/api-endpoint": []}
    for number in count():
        if number == most or states() != {"running"}:
            break
        job = {"query": f"Counter {number}", "provider": "compatible"}
        task = {"email": "a@example.invalid", "secret": _SECRET, "task": "counter"}
        task |= {
            "round": "1",
            "nonce": str(number),
            "brief": "A counter",
            "evaluation_url": nowhere,
        }
        for path, body in zip(samples, (job, task), strict=True):
            samples[path].append(_timed(http, path, body, str(number)))
            time.sleep(_PAUSE_SECONDS)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", type=Path, help="of the two web apps")
    parser.add_argument("--samples", type=int, default=100, help="fewer if a build ends first")
    add_results_option(parser, "accepting")
    arguments = parser.parse_args()
    build = {"blueprint": json.loads(arguments.blueprint.read_bytes())}
    with scratch_home(), socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{held.getsockname()[1]}"
        with _server(nowhere) as http:
            builds = [http.post("/generate", json=build).json()["job_id"] for _ in range(2)]
            samples = _samples(http, builds, nowhere, arguments.samples)
    if min(map(len, samples.values())) < 20:
        raise SystemExit("A build ended too soon to measure. Is there a sandbox?")
    figures = {
        path: {
            "samples": len(times),
            "median_ms": round(median(times), 1),
            "p95_ms": round(quantiles(times, n=20, method="inclusive")[-1], 1),
            "worst_ms": round(max(times), 1),
        }
        for path, times in samples.items()
    }
    bars = {path: each["p95_ms"] for path, each in figures.items()}
    panel = Panel("Milliseconds, 95th percentile", bars_of(bars | {"target": 50}))
    publish(arguments.results, figures, "Accepting a job beside two builds", [panel])


if __name__ == "__main__":
    main()
