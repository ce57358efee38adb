"""Renders a blueprint into a whole project, with no model."""

import json
from functools import cache
from pathlib import Path

from ...core.report import Commands
from ...core.tree import File, Tree
from ..templates import TemplateFolder, markdown
from .acceptance import render_acceptance
from .backends import BackEnd, backend_of
from .blueprint import Blueprint
from .checks import BLUEPRINT_PATH, DEMO_PATH
from .choice import Stack
from .containers.render import image_name, render_containers
from .databases import POSTGRES, storage_of
from .demo.data import demo_data
from .environment.render import render_environment
from .frontend.render import render_frontend
from .layouts import layout_of
from .names import name_app
from .specs.api import api_spec
from .specs.database import database_spec
from .specs.ui import ui_spec
from .sql.scripts import sql_scripts

COMMANDS = Commands(setup="scripts/setup", start="scripts/start", test="scripts/test")

_TEMPLATES = TemplateFolder(Path(__file__).parent / "templates", {"md": markdown})


def render(blueprint: Blueprint) -> Tree:
    """The same blueprint always gives the same files."""
    # The checks tell by the version which routes and pages an app has.
    blueprint = blueprint.model_copy(update={"version": 2})
    app = name_app(blueprint)
    storage = storage_of(blueprint)
    stack = {"storage": storage, "postgres": storage is POSTGRES, **_about(backend_of(blueprint))}
    stack["image"] = image_name(app)
    tree = {
        **_TEMPLATES.all(app=app, commands=COMMANDS, layout=layout_of(blueprint), **stack),
        **storage.files,
        **backend_of(blueprint).render(app),
        **render_frontend(app),
        **render_acceptance(app),
        **render_environment(app),
        DEMO_PATH: _json(demo_data(app)),
        BLUEPRINT_PATH: _json(blueprint.model_dump(mode="json")),
        "design/spec.api.json": _json(api_spec(app)),
        "design/spec.database.json": _json(database_spec(app)),
        "design/spec.ui.json": _json(ui_spec(app)),
    }
    tree |= sql_scripts(app, tree) | render_containers(app, tree[".env.example"].data)
    return dict(sorted(tree.items()))


def pristine_setup(backend: BackEnd) -> File:
    """The frame's own script. A project's copy may have been edited, so it gets no network."""
    return _TEMPLATES.one(f"{COMMANDS.setup}.j2", **_about(backend))


@cache
def stock_manifests(stack: Stack) -> Tree:
    """What a frame's install reads, to install it while the design is being written."""
    field = {"id": "name", "name": "Name", "type": "text"}
    entity = {"id": "item", "name": "Item", "plural": "Items", "fields": [field]}
    blueprint = Blueprint.model_validate({"title": "Any", "entities": [entity], **dict(stack)})
    backend, app = backend_of(blueprint), name_app(blueprint)
    tree = {**backend.render(app), **render_frontend(app), **render_acceptance(app)}
    return {**{p: tree[p] for p in backend.manifests}, COMMANDS.setup: pristine_setup(backend)}


def _about(backend: BackEnd) -> dict[str, object]:
    return {"backend": backend, "express": backend.title == "Express"}


def _json(document: object) -> File:
    return File(f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode())
