"""Renders the views beyond the table, and the pages that are made of blocks."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .....core.tree import File, Tree
from ....templates import TemplateFolder
from ...names import NamedApp
from ..source import FILTERS
from ..views import EntityView
from .entity_views import write_view
from .pages import write_page

_TEMPLATES = TemplateFolder(Path(__file__).parents[1] / "view_templates", FILTERS)
# Custom screens and the frame's own pages may use these.
_ALWAYS = ("src/components/Markdown", "src/components/Cover", "src/components/charts")
_IMPORT = re.compile(rb'^(?:import|export|\}).* from "([@.][^"]*)";$', re.MULTILINE)


def render_showing(app: NamedApp, views: Mapping[str, EntityView]) -> Tree:
    """The files, by path from app/frontend/. `views` are by slug."""
    written = {
        f"src/features/{view.slug}/{view.cls}{plan.type.capitalize()}.tsx": write_view(
            app.blueprint, view, plan
        )
        for view in views.values()
        for plan in view.named.entity.views
        if plan.type != "table"
    } | {
        named.file.removeprefix("app/frontend/"): write_page(app, views, named)
        for named in app.pages
        if not named.page.custom
    }
    files = {path: File(text.encode()) for path, text in written.items()}
    shared = _TEMPLATES.all(blueprint=app.blueprint)
    wanted = [*_ALWAYS, *(module for item in files.items() for module in _imported(*item))]
    return files | _reached(wanted, shared)


def _reached(modules: Iterable[str], shared: Mapping[str, File]) -> dict[str, File]:
    """These shared files and those that they import, so that an app ships only what it uses."""
    found: dict[str, File] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        for path in (f"{module}.tsx", f"{module}.ts", f"{module}/index.ts"):
            if path in shared and path not in found:
                found[path] = shared[path]
                waiting += _imported(path, shared[path])
    return dict(sorted(found.items()))


def _imported(path: str, file: File) -> list[str]:
    folder = posixpath.dirname(path)
    return [
        f"src/{name[2:]}" if name.startswith("@/") else posixpath.normpath(f"{folder}/{name}")
        for name in map(bytes.decode, _IMPORT.findall(file.data))
    ]
