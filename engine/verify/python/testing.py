"""Runs a project's tests, and measures how much of its code they reach."""

import re
from collections.abc import Mapping

from ...core.tree import File
from ...stacks.python.conventions import PYTHON, plugins_of, pytest_call
from ...stacks.python.frame import COMMANDS
from ...stacks.python.project import Project
from ..acceptance import Case, judge, run_tests
from ..trial import Trial
from .excuses import NETWORK

_SETTINGS = ".venv/coverage/settings"
_TOTAL = re.compile(r"^TOTAL .* (\d+)(?:\.\d+)?%$", re.MULTILINE)


def check_tests(
    trial: Trial, project: Project, env: Mapping[str, str], cases: list[Case], notes: list[str]
) -> None:
    """Fills `cases`, whether or not they pass."""
    if project.ours:
        cases += run_tests(trial, COMMANDS.test, env=env)
    else:
        cases += _run_theirs(trial, project, env, notes)
    passed = sum(case.outcome == "passed" for case in cases)
    if cases and (totals := _TOTAL.findall("\n".join(trial.log))):
        notes.append(f"Its tests run {totals[-1]}% of its code's statements.")
    trial.log.append(f"{passed} of {len(cases)} tests passed.")
    judge(cases, project.plan)


def _run_theirs(
    trial: Trial, project: Project, env: Mapping[str, str], notes: list[str]
) -> list[Case]:
    trial.sandbox.put({_SETTINGS: _coverage_settings(project)})
    coverage = f"{PYTHON} -m coverage"
    # Its own settings may start pytest-cov, and two cannot measure at once.
    measured = "pytest-cov" in plugins_of(project)
    runner = PYTHON if measured else f"{coverage} run --rcfile={_SETTINGS}"
    # As in an activated environment, since tests may call the project's own commands.
    command = f'PATH="$PWD/.venv/bin:$PATH" {runner} -m {pytest_call(project)}'
    cases = run_tests(trial, command, env=env)
    if cases:
        trial.run(f"{coverage} report --rcfile={_SETTINGS}")
    offline = [case for case in cases if case.finding and NETWORK.search(case.finding.message)]
    if offline:
        notes.append(f"{len(offline)} of its tests need the network, and so could not run.")
    return [c.model_copy(update={"outcome": "skipped"}) if c in offline else c for c in cases]


def _coverage_settings(project: Project) -> File:
    product = [path for path in project.product if re.fullmatch(r"[\w./-]+", path)]
    roots = sorted({project.modules.root_of(path) or "." for path in product})
    text = (
        f"[run]\nsource = {', '.join(roots)}\nomit = */.venv/*\n"
        "disable_warnings = no-data-collected\n"
        "[report]\nignore_errors = true\nskip_empty = true\n"
        f"include = {', '.join(f'./{path}' for path in product)}\n"
    )
    return File(text.encode())
