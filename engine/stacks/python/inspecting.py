"""The checks that only read the code: of one file as it arrives, and of a whole project."""

import ast
import re
from collections.abc import Iterator

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ...core.report import Finding
from ...core.tree import Tree
from ..acceptance import inspect_acceptance
from ..plan import ACCEPTANCE_PATH, Plan
from .entry import entry_problems
from .imports import Import
from .linting import lint, valid_in_newer_python
from .modules import Modules
from .packages import any_provides, development_packages, is_known, known_package
from .project import Project
from .stubs import stubs_in
from .syntax import Function, last_name, parsed, syntax_errors, text_of

_FIXTURES = frozenset(
    {"self", "request", "monkeypatch", "tmp_path", "tmp_path_factory", "tmpdir", "recwarn"}
    | {"capsys", "capsysbinary", "capfd", "capfdbinary", "caplog", "pytestconfig", "subtests"}
    | {"run", "project_root"}
)


def inspect(path: str, tree: Tree, plan: Plan | None = None) -> list[Finding]:
    """An import of a well-known package is no finding, since `mend` declares it."""
    if not path.endswith(".py") or path not in tree:
        return []
    if errors := syntax_errors(path, tree[path].data):
        return errors
    sources = {name: file.data for name, file in tree.items() if name.endswith(".py")}
    if plan is None:
        modules = Modules(tree, sources, (), ours=False)
        findings = modules.unresolved(path)
    else:
        modules = planned_modules(plan, tree)
        findings = [*modules.unresolved(path), *_unknown(path, modules, plan)]
        findings += [f for f in entry_problems(plan, tree, mendable=False) if f.path == path]
    if not path.startswith("tests/"):
        to_come = "\n".join(f.interface for f in plan.files if f.path not in tree) if plan else ""
        findings += stubs_in([path], sources, ours=plan is not None, to_come=to_come)
    findings += lint({path: sources[path]}, ours=plan is not None)
    return sorted(findings, key=lambda finding: finding.line or 0)


def inspect_tests(tree: Tree, plan: Plan) -> list[Finding]:
    if ACCEPTANCE_PATH not in tree:
        return [Finding(path=ACCEPTANCE_PATH, message="This file is missing. Write it.")]
    file = tree[ACCEPTANCE_PATH]
    if (module := parsed(file.data)) is None:
        return syntax_errors(ACCEPTANCE_PATH, file.data)
    # Against the plan alone: that the code lacks what the plan promised is no fault of the tests.
    alone = {ACCEPTANCE_PATH: file}
    return [
        *inspect_acceptance(text_of(file.data), plan),
        *inspect(ACCEPTANCE_PATH, alone, plan),
        *_unpromised(planned_modules(plan, alone), plan),
        *_unknown_fixtures(module, plan),
    ]


def planned_modules(plan: Plan, tree: Tree) -> Modules:
    paths = {*tree, *(file.path for file in plan.files), "tests/conftest.py"}
    sources = {path: file.data for path, file in tree.items() if path.endswith(".py")}
    return Modules(paths, sources, plan.packages, ours=True)


def undeclared(path: str, wanted: Import, modules: Modules) -> Finding:
    if meant := modules.meant(path, wanted):
        message = f"There is no top-level module `{wanted.top}`. Import it as `{meant}`."
    elif package := known_package(wanted.module):
        message = f"`{wanted.top}` is imported, but its package is not declared. Declare {package}."
    else:
        message = (
            f"`{wanted.top}` is imported, but is no file of the project, standard module or "
            "declared package. Write it, or declare the package that provides it."
        )
    return Finding(path=path, line=wanted.line, message=message)


def _unknown(path: str, modules: Modules, plan: Plan) -> Iterator[Finding]:
    declared = (*plan.packages, *development_packages(plan))
    # Only an install shows what a package that is not well known can be imported as.
    certain = all(is_known(package) for package in declared if not package.startswith("pytest"))
    for wanted in modules.outside(path):
        if wanted.optional or any_provides(declared, wanted.module):
            continue
        if modules.meant(path, wanted) or (certain and not known_package(wanted.module)):
            yield undeclared(path, wanted, modules)


def _unpromised(modules: Modules, plan: Plan) -> Iterator[Finding]:
    planned = {file.path: file for file in plan.files}
    for wanted in modules.imports(ACCEPTANCE_PATH):
        home = modules.home(ACCEPTANCE_PATH, wanted)
        file = None if home is None else planned.get(modules.find(home, wanted.module) or "")
        for name in wanted.names if file and file.interface.strip() else ():
            promised = file and name in re.findall(r"\w+|\*", f"* {file.interface} {file.purpose}")
            if not promised and not modules.find("", f"{wanted.module}.{name}"):
                message = f"The interface of `{wanted.module}` has no `{name}`. Use what it lists."
                yield Finding(path=ACCEPTANCE_PATH, line=wanted.line, message=message)


def _unknown_fixtures(module: ast.Module, plan: Plan) -> Iterator[Finding]:
    nodes = list(ast.walk(module))
    functions = [node for node in nodes if isinstance(node, Function)]
    fixtures = [f for f in functions if "fixture" in map(last_name, f.decorator_list)]
    known = {*_FIXTURES, *(fixture.name for fixture in fixtures)}
    if plan.entry and plan.entry.style == "server":
        known.add("server")
    for node in nodes:
        if isinstance(node, ast.Call) and last_name(node) in ("parametrize", "fixture"):
            named = [*node.args[:1], *(keyword.value for keyword in node.keywords)]
            known.update(re.findall(r"\w+", " ".join(map(ast.unparse, named))))
    for function in functions:
        if function not in fixtures and not function.name.startswith("test"):
            continue
        # Other decorators, such as mock.patch, pass arguments of their own.
        if not all(
            ast.unparse(d).startswith(("pytest.", "fixture")) for d in function.decorator_list
        ):
            continue
        arguments = function.args.args
        for argument in arguments[: len(arguments) - len(function.args.defaults)]:
            if argument.arg not in known:
                message = f"There is no fixture `{argument.arg}`. Define it in this file."
                yield Finding(path=ACCEPTANCE_PATH, line=function.lineno, message=message)


def newer_python(project: Project, version: str) -> str | None:
    """Why Python `version` cannot run this project, if that is no fault of the project's."""
    if not _admits(project, version):
        return f"It needs Python {project.manifest.python}"
    if not project.manifest.python and (newer := _in_newer_syntax(project) & set(project.product)):
        return f"{min(newer)} is written for a newer Python"
    return None


def syntax_findings(project: Project, version: str) -> list[Finding]:
    excused = _in_newer_syntax(project)
    if project.manifest.python and _admits(project, version):
        excused -= project.essential.intersection(project.product)
    paths = [path for path in (*project.product, *project.tests) if path not in excused]
    return [finding for path in paths for finding in syntax_errors(path, project.sources[path])]


def import_findings(project: Project) -> list[Finding]:
    paths = (*project.product, *project.tests)
    findings = [finding for path in paths for finding in project.modules.unresolved(path)]
    return findings + (entry_problems(project.plan, project.tree) if project.plan else [])


def stub_findings(project: Project) -> list[Finding]:
    sources = {path: project.sources[path] for path in (*project.product, *project.tests)}
    return stubs_in(project.product, sources, ours=project.ours)


def lint_findings(project: Project) -> list[Finding]:
    """Others' tests often hold wrong code on purpose, and running them tells the rest."""
    paths = project.sources if project.ours else project.product
    sources = {path: project.sources[path] for path in paths}
    return lint(sources, ours=project.ours, waived=project.settings)


def _in_newer_syntax(project: Project) -> set[str]:
    paths = () if project.ours else (*project.product, *project.tests)
    sources = project.sources
    return valid_in_newer_python({p: sources[p] for p in paths if parsed(sources[p]) is None})


def _admits(project: Project, version: str) -> bool:
    try:
        return SpecifierSet(project.manifest.python).contains(version, prereleases=True)
    except InvalidSpecifier:
        return True
