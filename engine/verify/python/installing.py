"""Installs a project's packages, and tells a package that does not exist from being offline.

While the network is on, an installer sees only names and versions, written out afresh, and takes
only wheels. The project itself is built afterwards, with no network.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...core.report import Finding
from ...core.tree import File
from ...sandbox import Result
from ...stacks.python.conventions import PYTHON, needs_to_install
from ...stacks.python.frame import COMMANDS, pristine_setup
from ...stacks.python.inspecting import newer_python
from ...stacks.python.manifests import LOCK_PATH, REQUIREMENTS_PATHS, TEST_GROUP, Need, Use
from ...stacks.python.packages import NO_SUCH_PACKAGE, NO_SUCH_VERSION, name_of, requirement
from ...stacks.python.project import Project
from ..findings import ending, shortened
from ..trial import Failed, Skipped, Trial
from .probing import probe

# The project's own uv settings could name another index, or allow builds.
UV_SETTINGS = {"UV_NO_CONFIG": "1", "UV_NO_WRAP": "1"}
_FOLDER = ".install"
_BUILDERS = ".venv/builders"
_MAX_ROUNDS = 8
_OUTAGE = re.compile(
    r"error sending request|dns error|tcp connect error|invalid peer certificate"
    r"|operation timed out|network timeout"
    r"|HTTP status (server error|client error \(4(01|07|29))|lack of valid authentication"
)
_NAME = r"([A-Za-z0-9][\w.-]*)"
_CAUSES = {
    "package": rf"{_NAME}\S* was not found in the package registry|are no versions of {_NAME}",
    "python": r"\bdoes not satisfy Python()",
    "version": rf"there is no version of {_NAME}|Because only {_NAME}[^ ]* is available and you"
    rf"|only the following versions of {_NAME}\S* are available:(?:(?!depends on).)*?and you"
    rf"|{_NAME}==\S+ was yanked",
    "wheel": rf"{_NAME}(?:[\[{{<>=]\S*)? ha(?:s|ve) no (?:usable )?wheels"
    rf"|Wheels are required for `{_NAME}",
}
_NEEDS_A_TOOL = re.compile(
    r"(?i)\b(cargo|rustc|cmake|ninja|meson|gcc|g\+\+|npm|git)\b.*(not found|no such|not installed)"
    r"|\.h: No such file|name resolution|network (is unreachable|connectivity is disabled)"
)
# A folder comes without its git history, from which these would read the version.
_VERSION_VARIABLES = (
    *("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
    *("POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"),
)


def install(trial: Trial, project: Project, notes: list[str]) -> None:
    """Leaves the sandbox holding the whole tree and its packages."""
    try:
        if project.manifest.problems:
            raise Failed(*project.manifest.problems)
        if project.ours:
            _install_ours(trial, project, notes)
        else:
            _install_theirs(trial, project, notes)
    except (Failed, Skipped):
        trial.sandbox.put(trial.tree)
        raise


def _install_ours(trial: Trial, project: Project, notes: list[str]) -> None:
    required = [path for path in (COMMANDS.setup, *REQUIREMENTS_PATHS) if path != LOCK_PATH]
    if missing := [path for path in required if path not in trial.tree]:
        raise Failed(
            *(Finding(path=p, message="This file is missing. Restore it.") for p in missing)
        )
    _fetch(trial, project, project.manifest.needs, notes)
    trial.sandbox.run(f"rm -f {LOCK_PATH}", timeout=60)
    trial.sandbox.put(trial.tree)
    if replace(trial.tree[COMMANDS.setup], origin="frame") != pristine_setup():
        trial.log.append(f"{COMMANDS.setup} was edited, so that version runs with no network:")
        result = trial.run(COMMANDS.setup, timeout=trial.settings.install_timeout)
        if result.exit_code:
            raise trial.failure(COMMANDS.setup, result, "INSTALL_TIMEOUT")


def _install_theirs(trial: Trial, project: Project, notes: list[str]) -> None:
    manifest = project.manifest
    version = trial.sandbox.run("python3 -IV", timeout=60).output.split()[-1]
    if reason := newer_python(project, version):
        raise Skipped(f"{reason}, and the sandbox has {version}. Run Repowright with that Python.")
    if not manifest.needs and not manifest.packaged and "environment.yml" in trial.tree:
        raise Skipped("Its packages come from conda. List them in a requirements.txt to check it.")
    installed: list[Need] = []
    for _ in range(2):
        if (needs := needs_to_install(project)) == installed:
            break
        _fetch(trial, project, installed := needs, notes)
        trial.sandbox.put(trial.tree)
        if manifest.packaged:
            _build(trial)
            if manifest.computed:
                _learn_needs(trial, project)


def _fetch(trial: Trial, project: Project, needs: Sequence[Need], notes: list[str]) -> None:
    """uv names one culprit at a time, so each is taken out until the rest install."""
    findings: list[Finding] = []
    needs = [need for need in needs if _is_allowed(project, need, findings, notes)]
    for _ in range(_MAX_ROUNDS):
        result = _attempt(trial, project, needs)
        if not result.exit_code:
            break
        if result.stopped_by:
            raise trial.failure("Installing its packages", result, "INSTALL_TIMEOUT")
        cause, name = diagnosis(result.output)
        culprit = min(
            (need for need in needs if need.name == name),
            key=lambda need: ("run", "test", "constraint").index(need.use),
            default=None,
        )
        if cause == "outage" or (cause == "package" and name in ("pytest", "setuptools")):
            said = name if cause == "outage" else f"it does not even have {name}"
            raise Skipped(
                f"The package index could not be reached ({said}). "
                "Check the connection and any proxy, then check again."
            )
        invented = cause in ("package", "version") and not project.manifest.other_index
        if culprit and (invented or (project.ours and cause == "wheel")):
            findings.append(_finding(cause, culprit))
            needs = [need for need in needs if need.name != name]
        elif not project.ours and (fewer := _eased(needs, culprit, notes)) != needs:
            needs = fewer
        elif not project.ours and cause and not invented and not findings:
            raise Skipped(
                f"The sandbox cannot install {name or 'its packages'}: it takes only wheels for "
                "its own Python, from this machine's package index. Install and test it yourself."
            )
        else:
            path = next((need.path for need in needs if need.use == "run"), None)
            findings.append(Finding(path=path, message=ending(result.output, 900) or "It failed."))
            break
    else:
        findings.append(Finding(message=ending(result.output, 900)))
    if findings:
        raise Failed(*findings)


def diagnosis(output: str) -> tuple[str, str]:
    """What kind of thing stopped uv, and the package at fault or the words of an outage."""
    text = " ".join(output.split())
    if found := _OUTAGE.search(text):
        return "outage", found[0]
    for cause, pattern in _CAUSES.items():
        if found := re.search(pattern, text):
            return cause, name_of(next(filter(None, found.groups()), "").rstrip("."))
    return "", ""


def _is_allowed(project: Project, need: Need, findings: list[Finding], notes: list[str]) -> bool:
    if requirement(need.text):
        return True
    shown = shortened(re.sub(r"(?<=://)[^/\s]+@", "", need.text), 200)
    if project.ours or not re.search(r"@|://|^-e|^--editable|^\.|\w/|\.(whl|gz|zip)$", need.text):
        message = f"{shown!r} is not a package and version from the package index. Correct it."
        findings.append(Finding(path=need.path, line=need.line, message=message))
    elif need.use == "run":
        raise Skipped(
            f"{need.path} asks for {shown!r}, and the sandbox installs only from the package "
            "index. Install and test it yourself, or name a published version."
        )
    else:
        notes.append(f"{shown!r} is not from the package index, so the tests ran without it.")
    return False


def _eased(needs: list[Need], culprit: Need | None, notes: list[str]) -> list[Need]:
    """Developers' pins are often old, or meant for separate environments."""
    loose = [
        replace(need, text=re.sub(r"[<>=!~][^;]*(?=;|$)", "", need.text, count=1))
        if need.use == "test" and (found := requirement(need.text)) and found.specifier
        else need
        for need in needs
        if need.use != "constraint"
    ]
    if loose != needs:
        notes.append("The pinned versions of its test packages could not be had, so others ran.")
    elif culprit and culprit.use == "test":
        notes.append(f"{culprit.name} has no wheel, so the tests ran without it.")
        return [need for need in needs if need.name != culprit.name]
    return loose


def _finding(cause: str, need: Need) -> Finding:
    message = {
        "package": NO_SUCH_PACKAGE,
        "version": f"{NO_SUCH_VERSION} It asks for {need.text.partition(';')[0]}.",
        "wheel": "`{}` has no wheel for this Python. Use another package or version that has one.",
    }[cause]
    return Finding(path=need.path or None, line=need.line, message=message.format(need.name))


def _attempt(trial: Trial, project: Project, needs: Sequence[Need]) -> Result:
    # An installer starts the environment's Python, which runs what earlier packages left there.
    trial.sandbox.run("rm -rf .venv", timeout=trial.settings.install_timeout)
    prefix = "" if project.ours else f"{_FOLDER}/"
    files = {
        prefix + path: _listed([need.text for need in needs if need.use == use])
        for path, use in REQUIREMENTS_PATHS.items()
    }
    if project.ours:
        command, files[COMMANDS.setup] = COMMANDS.setup, pristine_setup()
    else:
        run, test, constraints = files
        system, wheels = '--python "$(command -v python3)"', "uv pip install -q --only-binary :all:"
        command = (
            f"uv venv -q --no-project {system} .venv && "
            f"{wheels} --python {PYTHON} -r {run} -r {test} -c {constraints}"
        )
        if project.manifest.packaged:
            builders = project.manifest.builders
            editable = ["editables"] if "hatchling" in str(builders) else []
            files[f"{prefix}builders.txt"] = _listed([*builders, *editable])
            command += f" && {wheels} {system} --target {_BUILDERS} -r {prefix}builders.txt"
    trial.sandbox.put(files)
    result = trial.run(
        command, env=UV_SETTINGS, timeout=trial.settings.install_timeout, network=True
    )
    if prefix:
        trial.sandbox.run(f"rm -rf {_FOLDER}", timeout=60)
    return result


def _listed(lines: Sequence[str]) -> File:
    return File("".join(f"{found}\n" for found in map(requirement, lines) if found).encode())


def _build(trial: Trial) -> None:
    command = (
        f'PYTHONPATH="$PWD/{_BUILDERS}" PATH="$PWD/{_BUILDERS}/bin:$PATH" uv pip install -q '
        f"--python {PYTHON} --no-deps --no-build-isolation -e ."
    )
    pretended = {} if "PKG-INFO" in trial.tree else dict.fromkeys(_VERSION_VARIABLES, "0.0.1")
    result = trial.run(
        command, env={**UV_SETTINGS, **pretended}, timeout=trial.settings.install_timeout
    )
    if result.exit_code and (lack := _NEEDS_A_TOOL.search(result.output)):
        raise Skipped(
            f"Building it needs more than the sandbox has ({shortened(lack[0], 200)}). "
            "Install and test it yourself."
        )
    if result.exit_code:
        failure = trial.failure("pip install -e .", result, "INSTALL_TIMEOUT")
        if any(finding.path for finding in failure.findings) or result.stopped_by:
            raise failure
        raise Failed(f"It cannot be built:\n{ending(result.output, 900)}")


def _learn_needs(trial: Trial, project: Project) -> None:
    """Adds to the manifest what only the build has told."""
    manifest = project.manifest
    path = "setup.py" if "setup.py" in trial.tree else "pyproject.toml"
    for line in probe(trial, "requires", None):
        if not (found := requirement(str(line))):
            continue
        extra = re.search(r"""extra == ["']([\w.-]+)""", str(found.marker))
        group = extra[1] if extra else ""
        if extra and found.marker and found.marker.evaluate({"extra": group}):
            found.marker = None
        use: Use = "test" if TEST_GROUP.fullmatch(group) else "other" if group else "run"
        known = {need.name for need in manifest.needs if need.use in (use, "run")}
        if name_of(found.name) not in (*known, name_of(manifest.name)):
            manifest.needs.append(Need(str(found), use, path, group=group))
