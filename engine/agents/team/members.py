"""The three roles that build, and the folder that each may write."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ...core.report import Finding
from ...core.tree import Tree
from ...stacks.webapp import source
from ...stacks.webapp.checks import DEMO_PATH
from ...stacks.webapp.demo.written import inspect_demo
from ...stacks.webapp.features import features_of
from ...stacks.webapp.names import FEATURES_FOLDER, SCREENS_FOLDER, NamedApp

Name = Literal["database", "backend", "frontend"]


@dataclass(frozen=True)
class Member:
    name: Name
    folder: str
    endings: tuple[str, ...]
    work: str
    """Ends "Writing…" and "Mending…"."""

    def owns(self, path: str | None) -> bool:
        inside = path is not None and path.startswith(self.folder) and path.endswith(self.endings)
        return inside and path != f"{FEATURES_FOLDER}__init__.py"

    def owed(self, app: NamedApp) -> tuple[str, ...]:
        if self.name == "database":
            # A design that came with its own examples has its demo data.
            given = any(f.examples for entity in app.blueprint.entities for f in entity.fields)
            return () if given else (DEMO_PATH,)
        return tuple(feature.file for feature in features_of(app) if self.owns(feature.file))

    def files(self, tree: Tree) -> list[str]:
        return [path for path in tree if self.owns(path) and tree[path].origin != "frame"]

    def lint(self, app: NamedApp, path: str, tree: Tree) -> list[Finding]:
        if self.name == "database":
            return inspect_demo(tree[path].data.decode(errors="replace"), app)
        return source.inspect(path, tree, app)


DATABASE = Member("database", DEMO_PATH, (".json",), "the demo data")
BACKEND = Member("backend", FEATURES_FOLDER, (".py",), "the actions and rules")
FRONTEND = Member("frontend", SCREENS_FOLDER, (".tsx", ".ts", ".css"), "the custom pages")
MEMBERS = (FRONTEND, BACKEND, DATABASE)
"""The longest task first."""


def owners_of(paths: Iterable[str | None]) -> list[Member]:
    wanted = list(paths)
    return [member for member in MEMBERS if any(map(member.owns, wanted))]
