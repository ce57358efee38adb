"""The checks that are one of the project's own commands: install, types, build and tests."""

import re
from xml.etree import ElementTree

from ...core.report import Finding
from ...core.tree import Tree
from ...sandbox import Result
from ...stacks.webapp import checks
from ...stacks.webapp.backends import backend_in
from ...stacks.webapp.frame import COMMANDS, pristine_setup
from ..bytecode import supply_bytecode
from ..findings import ending, located, plain
from ..trial import Failed, Skipped, Trial
from .manifests import installable

_NO_NETWORK = re.compile(
    r"^.*(error sending request|dns error|tcp connect error|invalid peer certificate"
    r"|npm (error|ERR!) code (EAI_AGAIN|ENOTFOUND|ECONN\w+|ETIMEDOUT|ENETUNREACH|\w*CERT\w*|E5\d\d)"
    r").*",
    re.MULTILINE,
)
_REPORTS = ".test-reports"
_MAX_REPORTS = 16 << 20
_REPORTING = (
    f'PYTEST_ADDOPTS="-q --tb=short --junitxml=$PWD/{_REPORTS}/junit.xml" '
    f'JUNIT_REPORT="$PWD/{_REPORTS}/backend.xml"'
)


def check_install(trial: Trial) -> None:
    """Leaves the sandbox holding the whole tree and its packages."""
    finish_install(trial, install_packages(trial))


def install_packages(trial: Trial) -> Tree:
    """The part with the network, which sees only the manifests. Gives them as they were used."""
    if trial.sandbox.run(checks.NODE_PROBE, timeout=trial.settings.command_timeout).exit_code:
        raise Skipped(checks.NODE_ADVICE)
    if checks.SETUP_PATH not in trial.tree:
        raise Failed(Finding(path=checks.SETUP_PATH, message="This file is missing. Restore it."))
    pristine = pristine_setup(backend_in(trial.tree))
    for registry in (_npm_registry(trial), None):
        manifests = installable(trial.tree, registry)
        trial.sandbox.put({**manifests, checks.SETUP_PATH: pristine})
        result = trial.run(COMMANDS.setup, timeout=trial.settings.install_timeout, network=True)
        # A registry may keep its archives somewhere unusual. With no addresses, npm asks it.
        if not (registry and "code E404" in result.output):
            break
    skip_if_offline(result)
    if result.exit_code:
        trial.sandbox.put(trial.tree)
        raise trial.failure(COMMANDS.setup, result, "INSTALL_TIMEOUT")
    # Bytecode may take a hosted cache past its limit, and an edited script needs what is in it.
    if not (trial.settings.hosted and _is_setup_edited(trial.tree)):
        supply_bytecode(trial, ".venv")
    return manifests


def _is_setup_edited(tree: Tree) -> bool:
    own, pristine = tree[checks.SETUP_PATH], pristine_setup(backend_in(tree))
    return (own.data, own.executable) != (pristine.data, pristine.executable)


def finish_install(trial: Trial, manifests: Tree) -> None:
    trial.sandbox.put(trial.tree)
    if not _is_setup_edited(trial.tree):
        return
    trial.log.append(f"{checks.SETUP_PATH} was edited, so that version runs with no network:")
    # npm finds archives in its cache only by the addresses that it fetched them from.
    locks = [lock for _, lock in backend_in(trial.tree).npm_manifests]
    trial.sandbox.put({lock: manifests[lock] for lock in locks})
    result = trial.run(COMMANDS.setup, timeout=trial.settings.install_timeout)
    trial.sandbox.put({lock: trial.tree[lock] for lock in locks})
    if result.exit_code:
        raise trial.failure(COMMANDS.setup, result, "INSTALL_TIMEOUT")


def skip_if_offline(result: Result) -> None:
    if (
        result.exit_code
        and not result.refusal
        and (outage := _NO_NETWORK.search(plain(result.output)))
    ):
        raise Skipped(
            f"The package index could not be reached ({outage[0].strip()}). "
            "Check the connection and any proxy, then check again."
        )


def _npm_registry(trial: Trial) -> str | None:
    """Not one with a login in its address, which must not be written into the project."""
    said = trial.sandbox.run("npm config get registry", timeout=60, network=True).output.strip()
    return said if re.fullmatch(r"https?://[^\s@]+", said) else None


def check_types(trial: Trial) -> None:
    _succeed(trial, checks.TYPECHECK_COMMAND)


def check_build(trial: Trial) -> None:
    _succeed(trial, checks.BUILD_COMMAND)
    if trial.sandbox.run(f"test -s {checks.BUILT_PAGE}", timeout=60).exit_code:
        raise Failed(f"The build ended well, but made no {checks.BUILT_PAGE}.")


def _succeed(trial: Trial, command: str) -> None:
    result = trial.run(command)
    if result.exit_code:
        raise trial.failure(command, result)


def check_tests(trial: Trial, tests: str = COMMANDS.test) -> None:
    """Counts from the runners' own reports, since a script that runs nothing also exits with 0."""
    command = f"{_REPORTING} {tests}"
    trial.sandbox.run(f"rm -rf {_REPORTS}", timeout=60)
    result = trial.run(command)
    cases = _test_cases(trial)
    failures = [
        _test_finding(trial, case, problem)
        for case in cases
        for problem in case
        if problem.tag in ("failure", "error")
    ]
    if failures and not result.stopped_by:
        raise Failed(*failures)
    # 5 is pytest's status for finding no tests.
    if result.exit_code not in (0, 5):
        raise trial.failure(tests, result)
    if all(case.find("skipped") is not None for case in cases):
        raise Failed(f"`{tests}` ran no tests, and that is not a pass.")


def _test_cases(trial: Trial) -> list[ElementTree.Element]:
    try:
        texts = [file.data for file in trial.sandbox.get(_REPORTS).values()]
        # The project writes them, and parsing takes many times their size.
        if sum(map(len, texts)) > _MAX_REPORTS:
            raise Failed("The tests' reports are too large to read. Have the tests print less.")
        reports = [ElementTree.fromstring(text) for text in texts]
        return [case for report in reports for case in report.iter("testcase")]
    except ElementTree.ParseError:
        return []


def _test_finding(trial: Trial, case: ElementTree.Element, problem: ElementTree.Element) -> Finding:
    details = plain(problem.text or "")
    errors = "\n".join(re.findall(r"^E +(.*)", details, re.MULTILINE))
    message = f"{case.get('name')}: {ending(errors or problem.get('message', ''), 600)}"
    # Node lists the innermost call first. One outside the tests is where the app itself crashed.
    calls = re.findall(r"^ +at (?!.*/tests/).*", details, re.MULTILINE)
    return located(message, "\n".join([details, *reversed(calls)]), trial.tree)
