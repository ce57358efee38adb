"""Adds to a report what a reader needs from the files: tests, the journey, fakes and accounts."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ..core.errors import InputError
from ..core.readout import Account, Entry, Journey, Readout, ShownTest
from ..core.report import Report
from ..core.tree import Tree
from ..stacks.acceptance import function_of, is_journey, parse_tests
from ..stacks.plan import ACCEPTANCE_PATH
from ..stacks.webapp.blueprint import Blueprint
from ..stacks.webapp.checks import BLUEPRINT_PATH
from ..stacks.webapp.demo.written import PATH as DEMO_PATH
from ..stacks.webapp.reading import read_blueprint

_JOURNEY = "Journey"
_FAKED = " was never run for real."
_FAKES = {
    "email": "Email is not sent: each message is kept in the app's outbox.",
    "sms": "Text messages are not sent: each is kept in the app's outbox.",
    "payments": "Payments move no money: each charge is kept in the app's outbox.",
    "llm": "The language model gives canned replies.",
}
_TO_CONNECT = " The real service was never tried. To connect it, fill in .env."


def read_out(report: Report, tree: Tree) -> Readout:
    """The files may have been edited by hand, so whatever cannot be read is left out."""
    blueprint = _blueprint(tree)
    paths = {test.partition("::")[0] for need in report.requirements for test in need.tests}
    sources = {path: _functions(tree, path) for path in {*paths, ACCEPTANCE_PATH}}
    services = blueprint.services if blueprint else ()
    faked = [_FAKES[service] + _TO_CONNECT for service in services]
    return Readout(
        report=report,
        entries=tuple(
            Entry(need=need, tests=_tests(need.tests, sources))
            for need in report.requirements
            if need.id != _JOURNEY
        ),
        journey=_journey(report, blueprint, sources) if blueprint else None,
        faked=tuple(faked or (note for note in report.notes if _FAKED in note)),
        notes=tuple(note for note in report.notes if _FAKED not in note),
        accounts=tuple(_accounts(tree, blueprint)) if blueprint else (),
    )


def _blueprint(tree: Tree) -> Blueprint | None:
    with suppress(KeyError, InputError):
        return read_blueprint(tree[BLUEPRINT_PATH].data, BLUEPRINT_PATH)
    return None


def _functions(tree: Tree, path: str) -> dict[str, str]:
    text = tree[path].data.decode("utf-8-sig", errors="replace") if path in tree else ""
    module, lines = parse_tests(text), re.split(r"\r\n|\r|\n", text)
    return {
        node.name: "\n".join(
            lines[min(n.lineno for n in (node, *node.decorator_list)) - 1 : node.end_lineno]
        )
        for node in (ast.walk(module) if isinstance(module, ast.Module) else ())
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }


def _tests(ids: Iterable[str], sources: Mapping[str, Mapping[str, str]]) -> tuple[ShownTest, ...]:
    places = [(id_.partition("::")[0], function_of(id_)) for id_ in ids]
    return tuple(
        ShownTest(
            title=re.sub(r"^test_(r\d+_)?", "", name).replace("_", " "),
            path=path,
            source=sources[path].get(name, ""),
        )
        for path, name in places
    )


def _journey(
    report: Report, blueprint: Blueprint, sources: Mapping[str, Mapping[str, str]]
) -> Journey | None:
    names = filter(is_journey, sources[ACCEPTANCE_PATH])
    tests = _tests((f"{ACCEPTANCE_PATH}::{name}" for name in names), sources)
    if failed := next((need for need in report.requirements if need.id == _JOURNEY), None):
        findings = tuple(finding.message for finding in failed.findings)
        return Journey(
            text=failed.text, status="failed", reason=failed.reason, tests=tests, findings=findings
        )
    if not blueprint.journey:
        return None
    ran = any(check.name == "journey" and check.status == "passed" for check in report.checks)
    if ran and tests and not any(re.search(r"\bskip(if)?\b[(\n]", t.source) for t in tests):
        reason = "A test went this way from start to end, and passed."
        return Journey(text=blueprint.journey, status="passed", reason=reason, tests=tests)
    reason = "Its test is not known to have passed." if tests else "No test goes exactly this way."
    return Journey(text=blueprint.journey, status="untested", reason=reason, tests=tests)


def _accounts(tree: Tree, blueprint: Blueprint) -> Iterator[Account]:
    """The first of each role, and the admin. An app of version 1 offers none."""
    roles = {role.id: role.name for role in blueprint.roles}
    seen = set()
    with suppress(KeyError, TypeError, ValueError, AttributeError, RecursionError):
        for user in json.loads(tree[DEMO_PATH].data)["users"] if blueprint.version > 1 else ():
            role = "Admin" if user.get("is_admin") else roles.get(user.get("role"), "Member")
            if role not in seen:
                seen.add(role)
                yield Account(name=user["name"], role=role)
