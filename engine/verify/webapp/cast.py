"""The people whom the access check plays, and the rows that they add."""

from dataclasses import dataclass, field, replace

from ...stacks.webapp.blueprint import USER
from ...stacks.webapp.blueprint.grants import hops_of
from ...stacks.webapp.names import NamedEntity
from . import rows
from .grants import Judge
from .live import NOBODY, Account, Live, Row


@dataclass
class Cast:
    live: Live
    judge: Judge
    people: list[Account]
    """The admin comes last."""
    makers: list[Account]
    """Who adds a row: the first of these who may."""
    members: list[Account]
    """The first is put into each field that holds one account, and all into those for several."""
    kept: dict[str, int] = field(default_factory=dict)
    """A row of each entity, which later rows refer to."""

    def values(self, user: Account, entity: NamedEntity) -> Row:
        """A valid row from this account, without optional references that it cannot read."""
        values = rows.made_up(self.live, entity) | rows.links(entity, self.kept)
        values = rows.unrestricted(entity, values | self._memberships(entity))
        optional = {named.key for named in entity.written if not rows.must_send(named)}
        hidden = self.judge.hidden(user, entity, values) & optional
        return {key: value for key, value in values.items() if key not in hidden}

    def make(self, entity: NamedEntity) -> int:
        """Raises `Refused` if a rule does not let it."""
        live = self.live
        for maker in self.makers:
            # The role is only lent, so that being the creator is tried apart from it.
            for role in dict.fromkeys(
                [maker.role, *(role.id for role in live.app.blueprint.roles)]
            ):
                acting = replace(maker, role=role)
                values = self.values(acting, entity)
                if not self.judge.refusal_to_add(acting, entity, values):
                    return self._add(maker, role, entity, values)
        return self._add(live.admin, live.admin.role, entity, self.values(live.admin, entity))

    def remove(self, entity: NamedEntity, row_id: int) -> None:
        self.live.call(self.live.admin, "DELETE", rows.address(entity, row_id))
        self.judge.changed(entity, row_id)

    def _add(self, maker: Account, role: str | None, entity: NamedEntity, values: Row) -> int:
        acting = self.live.with_role(maker, role)
        try:
            sent, row = rows.add(self.live, acting, entity, values)
        finally:
            self.live.with_role(acting, maker.role)
        self.judge.creators[entity.entity.id, row["id"]] = maker.id
        wanted = rows.links(entity, self.kept) | self._memberships(entity)
        if rest := {key: value for key, value in wanted.items() if key not in sent}:
            self.live.call(self.live.admin, "PATCH", rows.address(entity, row["id"]), rest)
        self.judge.changed(entity, row["id"])
        return int(row["id"])

    def _memberships(self, entity: NamedEntity) -> Row:
        ids = [member.id for member in self.members]
        return {
            named.key: ids if named.field.type == "references" else ids[0]
            for named in entity.written
            if named.field.target == USER
        }


def gather(live: Live) -> Cast:
    blueprint = live.app.blueprint
    if not blueprint.sign_in:
        return Cast(live, Judge(live), [replace(NOBODY, who="anyone")], [], [])
    creator = live.account("Robin Owner", "the row's creator")
    other = live.account("Sam Other", "another user")
    roles = [
        live.with_role(live.account(f"Role {number}", f"a user in the role {role.id}"), role.id)
        for number, role in enumerate(blueprint.roles)
        if role.id != other.role
    ]
    members = (
        [live.account("Max Member", "a user whom the row or its parent names")]
        if any(f.target == USER for entity in blueprint.entities for f in entity.fields)
        else []
    )
    if len(_via_fields(live)) > 1:
        members.append(live.account("Kim Colleague", "a user who is only in lists of accounts"))
    people = [NOBODY, other, *roles, *members[::-1], creator, live.admin]
    return Cast(live, Judge(live), people, [creator, *members[:1]], members)


def _via_fields(live: Live) -> set[str]:
    """The types of the fields at which grants end."""
    blueprint = live.app.blueprint
    lists = [(e, grants) for e in blueprint.entities for _, grants in e.grants]
    for entity in blueprint.entities:
        for one in entity.fields:
            lists += [(entity, by or ()) for by in (one.set_by, *(m.by for m in one.transitions))]
    lists += [(blueprint.by_id[a.entity], a.access) for a in blueprint.actions if a.entity]
    paths = (
        hops_of(grant, entity, blueprint.by_id) for entity, grants in lists for grant in grants
    )
    return {end.type for hops in paths if hops and (end := hops[-1][1])}
