"""Changes a web app that exists: its files by a three-way merge, its data by a migration."""

from .describing import differences, losses
from .origins import blueprint_of, frame_of, with_origins
from .project import Evolved, evolve

__all__ = ["Evolved", "blueprint_of", "differences", "evolve", "frame_of", "losses", "with_origins"]
