"""Which back end and database an app gets, from what the user chose and what the brief names."""

from pydantic import ValidationError

from ...core.brief import Backend, Database
from ...core.errors import InputError
from ...core.frozen import Frozen
from ...core.wording import BACKEND_NAMES, DATABASE_NAMES

PAIRS: tuple[tuple[Backend, Database], ...] = (
    ("fastapi", "sqlite"),
    ("fastapi", "postgres"),
    ("express", "postgres"),
)
"""Of those that fit a wish, the first is taken."""


class Wish(Frozen):
    backend: Backend | None = None
    database: Database | None = None


class Stack(Frozen):
    backend: Backend = "fastapi"
    database: Database = "sqlite"

    def __str__(self) -> str:
        return f"{BACKEND_NAMES[self.backend]}, React and {DATABASE_NAMES[self.database]}"


def stack_in(blueprint: bytes) -> Stack | None:
    """Without the cost of reading the rest. None if an edit has left it unreadable."""
    try:
        return Stack.model_validate_json(blueprint, extra="ignore")
    except ValidationError:
        return None


def settled(chosen: Wish, *others: Wish) -> Stack:
    """`chosen` holds, or raises `InputError`. Later wishes yield, a database before a back end."""
    pairs = _fitting(PAIRS, chosen)
    if not pairs and chosen.backend and chosen.database:
        usable = " or ".join(db for backend, db in PAIRS if backend == chosen.backend)
        raise InputError(
            f"{BACKEND_NAMES[chosen.backend]} cannot be built on "
            f"{DATABASE_NAMES[chosen.database]}. Choose the database {usable}, or leave it out."
        )
    for wish in others:
        for part in (Wish(backend=wish.backend), Wish(database=wish.database)):
            pairs = _fitting(pairs, part) or pairs
    return Stack(backend=pairs[0][0], database=pairs[0][1])


def unmet(wish: Wish, stack: Stack) -> str:
    """The names of what was wished for, and is not in the stack."""
    names = []
    if wish.backend and wish.backend != stack.backend:
        names.append(BACKEND_NAMES[wish.backend])
    if wish.database and wish.database != stack.database:
        names.append(DATABASE_NAMES[wish.database])
    return " and ".join(names)


def _fitting(
    pairs: tuple[tuple[Backend, Database], ...], wish: Wish
) -> tuple[tuple[Backend, Database], ...]:
    return tuple(
        (backend, database)
        for backend, database in pairs
        if wish.backend in (None, backend) and wish.database in (None, database)
    )
