"""The gallery's saved blueprints. They have no custom features, so no model is needed."""

from functools import cache
from pathlib import Path

from ....core.examples import Example, Shape
from ..reading import read_blueprint

_SAVED: dict[str, tuple[Shape, str]] = {
    "launchpad": ("board", "🚀"),
    "fern-and-clay": ("shop", "🌿"),
    "studio-lumen": ("calendar", "🧘"),
    "pipeline": ("dashboard", "📈"),
    "supper-club": ("feed", "🍲"),
    "trailhead": ("guide", "🥾"),
}


def blueprint_of(example_id: str) -> bytes:
    return Path(__file__).with_name(f"{example_id}.json").read_bytes()


@cache
def examples() -> tuple[Example, ...]:
    return tuple(_example(id_, shape, icon) for id_, (shape, icon) in _SAVED.items())


def _example(example_id: str, shape: Shape, icon: str) -> Example:
    app = read_blueprint(blueprint_of(example_id), example_id)
    images = [field for entity in app.entities for field in entity.fields if field.type == "image"]
    return Example(
        id=example_id,
        shape=shape,
        icon=icon,
        title=app.title,
        summary=app.summary,
        primary=app.theme.primary,
        background=app.theme.background,
        pages=(
            *(page.title for page in app.pages if page.nav and page.path != "/"),
            *(entity.plural for entity in app.entities if entity.nav),
        ),
        pictures=tuple(cover.split()[0] for field in images[:1] for cover in field.examples),
    )
