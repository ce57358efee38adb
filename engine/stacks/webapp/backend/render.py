"""Renders app/backend/ and app/database/, but for the demo data."""

from pathlib import Path
from typing import NamedTuple

from ....core.tree import Tree
from ...templates import TemplateFolder
from ..blueprint import USER
from ..names import NamedApp, NamedEntity, NamedField
from .formatting import formatted
from .kinds import accepted, kind, on_delete
from .samples import samples, varied
from .tables import tables


class _Target(NamedTuple):
    cls: str
    singular: str
    plural: str


def _docstring(text: str) -> str:
    escaped = "".join(
        char if char.isprintable() else ascii(char)[1:-1] for char in text.replace("\\", "\\\\")
    )
    return escaped.replace('"', '\\"')


_TEMPLATES = TemplateFolder(
    Path(__file__).parent / "templates",
    {
        "py": repr,
        "doc": _docstring,
        "kind": kind,
        "accepted": accepted,
        "on_delete": on_delete,
        "samples": samples,
        "varied": varied,
    },
)


def render_backend(app: NamedApp) -> Tree:
    sign_in = app.blueprint.sign_in
    targets = {e.entity.id: _Target(e.cls, e.singular, e.plural) for e in app.entities}
    targets[USER] = _Target("User", "user", "users")
    tree = _TEMPLATES.all(app=app, sign_in=sign_in, targets=targets, tables=tables(app))
    order = {entity.id: place for place, entity in enumerate(app.blueprint.creation_order())}
    for entity in app.entities:
        context = {
            "app": app,
            "e": entity,
            "sign_in": sign_in,
            "access": entity.entity.access if sign_in else "public",
            "targets": targets,
            "loops": _loops(app, entity, order),
        }
        for folder, name in (
            ("server/models", entity.singular),
            ("server/schemas", entity.singular),
            ("server/routers", entity.plural),
            ("tests/api", f"test_{entity.plural}"),
        ):
            template = f"backend/{folder}/@entity.py.j2"
            tree[f"backend/{folder}/{name}.py"] = _TEMPLATES.one(template, **context)
    return formatted({f"app/{path}": file for path, file in tree.items()})


def _loops(app: NamedApp, entity: NamedEntity, order: dict[str, int]) -> list[NamedField]:
    """The references that close a cycle. SQLAlchemy must be told to write them last."""
    here = entity.entity.id
    return [
        field
        for field in entity.fields
        if (target := field.field.target)
        and target != USER
        and order[target] >= order[here]
        and _reaches(app, target, here)
    ]


def _reaches(app: NamedApp, start: str, goal: str) -> bool:
    seen, waiting = {start, USER}, [start]
    while waiting and goal not in seen:
        fields = app.entity(waiting.pop()).entity.fields
        found = {field.target for field in fields if field.target} - seen
        seen |= found
        waiting.extend(found)
    return goal in seen
