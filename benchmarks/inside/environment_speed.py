"""Runs in the sandbox, beside the tracker's environment. Both servers are other processes."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median, quantiles

import uvicorn
from openenv.core.env_server import CallToolObservation, Environment, State, create_app
from trackline_env import CallToolAction, Finish, TracklineEnv
from trackline_env.tasks.deck import load_deck

REAL, EMPTY, ROUNDS, SESSIONS = 8401, 8402, 100, 64


class Empty(Environment):
    state = State()

    def reset(self, **_):
        return CallToolObservation(tool_name="")

    def step(self, action, **_):
        return CallToolObservation(tool_name=action.tool_name)


def client(port):
    url = f"http://127.0.0.1:{port}"
    return TracklineEnv(url, 600, message_timeout_s=600, websocket_ping_interval_s=None)


def await_port(port):
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)


async def time_steps(deck):
    copy, times = deck.host.start(), defaultdict(list)

    async def timed(name, work):
        began = time.perf_counter()
        result = work()
        result = await result if hasattr(result, "__await__") else result
        times[name].append(1000 * (time.perf_counter() - began))
        return result

    async with client(REAL) as real, client(EMPTY) as empty:
        for seed in range(ROUNDS):
            await timed("reset, any task", lambda seed=seed: real.reset(seed=seed))
            await real.reset(task="set_issue_description", seed=seed)
            task = deck.draw(deck.templates["set_issue_description"], seed, copy)
            row = task.steps[-1].row["id"]
            headers = {"authorization": f"Bearer {deck.token(task)}"}
            headers["content-type"] = "application/json"
            change = {"points": seed % 100}
            for name, arguments, method, address, body in (
                ("read_issue", {"id": row}, "GET", f"/api/issues/{row}", None),
                ("list_issues", {}, "GET", "/api/issues", None),
                ("update_issue", {"id": row, **change}, "PATCH", f"/api/issues/{row}", change),
            ):
                action = CallToolAction(tool_name=name, arguments=arguments)
                request = (method, address, headers, json.dumps(body).encode() if body else b"")
                seen = await timed(f"{name}, as a step", lambda a=action: real.step(a))
                reply = await timed(f"{name}, directly", lambda r=request: copy.call(*r))
                await timed("an empty step", lambda a=action: empty.step(a))
                assert reply.status == 200 and not seen.observation.error
            await timed("finish", lambda: real.step(Finish()))
    return {name: spread(found) for name, found in sorted(times.items())}


def spread(times):
    low, *_, high = quantiles(times, n=10)
    return {"median": round(median(times), 1), "10%": round(low, 1), "90%": round(high, 1)}


async def time_on_processor(pid):
    """Unlike the times above, these hold on a busy machine. They are the server's alone."""

    def used():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    async with client(REAL) as env:
        began = used()
        for seed in range(ROUNDS):
            await env.reset(seed=seed)
        return round((used() - began) / ROUNDS, 1)


async def crowd():
    """All add a row at once. Each must get the same id, and see only its own."""

    async def episode(env, number):
        await env.reset(task="add_project", seed=0)
        added = await env.step(
            CallToolAction(tool_name="create_project", arguments={"name": f"Crowd {number}"})
        )
        await everyone.wait()
        found = await env.step(CallToolAction(tool_name="list_projects", arguments={"q": "Crowd"}))
        await env.step(CallToolAction(tool_name="list_issues"))
        await env.step(Finish())
        return added.observation.result["id"], [
            r["name"] for r in found.observation.result["items"]
        ]

    everyone = asyncio.Barrier(SESSIONS)
    async with AsyncExitStack() as stack:
        envs = [await stack.enter_async_context(client(REAL)) for _ in range(SESSIONS)]
        seen = await asyncio.gather(*(episode(env, number) for number, env in enumerate(envs)))
    return sum(each != (seen[0][0], [f"Crowd {n}"]) for n, each in enumerate(seen))


def main():
    servers = [
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for command in (
            ["env/scripts/start", "--port", str(REAL), "--ping", "0"],
            [sys.executable, "-P", __file__, "empty"],
        )
    ]
    deck = load_deck()
    await_port(REAL), await_port(EMPTY)
    results = {
        "issues": len(deck.world.rows["issues"]),
        "templates": len(deck.offered()),
        "ms": asyncio.run(time_steps(deck)),
        "reset_processor_ms": asyncio.run(time_on_processor(servers[0].pid)),
        "sessions": SESSIONS,
        "saw_anothers_rows": asyncio.run(crowd()),
    }
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{servers[0].pid}/status").read_text())
    print(json.dumps(results | {"peak_mb": round(int(peak[1]) / 1024)}))


if sys.argv[1:] == ["empty"]:
    app = create_app(Empty, CallToolAction, CallToolObservation)
    uvicorn.run(app, port=EMPTY, ws_per_message_deflate=False, ws_ping_interval=None)
else:
    main()
