"""What the blueprint's grants allow, worked out with none of the app's code."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...stacks.webapp.blueprint.grants import hops_of
from ...stacks.webapp.names import NamedEntity
from .live import Account, Live, Row
from .rows import address

Statuses = tuple[int, ...]
"""The answers that a request may be refused with, the likeliest first. Empty if it is allowed."""


def holds_without_row(user: Account, grants: Iterable[str]) -> bool:
    own = {"anyone", *(("signed_in", f"role:{user.role}") if user.token else ())}
    return user.is_admin or not own.isdisjoint(grants)


@dataclass
class Judge:
    live: Live
    creators: dict[tuple[str, int], int] = field(default_factory=dict)
    """Of the rows that the check added, since an anonymous entity's replies do not say."""
    _rows: dict[tuple[str, int], Row] = field(default_factory=dict)

    def row(self, entity: NamedEntity, row_id: int) -> Row:
        """As the admin reads it. Empty if it is gone."""
        key = (entity.entity.id, row_id)
        if key not in self._rows:
            reply = self.live.call(self.live.admin, "GET", address(entity, row_id))
            self._rows[key] = reply.json() if reply.expect((200, 404)).ok else {}
        return self._rows[key]

    def learn(self, entity: NamedEntity, rows: Iterable[Row]) -> None:
        self._rows |= {(entity.entity.id, row["id"]): row for row in rows}

    def changed(self, entity: NamedEntity, row_id: int) -> None:
        """A rule may have changed any other row too."""
        self._rows.pop((entity.entity.id, row_id), None)
        if self.live.has_any_rule:
            self.forget()

    def forget(self) -> None:
        self._rows.clear()

    def holds(self, user: Account, grants: Iterable[str], entity: NamedEntity, row: Row) -> bool:
        if not self.live.app.blueprint.sign_in or holds_without_row(user, grants):
            return True
        return bool(user.token) and any(user.id in self._people(g, entity, row) for g in grants)

    def reads(self, user: Account, entity: NamedEntity, row: Row) -> bool:
        return self.holds(user, entity.entity.grants.read, entity, row)

    def refusal(
        self, user: Account, grants: Iterable[str], entity: NamedEntity, row: Row
    ) -> Statuses:
        """Of something done to a row, which one must also be able to read."""
        reads, granted = self.reads(user, entity, row), self.holds(user, grants, entity, row)
        if reads and granted:
            return ()
        if not user.token:
            return (401, 404) if granted else (401,)
        return (403,) if reads else (404,)

    def refusal_to_add(self, user: Account, entity: NamedEntity, values: Row) -> Statuses:
        granted = self.holds(
            user, entity.entity.grants.create, entity, new_row(user, entity, values)
        )
        hidden = self.hidden(user, entity, values)
        if not granted:
            return (401,) if not user.token else (403, 422) if hidden else (403,)
        # A stranger has no account to stand for `me`.
        needs_me = any(f.target and f.default and f.required for f in entity.entity.fields)
        return (422, 403, 401) if hidden or (needs_me and not user.token) else ()

    def hidden(self, user: Account, entity: NamedEntity, values: Row) -> set[str]:
        """The keys that refer to something which this account cannot read."""

        def reads(target: str, row_id: int) -> bool:
            if target not in self.live.app.blueprint.by_id:
                return bool(user.token)
            other = self.live.app.entity(target)
            return self.reads(user, other, self.row(other, row_id))

        return {
            named.key
            for named in entity.written
            if (target := named.field.target)
            and not all(reads(target, row_id) for row_id in _ids(values.get(named.key)))
        }

    def is_certain(self, entity: NamedEntity) -> bool:
        """False if reading hangs on the creator of an anonymous row that custom code may add."""
        if not (self.live.app.blueprint.sign_in and self.live.has_any_rule):
            return True
        by_id = self.live.app.blueprint.by_id
        ends = [
            hops[-1]
            for g in entity.entity.grants.read
            if (hops := hops_of(g, entity.entity, by_id))
        ]
        return not any(owner.anonymous and not step for owner, step in ends)

    def _people(self, grant: str, entity: NamedEntity, row: Row) -> list[int]:
        app = self.live.app
        for owner, step in hops_of(grant, entity.entity, app.blueprint.by_id):
            if step is None:
                known = self.creators.get((owner.id, row.get("id", 0)))
                return _ids(known or (row.get("created_by") or {}).get("id"))
            ids = _ids(row.get(app.entity(owner.id).field(step.id).key))
            if step.target not in app.blueprint.by_id or not ids:
                return ids
            row = self.row(app.entity(str(step.target)), ids[0])
        return []


def new_row(user: Account, entity: NamedEntity, values: Row) -> Row:
    """What grants are tried on when `values` are sent."""
    mine = {n.key: user.id for n in entity.written if n.field.target and n.field.default}
    return {"created_by": {"id": user.id}, **mine, **values}


def _ids(value: object) -> list[int]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, int)]
