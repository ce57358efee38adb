"""Fix patterns. They hold pieces of a project's code, so each owner has only their own."""

from collections.abc import Iterable

from sqlalchemy import delete, select
from sqlalchemy.dialects import postgresql, sqlite

from ..core.records import FixPattern
from ..core.text import storable
from .database import Database
from .tables import fix_patterns, now

_KEPT = 500


def learn(database: Database, owner: str, patterns: Iterable[FixPattern]) -> None:
    """The newest cure of a finding replaces an older one, and the oldest patterns are forgotten."""
    own = fix_patterns.c.owner == owner
    with database.write() as connection:
        dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
        for pattern in patterns:
            news = {"cure": storable(pattern.cure), "learned_at": now()}
            connection.execute(
                dialect.insert(fix_patterns)
                .values(owner=owner, finding=storable(pattern.finding), **news)
                .on_conflict_do_update(index_elements=["owner", "finding"], set_=news)
            )
        newest = select(fix_patterns.c.finding).where(own).limit(_KEPT)
        newest = newest.order_by(fix_patterns.c.learned_at.desc())
        connection.execute(delete(fix_patterns).where(own, fix_patterns.c.finding.not_in(newest)))


def recall(database: Database, owner: str, findings: Iterable[str]) -> list[FixPattern]:
    wanted = fix_patterns.c.finding.in_([storable(finding) for finding in findings])
    query = select(fix_patterns.c.finding, fix_patterns.c.cure).order_by(fix_patterns.c.finding)
    with database.read() as connection:
        rows = connection.execute(query.where(fix_patterns.c.owner == owner, wanted))
        return [FixPattern(**row) for row in rows.mappings()]
