"""Accounts and rows for the checks, made through the app's own API."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...stacks.webapp.blueprint import USER, Field
from ...stacks.webapp.names import NamedApp, NamedEntity
from ..trial import Failed, Trial
from .server import Reply, call

Row = dict[str, Any]
PASSWORD = "only-for-the-checks"


@dataclass(frozen=True)
class Account:
    id: int = 0
    email: str = ""
    token: str | None = None


NOBODY = Account()


def account(trial: Trial, app: NamedApp, name: str) -> Account:
    """Signs in as `name`, registering first if need be. The first to register is the admin."""
    if not app.blueprint.sign_in:
        return NOBODY
    email = f"{name.lower().replace(' ', '.')}@checks.example.com"
    login = {"email": email, "password": PASSWORD}
    reply = call(trial, "POST", "/api/auth/register", {"name": name, **login})
    if reply.status != 201:
        again = call(trial, "POST", "/api/auth/login", login)
        reply = again if again.status == 200 else reply.expect(201)
    session = reply.json()
    token, user = session.get("token"), session.get("user")
    if not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token) and _is_row(user)):
        raise Failed(f"{reply.request} did not answer with a token and a user.")
    return Account(session["user"]["id"], email, token)


def admin(trial: Trial, app: NamedApp) -> Account:
    """Every check asks for this one first. Its name shows in the screenshots."""
    return account(trial, app, "Alex Morgan")


def sample(field: Field, variant: int) -> object:
    """A valid value for any field but a reference. Variants 1 and 2 differ where they can."""
    if field.type == "choice":
        return field.choices[-variant % len(field.choices)]
    return {
        "text": f"Check {variant} <b>&amp;</b> 'é' \"名\"",
        "long_text": f"Check {variant}, line one.\nLine two: 100% {{plain}} text.",
        "integer": 2 + variant,
        "number": 2.25 + variant,
        "money": f"1{variant}.50",
        "boolean": variant == 1,
        "date": f"2031-0{variant}-15",
        "datetime": f"2031-0{variant}-15T09:30:00Z",
        "email": f"check{variant}@example.com",
        "url": f"https://example.com/check/{variant}",
        "phone": f"+1 202 555 010{variant}",
    }[field.type]


def samples(entity: NamedEntity, variant: int) -> Row:
    plain = (named for named in entity.fields if named.field.type != "reference")
    return {named.key: sample(named.field, variant) for named in plain}


def require_values(entity: NamedEntity, row: Row, wanted: Row, where: str) -> None:
    types = {named.key: named.field.type for named in entity.fields}
    for key, value in wanted.items():
        found = row.get(key)
        if not (_same_moment(found, value) if types[key] == "datetime" else found == value):
            raise Failed(f"{where}, {key} is {found!r} where {value!r} was saved.")


def _same_moment(one: object, other: object) -> bool:
    try:
        return datetime.fromisoformat(str(one)) == datetime.fromisoformat(str(other))
    except ValueError:
        return False


def _is_row(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("id"), int)


def row_in(reply: Reply) -> Row:
    if not _is_row(row := reply.json()):
        raise Failed(f"{reply.request} answered with a row that has no id.")
    return row


def rows_in(reply: Reply) -> list[Row]:
    items = reply.json().get("items")
    if not isinstance(items, list) or not all(map(_is_row, items)):
        raise Failed(f"{reply.request} did not answer with a page of rows.")
    return items


def some_row(trial: Trial, app: NamedApp, entity: NamedEntity, user: Account) -> Row:
    """The fullest of the newest rows, or a new one where the app has no demo data."""
    path = f"/api/{entity.slug}"
    if rows := rows_in(call(trial, "GET", path, token=user.token).expect(200)):
        return max(rows, key=lambda row: sum(value is not None for value in row.values()))
    values = samples(entity, 2)
    for named in entity.fields:
        if named.field.required and (target := named.field.target):
            made = (
                user.id if target == USER else some_row(trial, app, app.entity(target), user)["id"]
            )
            values[named.key] = made
    return row_in(call(trial, "POST", path, values, token=user.token).expect(201))
