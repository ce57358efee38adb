"""Finds what is wrong in a web app's acceptance tests before there is code to run them on."""

import ast
import re
import sys
from collections.abc import Collection, Iterator

from ....core.report import Finding
from ....core.tree import Tree
from ...acceptance import inspect_module, parse_tests
from ...bindings import Problem, unbound_names, unknown_fixtures
from ...plan import ACCEPTANCE_PATH
from ..names import NamedApp, NamedEntity
from .parts import tested_as

_PYTEST = ("self", "request", "tmp_path", "monkeypatch", "capsys", "subtests")
_PEOPLE = ("admin", "user", "stranger", "new_user")
_HARNESS = ("expect", "refused", "colours")
_WRITING = ("add", "prepare", "change")
_FILTERING = ("list", "export")
_BY_TABLE = (*_WRITING, *_FILTERING, "get", "delete", "stats")
_OWN_PAGES = ("login", "register", "account", "search", "users", "outbox", "api")
_LIST_KEYS = ("q", "sort", "page", "page_size", "mine", "created_at_min", "created_at_max")


def inspect_tests(tree: Tree, app: NamedApp) -> list[Finding]:
    if ACCEPTANCE_PATH not in tree:
        return [Finding(path=ACCEPTANCE_PATH, message="This file is missing. Write it.")]
    module = parse_tests(tree[ACCEPTANCE_PATH].data.decode(errors="replace"))
    if isinstance(module, Finding):
        return [module]
    needs = [tested_as(need) for need in app.blueprint.requirements]
    features = [named.file for group in (app.actions, app.rules, app.pages) for named in group]
    findings = inspect_module(module, needs, features, journey=True, checks=["refused"])
    fixtures = [*_PEOPLE, *(["outbox"] if app.blueprint.services else [])]
    hints = {name: f"Add: from harness import {name}" for name in _HARNESS}
    offered = f"There are {', '.join(fixtures)}. A person's open(path) gives a page."
    problems = {
        *_imports(module),
        *unbound_names(module, fixtures, hints),
        *_forgotten_fixtures(module, fixtures),
        *unknown_fixtures(module, [*fixtures, *_PYTEST], fixtures, offered),
        *_calls(module, app),
        *_addresses(module, app),
    }
    return findings + [
        Finding(path=ACCEPTANCE_PATH, line=line, message=said) for line, said in sorted(problems)
    ]


def _imports(module: ast.Module) -> Iterator[Problem]:
    allowed = {"pytest", "playwright", "harness", *sys.stdlib_module_names}
    for node in ast.walk(module):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        names = [name.name for name in node.names]
        for name in names if isinstance(node, ast.Import) else [node.module or "."]:
            if name.partition(".")[0] not in allowed:
                yield node.lineno, f"{name} cannot be imported. Use the app as its users do."
        if isinstance(node, ast.ImportFrom) and node.module == "harness":
            for name in sorted(set(names) - {*_HARNESS, "*"}):
                yield node.lineno, f"harness has no {name}. It has {', '.join(_HARNESS)}."
        if {"sync_playwright", "async_playwright"}.intersection(names):
            yield node.lineno, "Start no browser. A person's open(path) gives a page."


def _forgotten_fixtures(module: ast.Module, fixtures: Collection[str]) -> Iterator[Problem]:
    """That one test asks for a fixture does not give it to the next."""
    shared = [node for node in module.body if not isinstance(node, ast.FunctionDef)]
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        for line, said in unbound_names(ast.Module([*shared, function], []), fixtures, {}):
            if said.partition(" ")[0] in fixtures:
                yield line, said


def _people(module: ast.Module) -> set[str]:
    """The variables that surely hold a person, since a dict has a `get` and a set an `add`."""
    people = set(_PEOPLE)
    for node in ast.walk(module):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
                pairs = list(zip(names, values, strict=False))
            case ast.Assign(targets=[name], value=value):
                pairs = [(name, value)]
            case _:
                continue
        people |= {n.id for n, v in pairs if isinstance(n, ast.Name) and _is_person(v, _PEOPLE)}
    return people


def _is_person(node: ast.expr, people: Collection[str]) -> bool:
    match node:
        case ast.Name(id=name):
            return name in people
        case ast.Call(func=ast.Name(id="new_user")):
            return True
    return False


def _calls(module: ast.Module, app: NamedApp) -> Iterator[Problem]:
    people = _people(module)
    # A test may send a wrong key on purpose, to see it refused.
    expected = {
        inner
        for node in ast.walk(module)
        if isinstance(node, ast.With) and "refused" in ast.unparse(node.items[0])
        for inner in ast.walk(node)
    }
    for node in ast.walk(module):
        if not isinstance(node, ast.Call):
            continue
        first = [*node.args[:1], *(k.value for k in node.keywords if k.arg == "role")][:1]
        match node.func, first:
            case ast.Name(id="new_user"), [ast.Constant(str(role))]:
                said = _unknown("role", role, [role.id for role in app.blueprint.roles])
            case ast.Attribute(owner, "run"), [ast.Constant(str(name))] if _is_person(
                owner, people
            ):
                said = _wrong_action(app, name.replace("-", "_"), node)
            case ast.Attribute(owner, method), [ast.Constant(str(name))] if (
                method in _BY_TABLE and _is_person(owner, people)
            ):
                tables = {named.plural: named for named in app.entities}
                said = _unknown("table", name.replace("-", "_"), tables)
                if not said and node not in expected:
                    said = _wrong_key(tables[name.replace("-", "_")], method, node)
            case _:
                continue
        if said:
            yield node.lineno, said


def _addresses(module: ast.Module, app: NamedApp) -> Iterator[Problem]:
    """One wrong address in a helper would fail every test that opens a page."""
    paths = ["/", *(page.path for page in app.blueprint.pages)]
    paths += [f"/{named.slug}" for named in app.entities]
    known = {path.split("/")[1] for path in paths}.union(_OWN_PAGES)
    for node in ast.walk(module):
        match node:
            case ast.Call(func=ast.Attribute(attr="open"), args=[ast.Constant(str(path))]):
                found = re.match(r"/([\w-]*)", path)
            case ast.Call(
                func=ast.Attribute(attr="open"), args=[ast.JoinedStr([ast.Constant(str(path)), *_])]
            ):
                found = re.match(r"/([\w-]*)[/?#]", path)
            case _:
                continue
        if found and found[1] not in known:
            yield node.lineno, _unknown("page", f"/{found[1]}", dict.fromkeys(paths))


def _unknown(what: str, name: str, known: Collection[str]) -> str:
    if name in known:
        return ""
    return f"There is no {what} {name!r}. There are: {', '.join(known) or 'none'}."


def _wrong_action(app: NamedApp, name: str, call: ast.Call) -> str:
    actions = {named.name: named for named in app.actions}
    if name not in actions:
        return _unknown("action or report", name, actions)
    entity = actions[name].entity
    if len(call.args) != (2 if entity else 1):
        row = f"a row of {entity.plural}, then " if entity else ""
        return f"After its name, {name} takes {row}its input as keyword arguments."
    inputs = [param.id for param in actions[name].action.input]
    wrong = (_unknown(f"input of {name} called", k.arg, inputs) for k in call.keywords if k.arg)
    return next(filter(None, wrong), "")


def _wrong_key(named: NamedEntity, method: str, call: ast.Call) -> str:
    if method in _WRITING:
        keys = [*(f.key for f in named.written), *(["rank"] if named.entity.view("board") else [])]
    elif method in _FILTERING:
        during = ("during_from", "during_to") if named.entity.view("calendar") else ()
        keys = [*(key for f in named.visible for key in f.filters), *_LIST_KEYS, *during]
    else:
        return ""
    links = {f.name for f in named.written if f.field.target}
    given = (k.arg for k in call.keywords if k.arg and k.arg not in links)
    what = f"{'writable key' if method in _WRITING else 'filter'} of {named.plural} called"
    return next(filter(None, (_unknown(what, key, keys) for key in given)), "")
