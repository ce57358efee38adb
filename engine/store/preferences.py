"""What an owner has chosen for all projects. Never a key."""

from sqlalchemy import delete, insert, select

from ..core.text import storable
from .database import Database
from .tables import preferences


def get(database: Database, owner: str, name: str) -> str:
    """Empty if it was never set."""
    query = select(preferences.c.value).where(
        preferences.c.owner == owner, preferences.c.name == name
    )
    with database.read() as connection:
        return connection.scalar(query) or ""


def put(database: Database, owner: str, name: str, value: str) -> None:
    with database.write() as connection:
        connection.execute(
            delete(preferences).where(preferences.c.owner == owner, preferences.c.name == name)
        )
        connection.execute(
            insert(preferences).values(owner=owner, name=name, value=storable(value))
        )
