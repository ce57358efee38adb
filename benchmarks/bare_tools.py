"""Times `repowright build --blueprint FILE` against the bare tools.

The bare tools are that run's own install, type, build, test, start and browser commands, replayed
with the same programs and at the same parallelism, with no sandbox, store or report around them.
They run on this machine, so give it only a blueprint of your own.
"""

import argparse
import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.product import scratch_home
from engine.core.cancel import CancelToken
from engine.core.errors import RepowrightError, RunError
from engine.core.settings import load_settings
from engine.core.tree import Tree
from engine.sandbox.network import install_access
from engine.sandbox.tools import find_tools
from engine.stacks.webapp.checks import LOCK_PATH
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.reading import read_blueprint
from engine.verify import Ran, Visit, check_tree
from engine.verify.browser import CHROMIUM_FLAGS
from engine.verify.webapp.manifests import installable
from engine.verify.webapp.tab import DEVICES, LOADED, MOVE

TARGET = 2.0
_START = Path(__file__).parents[1] / "scripts" / "start"
_PATIENCE = 180


def build(blueprint: Path, home: Path) -> None:
    output = tempfile.mkdtemp(dir=home)
    command = [str(_START), "build", "--blueprint", str(blueprint), "--json", "--output", output]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RunError(f"The build ended with status {done.returncode}:\n{done.stderr[-2000:]}")


def tool_environment(folder: Path) -> dict[str, str]:
    """The programs that the sandbox offers, with caches of their own in `folder`."""
    (folder / "bin").mkdir(parents=True)
    for name, program in find_tools(load_settings()).programs.items():
        (folder / "bin" / name).symlink_to(program)
    access = {name: os.environ.get(name, value) for name, value in install_access()[1].items()}
    return {
        **access,
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}",
        "HOME": str(folder),
        "npm_config_prefer_offline": "true",
        "npm_config_update_notifier": "false",
    }


def write(folder: Path, tree: Tree) -> None:
    for path, file in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(file.data)
        (folder / path).chmod(0o755 if file.executable else 0o644)


def replay(log: Sequence[Ran | Visit], project: Path, env: dict[str, str]) -> None:
    def run(check: str) -> None:
        for ran in log:
            if isinstance(ran, Ran) and ran.check == check:
                done = subprocess.run(
                    ran.command, shell=True, cwd=project, env=env | ran.env, capture_output=True
                )
                if done.returncode:
                    raise RunError(f"`{ran.command}` failed:\n{done.stdout + done.stderr!r}")

    run("install")
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(run, check) for check in ("types", "tests")]
        run("build")
        start = next(ran for ran in log if isinstance(ran, Ran) and ran.background)
        with serving(start.command, project, env) as origin:
            browse([visit for visit in log if isinstance(visit, Visit)], origin, env)
        run("journey")
        for other in others:
            other.result()


@contextmanager
def serving(command: str, project: Path, env: dict[str, str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        command,
        shell=True,
        cwd=project,
        env={**env, "PORT": str(port)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def browse(visits: Sequence[Visit], origin: str, env: dict[str, str]) -> None:
    with sync_playwright() as playwright, httpx.Client(base_url=origin, trust_env=False) as api:
        browser = playwright.chromium.launch(
            executable_path=Path(env["HOME"], "bin", "chromium"), args=CHROMIUM_FLAGS
        )
        await_health(api)
        person = {"name": "Bare Tools", "email": "bare@example.com", "password": "bare-tools"}
        token = api.post("/api/auth/register", json=person).json().get("token")
        for (device, signed_in), group in groupby(visits, lambda v: (v.device, v.signed_in)):
            with browser.new_context(**DEVICES[device], reduced_motion="reduce") as context:
                if signed_in:
                    context.add_init_script(f"localStorage.setItem('token', {json.dumps(token)})")
                page = context.new_page()
                for number, visit in enumerate(group):
                    if not (number and page.evaluate(MOVE, visit.path)):
                        page.goto(origin + visit.path)
                    page.wait_for_function(LOADED, polling=15)
                    if visit.screenshot:
                        page.screenshot(animations="disabled")


def await_health(api: httpx.Client) -> None:
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            api.get("/api/health")
            return
        except httpx.TransportError:
            time.sleep(0.03)
    raise RunError("The app did not start outside the sandbox.")


def timed(work: Callable[[], None]) -> float:
    began = time.monotonic()
    work()
    return round(time.monotonic() - began, 2)


def measure(blueprint: Path, rounds: int) -> dict[str, object]:
    tree = render(read_blueprint(blueprint.read_bytes(), str(blueprint)))
    with scratch_home() as home:
        # This first check gives the log, and warms the sandbox's caches.
        evidence = check_tree(
            tree, settings=load_settings(), notify=lambda *_, **__: None, cancel=CancelToken()
        )
        if problems := [check for check in evidence.report.checks if check.status != "passed"]:
            raise RunError(f"The {problems[0].name} check did not pass: {problems[0].findings[0]}")
        env = tool_environment(home / "tools")
        asked = subprocess.check_output("npm config get registry", shell=True, env=env, text=True)
        # The lock file that the sandbox uses, with which npm is quicker.
        lock = installable(tree, asked.strip())[LOCK_PATH]

        def bare() -> float:
            project = Path(tempfile.mkdtemp(dir=home))
            write(project, {**tree, LOCK_PATH: lock})
            return timed(lambda: replay(evidence.commands, project, env))

        # In turns, so that a busy spell slows both alike. The first pair only warms up.
        pairs = [(timed(lambda: build(blueprint, home)), bare()) for _ in range(rounds + 1)][1:]
    whole, tools = (statistics.median(column) for column in zip(*pairs, strict=True))
    return {
        "blueprint": str(blueprint),
        "cores": os.cpu_count(),
        "rounds": [{"repowright": ours, "bare_tools": theirs} for ours, theirs in pairs],
        "repowright_seconds": whole,
        "bare_tools_seconds": tools,
        "ratio": round(whole / tools, 2),
        "target": TARGET,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", type=Path)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 21), metavar="1-20")
    arguments = parser.parse_args()
    try:
        print(json.dumps(measure(arguments.blueprint, arguments.rounds), indent=2))
    except (RepowrightError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
