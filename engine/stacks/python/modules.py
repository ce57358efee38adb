"""Finds the project's own file behind an import, and says when there is none."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cache

from ...core.report import Finding
from .imports import Import, bound_names, imports_in
from .packages import STANDARD, any_provides, known_package
from .syntax import parsed

_SOURCES = (".py", ".pyi", ".pyx", ".c", ".cpp", ".so", ".pyd", ".py.in")
_ALWAYS_THERE = ("*", "__doc__", "__file__", "__name__", "__package__", "__path__", "__spec__")
# Builds write these.
_GENERATED = re.compile(r"^_|version|_pb2")


class Modules:
    """A folder is named with its closing slash, and the project's root is the empty one."""

    def __init__(
        self,
        paths: Iterable[str],
        sources: Mapping[str, bytes],
        declared: Iterable[str],
        *,
        ours: bool,
        built: bool = False,
    ) -> None:
        self._sources, self._declared = sources, tuple(declared)
        self._ours, self._built = ours, built
        self._files = {path for path in paths if path.endswith(_SOURCES)}
        self._folders = {
            path[: slash.end()] for path in self._files for slash in re.finditer("/", path)
        }
        self._roots = [""] if ours or "src/__init__.py" in self._files else ["src/", ""]
        # Others' projects put any of their folders on the path, in ways that cannot all be read.
        self._possible: dict[str, list[str]] = {}
        for path in () if ours else sorted({*self._files, *self._folders}, key=_depth):
            path = path.rstrip("/")
            top = posixpath.basename(path).partition(".")[0]
            self._possible.setdefault(top, []).append(_folder(path))
        self._is_package = cache(
            lambda module: bool(known_package(module)) or any_provides(self._declared, module)
        )
        self.imports = cache(self._imports)

    def root_of(self, path: str) -> str:
        """The folder that must be on the path for this file to be imported."""
        root = next(root for root in self._roots if path.startswith(root))
        folder = _folder(path)
        if self._ours or (root and folder != root):
            return root
        while folder and f"{folder}__init__.py" in self._files:
            folder = _folder(folder[:-1])
        return folder

    def find(self, root: str, module: str) -> str | None:
        """The file, or for a namespace package the folder."""
        stem = root + module.replace(".", "/") if module else root[:-1]
        package = f"{stem}/" if stem else ""
        for path in (f"{package}__init__.py", *(stem + ending for ending in _SOURCES)):
            if path in self._files:
                return path
        return package if package in self._folders or not package else None

    def home(self, path: str, wanted: Import) -> str | None:
        """The folder that this import is looked up in. None if it is not of the project."""
        if wanted.level:
            parts = path.split("/")[: -wanted.level]
            return "".join(f"{part}/" for part in parts)
        beside = [self.root_of(path)] if not self._ours else ["tests/"] * path.startswith("tests/")
        rivalled = wanted.top in STANDARD or self._is_package(wanted.module)
        fallback = None
        for root in dict.fromkeys([*self._roots, *beside, *self._possible.get(wanted.top, ())]):
            top, certain = self.find(root, wanted.top), root in (*self._roots, *beside)
            if top is None or (top == path and not self._ours) or (rivalled and not certain):
                continue
            if rivalled and top.endswith("/"):
                # An installed package wins over a mere folder, such as Alembic's own `alembic/`.
                inner = [wanted.module, *(f"{wanted.module}.{name}" for name in wanted.names)]
                if not any((self.find(root, name) or "").endswith(".py") for name in inner):
                    continue
            if not self._ours and wanted.top in STANDARD:
                continue
            if self.find(root, wanted.module):
                return root
            if certain and fallback is None and (self._ours or not rivalled):
                fallback = root
        return fallback

    def loaded_by(self, path: str, wanted: Import) -> list[str]:
        """The project's files that this import runs."""
        if (home := self.home(path, wanted)) is None:
            return []
        parts = wanted.module.split(".") if wanted.module else []
        names = [".".join(parts[:n]) for n in range(not wanted.level, len(parts) + 1)]
        names += [".".join([*parts, name]) for name in wanted.names]
        return [file for name in names if (file := self.find(home, name)) in self._sources and file]

    def outside(self, path: str) -> list[Import]:
        """Its imports that neither the project nor the standard library gives."""
        return [
            wanted
            for wanted in self.imports(path)
            if wanted.top not in STANDARD and self.home(path, wanted) is None
        ]

    def _imports(self, path: str) -> tuple[Import, ...]:
        module = parsed(self._sources[path])
        return imports_in(module) if module else ()

    def unresolved(self, path: str) -> list[Finding]:
        findings = [
            Finding(path=path, line=wanted.line, message=message)
            for wanted in self.imports(path)
            if not wanted.optional and (home := self.home(path, wanted)) is not None
            # A namesake in some other folder may not be what is meant at all.
            if self._ours or wanted.level or home in (*self._roots, self.root_of(path))
            for message in self._problems(path, home, wanted)
        ]
        return findings + (list(self._missing_attributes(path)) if self._ours else [])

    def namesakes(self, module: str) -> list[str]:
        """The project's inner files that are named like this top-level module."""
        top = module.partition(".")[0]
        endings = (f"/{top}.py", f"/{top}/__init__.py")
        return sorted(path for path in self._files if path.endswith(endings))

    def meant(self, path: str, wanted: Import) -> str | None:
        """The full name of the project's module that an import by its short name was for."""
        for other in self.namesakes(wanted.module):
            wraps = other in self._sources and wanted.top in (i.top for i in self.imports(other))
            names = self._names(other)
            fits = names.issuperset(wanted.names) if names and wanted.names else None
            near = _folder(other) == _folder(path) if fits is None else fits
            if not wraps and (near or not known_package(wanted.module)):
                return dotted(other)
        return None

    def _problems(self, path: str, home: str, wanted: Import) -> Iterator[str]:
        written = "." * wanted.level + wanted.module
        if self._ours and wanted.level > path.count("/"):
            yield f"`from {written} import` reaches outside any package. Use the full name."
        elif (target := self.find(home, wanted.module)) is None:
            if not self._may_appear(home, wanted.module):
                missing = home + wanted.module.replace(".", "/")
                yield f"`{written}` is imported, but there is no {missing}.py. Write it."
        elif (names := self._names(target)) is not None:
            for name in wanted.names:
                inner = f"{wanted.module}.{name}".lstrip(".")
                if name in names or name in _ALWAYS_THERE:
                    continue
                is_package = target.endswith(("/", "__init__.py")) or not target
                if not (is_package and (self.find(home, inner) or self._may_appear(home, inner))):
                    yield _lacks(target, name, names)

    def _names(self, target: str) -> frozenset[str] | None:
        """None where they cannot be known."""
        if target.endswith("/") or not target:
            return frozenset()
        module = parsed(self._sources[target]) if target in self._sources else None
        return bound_names(module) if module else None

    def _may_appear(self, home: str, module: str) -> bool:
        if self._ours:
            return False
        parts = module.split(".")
        parents = (self.find(home, ".".join(parts[:n])) for n in range(1, len(parts)))
        dynamic = any(parent and self._names(parent) is None for parent in parents)
        return dynamic or (self._built and bool(_GENERATED.search(parts[-1])))

    def _missing_attributes(self, path: str) -> Iterator[Finding]:
        """`storage.save(…)`, where the project's module `storage` has no `save`."""
        if (module := parsed(self._sources[path])) is None:
            return
        nodes = list(ast.walk(module))
        rebound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        rebound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        rebound |= {n.asname for n in nodes if isinstance(n, ast.alias) and n.asname}
        targets = {}
        for wanted in self.imports(path):
            if not wanted.optional and (home := self.home(path, wanted)) is not None:
                parent = self._names(self.find(home, wanted.module) or "")
                for name in wanted.names if parent is not None else ():
                    if name not in (parent or ()):
                        targets[name] = self.find(home, f"{wanted.module}.{name}".lstrip("."))
                if not wanted.names:
                    targets[wanted.module] = self.find(home, wanted.module)
        for node in nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), attribute)) if name not in rebound:
                    target = targets.get(name) or "/"
                    names = None if target.endswith("/") else self._names(target)
                    if names is not None and attribute not in names:
                        message = _lacks(target, attribute, names)
                        yield Finding(path=path, line=node.lineno, message=message)


def dotted(path: str, root: str = "") -> str:
    stem = path.removeprefix(root).removesuffix(".py").removesuffix("/__init__")
    return stem.replace("/", ".")


def _depth(path: str) -> tuple[int, str]:
    return path.rstrip("/").count("/"), path


def _folder(path: str) -> str:
    return f"{folder}/" if (folder := posixpath.dirname(path)) else ""


def _lacks(target: str, name: str, names: frozenset[str]) -> str:
    close = get_close_matches(name, sorted(names), n=1)
    advice = f"Use `{close[0]}`, or define it." if close else "Define it, or use what is there."
    return f"{target or 'The project'} does not define `{name}`. {advice}"
