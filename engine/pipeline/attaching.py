"""Puts attached files into a project."""

from ..core.brief import Kind
from ..core.tree import Tree
from .work import Work


def with_attachments(work: Work, kind: Kind, tree: Tree) -> Tree:
    return tree
