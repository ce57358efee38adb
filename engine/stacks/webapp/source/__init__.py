"""What can be told of the files that agents write for a web app, without running them."""

from ....core.report import Finding
from ....core.tree import Tree
from ...python import syntax
from ..names import FEATURES_FOLDER, SCREENS_FOLDER, NamedApp
from .backend import inspect_feature, tidy
from .screens import inspect_screen, npm_imports
from .typescript import ENDINGS, Module

__all__ = ["definitions", "inspect", "npm_imports", "tidy"]


def inspect(path: str, tree: Tree, app: NamedApp) -> list[Finding]:
    """`tree` holds the frame too. The files that other features owe count as being there."""
    findings = []
    if path in tree and path.startswith(FEATURES_FOLDER) and path.endswith(".py"):
        findings = inspect_feature(path, tree, app)
    elif path in tree and path.startswith(SCREENS_FOLDER) and path.endswith(ENDINGS):
        findings = inspect_screen(path, tree, app)
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.line or 0)


def definitions(path: str, text: str) -> set[str]:
    if path.endswith(ENDINGS):
        return Module.of(path, text).definitions()
    return syntax.definitions(path, text)
