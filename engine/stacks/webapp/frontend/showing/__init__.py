"""Renders the views beyond the table, and the pages that are made of blocks."""

from .....core.tree import Tree
from ...names import NamedApp


def render_showing(app: NamedApp, views: object) -> Tree:
    """The files, by path from app/frontend/."""
    return {}
