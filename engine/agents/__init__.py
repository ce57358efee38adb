"""The roles that a model plays."""

from .designer import design

__all__ = ["design"]
