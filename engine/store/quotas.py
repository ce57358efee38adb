"""What visitors have spent of the operator's key today, and what their calls in flight may spend.

A call first holds the most that it could take, and is then charged what it took. One whose process
stops renewing its hold is charged all of it, since the provider may have billed that much.
"""

import math
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from ..core.cancel import CancelToken
from ..core.errors import Cancelled, Paused, StoreError
from ..core.models import Tally, Usage
from ..core.settings import Settings
from ..core.tree import digest
from .database import Database, clock, take_turns
from .glancing import once_a_glance
from .tables import daily_use, held_calls

EVERYONE = ""
LAPSE = timedelta(seconds=60)
_RENEW_SECONDS = 10
_WAIT_SECONDS = 0.2
_KEPT = timedelta(days=31)
_MICRO = 10**6


class Amount(NamedTuple):
    tokens: int = 0
    micro_usd: int = 0

    def plus(self, *others: "Amount") -> "Amount":
        return Amount(*map(sum, zip(self, *others, strict=True)))

    def fits(self, limit: "Amount") -> bool:
        return self.tokens <= limit.tokens and self.micro_usd <= limit.micro_usd


class Left(NamedTuple):
    tokens: int
    usd: float
    renews_at: datetime


@dataclass(frozen=True)
class DailyQuota:
    """The `Quota` of one visitor."""

    database: Database
    settings: Settings
    owner: str

    @contextmanager
    def spending(self, at_most: Usage, cancel: CancelToken) -> Iterator[Tally]:
        call, tally, over = secrets.token_hex(12), Tally(), threading.Event()
        while not self.database.surely(partial(self._hold, call, _amount(at_most))):
            cancel.sleep(_WAIT_SECONDS)
        threading.Thread(target=self._renew, args=(call, over), name="hold", daemon=True).start()
        try:
            yield tally
        finally:
            over.set()
            # The reply must not be lost over this. The hold then lapses.
            with suppress(StoreError, Cancelled):
                self.database.surely(partial(self._settle, call, _amount(tally.spent())))

    def left(self) -> Left:
        now, used = _used_today(self.database, self._payer)
        rests = [
            Amount(*(max(most - spent, 0) for most, spent in zip(limit, used[payer], strict=True)))
            for payer, limit in self._limits.items()
        ]
        tokens, micro_usd = map(min, zip(*rests, strict=True))
        return Left(tokens, micro_usd / _MICRO, _midnight(now))

    @property
    def _payer(self) -> str:
        return digest(f"payer {self.owner}".encode())[:32]

    @property
    def _limits(self) -> dict[str, Amount]:
        settings = self.settings
        return {
            self._payer: Amount(settings.quota_tokens, round(settings.quota_usd * _MICRO)),
            EVERYONE: Amount(settings.total_quota_tokens, round(settings.total_quota_usd * _MICRO)),
        }

    def _hold(self, call: str, wanted: Amount) -> bool:
        """False while calls in flight hold what it needs. Most of them will take far less."""
        with self.database.write() as connection:
            take_turns(connection, "quotas")
            now = clock(connection)
            _charge(connection, held_calls.c.held_at < now - LAPSE)
            today = select(held_calls).where(held_calls.c.day == _day(now))
            held, used = connection.execute(today).all(), _used(connection, _day(now), self._payer)
            if any(row.id == call for row in held):
                return True
            spent = [p for p, limit in self._limits.items() if not used[p].plus(wanted).fits(limit)]
            for payer in self._limits:
                theirs = (row for row in held if payer in (EVERYONE, row.payer))
                flying = [Amount(row.tokens, row.micro_usd) for row in theirs]
                if not used[payer].plus(wanted, *flying).fits(self._limits[payer]):
                    break
            else:
                values = {"id": call, "day": _day(now), "payer": self._payer, "held_at": now}
                connection.execute(insert(held_calls).values(values | wanted._asdict()))
                return True
        if spent:
            payer = spent[0]
            raise Paused(_refusal(payer, self._limits[payer], used[payer], wanted, now))
        return False

    def _renew(self, call: str, over: threading.Event) -> None:
        while not over.wait(_RENEW_SECONDS):
            with suppress(StoreError, Cancelled), self.database.write() as connection:
                renewal = update(held_calls).values(held_at=clock(connection))
                connection.execute(renewal.where(held_calls.c.id == call))

    def _settle(self, call: str, taken: Amount) -> None:
        with self.database.write() as connection:
            take_turns(connection, "quotas")
            _charge(connection, held_calls.c.id == call, taken)


def quota_for(database: Database, settings: Settings) -> DailyQuota | None:
    """That of the settings' owner, if that is a visitor. A cancelled run pays its debts too."""
    if not (settings.is_visitor and settings.owner):
        return None
    return DailyQuota(database.unfenced(), settings, settings.owner)


def tidy(database: Database) -> None:
    """Charges the holds that have lapsed, and forgets days that are long past."""
    with database.write() as connection:
        take_turns(connection, "quotas")
        now = clock(connection)
        _charge(connection, held_calls.c.held_at < now - LAPSE)
        old = daily_use.c.day < _day(now - _KEPT)
        personal = (daily_use.c.day < _day(now)) & (daily_use.c.payer != EVERYONE)
        connection.execute(delete(daily_use).where(old | personal))


def _charge(
    connection: Connection, which: ColumnElement[bool], taken: Amount | None = None
) -> None:
    """Ends those holds. One that has ended already is not charged again."""
    new = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(daily_use)
    sums = {name: daily_use.c[name] + new.excluded[name] for name in Amount._fields}
    adding = new.on_conflict_do_update(index_elements=daily_use.primary_key, set_=sums)
    for row in connection.execute(delete(held_calls).where(which).returning(held_calls)).all():
        amount = Amount(row.tokens, row.micro_usd) if taken is None else taken
        for payer in (row.payer, EVERYONE):
            connection.execute(adding, {"day": row.day, "payer": payer, **amount._asdict()})


@once_a_glance
def _used_today(database: Database, payer: str) -> tuple[datetime, dict[str, Amount]]:
    with database.read() as connection:
        now = clock(connection)
        return now, _used(connection, _day(now), payer)


def _used(connection: Connection, day: str, payer: str) -> dict[str, Amount]:
    used = {payer: Amount(), EVERYONE: Amount()}
    query = select(daily_use).where(daily_use.c.day == day, daily_use.c.payer.in_(used))
    return used | {r.payer: Amount(r.tokens, r.micro_usd) for r in connection.execute(query)}


def _refusal(payer: str, limit: Amount, used: Amount, wanted: Amount, now: datetime) -> str:
    if used.tokens + wanted.tokens > limit.tokens:
        left, takes = f"{max(limit.tokens - used.tokens, 0):,}", f"{wanted.tokens:,} tokens"
    else:
        left = f"${max(limit.micro_usd - used.micro_usd, 0) // 10**4 / 100:.2f}"
        takes = f"${math.ceil(wanted.micro_usd / 10**4) / 100:.2f}"
    if not wanted.fits(limit):
        return (
            f"The next call may take {takes}, which is more than a day's quota of the shared "
            "model. Go on with your own API key."
        )
    hours, minutes = divmod(math.ceil((_midnight(now) - now).total_seconds() / 60), 60)
    whose = "The quota that all visitors share" if payer == EVERYONE else "Your quota"
    return (
        f"{whose} is spent for today: the next call may take {takes}, with {left} left. It "
        f"renews at midnight UTC, in {hours} h {minutes} min. Go on then, or now with your own "
        "API key."
    )


def _amount(usage: Usage) -> Amount:
    return Amount(usage.tokens, math.ceil((usage.cost_usd or 0) * _MICRO))


def _day(moment: datetime) -> str:
    return moment.date().isoformat()


def _midnight(now: datetime) -> datetime:
    return datetime.combine(now.date() + timedelta(days=1), time(), UTC)
