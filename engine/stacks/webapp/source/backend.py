"""Inspects and tidies the Python of actions, reports and rules."""

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches

from ....core.errors import RunError
from ....core.report import Finding
from ....core.tree import Tree
from ...python.imports import bound_names
from ...python.linting import lint, tidied
from ...python.modules import Modules
from ...python.packages import any_provides
from ...python.syntax import Function, parsed, syntax_errors, text_of
from ..checks import REQUIREMENTS_PATHS
from ..names import NamedApp

_ROOT = "app/backend/"
_SHARED = {"models": "server/models/__init__.py", "records": "server/records.py"}
_Problem = tuple[int | None, str]


def inspect_feature(path: str, tree: Tree, app: NamedApp) -> list[Finding]:
    data = tree[path].data
    if (module := parsed(data)) is None:
        return syntax_errors(path, data)
    sources = {
        name.removeprefix(_ROOT): file.data
        for name, file in tree.items()
        if name.startswith(f"{_ROOT}server/") and name.endswith(".py")
    }
    problems = (
        *_imports(path.removeprefix(_ROOT), sources, tree, app),
        *_lacking(module, sources),
        *_owed(path, module, app),
        *_commits(module),
    )
    findings = [Finding(path=path, line=line, message=message) for line, message in problems]
    return findings + lint({path: data}, ours=True)


def tidy(path: str, text: str) -> str:
    """Python is formatted, with its imports in order. Other text comes back as it is."""
    if not path.endswith(".py") or parsed(text) is None:
        return text
    try:
        return tidied({path: text.encode()}, "F401,F541,I001", ("server", "tests"))[path].decode()
    except (RunError, UnicodeError):
        return text


def _imports(path: str, sources: dict[str, bytes], tree: Tree, app: NamedApp) -> Iterator[_Problem]:
    pins = text_of(tree[REQUIREMENTS_PATHS[0]].data) if REQUIREMENTS_PATHS[0] in tree else ""
    packages = re.findall(r"^[A-Za-z0-9][\w.-]*", pins, re.MULTILINE)
    owed = [named.file for named in app.actions] + [named.file for named in app.rules]
    paths = {*sources, *(file.removeprefix(_ROOT) for file in owed)}
    modules = Modules(paths, sources, packages, ours=True)
    for finding in modules.unresolved(path):
        message = finding.message
        if "server/features/" not in message:
            # The frame's files are not an agent's to change.
            message = re.sub(r", or define it\.$", ".", message)
            message = re.sub(r"(Write it|Define it, or use .*)\.$", "Use what is there.", message)
        yield finding.line, message
    for wanted in modules.outside(path):
        if wanted.optional or any_provides(packages, wanted.module):
            continue
        if meant := modules.meant(path, wanted):
            yield wanted.line, f"There is no module `{wanted.top}`. Import it as `{meant}`."
        else:
            advice = "Use the standard library, SQLAlchemy or pydantic."
            yield wanted.line, f"The app has no package `{wanted.top}`. {advice}"


def _lacking(module: ast.Module, sources: dict[str, bytes]) -> Iterator[_Problem]:
    """`models.Basket`, where the app has no such model."""
    nodes = list(ast.walk(module))
    rebound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    rebound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    shared = {
        alias.asname or alias.name: parsed(sources.get(_SHARED[alias.name], b""))
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module == "server.toolkit"
        for alias in node.names
        if alias.name in _SHARED
    }
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner not in rebound:
                known = bound_names(source) if (source := shared.get(owner)) else None
                if known and name not in known and not name.startswith("__"):
                    close = get_close_matches(name, sorted(known), n=1)
                    advice = f"Did you mean `{close[0]}`?" if close else "Use what is there."
                    yield node.lineno, f"`{owner}` has no `{name}`. {advice}"


def _owed(path: str, module: ast.Module, app: NamedApp) -> Iterator[_Problem]:
    owed = {rule.file: (rule.name, ["context", rule.entity.singular]) for rule in app.rules}
    for named in app.actions:
        row = [named.entity.singular] if named.entity else []
        owed[named.file] = (named.name, ["context", *row, *["body"] * bool(named.action.input)])
    if path not in owed:
        return
    name, given = owed[path]
    signature = f"`def {name}({', '.join(given)})`"
    found = [node for node in module.body if isinstance(node, Function) and node.name == name]
    if not found:
        yield None, f"This file must define {signature}."
        return
    function, arguments = found[-1], found[-1].args
    most = len(arguments.posonlyargs) + len(arguments.args)
    fits = most - len(arguments.defaults) <= len(given) and (len(given) <= most or arguments.vararg)
    if isinstance(function, ast.AsyncFunctionDef):
        yield function.lineno, f"Nothing awaits this function. Write {signature}, with no async."
    elif not fits or None in arguments.kw_defaults:
        yield function.lineno, f"It is called with other arguments. Write {signature}."


def _commits(module: ast.Module) -> Iterator[_Problem]:
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Attribute(attr="commit" | "rollback" as name), args=[]):
                advice = "The frame commits when the function returns, and undoes all if it raises."
                yield node.lineno, f"Remove `{name}()`. {advice}"
