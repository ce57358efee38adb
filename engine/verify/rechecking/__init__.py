"""Checks a tree again after an edit, and carries over the results that the edit cannot affect."""

from .carrying import carry, recheck_tree
from .choosing import choose

__all__ = ["carry", "choose", "recheck_tree"]
