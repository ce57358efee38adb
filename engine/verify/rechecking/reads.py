"""The areas of each kind's tree, and which of them each check reads.

Every check reads whatever is in no area, such as a manifest, a script or the blueprint. A check
that is not declared here reads everything.
"""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from ...core.brief import Kind
from ...core.tree import Tree
from ...stacks.openenv import checks as environment
from ...stacks.plan import ACCEPTANCE_PATH, BLUEPRINT_PATH
from ...stacks.python import checks as python
from ...stacks.site import checks as site
from ...stacks.steps import Step
from ...stacks.webapp import checks as webapp

Area = Literal[
    "docs", "front", "server", "server tests", "acceptance", "tests", "harness", "env", "containers"
]

CONTAINERS = Step(name="containers", title="", activity="", needs=("start",))
"""Their checks go as one. The image is built only of an app that has just started."""
ENVIRONMENT = (environment.INSTALL, environment.TOOLS, environment.BROWSER)
PROOFS = "proofs"

_DOCS = ("README.md", "LICENSE", "LICENSE.md", "LICENSE.txt", "CHANGELOG.md", "CONTRIBUTING.md")
_TESTS: dict[Area, tuple[str, ...]] = {
    "acceptance": (ACCEPTANCE_PATH,),
    "tests": ("tests/test_*.py",),
    "harness": ("tests/*",),
}
_OF_TESTS: tuple[Area, ...] = tuple(_TESTS)
_RUNNING: tuple[Area, ...] = ("front", "server")


@dataclass(frozen=True)
class Reads:
    areas: Mapping[Area, tuple[str, ...]]
    """A path is in the first with a pattern that it matches."""
    steps: tuple[Step, ...]
    by_check: Mapping[str, tuple[Area, ...]]
    """`PROOFS` is what any requirement's proof reads, besides what its own tests do."""
    tester: str
    """The check that runs the acceptance tests."""

    def area_of(self, path: str) -> Area | None:
        found = (a for a, globs in self.areas.items() if any(fnmatchcase(path, g) for g in globs))
        return next(found, None)

    def affects(self, areas: Collection[Area | None], check: str) -> bool:
        read = self.by_check.get(check)
        return read is None or None in areas or any(area in areas for area in read)


READS: dict[Kind, Reads] = {
    "webapp": Reads(
        areas={
            "docs": (*_DOCS, "design/README.md", "docs/*.md"),
            "front": ("app/frontend/src/*", "app/frontend/public/*", "app/frontend/index.html"),
            "server": ("app/backend/server/*", "app/backend/src/*", "app/database/*"),
            "server tests": ("app/backend/tests/*",),
            **_TESTS,
            "env": ("env/*",),
            "containers": ("Dockerfile", ".dockerignore", "docker/*"),
        },
        steps=(*webapp.STEPS, CONTAINERS, *ENVIRONMENT),
        by_check={
            "install": (),
            "types": (*_RUNNING, "server tests"),
            "build": ("front",),
            "tests": ("server", "server tests"),
            **dict.fromkeys(("start", "pages", "accessibility", "markup", "form"), _RUNNING),
            **dict.fromkeys(("api", "access", "inputs"), ("server",)),
            "journey": (*_RUNNING, *_OF_TESTS),
            PROOFS: ("server", "harness"),
            CONTAINERS.name: (*_RUNNING, "containers"),
            environment.INSTALL.name: ("env",),
            environment.TOOLS.name: ("server", "env"),
            environment.BROWSER.name: (*_RUNNING, "env"),
        },
        tester="journey",
    ),
    # Any module may import any other, so source is in no area. What needs no sandbox always runs.
    "python": Reads(
        areas={"docs": _DOCS, **_TESTS, "harness": ("tests/*.py",)},
        steps=(*python.steps(ours=True), *ENVIRONMENT[:2]),
        by_check={
            **dict.fromkeys(("install", "modules", "start", *(s.name for s in ENVIRONMENT)), ()),
            **dict.fromkeys(("packages", "tests"), _OF_TESTS),
            PROOFS: ("harness",),
        },
        tester="tests",
    ),
    "site": Reads(
        areas={"docs": _DOCS, "acceptance": _TESTS["acceptance"], "tests": _TESTS["tests"]},
        steps=(site.INSTALL, site.START, site.PAGES, site.IDS, site.TESTS),
        by_check={
            **dict.fromkeys(("install", "start", "pages", "ids", PROOFS), ()),
            "tests": _OF_TESTS,
        },
        tester="tests",
    ),
}


def prerequisites(step: Step) -> tuple[str, ...]:
    """What must run if it does. `journey` takes nothing from the check that it waits for."""
    return step.needs if step.name == "journey" else (*step.needs, *step.after)


def changed_paths(before: Tree, tree: Tree) -> set[str]:
    """Also those that were added or deleted."""

    def content(of: Tree, path: str) -> tuple[bytes, bool] | None:
        return (of[path].data, of[path].executable) if path in of else None

    return {path for path in {*before, *tree} if content(before, path) != content(tree, path)}


def readers_of(changed: Collection[str], tree: Tree) -> set[str]:
    """The files that name a changed one or its top folder, and so on. They count as changed too.

    The declarations are true of the frame. What an agent or the user wrote may read anything.
    """
    own = {p: f.data for p, f in tree.items() if f.origin != "frame" and p != BLUEPRINT_PATH}
    found: set[str] = set()
    waiting = list(changed)
    while waiting:
        path = waiting.pop()
        new = {p for p in own.keys() - found - {path} if _names(p, own[p], path)}
        found |= new
        waiting += new
    return found


def _names(reader: str, data: bytes, path: str) -> bool:
    name = posixpath.basename(path)
    if (name.removesuffix(".py") if name.startswith("test_") else name).encode() in data:
        return True
    folder, slash, _ = path.removeprefix("app/").partition("/")
    # In the back end's tests, `tests` is their own folder.
    if not slash or f"/{folder}/" in reader:
        return False
    word = re.escape(folder)
    return bool(re.search(rf"""\b{word}[/"']|\b(from|import) {word}\b""".encode(), data))
