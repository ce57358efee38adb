"""The visitors of a hosted installation, and their API tokens."""

from sqlalchemy import bindparam, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from ..core.people import ApiToken, Person
from .database import Database
from .tables import api_tokens, now, people

_PERSON = select(*(people.c[name] for name in Person.model_fields)).filter_by(id=bindparam("id"))
_TOKENS = select(*(api_tokens.c[name] for name in ApiToken.model_fields))


def find(database: Database, person_id: str) -> Person | None:
    with database.read() as connection:
        row = connection.execute(_PERSON, {"id": person_id}).first()
    return Person(**row._mapping) if row else None


def any_known(database: Database) -> bool:
    with database.read() as connection:
        return connection.scalar(select(people.c.id).limit(1)) is not None


def add(database: Database, person: Person) -> None:
    """Two tabs may bring the same newcomer at once."""
    try:
        with database.write() as connection:
            connection.execute(insert(people).values(person.model_dump()))
    except IntegrityError:
        refresh(database, person)


def refresh(database: Database, person: Person) -> None:
    values = person.model_dump(include={"name", "email", "seen_at"})
    with database.write() as connection:
        connection.execute(update(people).filter_by(id=person.id).values(values))


def add_token(database: Database, owner: str, token: ApiToken, digest: str, most: int) -> bool:
    """False if the owner has `most` already."""
    with database.write() as connection:
        connection.execute(select(people.c.id).filter_by(id=owner).with_for_update(key_share=True))
        count = select(func.count()).where(api_tokens.c.owner == owner)
        if connection.execute(count).scalar_one() >= most:
            return False
        values = token.model_dump() | {"owner": owner, "digest": digest}
        connection.execute(insert(api_tokens).values(values))
    return True


def tokens_of(database: Database, owner: str) -> list[ApiToken]:
    """Newest first."""
    query = _TOKENS.filter_by(owner=owner).order_by(api_tokens.c.created_at.desc())
    with database.read() as connection:
        return [ApiToken(**row) for row in connection.execute(query).mappings()]


def token_with(database: Database, digest: str) -> tuple[str, ApiToken] | None:
    """With its owner."""
    query = _TOKENS.add_columns(api_tokens.c.owner).filter_by(digest=digest)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        return None
    values = dict(row._mapping)
    return values.pop("owner"), ApiToken(**values)


def note_use(database: Database, token_id: str) -> None:
    with database.write() as connection:
        connection.execute(update(api_tokens).filter_by(id=token_id).values(used_at=now()))


def remove_token(database: Database, owner: str, token_id: str) -> bool:
    own = delete(api_tokens).filter_by(id=token_id, owner=owner)
    with database.write() as connection:
        return bool(connection.execute(own).rowcount)
