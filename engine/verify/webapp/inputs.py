"""Sends valid, boundary and wrong input to every route. None may crash it or give a secret away."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...stacks.webapp.blueprint import USER
from ..trial import Trial
from . import rows
from .faults import Faults
from .grants import holds_without_row
from .live import NOBODY, Account, Live
from .requests import Request, Requests
from .routes import Route

_SEED = 1
_ROWS_TRIED = 5
_ODD_FOR_CUSTOM = 60
_ODD_FOR_FRAME = 10
_ENOUGH_CRASHES = 6
"""On one route. Each costs a traceback, and by then they repeat."""


def check_inputs(trial: Trial, live: Live) -> None:
    run = _Run(live, Faults(), random.Random(_SEED))
    with run.faults.noting():
        run.everything()
    for route in live.routes:
        answers = run.answers.get(str(route), Counter())
        if route.action or not route.declared:
            own = "" if route.declared else ", which is not in the blueprint,"
            tally = ", ".join(f"{status} ({n} times)" for status, n in sorted(answers.items()))
            trial.log.append(f"{route}{own} answered {tally}")
        if route.action and not any(status in range(200, 300) for status in answers):
            live.notes.append(
                f"“{route.action.action.name}” refused all made-up input, so only its own tests "
                "show that it can succeed."
            )
    sent = sum(answers.total() for answers in run.answers.values())
    trial.log.append(f"Sent {sent} requests to {len(run.answers)} routes")
    for finding in live.leaks.findings():
        run.faults.add(finding)
    run.faults.conclude()


@dataclass
class _Run:
    live: Live
    faults: Faults
    chance: random.Random
    answers: dict[str, Counter[int]] = field(default_factory=dict)

    def everything(self) -> None:
        """From the gentlest to the roughest, since each step leaves rows for the next."""
        live = self.live
        people = [*(user for user in live.demo_accounts if not user.is_admin), live.admin]
        custom = [route for route in live.routes if route.action or not route.declared]
        features = [route for route in custom if route.method != "DELETE"]
        standard = [route for route in live.routes if route.declared and not route.action]
        order = {entity.slug: place for place, entity in enumerate(rows.in_order(live.app))}
        standard.sort(key=lambda route: order[route.entity.slug] if route.entity else len(order))
        # Twice, so that each feature also meets what the others have done.
        self._as_meant(features * 2, people)
        for methods in (("POST", "PATCH"), ("GET",)):
            pools = {user: self._requests(user) for user in dict.fromkeys([people[0], live.admin])}
            for route in standard:
                if route.entity and route.method in methods:
                    self._batter(route, pools)
        self._as_meant(features, people)
        pools = {user: self._requests(user) for user in people}
        for route in features:
            self._batter(route, pools)
        deleting = [r for r in (*custom, *reversed(standard)) if r.method == "DELETE"]
        for route in (*deleting, *(r for r in standard if not r.entity and r.method != "DELETE")):
            # Signing out would end the session that the other requests need.
            anonymous = {NOBODY: pools[live.admin]} if route.shape.endswith("/logout") else None
            self._batter(route, anonymous or {live.admin: pools[live.admin]})

    def _requests(self, user: Account) -> Requests:
        """About the oldest and the newest rows that this account reads."""
        ids = {USER: [account.id for account in (*self.live.demo_accounts, user) if account.token]}
        for entity in self.live.app.entities:
            with self.faults.noting():
                page = self.live.call(user, "GET", f"{rows.address(entity)}?page_size=40")
                found = [row["id"] for row in rows.rows_in(page)] if page.ok else []
                ids[entity.entity.id] = list(dict.fromkeys(found[-2:] + found[:_ROWS_TRIED]))
        return Requests(self.live, self.chance, ids)

    def _as_meant(self, routes: list[Route], people: list[Account]) -> None:
        for user in dict.fromkeys([*people, NOBODY]) if routes else ():
            requests = self._requests(user)
            for route in (route for route in routes if self._may_run(user, route)):
                ids = requests.ids.get(route.entity.entity.id) if route.entity else None
                targets: list[int | None] = [*ids] if ids else [None, None]
                valid = (requests.valid(route, i, least=n % 2 == 0) for n, i in enumerate(targets))
                self._send(user, route, valid)

    def _may_run(self, user: Account, route: Route) -> bool:
        if not (route.action and self.live.app.blueprint.sign_in):
            return True
        grants = route.action.action.access
        by_row = any(grant == "creator" or grant.startswith("via:") for grant in grants)
        return holds_without_row(user, grants) or (by_row and bool(user.token))

    def _batter(self, route: Route, pools: dict[Account, Requests]) -> None:
        """Odd input is shared out among those who may use the route."""
        live, entity = self.live, route.entity
        ruled = entity and route.method != "GET" and live.file_of(route.method, route.path)
        most = _ODD_FOR_CUSTOM if route.action or ruled or not route.declared else _ODD_FOR_FRAME
        people = [user for user in pools if self._may_run(user, route)]
        for user in people:
            requests = pools[user]
            with self.faults.noting():
                valid = [requests.valid(route, least=least) for least in (True, False)]
                takes_odd = route.action or user is people[-1]
                odd = requests.odd(route, most // (len(people) if route.action else 1))
                self._send(user, route, [*(odd if takes_odd else ()), *valid[::-1]])

    def _send(self, user: Account, route: Route, requests: Iterable[Request]) -> None:
        answers = self.answers.setdefault(str(route), Counter())
        for request in requests:
            if answers[500] >= _ENOUGH_CRASHES:
                return
            status = 500
            with self.faults.noting():
                status = self.live.call(user, *request).status
            answers[status] += 1
