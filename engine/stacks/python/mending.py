"""The fixes that need no model."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.report import Report
from ...core.tree import File, Tree
from ..plan import ACCEPTANCE_PATH, Plan
from .entry import MAIN_GUARD, uncalled_main
from .imports import Import
from .inspecting import planned_modules
from .linting import tidied
from .modules import Modules
from .packages import (
    POSTGRES_DRIVER,
    STANDARD,
    any_provides,
    development_packages,
    invented_packages,
    invented_versions,
    is_known,
    known_package,
    name_of,
    provides,
    requirement,
)
from .syntax import parsed, text_of

# What a package says when it misses one that only some of its features need.
_ASKED_FOR = re.compile(
    r"No module named '([\w.]+)'|(email-validator) is not installed"
    r'|requires "(python-multipart)"|the (greenlet) library is required'
)


def mend(
    plan: Plan, written: Tree, report: Report | None
) -> tuple[Plan, dict[str, File], list[str]]:
    said: list[str] = []
    files = dict(written)
    if plan.entry and (path := uncalled_main(plan, files)):
        text = text_of(files[path].data).rstrip() + "\n" + MAIN_GUARD
        files[path] = replace(files[path], data=text.encode())
        said.append(f"Made {path} call its main().")
    if changed := _tidy(files, planned_modules(plan, files)):
        files |= changed
        said.append(f"Tidied the imports and layout of {', '.join(sorted(changed))}.")

    modules = planned_modules(plan, files)
    needed = [
        wanted.module
        for path in sorted(files)
        if path.endswith(".py")
        for wanted in modules.outside(path)
        if not wanted.optional
    ]
    packages: dict[str, str] = {}
    for line in plan.packages:
        kept, sentence = _corrected(line, modules, needed, report)
        if kept:
            variety = re.findall(r"\[.*?\]|;.*", kept)
            packages.setdefault("".join([name_of(kept), *variety]), kept)
        said += [sentence] if sentence else []
    for module, package in _missing(plan, files, modules, report):
        invented = name_of(package) in invented_packages(report)
        if not invented and not any_provides(packages.values(), module):
            packages[name_of(package)] = package
            said.append(f"Declared {package}, which the code needs.")
    # The tests bring a driver of their own, which would hide that the project has none.
    if plan.postgres and not any(POSTGRES_DRIVER.fullmatch(name_of(p)) for p in packages.values()):
        packages["psycopg"] = "psycopg[binary]"
        said.append("Declared psycopg[binary], the driver for PostgreSQL.")
    return plan.model_copy(update={"packages": tuple(packages.values())}), files, said


def _corrected(
    line: str, modules: Modules, needed: list[str], report: Report | None
) -> tuple[str | None, str | None]:
    """What to declare in place of this line, and why."""
    found = requirement(line)
    if found is None:
        return None, f"Removed {line!r} from the packages: it names none on the package index."
    name, module = name_of(line), found.name.replace("-", "_")
    if not is_known(name):
        if module.lower().partition(".")[0] in STANDARD or name == "python":
            return None, f"Removed {found.name} from the packages: it comes with Python."
        bare = Import(module, (), level=0, line=0, optional=False, lazy=False)
        if modules.find("", module) or modules.meant("", bare):
            return None, f"Removed {found.name} from the packages: it is part of the project."
    real = known_package(module) if "." not in module else None
    if real and (name_of(real) != name and not is_known(name)):
        return real, f"Replaced {line} by {real}, the package that provides it."
    if name == "psycopg" and not found.extras:
        return "psycopg[binary]", f"Replaced {line} by psycopg[binary], which needs no libpq."
    if name in invented_packages(report) and not any(provides(line, each) for each in needed):
        return None, f"Removed {found.name}, which does not exist and which nothing imports."
    if name in invented_versions(report) and found.specifier:
        extras = f"[{','.join(sorted(found.extras))}]" if found.extras else ""
        marker = f"; {found.marker}" if found.marker else ""
        return found.name + extras + marker, f"Unpinned {line}: there is no such version."
    return line, None


def _missing(
    plan: Plan, files: Tree, modules: Modules, report: Report | None
) -> Iterator[tuple[str, str]]:
    for path in sorted(path for path in files if path.endswith(".py")):
        given = development_packages(plan) if path.startswith("tests/") else ()
        for wanted in modules.outside(path):
            package = known_package(wanted.module)
            if wanted.optional or any_provides(given, wanted.module) or not package:
                continue
            if not modules.meant(path, wanted):
                yield wanted.module, package
    findings = [f for check in report.checks for f in check.findings] if report else []
    findings += [f for need in report.requirements for f in need.findings] if report else []
    for finding in findings:
        for found in _ASKED_FOR.finditer(finding.message):
            module = next(filter(None, found.groups())).replace("-", "_")
            own = modules.find("", module.partition(".")[0]) or modules.namesakes(module)
            if not own and (package := known_package(module)):
                yield module, package


def _tidy(files: Tree, modules: Modules) -> dict[str, File]:
    groups: dict[str, dict[str, bytes]] = {}
    for path, file in files.items():
        own = path.endswith(".py") and path != ACCEPTANCE_PATH and file.origin != "user"
        if own and (module := parsed(file.data)) and _is_utf8(file.data):
            rules = "W292" if path.endswith("__init__.py") else "I001,F541"
            if rules != "W292" and _may_lose_imports(path, module, files, modules):
                rules += ",F401"
            groups.setdefault(rules, {})[path] = file.data
    tops = {path.partition("/")[0].removesuffix(".py") for path in files if path.endswith(".py")}
    first_party = [top for top in tops if top.isascii() and top.isidentifier()]
    return {
        path: replace(files[path], data=data)
        for rules, sources in groups.items()
        for path, data in tidied(sources, rules, first_party).items()
        if data != files[path].data and parsed(data)
    }


def _may_lose_imports(path: str, module: ast.Module, files: Tree, modules: Modules) -> bool:
    """An unused import may still register tables or routes, or be imported from here."""
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    bound = {
        (node.lineno, alias.asname or alias.name.partition(".")[0], alias.name)
        for node in ast.walk(module)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    idle = {(line, name) for line, name, full in bound if name not in used or "." in full}
    local = {each.line for each in modules.imports(path) if modules.home(path, each) is not None}
    taken = {
        name
        for other in files
        if other.endswith(".py") and other != path
        for wanted in modules.imports(other)
        if path in modules.loaded_by(other, wanted)
        for name in wanted.names
    }
    return not any(line in local or name in taken or name == "readline" for line, name in idle)


def _is_utf8(data: bytes) -> bool:
    return not re.search(rb"^[^\n]*\n?[^\n]*coding[:=]\s*(?!\s|utf)", data, re.IGNORECASE)
