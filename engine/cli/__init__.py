"""The `repowright` command."""

from .commands import main

__all__ = ["main"]
