"""Infers how a project that others wrote is installed, started and tested."""

import re
import shlex
from dataclasses import dataclass

from ...core.report import Commands
from .imports import has_main_guard
from .manifests import Need
from .modules import dotted
from .packages import name_of, provides, requirement
from .project import Project
from .syntax import parsed, text_of

PYTHON = ".venv/bin/python"

# Of a project's development packages, these play no part in running its tests.
_TOOLING = re.compile(
    r"(sphinx|mkdocs|flake8|types|tox|pre-commit|jupyter|myst|autopep8|pylint|mypy|nox).*|.*-stubs"
    r"|black|isort|ruff|pyright|basedpyright|ty|twine|build|bandit|codecov|coveralls|furo|ipython"
    r"|ipdb|bump.*|towncrier|check-manifest|pydocstyle|pycodestyle|pip|pip-tools|uv|poetry|prek"
)
_PLUGINS = {
    r"addopts\s*=(\s*\[[^\]]*|.*(\n[ \t].*)*)--cov\b": "pytest-cov",
    r"addopts\s*=(\s*\[[^\]]*|.*(\n[ \t].*)*)(-n ?auto|--numprocesses|--dist\b)": "pytest-xdist",
    r"asyncio_mode": "pytest-asyncio",
}
_SCRIPT_NAMES = ("main.py", "app.py", "manage.py", "cli.py", "run.py", "server.py", "__main__.py")
_APPLICATION = re.compile(r"^(\w+)(?:: *\w+)? *= *(?:\w+\.)?(FastAPI|Starlette|Flask)\(", re.M)


@dataclass(frozen=True)
class Launch:
    command: str
    path: str | None = None
    """The file that it runs, if that is known."""


def commands_of(project: Project) -> Commands:
    wanted = ["-e", "."] if project.manifest.packaged else []
    for need in sorted(needs_to_install(project), key=lambda need: need.use):
        if need.use == "run" and need.path == "requirements.txt":
            wanted += [] if need.path in wanted else ["-r", need.path]
        elif need.use == "test" or (need.use == "run" and not project.manifest.packaged):
            wanted += [need.text] if requirement(need.text) and need.text not in wanted else []
    variables = "".join(f"{k}={shlex.quote(v)} " for k, v in environment_of(project).items())
    return Commands(
        setup=f"python3 -m venv .venv && {PYTHON} -m pip install {shlex.join(wanted)}",
        start=variables + launch_of(project).command,
        test=f"{variables}{PYTHON} -m {pytest_call(project)}",
    )


def needs_to_install(project: Project) -> list[Need]:
    """What it needs to run, and what its tests need. Any may be an address or a path."""
    needs = project.manifest.needs
    if project.ours:
        return needs
    tested = {w.module for p in project.tests for w in project.modules.outside(p) if not w.optional}
    reached = project.reached(project.tests, lazily=False)
    tested |= {
        wanted.module
        for path in reached
        for wanted in project.modules.outside(path)
        if not wanted.optional and not wanted.lazy
    }
    has_own_group = any(n.use == "test" and "test" in n.group + n.path for n in needs)
    chosen = [
        need
        for need in needs
        if need.use in ("run", "constraint")
        or (need.use == "test" and _serves_tests(need, has_own_group))
    ]
    for module in sorted(tested):
        if not any(provides(need.name, module) for need in chosen if need.use != "constraint"):
            optional = (n for n in needs if n.use != "constraint" and provides(n.name, module))
            chosen += [Need(n.text, "test", n.path, n.line) for n in optional][:1]
    tools = ["pytest", "coverage", *plugins_of(project)]
    named = {need.name for need in chosen if need.use != "constraint"}
    return chosen + [Need(tool, "test", "") for tool in tools if tool not in named]


def _serves_tests(need: Need, has_own_group: bool) -> bool:
    """Where the tests have a group of their own, the development group is for other work."""
    place = need.group + need.path
    if has_own_group and "test" not in place and re.search("dev|doc|typing|lint", place):
        return need.name.startswith("pytest-")
    return not _TOOLING.fullmatch(need.name)


def plugins_of(project: Project) -> list[str]:
    """Those without which its pytest settings do not work."""
    plugins = [name for sign, name in _PLUGINS.items() if re.search(sign, project.settings)]
    return plugins + ["pytest-django"] * bool(_django_settings(project))


def environment_of(project: Project) -> dict[str, str]:
    variables = {}
    unpacked = not project.manifest.packaged
    roots = {project.modules.root_of(path) for path in project.product} if unpacked else set()
    if homes := sorted(r[:-1] for r in roots if re.fullmatch(r"(src|lib|backend|server)/", r)):
        variables["PYTHONPATH"] = ":".join(homes)
    if (module := _django_settings(project)) and "DJANGO_SETTINGS_MODULE" not in project.settings:
        variables["DJANGO_SETTINGS_MODULE"] = module
    return variables


def _django_settings(project: Project) -> str | None:
    text = text_of(project.sources.get("manage.py", b""))
    found = re.search(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""", text)
    return found[1] if found else None


def pytest_call(project: Project) -> str:
    """Where the project does not say, examples and test data are kept from being collected."""
    arguments = ["pytest"]
    tests = [path for path in project.tests if not path.endswith("conftest.py")]
    unusual = {
        name
        for name in (path.rpartition("/")[2] for path in tests)
        if not re.fullmatch(r"test_.*|.*_test\.py", name)
    }
    if unusual and "python_files" not in project.settings:
        arguments += ["-o", " ".join(["python_files=test_*.py *_test.py", *sorted(unusual)])]
    if "testpaths" not in project.settings:
        tops = sorted({path.partition("/")[0] for path in tests})
        strays = {
            path
            for path in project.sources
            if re.search(r"/(test_\w*|\w+_test|conftest)\.py$", path)
            and path.partition("/")[0] in tops
            and path not in project.tests
            and parsed(project.sources[path]) is None
        }
        arguments += [f"--ignore={path}" for path in sorted(strays)]
        arguments += [f"./{top}" if top.startswith(("-", "@")) else top for top in tops]
    return shlex.join(arguments)


def launch_of(project: Project) -> Launch:
    manifest, modules = project.manifest, project.modules
    if manifest.packaged and manifest.scripts:
        name = min(manifest.scripts, key=lambda each: name_of(each) != name_of(manifest.name))
        return Launch(shlex.quote(f".venv/bin/{name}"))
    product = sorted(project.product, key=lambda path: (path.count("/"), path))
    loose = [path for path in product if "/" not in path.removeprefix(modules.root_of(path))]
    named = [p for name in _SCRIPT_NAMES for p in loose if re.fullmatch(rf"(\w+/)?{name}", p)]
    mains = [p for p in product if re.fullmatch(r"(src/)?\w+/__main__\.py", p) and p not in loose]
    inner = [p for name in _SCRIPT_NAMES for p in product if p.endswith(f"/{name}")]
    others = [] if manifest.packaged else [*inner, *loose]
    for path in (*sorted(named, key=lambda path: path.count("/")), *mains, *others):
        if command := _command_for(project, path, certain=path in (*named, *mains)):
            return Launch(command, path)
    tops = [
        path for path in product if re.fullmatch(r"\w+(/__init__)?\.py", _within(project, path))
    ]
    tops.sort(key=lambda path: name_of(_module(project, path)) != name_of(manifest.name))
    first = next((p for p in (*tops, *product) if _module(project, p).isprintable()), None)
    if first and (manifest.packaged or modules.root_of(first) in ("", "src/")):
        return Launch(shlex.join([PYTHON, "-c", f"import {_module(project, first)}"]), first)
    return Launch(shlex.join([PYTHON, f"./{first}"]) if first else f"{PYTHON} --version", first)


def _command_for(project: Project, path: str, *, certain: bool) -> str | None:
    text, module = text_of(project.sources[path]), parsed(project.sources[path])
    name, root = _module(project, path), project.modules.root_of(path)
    declared = {need.name for need in project.manifest.needs}
    guarded = module is not None and has_main_guard(module)
    if "streamlit" in declared and re.search(r"^import streamlit", text, re.MULTILINE):
        return shlex.join([PYTHON, "-m", "streamlit", "run", path, "--server.headless=true"])
    if path == "manage.py" and _django_settings(project):
        return f"{PYTHON} manage.py runserver"
    if not guarded and (found := _APPLICATION.search(text)):
        if found[2] == "Flask":
            return shlex.join([PYTHON, "-m", "flask", "--app", f"{path}:{found[1]}", "run"])
        if "uvicorn" in declared or any("[standard" in n.text for n in project.manifest.needs):
            folder = ["--app-dir", root] if root else []
            return shlex.join([PYTHON, "-m", "uvicorn", *folder, f"{name}:{found[1]}"])
    if not (guarded or certain or len(project.product) == 1):
        return None
    if "/" in _within(project, path):
        return shlex.join([PYTHON, "-m", name.removesuffix(".__main__")])
    return shlex.join([PYTHON, f"./{path}" if path.startswith("-") else path])


def _within(project: Project, path: str) -> str:
    return path.removeprefix(project.modules.root_of(path))


def _module(project: Project, path: str) -> str:
    return dotted(path, project.modules.root_of(path))
