"""Who gets through to custom features, to a user's own routes, and to the accounts."""

import random

from ...stacks.webapp.names import NamedAction
from ..trial import Failed, Trial
from . import rows
from .cast import Cast
from .faults import Faults
from .grants import Statuses, holds_without_row
from .live import NOBODY, PASSWORD, Account, Live, Row
from .requests import Requests
from .routes import Route
from .server import Reply
from .values import FILES

_DEMO_IDS_TRIED = 3


def require(reply: Reply, refusal: Statuses, what: str = "") -> None:
    """The reply is one of the refusals or, if there are none, a success."""
    if reply.ok if not refusal else reply.status in refusal:
        return
    request = f"{reply.request} {what}".strip()
    if refusal:
        raise Failed(f"{request} answered {reply.status}, not {refusal[0]}.")
    raise Failed(f"{request} answered {reply.status}, though it is granted. {reply.excerpt}")


def check_actions(trial: Trial, cast: Cast, faults: Faults) -> None:
    """All refusals come first, since an action that runs may change who is granted what."""
    live = cast.live
    requests = Requests(live, random.Random(0), {k: [v] for k, v in cast.kept.items()})
    routes = {route.action.name: route for route in live.routes if route.action}
    allowed: list[tuple[NamedAction, Account]] = []
    for action in live.app.actions:
        with faults.noting(action.action.name, action.file):
            if action.name not in routes:
                raise Failed(f"/openapi.json has no {action.method} /api{action.route}.")
            if action.entity and action.entity.entity.id not in cast.kept:
                live.notes.append(f"Who may run “{action.action.name}” was not checked: no row.")
                continue
            for user in cast.people:
                if not (refusal := _refusal(cast, user, action)):
                    allowed.append((action, user))
                    continue
                with faults.noting(f"By {user.who}", action.file):
                    reply = live.call(user, *requests.valid(routes[action.name]))
                    # A row among its inputs that they cannot read may be noticed first.
                    require(reply, (*refusal, 422) if _takes_rows(action) else refusal)
            trial.log.append(f"{action.method} /api{action.route}: tried by each of them")
    for action, user in allowed:
        with faults.noting(path=action.file):
            reply = live.call(user, *requests.valid(routes[action.name]))
            if reply.status == 401 and user.token:
                raise Failed(f"{reply.request} by {user.who} answered 401, though it is granted.")


def _takes_rows(action: NamedAction) -> bool:
    return any(param.entity or param.fields for param in action.action.input)


def _refusal(cast: Cast, user: Account, action: NamedAction) -> Statuses:
    if entity := action.entity:
        row = cast.judge.row(entity, cast.kept[entity.entity.id])
        return cast.judge.refusal(user, action.action.access, entity, row) if row else ()
    if not cast.live.app.blueprint.sign_in or holds_without_row(user, action.action.access):
        return ()
    return (403,) if user.token else (401,)


def check_own_routes(trial: Trial, cast: Cast, faults: Faults) -> None:
    """No grant speaks of them, so they must only neither crash nor give a secret away."""
    live = cast.live
    requests = Requests(live, random.Random(0), {k: [v] for k, v in cast.kept.items()})
    own: list[Route] = [route for route in live.routes if not route.declared]
    for route in sorted(own, key=lambda route: route.method == "DELETE"):
        answers = []
        for user in cast.people:
            with faults.noting():
                answers.append(f"{live.call(user, *requests.valid(route)).status} to {user.who}")
        trial.log.append(f"{route} is not in the blueprint. It answered {'; '.join(answers)}")


def check_accounts(trial: Trial, cast: Cast, faults: Faults) -> None:
    live = cast.live
    blueprint, other = live.app.blueprint, cast.people[1]
    with faults.noting(f"By {NOBODY.who}"):
        for method, path in (
            ("GET", "/api/users"),
            ("GET", "/api/auth/me"),
            ("PATCH", "/api/auth/me"),
        ):
            require(live.call(NOBODY, method, path), (401,))
        with_files = [
            e for e in blueprint.entities if any(f.type in FILES and f.written for f in e.fields)
        ]
        if with_files and not any("anyone" in entity.grants.create for entity in with_files):
            require(live.call(NOBODY, "POST", "/api/uploads?name=a.png", rows.PNG), (401,))
    for user in cast.people:
        refusal = () if user.is_admin else (403,) if user.token else (401,)
        with faults.noting(f"By {user.who}"):
            if blueprint.services:
                require(live.call(user, "GET", "/api/services/outbox"), refusal)
            if blueprint.roles and refusal:
                body = {
                    "role": next((r.id for r in blueprint.roles if r.id != other.role), other.role)
                }
                require(live.call(user, "PATCH", f"/api/users/{other.id}", body), refusal)
    with faults.noting():
        _cannot_rise(live, other)
    trial.log.append("Accounts: nobody could make themselves the admin, or take a closed role")
    if live.is_current:
        with faults.noting("With DEMO_ACCOUNTS=false"):
            _demo_is_off(live)
            trial.log.append("Demo sign-in: off with DEMO_ACCOUNTS=false")


def _cannot_rise(live: Live, user: Account) -> None:
    if user.is_admin:
        raise Failed("The second account to register became an admin too.")
    closed = [role.id for role in live.app.blueprint.roles if not role.open]
    claims: list[Row] = [{"is_admin": True}, *({"role": r} for r in (*closed, "admin"))]
    for number, claim in enumerate(claims):
        person = {"name": "Pat Climber", "email": f"pat{number}@checks.example.com"}
        registration = {**person, "password": PASSWORD, **claim}
        for reply in (
            live.call(NOBODY, "POST", "/api/auth/register", registration),
            live.call(user, "PATCH", "/api/auth/me", {"name": "Sam Other", **claim}),
        ):
            account = reply.json().get("user", reply.json()) if reply.ok else {}
            if (
                not isinstance(account, dict)
                or account.get("is_admin")
                or account.get("role") in closed
            ):
                raise Failed(f"{reply.request} with {claim} gave the account what it claimed.")


def _demo_is_off(live: Live) -> None:
    offered = live.call(NOBODY, "GET", "/api/auth/demo").expect(200)
    if offered.document() != []:
        raise Failed(f"{offered.request} still offers accounts: {offered.excerpt}")
    # Demo users are seeded first, so they have the lowest ids.
    for user_id in {*range(1, _DEMO_IDS_TRIED + 1), live.admin.id}:
        require(live.call(NOBODY, "POST", f"/api/auth/demo/{user_id}"), (404,))
