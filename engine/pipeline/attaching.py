"""Puts attached files into a project."""

from typing import TYPE_CHECKING

from ..core.brief import Kind
from ..core.tree import File, Tree
from ..store import blobs

if TYPE_CHECKING:
    from .work import Work


def with_attachments(work: "Work", kind: Kind, tree: Tree) -> dict[str, File]:
    """Adds those that are missing. They count as the frame's, since no agent or edit made them."""
    added = {
        path: File(blobs.get(work.database, attached.blob))
        for attached in work.run.brief.attachments
        if (path := attached.path_in(kind)) and path not in tree
    }
    return dict(sorted({**tree, **added}.items()))
