"""Renders the slots that custom features plug into, and the adapters for outside services."""

from ....core.tree import Tree
from ..names import NamedApp


def render_features(app: NamedApp) -> Tree:
    """Paths start at `backend/`. Only what the app needs is there."""
    return {}
