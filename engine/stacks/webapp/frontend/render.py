"""Renders the React app: the shared components, and a folder of pages for each entity."""

import html
import posixpath
import re
from pathlib import Path
from urllib.parse import quote

from ....core.tree import File, Tree
from ...templates import TemplateFolder
from ..names import NamedApp
from .actions import ActionView
from .details import detail_of
from .looks import icon_for
from .navigation import KIT, access_of, kit_exports, nav_links, paths_of, spotlight_of
from .palette import Palette, make_palette
from .showing import render_showing
from .source import FILTERS
from .tones import TONES
from .views import EntityView, view_entity

_TEMPLATES = TemplateFolder(Path(__file__).parent / "templates", FILTERS)
_IMPORT = re.compile(rb'from "((?:@|\.\.?)/[\w./-]+)";$', re.MULTILINE)
_OPTIONAL = ("src/auth/", "src/components/", "src/pages/")


def render_frontend(app: NamedApp) -> Tree:
    """The files of app/frontend/, by path from the project's root."""
    blueprint = app.blueprint
    palette = make_palette(blueprint.theme)
    views = {named.slug: view_entity(app, named) for named in app.entities}
    spotlight = spotlight_of(views.values())
    shared = _TEMPLATES.all(
        blueprint=blueprint,
        views=list(views.values()),
        types={field.type for view in views.values() for field in view.fields},
        pages=[(named, access_of(app, named)) for named in app.pages],
        links=nav_links(app, views.values()),
        spotlight=spotlight,
        logo=icon_for(blueprint.title, otherwise=(spotlight or next(iter(views.values()))).icon),
        paths=paths_of(app),
        actions=[ActionView(app, named) for named in app.actions],
        kit=KIT,
        exports=kit_exports(views.values()),
        palette=palette,
        tone=TONES[blueprint.theme.tone],
        favicon=_favicon(blueprint.title, palette),
    )
    optional = {path: file for path, file in shared.items() if path.startswith(_OPTIONAL)}
    files = {path: file for path, file in shared.items() if path not in optional}
    for view in views.values():
        files |= _entity_files(app, view, views)
    files |= render_showing(app, views)
    files |= _imported(optional, files)
    return {f"app/frontend/{path}": file for path, file in files.items()}


def _entity_files(app: NamedApp, view: EntityView, views: dict[str, EntityView]) -> dict[str, File]:
    parts = ["Table", "List", "DetailPage", "Form", *["Actions"] * bool(view.buttons)]
    names = {"api.ts": "api.ts", "routes.tsx": "routes.tsx"}
    names |= {"ListPage.tsx": f"{view.list_page}.tsx"}
    names |= {f"{part}.tsx": f"{view.cls}{part}.tsx" for part in parts}
    buttons = [ActionView(app, named) for named in view.buttons]
    row_type = (f"type {view.cls}", "./api")
    context = {
        "blueprint": app.blueprint,
        "view": view,
        "detail": detail_of(app, view, views),
        "buttons": buttons,
        "button_imports": [row_type, *(pair for button in buttons for pair in button.imports)],
    }
    return {
        f"src/features/{view.slug}/{name}": _TEMPLATES.one(f"@entity/{template}.j2", **context)
        for template, name in names.items()
    }


def _imported(optional: dict[str, File], files: dict[str, File]) -> dict[str, File]:
    """Those of `optional` that `files` import, directly or not: an app ships nothing unused."""
    by_module = {posixpath.splitext(path)[0]: path for path in optional}
    found: dict[str, File] = {}
    waiting = [(path, file) for path, file in files.items() if path.startswith("src/")]
    while waiting:
        path, file = waiting.pop()
        for name in map(bytes.decode, _IMPORT.findall(file.data)):
            start = "src" if name.startswith("@") else posixpath.dirname(path)
            module = posixpath.normpath(posixpath.join(start, name.removeprefix("@/")))
            if other := by_module.pop(module, None):
                found[other] = optional[other]
                waiting.append((other, optional[other]))
    return found


def _favicon(title: str, palette: Palette) -> str:
    letter = html.escape(next((char for char in title if char.isalnum()), "").upper())
    svg = (
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'>"
        f"<rect width='32' height='32' rx='8' fill='{palette.primary}'/>"
        "<text x='16' y='23' text-anchor='middle' font-family='sans-serif' font-size='20' "
        f"font-weight='bold' fill='{palette.on_primary}'>{letter}</text></svg>"
    )
    return "data:image/svg+xml," + quote(svg, safe="/:=' ")
