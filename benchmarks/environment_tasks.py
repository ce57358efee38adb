"""How many of each blueprint's task templates pass the environment's own checks."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.results import Bar, Panel, add_results_option, publish
from engine.core.cancel import CancelToken
from engine.core.settings import load_settings
from engine.core.tree import File, Tree
from engine.sandbox import open_sandbox
from engine.stacks.openenv.checks import CHECK_COMMAND
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.choice import PAIRS
from engine.stacks.webapp.examples import blueprint_of, examples
from engine.stacks.webapp.integrating import integrate
from engine.verify.environment.installing import install
from engine.verify.trial import Trial
from engine.verify.webapp.tools import check_build

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
HOURS = 3 * 3600
STACKS = tuple("-".join(pair) for pair in PAIRS)
_MODES = {"tools": "with tools", "browser": "in the browser"}
_FIXED = ("blueprints/tracker", "blueprints/shop", "workshop/blueprint", "job-board")


def blueprints() -> dict[str, bytes]:
    shipped = {one.id: blueprint_of(one.id) for one in examples()}
    return shipped | {
        name.replace("blueprints/", "").removesuffix("/blueprint"): (
            FIXTURES / f"{name}.json"
        ).read_bytes()
        for name in _FIXED
    }


def project(name: str, stack: str = STACKS[0]) -> Tree:
    """With its custom code where the fixtures have it, and otherwise without those features."""
    backend, database = stack.split("-")
    chosen = {"environment": True, "backend": backend, "database": database}
    folder = FIXTURES / "blueprints" / (name if backend == "fastapi" else f"{name}-{backend}")
    written = {
        path.relative_to(folder).as_posix(): File(path.read_bytes(), origin="agent")
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    blueprint = Blueprint.model_validate(json.loads(blueprints()[name]) | chosen)
    return integrate(blueprint, written, "no model wrote it")[0]


@contextmanager
def installed(tree: Tree) -> Iterator[Trial]:
    settings, cancel = load_settings(), CancelToken()
    with open_sandbox(settings, cancel) as sandbox:
        trial = Trial("benchmark", tree, sandbox, settings, cancel, [], [])
        install(trial)
        yield trial


def _report(tree: Tree, options: str) -> dict[str, Any]:
    with installed(tree) as trial:
        if "--mode tools" not in options:
            check_build(trial)
        command = f"mkdir out && {CHECK_COMMAND} {options} --report out/report.json"
        ended = trial.sandbox.run(command, timeout=HOURS, env={"BROWSER_WAIT": "60"})
        if not (files := trial.sandbox.get("out")):
            raise SystemExit(ended.output)
        report: dict[str, Any] = json.loads(files["out/report.json"].data)
        return report


def _tally(tree: Tree, options: str) -> dict[str, Any]:
    began, report = time.monotonic(), _report(tree, options)
    tally = {"templates": len(report["tasks"]), "unfit": report["unfit"]}
    for mode in _MODES:
        tried = [t["problems"][mode] for t in report["tasks"].values() if mode in t["problems"]]
        tally[mode] = {"passed": tried.count(""), "tried": len(tried)}
    broken = {check: said for check, said in report["checks"].items() if said}
    seconds = round(time.monotonic() - began)
    return tally | {"failed": report["left_out"] | broken, "seconds": seconds}


def _bar(name: str, passed: int, tried: int) -> Bar:
    return Bar(name, passed, f"{passed} of {tried}") if tried else Bar(name, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(blueprints()))
    parser.add_argument("--stack", default=STACKS[0], choices=STACKS)
    parser.add_argument("--options", default="", help="for env/scripts/check")
    add_results_option(parser, "environment_tasks")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(blueprints()):
        parser.error(f"there is no blueprint {min(unknown)}. Choose from {', '.join(blueprints())}")
    tallies = {}
    for name in arguments.names:
        tallies[name] = _tally(project(name, arguments.stack), arguments.options)
        print(name, json.dumps(tallies[name], ensure_ascii=False), file=sys.stderr, flush=True)
    panels = [
        Panel(f"Pass {how}", [_bar(name, **tally[mode]) for name, tally in tallies.items()])
        for mode, how in _MODES.items()
    ]
    results = {"stack": arguments.stack, "blueprints": tallies}
    publish(arguments.results, results, "Environments' task templates", panels)


if __name__ == "__main__":
    main()
