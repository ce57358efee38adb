"""Renders the React app: the shared components, and a folder of pages for each entity."""

import html
from pathlib import Path
from urllib.parse import quote

from ....core.tree import Tree
from ...templates import TemplateFolder
from ..names import NamedApp
from .palette import Palette, make_palette
from .source import FILTERS
from .views import relations_to, view_entity

_TEMPLATES = TemplateFolder(Path(__file__).parent / "templates", FILTERS)


def render_frontend(app: NamedApp) -> Tree:
    """The files of app/frontend/, by path from the project's root."""
    blueprint = app.blueprint
    palette = make_palette(blueprint.theme)
    views = {named.slug: view_entity(app, named) for named in app.entities}
    shared = _TEMPLATES.all(
        blueprint=blueprint,
        views=list(views.values()),
        palette=palette,
        favicon=_favicon(blueprint.title, palette),
    )
    files = {
        path: file
        for path, file in shared.items()
        if blueprint.sign_in or not path.startswith("src/auth/")
    }
    for named in app.entities:
        view, related = views[named.slug], relations_to(app, named, views)
        for template, name in {
            "api.ts": "api.ts",
            "routes.tsx": "routes.tsx",
            "Table.tsx": f"{view.cls}Table.tsx",
            "ListPage.tsx": f"{view.list_page}.tsx",
            "DetailPage.tsx": f"{view.cls}DetailPage.tsx",
            "Form.tsx": f"{view.cls}Form.tsx",
        }.items():
            files[f"src/features/{view.slug}/{name}"] = _TEMPLATES.one(
                f"@entity/{template}.j2", blueprint=blueprint, view=view, related=related
            )
    return {f"app/frontend/{path}": file for path, file in files.items()}


def _favicon(title: str, palette: Palette) -> str:
    letter = html.escape(next((char for char in title if char.isalnum()), "").upper())
    svg = (
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'>"
        f"<rect width='32' height='32' rx='8' fill='{palette.primary}'/>"
        "<text x='16' y='23' text-anchor='middle' font-family='sans-serif' font-size='20' "
        f"font-weight='bold' fill='{palette.on_primary}'>{letter}</text></svg>"
    )
    return "data:image/svg+xml," + quote(svg, safe="/:=' ")
