"""The line of runs that wait for a worker, and whose turn it is.

An active run names the process that holds it, or `NOBODY` while it is in the line.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, select, update

from ..core.records import ACTIVE, Run
from .database import Database, clock, take_turns, unhurried
from .tables import projects, runs

NOBODY = ""
_SUSPECT_CRASHES = 3
_ACTIVE = runs.c.state.in_(ACTIVE)
_WAITING = _ACTIVE & (runs.c.worker == NOBODY)


class Entry(NamedTuple):
    id: str
    attempt: int
    worker: str
    crashes: int
    created_at: datetime
    queued_at: datetime | None
    """None if it has had its turn, and lost its worker."""
    owner: str

    @property
    def is_orphan(self) -> bool:
        """It waits because its worker died, and is not suspected of being the cause."""
        lost = self.worker == NOBODY and self.queued_at is None
        return lost and 0 < self.crashes < _SUSPECT_CRASHES


def join(database: Database, run: Run) -> None:
    """The process that holds the run gives it up, to the end of the line."""
    same = (runs.c.id == run.id) & (runs.c.attempt == run.attempt) & (runs.c.worker == run.worker)
    # If this is lost, so is the process, whose runs are then put in the line for it.
    with unhurried(database).write() as connection:
        joining = update(runs).where(same, _ACTIVE)
        connection.execute(joining.values(worker=NOBODY, queued_at=clock(connection)))


def entries(database: Database) -> list[Entry]:
    """Of all active runs."""
    with database.read() as connection:
        return _entries(connection)


def in_turn(active: Sequence[Entry], cap: int | None = None) -> list[Entry]:
    """Those that wait. Whoever has the fewest runs going is next, or else has waited longest.

    The runs that would take their owner past `cap` come last.
    """
    going = Counter(entry.owner for entry in active if entry.worker != NOBODY)
    turns = {}
    for entry in sorted(active, key=lambda each: (each.queued_at is not None, each.created_at)):
        if entry.worker == NOBODY:
            ahead, since = going[entry.owner], entry.queued_at or entry.created_at
            capped = cap is not None and ahead >= cap
            turns[entry] = (capped, entry.queued_at is not None, ahead, since)
            going[entry.owner] += 1
    return sorted(turns, key=turns.__getitem__)


def places(active: Sequence[Entry], owner: str, cap: int | None) -> dict[str, int]:
    numbered = enumerate(in_turn(active, cap), 1)
    return {entry.id: place for place, entry in numbered if entry.owner == owner}


def is_capped(active: Sequence[Entry], owner: str, cap: int | None) -> bool:
    return cap is not None and sum(e.owner == owner and e.worker != NOBODY for e in active) >= cap


def take(
    database: Database, worker: str, cap: int | None, among: Collection[str] | None = None
) -> str | None:
    """The id of the run whose turn it is, which `worker` now holds. `among` narrows the choice."""
    with database.read() as connection:
        # Most looks find nothing, and those need no lock.
        if not connection.scalar(select(exists().where(_WAITING))):
            return None
        if not _next_for(worker, _entries(connection), cap, among):
            return None
    with database.write() as connection:
        take_turns(connection, "line")
        active = _entries(connection)
        if (chosen := _next_for(worker, active, cap, among)) is None:
            return None
        unchanged = (runs.c.id == chosen.id) & (runs.c.attempt == chosen.attempt) & _WAITING
        if not connection.execute(update(runs).where(unchanged).values(worker=worker)).rowcount:
            return None
        # Its owner goes to the end of the line. A row that is locked is being changed anyway.
        own = runs.c.id.in_([entry.id for entry in active if entry.owner == chosen.owner])
        behind = select(runs.c.id).where(own, _WAITING, runs.c.queued_at.is_not(None))
        moving = update(runs).where(runs.c.id.in_(behind.with_for_update(skip_locked=True)))
        connection.execute(moving.values(queued_at=clock(connection)))
        return chosen.id


def sealed_keys(database: Database) -> list[str]:
    """Of the active runs."""
    query = select(runs.c.sealed_key).where(_ACTIVE, runs.c.sealed_key.is_not(None))
    with database.read() as connection:
        return list(connection.scalars(query))


def _next_for(
    worker: str, active: Sequence[Entry], cap: int | None, among: Collection[str] | None
) -> Entry | None:
    # Two runs that keep dying together are kept apart, since one may be killing the other.
    wary = any(entry.worker == worker and entry.crashes >= _SUSPECT_CRASHES for entry in active)
    going = Counter(entry.owner for entry in active if entry.worker != NOBODY)
    for entry in in_turn(active, cap):
        capped = cap is not None and going[entry.owner] >= cap
        wanted = among is None or entry.id in among
        if wanted and not capped and not (wary and entry.crashes >= _SUSPECT_CRASHES):
            return entry
    return None


def _entries(connection: Connection) -> list[Entry]:
    columns = (*(runs.c[name] for name in Entry._fields[:-1]), projects.c.owner)
    query = select(*columns).join_from(runs, projects).where(_ACTIVE)
    return [Entry(*row) for row in connection.execute(query)]
