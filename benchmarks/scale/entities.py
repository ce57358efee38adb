"""Rendering and building a blueprint, as its entities grow."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.product import build_blueprint, scratch_home
from benchmarks.scale.growth import Round
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.frame import render

TRACKER = Path(__file__).parents[2] / "tests/fixtures/blueprints/tracker.json"


@contextmanager
def rendered(size: int) -> Iterator[Round]:
    blueprint = _blueprint(size)

    def one_round() -> Iterator[str]:
        render(blueprint)
        yield "render the frame"

    yield one_round


@contextmanager
def built(size: int) -> Iterator[Round]:
    text = _blueprint(size).model_dump_json()

    def one_round() -> Iterator[str | None]:
        with scratch_home() as home:
            (home / "blueprint.json").write_text(text, encoding="utf-8")
            yield None
            build_blueprint(home / "blueprint.json", home)
            yield "build and check"

    yield one_round


def _blueprint(size: int) -> Blueprint:
    """Groups of three: cards with members, a board below them, and its comments."""
    tracker = json.loads(TRACKER.read_bytes())
    entities = []
    for group in range(size // 3):
        project, issue, comment = json.loads(json.dumps(tracker["entities"][:3]))
        issue["fields"] = [field for field in issue["fields"] if field["id"] != "labels"]
        issue["views"][0]["fields"].remove("labels")
        for entity in (project, issue, comment):
            entity["id"] += f"_{group}"
            entity["name"] += f" {group + 1}"
            entity["plural"] += f" {group + 1}"
            for field in entity["fields"]:
                if field.get("target", "user") != "user":
                    field["target"] += f"_{group}"
                for name in ("issue", "comment") if "formula" in field else ():
                    field["formula"] = field["formula"].replace(f"({name}", f"({name}_{group}")
            entities.append(entity)
    return Blueprint.model_validate(
        {"title": f"Size {size}", "roles": tracker["roles"], "entities": entities}
    )
