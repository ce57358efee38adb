"""A run's plan while it is reviewed, and its user's edits. Both are kept with its replies."""

from collections.abc import Callable

from sqlalchemy import delete, insert, select

from ..core.errors import ConflictError
from ..core.tree import digest
from . import blobs
from .database import Database
from .tables import blobs as contents
from .tables import replies, runs

DESIGN_KEY = "review:design"
EDITS_KEY = "review:edits"
OVER = "This plan is not waiting for a review any more. Reload the page."


def change_edits(
    database: Database, run_id: str, change: Callable[[str | None], str | None]
) -> None:
    """Under the run's lock, so that two tabs lose nothing, and no edit follows the build."""
    own = (replies.c.run_id == run_id) & (replies.c.key == EDITS_KEY)
    stored = select(contents.c.data).join(replies, replies.c.blob == contents.c.hash).where(own)
    with database.write() as connection:
        if not connection.scalar(
            select(runs.c.question).where(runs.c.id == run_id).with_for_update()
        ):
            raise ConflictError(OVER)
        before = connection.scalar(stored)
        after = change(before and before.decode())
        connection.execute(delete(replies).where(own))
        if after is not None:
            blobs.insert(connection, [data := after.encode()])
            row = {"run_id": run_id, "key": EDITS_KEY, "blob": digest(data)}
            connection.execute(insert(replies).values(row))
