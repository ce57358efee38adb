"""Sorts a tree's Python files into the product, its tests, and what the checks leave alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ...core.tree import Tree
from ..plan import Plan
from .manifests import Manifest, read_manifest
from .modules import Modules
from .packages import name_of
from .syntax import text_of

_TEST_FOLDER = re.compile(r"(^|/)(tests?|unit_?tests?)/|^testing/")
_TEST_FILE = re.compile(r"(^|/)(test_\w*|\w+_tests?|tests?|conftest)\.py$")
_DATA = re.compile(
    r"(^|/)(\w*data|fixtures?|\w*cases|samples?|examples?|resources?|templates?|snapshots?|inputs?"
    r"|broken|invalid|_?vendor(ed)?|third_?party|migrations|versions)/"
)
_ASIDE = re.compile(
    r"(docs?|examples?|samples?|demos?|bench\w*|scripts?|tools|contrib|misc|notebooks|build|dist)/"
    r"|(setup|noxfile|fabfile|tasks|versioneer|hatch_build|conf)\.py$"
)
_NOT_ITS_OWN = re.compile(r"(^|/)(\.|site-packages/|venv/)|\{\{")
_SETTINGS_FILES = (
    *("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml"),
    *(".flake8", "ruff.toml", ".ruff.toml"),
)


@dataclass(frozen=True)
class Project:
    tree: Tree
    plan: Plan | None
    """None in a project that others wrote."""

    @property
    def ours(self) -> bool:
        return self.plan is not None

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.tree, ours=self.ours)

    @cached_property
    def sources(self) -> dict[str, bytes]:
        return {
            path: self.tree[path].data
            for path in sorted(self.tree)
            if path.endswith(".py") and not _NOT_ITS_OWN.search(path)
        }

    @cached_property
    def modules(self) -> Modules:
        paths = (path for path in self.tree if not _NOT_ITS_OWN.search(path))
        declared = (need.name for need in self.manifest.needs)
        return Modules(paths, self.sources, declared, ours=self.ours, built=self.manifest.packaged)

    @cached_property
    def settings(self) -> str:
        """The text of the files that configure its tools."""
        return "\n".join(text_of(self.tree[p].data) for p in _SETTINGS_FILES if p in self.tree)

    @cached_property
    def tests(self) -> list[str]:
        if self.ours:
            return [path for path in self.sources if path.startswith("tests/")]
        return [
            path
            for path in self.sources
            if _TEST_FILE.search(path)
            and not (_ASIDE.match(path) or _DATA.search(path))
            and not self._is_named_like_a_test(path)
        ]

    @cached_property
    def product(self) -> list[str]:
        rest = [path for path in self.sources if path not in self.tests]
        if self.ours:
            return rest
        rest = [path for path in rest if not _TEST_FOLDER.search(path)]
        core = [path for path in rest if self._is_core(path)]
        core = core or [path for path in rest if path != "setup.py"]
        return sorted(self.reached(core, lazily=True).intersection(rest))

    def reached(self, starts: Iterable[str], *, lazily: bool) -> set[str]:
        """These files, and those that they cannot do without."""
        found = set(waiting := list(starts))
        while waiting:
            path = waiting.pop()
            for wanted in self.modules.imports(path):
                if not wanted.optional and (lazily or not wanted.lazy):
                    waiting += (new := set(self.modules.loaded_by(path, wanted)) - found)
                    found |= new
        return found

    @cached_property
    def essential(self) -> set[str]:
        """The files that must load. A library's other modules may each need something optional."""
        if not self.manifest.packaged:
            return {*self.product, *self.tests}
        entries = [
            self.modules.find(root, target.partition(":")[0])
            for target in self.manifest.scripts.values()
            for root in ("", "src/")
        ]
        tops = [
            path
            for path in self.product
            if re.fullmatch(r"(src/)?(\w+/__(init|main)__|\w+)\.py", path) or path in entries
        ]
        return self.reached([*tops, *self.tests], lazily=False)

    def _is_named_like_a_test(self, path: str) -> bool:
        """Such as a package's `tests.py` of predicates, or a script `speed_test.py`."""
        has_tests = re.search(rb"def test|TestCase|pytest", self.sources[path])
        return not has_tests and not _TEST_FOLDER.search(path)

    def _is_core(self, path: str) -> bool:
        root = self.modules.root_of(path)
        top = name_of(path.removeprefix("src/").partition("/")[0].removesuffix(".py"))
        own = name_of(self.manifest.name)
        if _ASIDE.match(path) and top != own:
            return False
        if _DATA.search(path) and f"{path.rpartition('/')[0]}/__init__.py" not in self.sources:
            return False
        if re.search(r"/(_?vendor(ed)?|third_?party)/", path):
            return False
        if not self.manifest.packaged or root == "src/" or top in (own, own.partition("-")[0]):
            return True
        # What lies loose beside a package is its developers' business.
        return "/" in path.removeprefix(root) and root in ("", "lib/", "python/")
