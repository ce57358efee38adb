"""Finds what is wrong in a site's acceptance tests before there is a site to run them on."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping

from ...core.report import Finding
from ...core.tree import Tree
from ..acceptance import assigned_values, inspect_acceptance, parse_tests
from ..bindings import Problem, unbound_names, unknown_fixtures
from ..plan import ACCEPTANCE_PATH, Plan
from .files import text_in

_FIXTURES = {
    *("page", "context", "browser", "site", "fix_random", "fix_time"),
    *("self", "request", "tmp_path", "monkeypatch", "capsys", "subtests"),
}
_PROVIDED = ("page", "context", "browser", "site")
_OFFERED = "There are page, fix_random and fix_time."
_HINTS = {name: f"Add: from playwright.sync_api import {name}" for name in ("expect", "Page")}
_BY_SELECTOR = {
    *("locator", "frame_locator", "query_selector", "query_selector_all", "wait_for_selector"),
    *("eval_on_selector", "eval_on_selector_all"),
}
_BY_SELECTOR_ON_PAGE = {
    *("click", "dblclick", "tap", "hover", "focus", "fill", "type", "press", "check", "uncheck"),
    *("select_option", "set_input_files", "text_content", "inner_text", "inner_html"),
    *("input_value", "get_attribute", "is_visible", "is_hidden", "is_checked", "is_enabled"),
}
_DOM_QUERY = re.compile(
    r"""\b(?:querySelector(?:All)?|getElementsBy\w+|(?P<id>getElementById))"""
    r"""\(\s*(?:["'`](?P<what>[^"'`]*))?"""
)
_INSTEAD = "Find the element with get_by_role, get_by_label or get_by_text."


def inspect_tests(tree: Tree, plan: Plan) -> list[Finding]:
    if ACCEPTANCE_PATH not in tree:
        return [Finding(path=ACCEPTANCE_PATH, message="This file is missing. Write it.")]
    text = text_in(tree, ACCEPTANCE_PATH)
    findings, module = inspect_acceptance(text, plan), parse_tests(text)
    if isinstance(module, Finding):
        return findings
    problems = {*_selectors(module, plan), *_imports(module)}
    problems |= {*unbound_names(module, _FIXTURES, _HINTS)}
    problems |= {*unknown_fixtures(module, _FIXTURES, _PROVIDED, _OFFERED)}
    return findings + [
        Finding(path=ACCEPTANCE_PATH, line=line, message=said) for line, said in sorted(problems)
    ]


def _selectors(module: ast.Module, plan: Plan) -> Iterator[Problem]:
    values = assigned_values(module)
    allowed = {"html", "body", ":root", ":focus", *(f"#{name}" for name in plan.element_ids)}
    for node in ast.walk(module):
        match node:
            case ast.Constant(value=str(text)):
                for query in _DOM_QUERY.finditer(text):
                    selector = ("#" if query["id"] else "") + (query["what"] or "")
                    if selector not in allowed and not (selector == "#" and plan.element_ids):
                        yield node.lineno, f"This depends on the page's markup. {_INSTEAD}"
            case ast.Call(func=ast.Attribute(attr="get_by_test_id")):
                yield node.lineno, f"The site's writers know of no test ids. {_INSTEAD}"
            case ast.Call(func=ast.Attribute(attr="goto"), args=[ast.Constant(str(address)), *_]):
                if re.match(r"/|https?:|file:", address):
                    yield node.lineno, 'The site is in a sub-path. Write page.goto("index.html").'
            case ast.Call(func=ast.Attribute(value=owner, attr=method), args=[first, *_]):
                on_page = isinstance(owner, ast.Name) and owner.id == "page"
                selects = method in _BY_SELECTOR or (on_page and method in _BY_SELECTOR_ON_PAGE)
                if selects and not _is_steady(first, allowed, values, plan):
                    shown = ast.unparse(first)[:80]
                    yield node.lineno, f"The selector {shown} is brittle. {_INSTEAD}"


def _is_steady(
    selector: ast.expr, allowed: set[str], values: Mapping[str, ast.expr], plan: Plan
) -> bool:
    if isinstance(selector, ast.Name):
        selector = values.get(selector.id, selector)
    match selector:
        case ast.Constant(value=str(text)):
            return text in allowed or (text.startswith(("text=", "role=")) and ">>" not in text)
        case ast.JoinedStr(values=parts):
            shape = "".join(
                re.escape(str(part.value)) if isinstance(part, ast.Constant) else ".+"
                for part in parts
            )
            return any(re.fullmatch(shape, f"#{name}") for name in plan.element_ids)
        case ast.Call(func=ast.Attribute(attr=method)):
            return method.startswith("get_by_")
    # It is worked out as the test runs, which makes sense only for the ids of the brief.
    return bool(plan.element_ids)


def _imports(module: ast.Module) -> Iterator[Problem]:
    for node in ast.walk(module):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        names = [name.name for name in node.names]
        for name in names if isinstance(node, ast.Import) else [node.module or "."]:
            if name.partition(".")[0] not in {"pytest", "playwright", *sys.stdlib_module_names}:
                yield node.lineno, f"{name} cannot be imported. Use only pytest and Playwright."
        if {"sync_playwright", "async_playwright"}.intersection(names):
            yield node.lineno, "Start no browser. The fixture `page` is already at index.html."
