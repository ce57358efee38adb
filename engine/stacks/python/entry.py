"""Whether `python -m MODULE` has something to run in a planned project."""

import ast

from ...core.report import Finding
from ...core.tree import Tree
from ..plan import BLUEPRINT_PATH, Plan
from .syntax import Definition, parsed

_HOMES_OF_MAIN = ("cli", "main", "app", "server")
MAIN_GUARD = '\n\nif __name__ == "__main__":\n    raise SystemExit(main())\n'


def entry_path(plan: Plan, tree: Tree) -> str:
    """The file that is run, or for a library imported. It may be missing."""
    assert plan.entry
    stem = plan.entry.module.replace(".", "/")
    if not any(path.startswith(f"{stem}/") and path.endswith(".py") for path in tree):
        return f"{stem}.py"
    if f"{stem}.py" in tree and f"{stem}/__init__.py" not in tree:
        return f"{stem}.py"
    return f"{stem}/__init__.py" if plan.entry.style == "library" else f"{stem}/__main__.py"


def missing_main(plan: Plan, tree: Tree) -> dict[str, str]:
    """A `__main__.py` for a package that has a `main()` but cannot be run."""
    path = entry_path(plan, tree)
    if path in tree or not path.endswith("/__main__.py"):
        return {}
    package = path.removesuffix("__main__.py")
    for name in _HOMES_OF_MAIN:
        if (file := tree.get(f"{package}{name}.py")) and _has_main(file.data):
            return {path: f"from .{name} import main\n{MAIN_GUARD[1:]}"}
    return {}


def uncalled_main(plan: Plan, tree: Tree) -> str | None:
    """The entry's path, if it has a `main()` and nothing calls it."""
    path = entry_path(plan, tree)
    return path if _is_idle(plan, tree, path) and _has_main(tree[path].data) else None


def entry_problems(plan: Plan, tree: Tree, *, mendable: bool = True) -> list[Finding]:
    if plan.entry is None:
        return []
    path, command = entry_path(plan, tree), f"python -m {plan.entry.module}"
    if path not in tree:
        message = f"The project's entry is `{plan.entry.module}`, but there is no {path}. Write it."
        return [Finding(path=BLUEPRINT_PATH, message=message)]
    if _is_idle(plan, tree, path) and (mendable or not uncalled_main(plan, tree)):
        message = f'`{command}` does nothing. Start the program under `if __name__ == "__main__":`.'
        return [Finding(path=path, message=message)]
    return []


def _is_idle(plan: Plan, tree: Tree, path: str) -> bool:
    module = parsed(tree[path].data) if path in tree else None
    if module is None or (plan.entry and plan.entry.style == "library"):
        return False
    return all(
        isinstance(node, Definition | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in module.body
    )


def _has_main(data: bytes) -> bool:
    module = parsed(data)
    return any(
        isinstance(node, ast.FunctionDef)
        and node.name == "main"
        and (len(node.args.args) == len(node.args.defaults) or bool(node.decorator_list))
        for node in (module.body if module else ())
    )
