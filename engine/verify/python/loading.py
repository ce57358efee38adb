"""Checks that each import has a package behind it, and that each module loads."""

import re
from collections.abc import Mapping
from typing import Any

from ...core.report import Finding
from ...stacks.python.conventions import launch_of
from ...stacks.python.entry import entry_path
from ...stacks.python.imports import Import, has_main_guard
from ...stacks.python.inspecting import undeclared
from ...stacks.python.modules import dotted
from ...stacks.python.packages import any_provides
from ...stacks.python.project import Project
from ...stacks.python.syntax import parsed, text_of
from ..findings import located
from ..trial import Failed, Trial
from .excuses import last_error, skip_if_windowed, want_of
from .probing import probe

# Past this many modules, each no longer imports its top package afresh.
_MANY = 40
_SHOWN = 6
# Only the test tools bring these, so they are missing where the project is deployed.
_OF_TEST_TOOLS = ("pytest", "coverage", "pluggy", "iniconfig")
_OTHER_SYSTEM = re.compile(r"(?i)(?<![a-z])(win(32|dows)?|nt|mac(os)?x?|osx|darwin)(?![a-z])")


def check_packages(trial: Trial, project: Project, notes: list[str]) -> None:
    """A package that comes with a declared one counts as declared."""
    wanted = [
        (path, each)
        for path in (*project.product, *project.tests)
        for each in project.modules.outside(path)
        if not each.optional
    ]
    absent = set(probe(trial, "missing", sorted({each.module for _, each in wanted})))
    trial.log.append(f"Looked up {len({each.top for _, each in wanted})} imported packages.")
    needs = [need for need in project.manifest.needs if need.use != "constraint"]
    findings: dict[tuple[str, str], Finding] = {}
    optional = set()
    for path, each in wanted:
        if project.ours:
            unshipped = each.top in _OF_TEST_TOOLS and path not in project.tests
            shipped = (need.name for need in needs if need.use == "run")
            fault = each.module in absent or (unshipped and not any_provides(shipped, each.module))
        elif each.module not in absent or any_provides((n.name for n in needs), each.module):
            fault = False
        elif not (fault := _cannot_do_without(project, path, each)):
            optional.add(each.top)
        if fault:
            findings.setdefault((path, each.top), undeclared(path, each, project.modules))
    if optional:
        notes.append(f"Some of its code needs undeclared packages: {_some(sorted(optional))}.")
    if findings:
        raise Failed(*findings.values())


def _cannot_do_without(project: Project, path: str, wanted: Import) -> bool:
    if not project.manifest.packaged and path not in project.tests:
        return True
    return path in project.essential and not wanted.lazy


def check_modules(trial: Trial, project: Project, env: Mapping[str, str], notes: list[str]) -> None:
    modules = _loadable(project)
    shared = [
        each.module
        for path, _, _ in modules
        for each in project.modules.outside(path)
        if not each.optional and not each.lazy
    ]
    if len(modules) > _MANY and project.manifest.packaged:
        shared += [name for _, _, name in modules if "." not in name]
    findings, unloaded = [], []
    for answer in _load(trial, project, env, [[module] for module in modules], shared):
        path, error = str(answer["path"]), str(answer["error"])
        if project.ours:
            skip_if_windowed(error)
        elif _is_excused(project, path, error):
            unloaded.append(path)
            continue
        findings.append(_finding(project, path, error))
    trial.log.append(f"Imported {len(modules) - len(findings) - len(unloaded)} of {len(modules)}.")
    if unloaded:
        notes.append(f"These need more than the sandbox has, so did not load: {_some(unloaded)}.")
    if findings:
        raise Failed(*findings)


def loads(trial: Trial, project: Project, env: Mapping[str, str]) -> bool:
    """The quick form, in one process."""
    modules = _loadable(project)
    return not (modules and _load(trial, project, env, [modules], []))


def _load(
    trial: Trial,
    project: Project,
    env: Mapping[str, str],
    batches: list[list[tuple[str, str, str]]],
    shared: list[str],
) -> list[Any]:
    order = {
        "batches": batches,
        # Slow packages are imported once, before the processes part.
        "shared": list(dict.fromkeys(shared)),
        "patience": trial.settings.command_timeout / (6 if project.ours else 12),
        "folder": "/tmp/home" if project.ours else "",
    }
    return probe(trial, "load", order, env=env)


def _loadable(project: Project) -> list[tuple[str, str, str]]:
    """Each module's path, folder and name. To import a script would be to run it."""
    entry = entry_path(project.plan, project.tree) if project.plan else launch_of(project).path
    found = []
    for path in project.product:
        module, root = parsed(project.sources[path]), project.modules.root_of(path)
        name = dotted(path, root)
        if module is None or not all(part.isidentifier() for part in name.split(".")):
            continue
        is_script = name.endswith("__main__") or (path == entry and "__init__" not in path)
        run_by_alembic = b"from alembic import context" in project.sources[path]
        if not run_by_alembic and name != "__main__" and (not is_script or has_main_guard(module)):
            found.append((path, root, name))
    return found


def _is_excused(project: Project, path: str, error: str) -> bool:
    last = last_error(error)
    if want_of(error, project) or last.startswith(("SystemExit", "NeverEnded")):
        return True
    if path in project.essential:
        return False
    place = located("", error.rpartition(last)[0], project.tree)
    lines = text_of(project.sources.get(place.path or "", b"")).split("\n")
    line = "".join(lines[(place.line or 1) - 1 :][:1])
    refuses = re.match(r"\s+raise |\s*assert ", line) or _OTHER_SYSTEM.search(path)
    return bool(refuses or re.match(r"ModuleNotFoundError: No module named '\w+'", last))


def _finding(project: Project, path: str, error: str) -> Finding:
    last = last_error(error)
    if last.startswith(("SystemExit", "NeverEnded", "EOFError")):
        last = (
            f"Importing it runs the program ({last}). "
            'Move that code under `if __name__ == "__main__":`.'
        )
    frames = re.split(r"^[A-Za-z_]", error.partition("\n")[2], maxsplit=1, flags=re.M)[0]
    finding = located(last, frames, project.tree)
    return finding if finding.path else Finding(path=path, message=finding.message)


def _some(names: list[str]) -> str:
    more = len(names) - _SHOWN
    return ", ".join(names[:_SHOWN]) + (f" and {more} more" if more > 0 else "")
