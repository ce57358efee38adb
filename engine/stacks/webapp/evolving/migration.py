"""Writes the Alembic revision that follows a project's latest one."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from ....core.errors import InputError
from ....core.tree import File, Tree, digest
from ...templates import TemplateFolder
from ..backend.formatting import formatted
from .pairing import Pairing
from .schema import Schema
from .statements import statements

VERSIONS_FOLDER = "app/database/migrations/versions/"
_STYLE_PATH = "app/backend/pyproject.toml"
_LONGEST_NAME = 50
_TEMPLATES = TemplateFolder(Path(__file__).parent / "templates", {"py": repr})


def migrations_in(tree: Tree) -> dict[str, File]:
    """Alembic reads no subfolders, and no `__init__.py`."""
    pattern = re.compile(rf"{VERSIONS_FOLDER}(?!__init__\.|\.#)[^/]+\.py")
    return {path: file for path, file in tree.items() if pattern.fullmatch(path)}


def next_migration(before: Schema, after: Schema, earlier: Tree, frame: Tree) -> dict[str, File]:
    """One file, or none if the database can stay as it is. `frame` sets its style."""
    pairing = Pairing(before, after)
    if not (upgrade := statements(pairing)):
        return {}
    heads = _heads(earlier)
    found = (re.match(r"[0-9]{4}(?=_)", path.removeprefix(VERSIONS_FOLDER)) for path in earlier)
    number = f"{max((int(digits[0]) for digits in found if digits), default=1) + 1:04}"
    name = _name(pairing)
    file = _TEMPLATES.one(
        "@revision.py.j2",
        title=name.replace("_", " ").capitalize(),
        # A change that is undone and made otherwise must not pass for the one a database has had.
        revision=f"{number}_{digest(ascii([heads, upgrade]).encode())[:6]}",
        parents=heads[0] if len(heads) == 1 else tuple(heads),
        upgrade=upgrade,
        downgrade=statements(Pairing(after, before)),
    )
    path = f"{VERSIONS_FOLDER}{number}_{name}.py"
    return {path: formatted({_STYLE_PATH: frame[_STYLE_PATH], path: file})[path]}


def _heads(migrations: Tree) -> list[str]:
    """The revisions that no other follows. The files are read, and never run."""
    revisions: set[str] = set()
    followed: set[str] = set()
    for path, file in migrations.items():
        match _header(file.data):
            case {"revision": str(revision), "down_revision": None}:
                revisions.add(revision)
            case {"revision": str(revision), "down_revision": str(parent)}:
                revisions.add(revision)
                followed.add(parent)
            case {"revision": str(revision), "down_revision": [*parents]}:
                revisions.add(revision)
                followed.update(map(str, parents))
            case _:
                raise InputError(
                    f"The migration {path} cannot be read, so no new one can follow it. It must be "
                    "valid Python that sets `revision` and `down_revision` to plain values. "
                    "Correct or delete it, and ask again."
                )
    if missing := followed - revisions:
        raise InputError(
            f"The migration {min(missing)!r} is missing from {VERSIONS_FOLDER}, though another "
            "follows it. Restore its file, and ask again."
        )
    if not revisions - followed:
        raise InputError(
            f"The migrations in {VERSIONS_FOLDER} follow each other in a circle. Correct their "
            "`down_revision`, and ask again."
        )
    return sorted(revisions - followed)


def _header(source: bytes) -> dict[str, object]:
    found: dict[str, object] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        for node in module.body:
            match node:
                case (
                    ast.Assign(targets=[ast.Name(id=name)])
                    | ast.AnnAssign(target=ast.Name(id=name))
                ):
                    if node.value and name in ("revision", "down_revision"):
                        found[name] = ast.literal_eval(node.value)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return {}
    return found


def _name(pairing: Pairing) -> str:
    first, *more = dict.fromkeys(_deeds(pairing)) or ["change_tables"]
    both = "_and_".join([first, *more])
    return both if len(both) <= _LONGEST_NAME else first + "_and_more" * bool(more)


def _deeds(pairing: Pairing) -> Iterator[str]:
    """The most telling first."""
    pairs = pairing.pairs.values()
    for verb, tables in (("add", pairing.added), ("remove", pairing.removed)):
        names = (table.name.rpartition("__")[2] for table in tables)
        yield from (f"{verb}_{name}" for name in names if name != "auth_tokens")
    yield from (f"rename_{p.old.name}" for p in pairs if p.old.entity and p.old.name != p.new.name)
    for pair in pairs:
        for move in pair.moves:
            if move.source is None:
                yield f"add_{move.column.name}"
            elif move.source.name != move.column.name and move.kept:
                yield f"rename_{move.source.name}"
            elif move.field != move.was:
                yield f"change_{move.column.name}"
        sources = [move.source for move in pair.moves]
        yield from (f"remove_{column.name}" for column in pair.doomed if column not in sources)
