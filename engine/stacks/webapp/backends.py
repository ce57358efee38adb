"""What differs between the back ends. Other rooms ask here, and never name a back end."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.tree import Tree
from .backend import switches as fastapi_switches
from .backend.render import render_backend, render_row_loader
from .blueprint import Blueprint
from .checks import REQUIREMENTS_PATHS
from .containers.images import FOR_NODE, FOR_PYTHON, Image
from .express import switches as express_switches
from .express.features.interfaces import interfaces
from .express.render import render_express
from .names import NamedApp
from .own_rules import ruled_in_python, ruled_in_typescript
from .switches import ServerSwitches


@dataclass(frozen=True)
class Running:
    """Shell lines that run in app/backend/, with DATABASE_URL set, and build nothing."""

    serve: str
    migrate: str
    migrations_table: str
    migration_failure: str
    """A pattern for what the server prints when it cannot migrate."""


@dataclass(frozen=True)
class BackEnd:
    title: str
    render: Callable[[NamedApp], Tree]
    """app/backend/, and the migrations in app/database/."""
    switches: ServerSwitches
    interfaces: Callable[[NamedApp], str]
    """What the guide for the author of features leaves to the back end to say."""
    requirements: tuple[str, ...]
    """The files that pin Python packages. The last one has those of the tests."""
    npm_folders: tuple[str, ...]
    """Each has a package.json and its lock."""
    entry: str
    """The file that starts the server."""
    ruled: Callable[[NamedApp, Tree], set[str]]
    """The ids of the entities that the user's own rules name."""
    image: Image
    running: Running
    row_loader: Callable[[NamedApp], Tree] = lambda _: {}
    """The code that only an app with the user's own rows needs."""

    @property
    def npm_manifests(self) -> list[tuple[str, str]]:
        return [(f"{at}/package.json", f"{at}/package-lock.json") for at in self.npm_folders]

    @property
    def manifests(self) -> tuple[str, ...]:
        """All that an installer reads."""
        return (*self.requirements, *(path for pair in self.npm_manifests for path in pair))


_FASTAPI = BackEnd(
    title="FastAPI",
    render=render_backend,
    switches=fastapi_switches.SWITCHES,
    interfaces=lambda _: "",
    requirements=REQUIREMENTS_PATHS,
    npm_folders=("app/frontend",),
    entry="app/backend/server/__main__.py",
    ruled=ruled_in_python,
    image=FOR_PYTHON,
    row_loader=render_row_loader,
    running=Running(
        serve="../../.venv/bin/python -m server",
        migrate="../../.venv/bin/python -m alembic --config ../database/alembic.ini upgrade head",
        migrations_table="alembic_version",
        migration_failure=r"/alembic/|^Cannot use ",
    ),
)

_EXPRESS = BackEnd(
    title="Express",
    render=render_express,
    switches=express_switches.SWITCHES,
    interfaces=interfaces,
    requirements=("tests/requirements.txt",),
    npm_folders=("app/backend", "app/frontend"),
    entry="app/backend/src/main.ts",
    ruled=ruled_in_typescript,
    image=FOR_NODE,
    running=Running(
        serve="node --import tsx src/main.ts",
        migrate="node --import tsx src/main.ts --migrate-only",
        migrations_table="_migrations",
        migration_failure=r"app/database/migrations/",
    ),
)

_BY_NAME = {"fastapi": _FASTAPI, "express": _EXPRESS}


def backend_of(blueprint: Blueprint) -> BackEnd:
    return _BY_NAME[blueprint.backend]


def backend_in(tree: Tree) -> BackEnd:
    """By its files, which serves where the blueprint is absent or cannot be read."""
    return max(
        _BY_NAME.values(), key=lambda one: sum(path in tree for path in (one.entry, *one.manifests))
    )
