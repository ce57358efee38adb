"""Renders tests/: the harness, and the journey that every app has."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ....core.tree import File, Tree
from ...templates import TemplateFolder
from ..backend.formatting import formatted
from ..blueprint import USER
from ..names import NamedApp, NamedEntity, NamedField
from .casting import Cast, is_unique, needed
from .journey import plan_journey

TEMPLATES = TemplateFolder(Path(__file__).parent / "templates", {"py": repr})
_STYLE = b"""\
[tool.ruff]
line-length = 100
target-version = "py311"
format.skip-magic-trailing-comma = true
lint.isort.split-on-trailing-comma = false
"""


def render_acceptance(app: NamedApp) -> Tree:
    cast = Cast(app)
    fields = [named.field for entity in app.entities for named in entity.written]
    tree = TEMPLATES.all(
        app=app,
        cast=cast,
        sign_in=app.blueprint.sign_in,
        boards=any(named.entity.view("board") for named in app.entities),
        uploads=any(field.type in ("image", "file") for field in fields),
        journey=plan_journey(cast),
        table_arguments=partial(_table_arguments, cast),
    )
    return tidied(tree)


def tidied(tree: Tree) -> Tree:
    """Formatted, and without the imports that this app's files do not use."""
    # The formatter looks only under app/.
    moved = {f"app/{path}": file for path, file in tree.items()}
    done = formatted({**moved, "app/backend/pyproject.toml": File(_STYLE)})
    return {path: done[f"app/{path}"] for path in tree}


def _table_arguments(cast: Cast, named: NamedEntity) -> str:
    fields = ", ".join(_needed(cast.app, named, field) for field in needed(named))
    options = {
        "links": {f.name: f.key for f in named.written if f.field.target},
        "members": tuple(member.key for member in cast.members(named)),
    }
    return f'"/api/{named.slug}", [{fields}]{_keywords(options)}'


def _needed(app: NamedApp, entity: NamedEntity, named: NamedField) -> str:
    field = named.field
    options = {
        "target": field.target
        and ("users" if field.target == USER else app.entity(field.target).plural),
        "choices": field.choices,
        "low": None if field.min is None else f"{field.min:f}",
        "high": None if field.max is None else f"{field.max:f}",
        "unique": is_unique(entity, field) and not field.target,
    }
    return f"Needed({named.key!r}, {field.type!r}{_keywords(options)})"


def _keywords(options: Mapping[str, object]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items() if value)
