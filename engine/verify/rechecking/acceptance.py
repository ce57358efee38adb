"""Which acceptance tests an edit can affect, as told from their source. In doubt, all of them."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from ...core.tree import Tree
from ...stacks.acceptance import parse_tests
from ...stacks.plan import ACCEPTANCE_PATH

_TO_PAGES = {"open", "page", "visit", "_visit", "chromium", "server", "Tab", "getattr"}
"""The harness's ways to a page. A person's `fill`, `submit` and `drag` need an `open` first."""
_KNOWN_MODULES = {"harness", "pytest", *sys.stdlib_module_names}


@dataclass(frozen=True)
class Suite:
    tests: dict[str, ast.FunctionDef]
    rest: list[ast.stmt]

    def changed_since(self, before: "Suite") -> set[str] | None:
        """Those that were added, removed or edited. None if what they share was."""
        old, new = ({n: ast.dump(t) for n, t in each.tests.items()} for each in (before, self))
        changed = {name for name in {*old, *new} if old.get(name) != new.get(name)}
        used = {word for node in (*self.tests.values(), *self.rest) for word in _words(node)}
        same = [*map(ast.dump, before.rest)] == [*map(ast.dump, self.rest)]
        return changed if same and used.isdisjoint(changed) else None

    def with_pages(self) -> set[str] | None:
        """Those that can get at a web app's front end, also through a helper or a fixture."""
        functions = dict(self.tests)
        shared: set[str] = set()
        for node in self.rest:
            if isinstance(node, ast.FunctionDef) and "autouse" not in ast.dump(node):
                if node.name in functions or any(w == "name" for w in _keywords(node)):
                    return None
                functions[node.name] = node
            else:
                shared.update(_words(node))
        for node in (*self.rest, *self.tests.values()):
            if not _KNOWN_MODULES.issuperset(_imported(node)):
                return None
        words = {name: set(_words(node)) for name, node in functions.items()}
        ways = set(_TO_PAGES)
        while more := {name for name in words if name not in ways and words[name] & ways}:
            ways |= more
        return None if shared & ways else ways & self.tests.keys()


def suite_in(tree: Tree) -> Suite | None:
    """None unless its tests are plain functions, each with a name of its own."""
    file = tree.get(ACCEPTANCE_PATH)
    module = parse_tests(file.data.decode(errors="replace") if file else "")
    if not isinstance(module, ast.Module):
        return None
    suite = Suite({}, [])
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            if node.name in suite.tests or "fixture" in _words(node):
                return None
            suite.tests[node.name] = node
        elif any(_may_be_test(inner) for inner in ast.walk(node)):
            return None
        else:
            suite.rest.append(node)
    return suite


def _may_be_test(node: ast.AST) -> bool:
    name = getattr(node, "asname", None) or getattr(node, "name", None) or getattr(node, "id", "")
    return name.startswith("test") or name == "*"


def _words(node: ast.AST) -> Iterator[str]:
    """The names that it uses. A call of `request` outside the API counts as opening a page."""
    for each in ast.walk(node):
        match each:
            case ast.Call(func=ast.Attribute(attr="request"), args=args):
                address = ast.unparse(args[1]).lstrip("f") if len(args) > 1 else ""
                if not address[1:].startswith("/api/"):
                    yield "open"
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.arg(arg=word):
                yield word
            # `usefixtures` names a fixture in a string. "open" is more often a ticket's status.
            case ast.Constant(value=str(word)) if word not in _TO_PAGES:
                yield word


def _keywords(function: ast.FunctionDef) -> Iterator[str | None]:
    for mark in function.decorator_list:
        yield from (each.arg for each in ast.walk(mark) if isinstance(each, ast.keyword))


def _imported(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        if isinstance(each, ast.Import):
            yield from (name.name for name in each.names)
        elif isinstance(each, ast.ImportFrom):
            yield "" if each.level else each.module or ""
