"""The demo accounts. Each role has some, and the admin comes last."""

from collections.abc import Sequence
from functools import cache
from random import Random

from ..blueprint import USER
from ..names import NamedApp, snake
from .examples import Values

FIRST = 1
"""The account that a visitor tries first, and which should find the app lived in."""
_FEWEST = 5


def accounts(app: NamedApp, names: Sequence[str] = ()) -> list[Values]:
    """The roles go round, as the database role's guide tells its reader."""
    if not app.blueprint.sign_in:
        return []
    roles = [role.id for role in app.blueprint.roles]
    count = max(_FEWEST, 2 * len(roles))
    spare = people(USER, count + 1)
    given: list[Values] = [
        {
            "id": number + 1,
            "name": name,
            "role": roles[number % len(roles)] if roles and number < count else None,
            "is_admin": number == count,
        }
        for number, name in enumerate([*names[: count + 1], *spare[len(names) :]])
    ]
    return whole(app, given)


def whole(app: NamedApp, given: Sequence[Values]) -> list[Values]:
    """These accounts, with addresses, and with whichever role or admin they lack."""
    roles = app.blueprint.roles
    usual = next((role.id for role in roles if role.open), None)
    admin = next((user["id"] for user in given if user.get("is_admin")), None)
    users = [
        {**user, "role": user.get("role") or usual, "is_admin": user["id"] == admin}
        for user in given
    ]
    held = {user["role"] for user in users if not user["is_admin"]}
    wanted: list[str | None] = [role.id for role in roles] or [None]
    lacking: list[Values] = [
        {"role": role, "is_admin": False} for role in wanted if role not in held
    ]
    if admin is None:
        lacking.append({"role": usual, "is_admin": True})
    last = max((int(str(user["id"])) for user in users), default=0)
    for number, name in enumerate(people("more users", len(lacking))):
        users.append({"id": last + number + 1, "name": name, **lacking[number]})
    handles: set[str] = set()
    return [_stored(user, handles, has_roles=bool(roles)) for user in users]


def _stored(user: Values, handles: set[str], *, has_roles: bool) -> Values:
    handle = snake(str(user["name"]), "user").replace("_", ".")
    while handle in handles:
        handle += str(user["id"])
    handles.add(handle)
    # A domain of their own leaves name@example.com free for whoever tries the app.
    stored: Values = {"id": user["id"], "name": user["name"], "email": f"{handle}@demo.example.com"}
    if has_roles:
        stored["role"] = user["role"]
    return stored | {"is_admin": user["is_admin"], "created_at": "today-60 09:00"}


def people(seed: str, count: int) -> list[str]:
    random, (firsts, lasts) = Random(seed), _common_names()
    pairs = zip(random.sample(firsts, count), random.sample(lasts, count), strict=True)
    return [f"{first} {last}" for first, last in pairs]


@cache
def _common_names() -> tuple[list[str], list[str]]:
    from faker.providers.person.en_US import Provider  # Slow to import.

    return list(Provider.first_names), list(Provider.last_names)
