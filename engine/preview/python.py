"""Readies a Python project's command, and starts it if it serves pages.

It may be installed as a package, so each version takes the place of the one before.
"""

import json
import re
import shlex
import time
from contextlib import suppress
from dataclasses import astuple

from ..core.errors import InputError
from ..core.tree import File, Tree
from ..stacks.kinds import plan_of
from ..stacks.plan import Entry
from ..stacks.python.checks import HEADLESS
from ..stacks.python.conventions import environment_of, launch_of, needs_to_install
from ..stacks.python.frame import COMMANDS
from ..stacks.python.project import Project
from ..verify.python import installing
from ..verify.python.postgres import needs_postgres, start_postgres
from ..verify.python.probing import probe
from ..verify.trial import Failed
from .bench import OURS, Bench, Launch, Showing
from .saving import Saver
from .shelf import FILES
from .state import Example

_SERVER_COMMAND = re.compile(r"-m (uvicorn|flask|streamlit) |manage\.py runserver")
_SERVER_CODE = re.compile(rb"\b(FastAPI|Starlette|Flask|\w*HTTPServer)\(")
_LOOK_EVERY = 1.0
_MARK = "STARTED_BY_PREVIEW"
_LAID = f"{OURS}/laid.json"


def _project(tree: Tree) -> Project:
    try:
        return Project(tree, plan_of(tree))
    except InputError as error:
        raise Failed(str(error)) from None


def packages(tree: Tree) -> str:
    project = _project(tree)
    manifest = project.manifest
    if manifest.problems:
        raise Failed(*manifest.problems)
    needs = sorted(astuple(need)[:2] for need in needs_to_install(project))
    return repr((project.ours, needs, manifest.packaged, manifest.builders, manifest.scripts))


def install(bench: Bench, tree: Tree) -> None:
    installing.install(bench.trial(tree), _project(tree), [])


def start(launch: Launch) -> Showing:
    bench, project = launch.bench, _project(launch.tree)
    launch.say("Starting it")
    launch.hand_over()
    bench.inside("clear", _LAID)
    bench.sandbox.put({**launch.tree, _LAID: File(json.dumps(list(launch.tree)).encode())})
    if saved := launch.shelf.get(FILES):
        bench.sandbox.put({f"{OURS}/saved": File(saved)})
    bench.inside("unpack", f"{OURS}/saved")

    env = {**HEADLESS, "PORT": str(launch.port), _MARK: "1"}
    if needs_postgres(project):
        env |= start_postgres(bench.trial(launch.tree), project)
    entry = project.plan.entry if project.plan else None
    if entry:
        command, serves = COMMANDS.start, entry.style == "server"
    else:
        found = launch_of(project)
        source = project.sources.get(found.path or "", b"")
        command, env = found.command, env | environment_of(project)
        serves = bool(_SERVER_COMMAND.search(command) or _SERVER_CODE.search(source))
    # With its home inside the project's folder, what it keeps there is saved too.
    command = f'mkdir -p .home && HOME="$PWD/.home" exec {command}'
    showing = Showing(bench, "python", launch.tree, command=command, env=env)
    showing.save = Saver(bench, ["pack"], launch.shelf, FILES)
    if serves:
        _serve(launch, showing, entry)
    else:
        showing.example = _example(entry)
    return showing


def _serve(launch: Launch, showing: Showing, entry: Entry | None) -> None:
    command = f"{showing.command} {shlex.join(entry.arguments if entry else ())}"
    server = launch.bench.sandbox.spawn(command, env=showing.env)
    looked = time.monotonic()

    def own_port() -> int | None:
        nonlocal looked
        if time.monotonic() - looked > _LOOK_EVERY:
            looked = time.monotonic()
            with suppress(Failed):
                ports = probe(launch.bench.trial(launch.tree), "ports", f"{_MARK}=1")
                return min((int(p) for p in ports if launch.bench.listens(int(p))), default=None)
        return None

    try:
        showing.port = launch.await_port(server, own_port)
    except Failed:
        ended = server.poll()
        if entry or not ended or "Traceback" in ended.output or ended.stopped_by:
            raise
        showing.example = _example(None)  # It was only a guess that it serves pages.
    else:
        showing.server, showing.path = server, entry.path if entry else "/"


def _example(entry: Entry | None) -> Example:
    if entry is None:
        return Example()
    if entry.style == "library":
        return Example(arguments="-", input=f"import {entry.module}\nhelp({entry.module})")
    return Example(arguments=shlex.join(entry.arguments), input="\n".join(entry.input))
