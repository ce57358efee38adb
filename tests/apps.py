"""Whole web apps for tests: a blueprint, and the features that agents would have written."""

from pathlib import Path

from engine.agents.prompts import prompt
from engine.core.tree import File
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.reading import read_blueprint

FOLDER = Path(__file__).parent / "fixtures" / "blueprints"


def on_express(blueprint):
    return blueprint.model_copy(update={"backend": "express", "database": "postgres"})


def blueprint_of(name):
    """`shop-express` is the shop on Express."""
    if name.endswith("-express"):
        return on_express(blueprint_of(name.removesuffix("-express")))
    return read_blueprint((FOLDER / f"{name}.json").read_bytes(), name)


def written_for(name):
    paths = (path for path in (FOLDER / name).rglob("*") if path.is_file())
    shared = written_for(name.removesuffix("-express")) if name.endswith("-express") else {}
    return {path: file for path, file in shared.items() if not path.startswith("app/backend/")} | {
        path.relative_to(FOLDER / name).as_posix(): File(path.read_bytes(), origin="agent")
        for path in paths
        if "__pycache__" not in path.parts
    }


def tree_of(name):
    return {**render(blueprint_of(name)), **written_for(name)}


def guide_for(work, app):
    """All that a role is told of the frame: what holds for any app, and this app's parts."""
    return "\n".join(prompt(f"team/{half}/{work}", app=app) for half in ("guides", "parts"))


_OPENINGS = {
    "You write tasks for AI agents": "scenarios",
    "which technology it asks": "stack",
    "You are the product owner": "product",
    "You design a web app": "design",
    "Answer a colleague": "answer",
    "look at screenshots": "look",
    "You are the back-end engineer": "backend",
    "You are the front-end engineer": "frontend",
    "You are the database engineer": "database",
    "You are QA of a web app": "qa",
}


def team_role_of(request):
    return next(role for words, role in _OPENINGS.items() if words in request.text)
