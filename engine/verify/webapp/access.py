"""Tries every route as every kind of person, against what the blueprint's grants say."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from ...stacks.webapp.blueprint import Field, Transition
from ...stacks.webapp.names import NamedEntity, NamedField
from ..trial import Trial
from . import rows
from .cast import Cast, gather
from .faults import Faults
from .gates import check_accounts, check_actions, check_own_routes, require
from .grants import Statuses, new_row
from .live import Account, Live, Row
from .rows import Refused, address
from .server import Reply
from .sight import check_sight
from .values import DATES, FILES, other_value, same

_MOST_MOVES = 6


def check_access(trial: Trial, live: Live) -> None:
    """`live` is a server of its own, with demo sign-in turned off."""
    faults, cast = Faults(), gather(live)
    trial.log.append(f"Played by: {'; '.join(user.who for user in cast.people)}")
    for entity in rows.in_order(live.app):
        name, untried = entity.entity.name, ""
        with faults.noting(name):
            if rows.lacks_a_link(entity, cast.values(live.admin, entity)):
                untried = "a row that it must refer to could not be added"
            else:
                untried = _Writes(cast, entity, faults).run()
            trial.log.append(f"{name}: {untried or 'tried adding, changing and deleting'}")
        if untried:
            live.notes.append(f"Access to {entity.entity.plural} was partly checked: {untried}.")
    check_sight(trial, cast, faults)
    check_actions(trial, cast, faults)
    if live.app.blueprint.sign_in:
        check_accounts(trial, cast, faults)
    check_own_routes(trial, cast, faults)  # Last, as nothing says what they may undo.
    faults.conclude()


@dataclass(frozen=True)
class _Writes:
    """One row at a time, so that no two of them repeat what must be unique."""

    cast: Cast
    entity: NamedEntity
    faults: Faults

    def run(self) -> str:
        """What was left untried, if anything."""
        cast, entity, untried = self.cast, self.entity, ""
        for user in cast.people:
            self._adds(user)
        try:
            self._deletes()
            for named in entity.written:
                guarded = [m for m in named.field.transitions if m.by is not None]
                if named.field.set_by is not None:
                    guarded += named.field.transitions[:1]
                for move in list(dict.fromkeys(guarded))[:_MOST_MOVES]:
                    self._moves(named, move)
            row_id = cast.make(entity)
        except Refused as refusal:
            untried = f"every made-up row was refused ({refusal})"
            if not (existing := rows.listed(cast.live, cast.live.admin, entity, 1)):
                return untried
            row_id = existing[0]["id"]
            self._refuses_deleting(row_id)
        cast.kept[entity.entity.id] = row_id
        for user in cast.people:
            self._changes(user, row_id)
        return untried

    def _try(
        self,
        user: Account,
        method: str,
        row_id: int | None,
        body: Row | None,
        refusal: Statuses,
        what: str = "",
    ) -> bool:
        """Whether it was done."""
        live, entity = self.cast.live, self.entity
        with self.faults.noting(f"By {user.who}"):
            reply = live.call(user, method, address(entity, row_id), body)
            if reply.ok and row_id:
                self.cast.judge.changed(entity, row_id)
            if reply.ok and method == "POST":
                self.cast.remove(entity, rows.row_in(reply)["id"])
            with self.faults.noting(f"By {user.who}"):
                if refusal or not self._is_excused(method, reply):
                    require(reply, refusal, what)
            return reply.ok
        return False

    def _is_excused(self, method: str, reply: Reply) -> bool:
        live = self.cast.live
        if method != "DELETE":
            return rows.may_refuse(live, self.entity, reply)
        ruled = reply.status in rows.REFUSALS and live.has_rule(self.entity, deleting=True)
        return ruled or (reply.status == 409 and live.has_any_rule)

    def _adds(self, user: Account) -> None:
        cast, entity = self.cast, self.entity
        values = cast.values(user, entity)
        refusal = cast.judge.refusal_to_add(user, entity, values)
        if not self._try(user, "POST", None, values, refusal) or refusal:
            return
        for named in entity.written:
            field = named.field
            if field.transitions and user.token and not user.is_admin:
                later = next(choice for choice in field.choices if choice != field.start)
                what = f"with {named.key} past its start"
                self._try(user, "POST", None, values | {named.key: later}, (422, 403), what)
            elif not field.transitions and (barred := self._barred(user, field, values, new=True)):
                usual = (
                    field.default == "true" if field.type == "boolean" else field.default or None
                )
                for body in self._another(
                    user, named, user.id if field.target and usual else usual
                ):
                    self._try(user, "POST", None, values | body, barred, f"with {named.key} set")

    def _barred(self, user: Account, field: Field, row: Row, *, new: bool = False) -> Statuses:
        if field.set_by is None:
            return ()
        if not self.cast.live.app.blueprint.sign_in:
            return () if field.set_by else (403, 422)
        row = new_row(user, self.entity, row) if new else row
        if self.cast.judge.holds(user, field.set_by, self.entity, row):
            return ()
        return (403,) if user.token else (403, 401)

    def _another(self, user: Account, named: NamedField, current: object) -> list[Row]:
        """A body that changes this field, if there is one."""
        field, live = named.field, self.cast.live
        if field.target or field.type in FILES:
            if current and (named.nullable or field.type == "references"):
                return [{named.key: [] if field.type == "references" else None}]
            ids = {**self.cast.kept, "user": live.admin.id}
            value = (
                rows.links(self.entity, ids).get(named.key) if field.target else rows.upload(live)
            )
            hidden = self.cast.judge.hidden(user, self.entity, {named.key: value})
            return [] if hidden or value in (None, current, [current]) else [{named.key: value}]
        value = other_value(field, current, next(live.serial))
        return [] if same(field, current, value) else [{named.key: value}]

    def _changes(self, user: Account, row_id: int) -> None:
        judge, entity = self.cast.judge, self.entity
        if not (row := judge.row(entity, row_id)):
            return
        refusal = judge.refusal(user, entity.entity.grants.update, entity, row)
        plain = [
            named
            for named in entity.written
            if not (named.field.target or named.field.transitions or named.field.type in FILES)
            if not (named.field.type in DATES and entity.entity.view("calendar"))
        ]
        free = [named for named in plain if named.field.set_by is None]
        bodies = [body for n in free[:1] for body in self._another(user, n, row.get(n.key))]
        self._try(user, "PATCH", row_id, next(iter(bodies), {}), refusal)
        for named in () if refusal else entity.written:
            if named.field.set_by is None or named.field.transitions:
                continue
            row = judge.row(entity, row_id)
            barred = self._barred(user, named.field, row)
            # What only custom code sets would mean nothing to it once the admin had made it up.
            if barred or (named in plain and named.field.set_by):
                for body in self._another(user, named, row.get(named.key)):
                    self._try(user, "PATCH", row_id, body, barred, f"with a new {named.key}")

    def _refuses_deleting(self, row_id: int) -> list[Account]:
        """Gives those who may. Empty if someone who may not has deleted it."""
        judge, entity = self.cast.judge, self.entity
        row, allowed = judge.row(entity, row_id), []
        for user in self.cast.people:
            if not (refusal := judge.refusal(user, entity.entity.grants.delete, entity, row)):
                allowed.append(user)
            elif self._try(user, "DELETE", row_id, None, refusal):
                return []
        return allowed

    def _deletes(self) -> None:
        cast, entity = self.cast, self.entity
        row_id = cast.make(entity)
        for number, user in enumerate(self._refuses_deleting(row_id)):
            row_id = cast.make(entity) if number else row_id
            row = cast.judge.row(entity, row_id)
            refusal = cast.judge.refusal(user, entity.entity.grants.delete, entity, row)
            if not self._try(user, "DELETE", row_id, None, refusal):
                cast.remove(entity, row_id)

    def _moves(self, named: NamedField, move: Transition) -> None:
        cast, entity, row_id = self.cast, self.entity, None
        what = f"with {named.key} from {move.source} to {move.target}"
        if not cast.live.app.blueprint.sign_in and (
            move.by == () or move.source != named.field.start
        ):
            return
        for user in cast.people:
            if not (row_id := row_id or self._row_at(named, move.source)):
                return
            row = cast.judge.row(entity, row_id)
            refusal = cast.judge.refusal(user, entity.entity.grants.update, entity, row)
            refusal = refusal or self._barred(user, named.field, row)
            if not (refusal or move.by is None or cast.judge.holds(user, move.by, entity, row)):
                refusal = (403,) if user.token else (403, 401)
            if self._try(user, "PATCH", row_id, {named.key: move.target}, refusal, what):
                cast.remove(entity, row_id)
                row_id = None
        if row_id:
            cast.remove(entity, row_id)

    def _row_at(self, named: NamedField, state: str) -> int | None:
        """A new row, which the admin has moved there."""
        cast, entity = self.cast, self.entity
        row_id = cast.make(entity)
        for stop in _way(named.field, state):
            cast.live.call(cast.live.admin, "PATCH", address(entity, row_id), {named.key: stop})
            cast.judge.changed(entity, row_id)
        if cast.judge.row(entity, row_id).get(named.key) == state:
            return row_id
        cast.remove(entity, row_id)
        cast.live.notes.append(
            f"Who may move a row of {entity.entity.plural} on from {state} was not checked, as "
            "none could be brought there."
        )
        return None


def _way(field: Field, state: str) -> tuple[str, ...]:
    """The shortest run of moves from its start. Empty if there is none."""
    ways: dict[str, tuple[str, ...]] = {field.start: ()}
    waiting = deque([field.start])
    with suppress(IndexError):
        while state not in ways:
            source = waiting.popleft()
            for move in field.transitions:
                if move.source == source and move.target not in ways:
                    ways[move.target] = (*ways[source], move.target)
                    waiting.append(move.target)
    return ways.get(state, ())
