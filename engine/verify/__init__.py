"""Checks a project by running it in the sandbox. No model takes part."""

from .checking import check_tree
from .evidence import Evidence, Ran, Visit

__all__ = ["Evidence", "Ran", "Visit", "check_tree"]
