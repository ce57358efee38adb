"""A create-read-update-delete round for each entity, with what must be refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.report import Finding
from ...stacks.webapp.blueprint import USER
from ...stacks.webapp.names import NamedApp, NamedEntity
from ..trial import Failed, Trial
from .rows import NOBODY, Account, Row, account, admin, require_values, row_in, rows_in, samples
from .server import Reply, Unanswered, call

_NO_SUCH_ROW = 2_000_000_000
_BAD_VALUES: dict[str, object] = {
    "text": "x" * 201,
    "long_text": "x" * 20_001,
    "integer": "many",
    "number": "many",
    "money": "a lot",
    "boolean": "perhaps",
    "date": "2031-02-30",
    "datetime": "soon",
    "email": "not an address",
    "url": "javascript:void(0)",
    "phone": ["not", "text"],
    "choice": "x" * 61,  # Longer than any choice can be.
    "reference": _NO_SUCH_ROW,
}


def check_api(trial: Trial, app: NamedApp) -> None:
    admin(trial, app)  # So that the next two are ordinary people.
    owner, other = account(trial, app, "Robin Owner"), account(trial, app, "Sam Other")
    findings: list[Finding] = []
    made = {USER: owner.id}
    entities = [app.entity(entity.id) for entity in app.blueprint.creation_order()]

    @contextmanager
    def noting(entity: NamedEntity) -> Iterator[None]:
        """One entity's fault does not hide another's."""
        try:
            yield
        except Unanswered as silence:
            raise Failed(*findings, *silence.findings) from None
        except Failed as failure:
            name = entity.entity.name
            findings.extend(Finding(message=f"{name}: {f.message}") for f in failure.findings)

    if app.blueprint.sign_in:
        _signs_in(trial, owner)
    for entity in entities:
        links = [named for named in entity.fields if named.field.target]
        if any(named.field.required and named.field.target not in made for named in links):
            trial.log.append(f"{entity.entity.name}: not tried, as a row that it needs is missing")
            continue
        values = samples(entity, 1)
        values |= {n.key: made[n.field.target] for n in links if n.field.target in made}
        with noting(entity):
            reply = _send(trial, owner, "POST", entity, body=values).expect(201)
            row_id = made[entity.entity.id] = row_in(reply)["id"]
            _reads(trial, owner, entity, row_id, values, "After it was added")
            _refuses_bad_input(trial, owner, entity, row_id, values)
            if app.blueprint.sign_in:
                _refuses_others(trial, other, entity, row_id, values)
            _reads(trial, owner, entity, row_id, values, "After changes that were refused")
            _changes(trial, owner, entity, row_id, values)
            refused = "bad input and other people" if app.blueprint.sign_in else "bad input"
            trial.log.append(f"{entity.entity.name}: added, read and changed; refused {refused}")
    for entity in reversed(entities):
        if (row_id := made.get(entity.entity.id)) is not None:
            with noting(entity):
                _send(trial, owner, "DELETE", entity, row_id).expect(204)
                _send(trial, owner, "GET", entity, row_id).expect(404, "after it was deleted")
                trial.log.append(f"{entity.entity.name}: deleted")
    if findings:
        raise Failed(*findings)


def _send(
    trial: Trial,
    user: Account,
    method: str,
    entity: NamedEntity,
    row_id: int | None = None,
    body: Row | None = None,
) -> Reply:
    path = f"/api/{entity.slug}" if row_id is None else f"/api/{entity.slug}/{row_id}"
    return call(trial, method, path, body, token=user.token)


def _signs_in(trial: Trial, user: Account) -> None:
    wrong = {"email": user.email, "password": "not-the-password"}
    call(trial, "POST", "/api/auth/login", wrong).expect(401, "with a wrong password")
    call(trial, "GET", "/api/auth/me", token="made-up").expect(401, "with a made-up token")
    trial.log.append("Sign-in: refused a wrong password and a made-up token")


def _listed(trial: Trial, user: Account, entity: NamedEntity, row_id: int) -> bool:
    return any(
        row["id"] == row_id for row in rows_in(_send(trial, user, "GET", entity).expect(200))
    )


def _reads(
    trial: Trial, user: Account, entity: NamedEntity, row_id: int, values: Row, when: str
) -> None:
    row = _send(trial, user, "GET", entity, row_id).expect(200).json()
    require_values(entity, row, values, when)
    if not _listed(trial, user, entity, row_id):
        raise Failed(f"{when}, the row is not in GET /api/{entity.slug}.")


def _changes(trial: Trial, user: Account, entity: NamedEntity, row_id: int, values: Row) -> None:
    """One field alone, which must leave the others be, and then all of them."""
    changed = samples(entity, 2)
    for body in (dict(list(changed.items())[:1]), changed):
        _send(trial, user, "PATCH", entity, row_id, body).expect(200)
        _reads(trial, user, entity, row_id, values | body, "After it was changed")


def _refuses_bad_input(
    trial: Trial, user: Account, entity: NamedEntity, row_id: int, values: Row
) -> None:
    for named in entity.fields:
        key = named.key
        bad = {key: _BAD_VALUES[named.field.type]}
        _send(trial, user, "POST", entity, body=values | bad).expect(422, f"with a bad {key}")
        _send(trial, user, "PATCH", entity, row_id, bad).expect(422, f"with a bad {key}")
        if named.field.required and named.field.type != "boolean":
            without = {other: value for other, value in values.items() if other != key}
            _send(trial, user, "POST", entity, body=without).expect(422, f"with no {key}")


def _refuses_others(
    trial: Trial, other: Account, entity: NamedEntity, row_id: int, values: Row
) -> None:
    access, change = entity.entity.access, samples(entity, 2)
    private = access == "private"
    stranger, neighbour = "by someone who is not signed in", "by another user"
    _send(trial, NOBODY, "POST", entity, body=values).expect(401, stranger)
    _send(trial, NOBODY, "GET", entity).expect(200 if access == "public" else 401, stranger)
    for user, who, reading, writing in (
        (NOBODY, stranger, 200 if access == "public" else 401, 401),
        (other, neighbour, 404 if private else 200, 404 if private else 403),
    ):
        _send(trial, user, "GET", entity, row_id).expect(reading, who)
        _send(trial, user, "PATCH", entity, row_id, change).expect(writing, who)
        _send(trial, user, "DELETE", entity, row_id).expect(writing, who)
    if private and _listed(trial, other, entity, row_id):
        raise Failed(f"GET /api/{entity.slug} shows a private row to another user.")
