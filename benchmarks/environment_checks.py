"""The seconds that an environment's checks add to a warm run."""

import argparse
import time

from benchmarks.environment_tasks import STACKS, blueprints, installed, project
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.cancel import CancelToken
from engine.core.report import Report
from engine.core.settings import load_settings
from engine.stacks.webapp.frame import COMMANDS
from engine.verify.environment import check_environment
from engine.verify.webapp.tools import check_build

_TARGET_SECONDS = 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="tracker", choices=list(blueprints()))
    parser.add_argument("--stack", default=STACKS[0], choices=STACKS)
    add_results_option(parser, "environment_checks")
    arguments = parser.parse_args()
    tree = project(arguments.name, arguments.stack)
    # In a run, the app's own checks have built these.
    with installed(tree) as trial:
        check_build(trial)
        pages = {path: file.data for path, file in trial.sandbox.get("app/frontend/dist").items()}
    began = time.monotonic()
    checked = check_environment(
        tree,
        Report(checks=(), commands=COMMANDS),
        settings=load_settings(),
        notify=lambda *_, **__: None,
        cancel=CancelToken(),
        pages=pages,
    )
    assert checked
    seconds = round(time.monotonic() - began, 1)
    checks = {check.name: round(check.seconds, 1) for check in checked.aside.checks}
    results = {
        "blueprint": arguments.name,
        "stack": arguments.stack,
        "status": checked.aside.status,
        "summary": checked.aside.summary,
        "seconds": seconds,
        "target_seconds": _TARGET_SECONDS,
        "seconds_by_check": checks,
    }
    bars = bars_of(checks | {"all": seconds, "target": _TARGET_SECONDS})
    panel = Panel(f"Seconds, with the status {checked.aside.status}", bars)
    publish(arguments.results, results, "An environment's checks", [panel])


if __name__ == "__main__":
    main()
