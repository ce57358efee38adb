"""The store as one visit sees it: once the visitor has deleted everything, it takes no write."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlalchemy import Connection, select

from ..core.errors import Cancelled, ConflictError
from .database import Database
from .tables import people


class Overtaken(ConflictError, Cancelled):
    """A door tells of it, and what the request had left at work in the background just ends."""


class VisitStore(Database):
    """An id outlives a deletion, so `since`, when the person was made, tells the lives apart."""

    def __init__(self, database: Database, owner: str, since: datetime) -> None:
        super().__init__(database.engine, database.process)
        self._owner, self._since = owner, since

    @contextmanager
    def write(self, *, if_stopped: bool = False) -> Iterator[Connection]:
        made = select(people.c.created_at).filter_by(id=self._owner)
        with super().write() as connection:
            # A deletion locks this row first, so it comes wholly before this write or sees it.
            if connection.scalar(made.with_for_update(read=True, key_share=True)) != self._since:
                raise Overtaken(
                    "Everything of yours was deleted meanwhile, so this was not stored. Reload "
                    "the page to begin anew."
                )
            yield connection

    def unfenced(self) -> Database:
        return Database(self.engine, self.process)
