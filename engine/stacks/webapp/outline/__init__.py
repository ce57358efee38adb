"""A web app's blueprint as editable rows, and back."""

from .applying import applied
from .diagram import diagram_of
from .listing import TYPE_NAMES, VIEW_NAMES, added, edited, rows_of

__all__ = ["TYPE_NAMES", "VIEW_NAMES", "added", "applied", "diagram_of", "edited", "rows_of"]
