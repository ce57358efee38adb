"""What a module imports and on what condition, and which names it binds."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from .syntax import Definition, Function, last_name, own_nodes

_PROBES = frozenset({"ImportError", "ModuleNotFoundError", "NameError"})
_CATCHES = _PROBES | {"Exception", "BaseException"}
_ENVIRONMENT = re.compile(
    r"TYPE_CHECKING|version|platform|os\.name|find_spec|sys\.modules|PY_?\d|PYPY|WIN|MYPY|^False$"
    r"|(?i:\b(has|have|is)_\w+|_available|_installed)"
)
_MAKES_NAMES = frozenset({"globals", "exec", "_convert_", "global_enum", "declare_namespace"})


@dataclass(frozen=True)
class Import:
    module: str
    names: tuple[str, ...]
    """Empty for `import module`."""
    level: int
    line: int
    optional: bool
    """The code expects that it may be missing, or runs it only in some environments."""
    lazy: bool
    """It is in a function, or under a condition."""

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


@lru_cache(maxsize=512)
def imports_in(module: ast.Module) -> tuple[Import, ...]:
    found = []
    for node, optional, lazy in _statements(module):
        if isinstance(node, ast.Import):
            found += [Import(a.name, (), 0, node.lineno, optional, lazy) for a in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = tuple(alias.name for alias in node.names)
            found.append(Import(node.module or "", names, node.level, node.lineno, optional, lazy))
    return tuple(found)


def guarded_lines(module: ast.Module) -> set[int]:
    """Those that run only in some environments, or that probe for a module or a name."""
    return {
        line
        for node in ast.walk(module)
        if isinstance(node, ast.If | ast.Try) and _guards(node, _PROBES)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }


def _statements(
    scope: ast.AST, optional: bool = False, lazy: bool = False
) -> Iterator[tuple[ast.stmt, bool, bool]]:
    lazy = lazy or isinstance(scope, Function | ast.If | ast.Match)
    optional = optional or _guards(scope, _CATCHES)
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.stmt):
            yield node, optional, lazy
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from _statements(node, optional, lazy)
        if isinstance(node, ast.Expr | ast.Assign) and last_name(node.value) == "importorskip":
            optional = True


def _guards(node: ast.AST, errors: frozenset[str]) -> bool:
    match node:
        case ast.Try(handlers=handlers):
            return any(_names(each.type) & errors for each in handlers)
        case ast.If(test=test):
            return bool(_ENVIRONMENT.search(ast.unparse(test)))
        case ast.With(items=items):
            return any(last_name(item.context_expr) in ("suppress", "raises") for item in items)
    return False


def _names(node: ast.expr | None) -> set[str]:
    if node is None:
        return {"BaseException"}
    return {last_name(part) for part in (node.elts if isinstance(node, ast.Tuple) else [node])}


@lru_cache(maxsize=512)
def bound_names(module: ast.Module) -> frozenset[str] | None:
    """What can be imported from it. None if it makes names as it runs."""
    names: set[str] = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Global):
            names.update(node.names)
        elif isinstance(node, ast.Name | ast.Attribute) and (
            last_name(node) in _MAKES_NAMES or _is_import_machinery(node)
        ):
            return None
    for node in own_nodes(module):
        if isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and (
            isinstance(node.ctx, ast.Store) or node.id in ("locals", "vars")
        ):
            names.add(node.id if isinstance(node.ctx, ast.Store) else "*")
    return None if names & {"*", "__getattr__", "__path__"} else frozenset(names)


def _is_import_machinery(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(ast.Name("sys"), "modules" | "meta_path"):
            return True
    return False


def has_main_guard(module: ast.Module) -> bool:
    return any(isinstance(n, ast.If) and "__name__" in ast.unparse(n.test) for n in module.body)
