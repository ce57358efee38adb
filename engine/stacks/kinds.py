"""Tells which kind of project a tree holds, whoever wrote it."""

import re

from ..core.brief import Kind
from ..core.tree import Tree
from .plan import BLUEPRINT_PATH, Plan
from .reading import read_design

SITE_ROOTS = ("", "public/", "docs/", "dist/", "site/", "www/", "src/")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")


def declared_kind(blueprint: bytes) -> Kind:
    """Also of a damaged blueprint, so that the right checks can say what is wrong with it."""
    found = re.search(rb'"kind"\s*:\s*"(python|site)"', blueprint.replace(b"\0", b""))
    return "webapp" if not found else "python" if found[1] == b"python" else "site"


def kind_of(tree: Tree) -> Kind | None:
    if BLUEPRINT_PATH in tree:
        return declared_kind(tree[BLUEPRINT_PATH].data)
    if "design/spec.api.json" in tree and "app/frontend/package.json" in tree:
        return "webapp"
    has_python = any(path.endswith(".py") for path in tree)
    if has_python and any(name in tree for name in _PYTHON_MANIFESTS) and "index.html" not in tree:
        return "python"
    if "index.html" in tree or (
        not has_python and any(f"{root}index.html" in tree for root in SITE_ROOTS)
    ):
        return "site"
    return "python" if has_python else None


def plan_of(tree: Tree) -> Plan | None:
    """None in a project that others wrote. A damaged plan raises `InputError`."""
    file = tree.get(BLUEPRINT_PATH)
    return read_design(Plan, file.data, BLUEPRINT_PATH) if file else None
