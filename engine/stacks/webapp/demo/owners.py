"""Decides whose a row is, and who shares it, so that the grants allow what the rows show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..blueprint import CREATOR, USER, Entity
from ..blueprint.grants import hops_of
from ..names import NamedApp, NamedField
from .accounts import FIRST
from .examples import Value, Values
from .row import CREATED_BY, Row
from .vocabulary import any_word, words


@dataclass(frozen=True)
class World:
    app: NamedApp
    users: Sequence[Values]
    rows: Mapping[str, dict[int, Row]]
    """By entity, then by id."""

    @cached_property
    def entities(self) -> Mapping[str, Entity]:
        return self.app.blueprint.by_id

    @cached_property
    def roles(self) -> dict[int, Value]:
        """Of each account but the admin."""
        return {int(str(u["id"])): u.get("role") for u in self.users if not u["is_admin"]}

    def referred(self, row: Row, field: NamedField) -> Row | None:
        id_ = row.values.get(field.key)
        return self.rows.get(field.field.target or "", {}).get(id_) if type(id_) is int else None

    def all_referred(self, row: Row) -> list[Row]:
        return [other for f in row.entity.fields if (other := self.referred(row, f))]

    def granted(self, grants: Iterable[str], row: Row) -> set[int]:
        return {id_ for grant in grants for id_ in self._holders(grant, row)} & {*self.roles}

    def readers(self, row: Row) -> set[int]:
        return self.granted(row.entity.entity.grants.read, row)

    def _holders(self, grant: str, row: Row) -> Iterable[int]:
        if grant in ("anyone", "signed_in"):
            return self.roles
        if grant.startswith("role:"):
            return [id_ for id_, role in self.roles.items() if grant == f"role:{role}"]
        *through, (_, end) = hops_of(grant, row.entity.entity, self.entities)
        for _, link in through:
            if not link or not (following := self.referred(row, row.entity.field(link.id))):
                return ()
            row = following
        held = row.values.get(row.entity.field(end.id).key if end else CREATED_BY)
        return [id_ for id_ in (held if isinstance(held, list) else [held]) if isinstance(id_, int)]


def share(row: Row, world: World, fields: Sequence[NamedField], turn: int) -> None:
    """Fill the row's creator, if it has none, and these fields of accounts.

    `turn` rises while the row clashes with another.
    """
    insiders = [*world.roles]
    for other in world.all_referred(row):
        insiders = _narrowed(insiders, world.readers(other))
    if CREATED_BY not in row.values:
        row.values[CREATED_BY] = _creator(row, world, insiders, turn)
    creator = int(str(row.values[CREATED_BY]))
    grants = row.entity.entity.grants
    taken: set[int] = set()
    for field in fields:
        pool = _called(field, world) or insiders
        if field.field.type == "references":
            row.values[field.key] = [*_members(row, world, pool, creator, field)]
            continue
        is_own = field.field.default == "me" or f"via:{field.field.id}" in grants.create
        pool = _narrowed(pool, {*pool} - taken)
        if is_own and creator in pool:
            chosen = creator
        elif f"via:{field.field.id}" in grants.read and FIRST not in world.readers(row):
            chosen = _in_turn(row, pool, turn, favour=True)
        else:
            others = {*pool} - {creator} if f"via:{field.field.id}" in grants.read else {*pool}
            chosen = _in_turn(row, _narrowed(pool, others), turn, favour=False)
        taken.add(chosen)
        row.values[field.key] = chosen


def _creator(row: Row, world: World, insiders: list[int], turn: int) -> int:
    entity = row.entity.entity
    # A grant that rests on the row's own accounts is met by filling them afterwards.
    own = any(g == CREATOR or (g.startswith("via:") and "." not in g) for g in entity.grants.create)
    allowed = {*world.roles} if own else world.granted(entity.grants.create, row)
    readers = world.readers(row)
    if not allowed:
        # Custom code or the admin adds such rows: an order for a customer, and its lines with it.
        parent = world.referred(row, row.entity.field(entity.parent)) if entity.parent else None
        if {CREATOR, f"via:{CREATOR}"} & {*entity.grants.read}:
            allowed = {*world.roles} - readers or {*world.roles}
        elif parent and isinstance(inherited := parent.values.get(CREATED_BY), int):
            return inherited
        else:
            return next(int(str(user["id"])) for user in world.users if user["is_admin"])
    pool = _narrowed(sorted(allowed), {*insiders})
    named = (row.values.get(f.key) for f in row.entity.fields if f.field.target == USER)
    if not turn and (first := next(named, None)) in pool:
        return int(str(first))
    return _in_turn(row, pool, turn, favour=FIRST not in readers)


def _in_turn(row: Row, pool: Sequence[int], turn: int, *, favour: bool) -> int:
    """With `favour`, the first account gets the first two thirds of the rows."""
    if turn:
        return row.random.choice(pool)
    if favour and FIRST in pool:
        if row.number < row.favoured:
            return FIRST
        others = [id_ for id_ in pool if id_ != FIRST] or pool
        return others[(row.number - row.favoured) % len(others)]
    # Each lap starts later, so that nobody gets one column of a board to themselves.
    return pool[(row.number + row.number // len(pool)) % len(pool)]


def _members(row: Row, world: World, pool: list[int], creator: int, field: NamedField) -> list[int]:
    """Each role's first account is in nearly everything, with a few others."""
    firsts = {role: id_ for id_, role in reversed(world.roles.items())}
    chosen = {id_ for id_ in pool if id_ in firsts.values() or row.random.random() < 0.6}
    if row.number % 5 == 4 and row.number >= row.favoured:
        chosen.discard(FIRST)
    if creator in pool and (field.field.default == "me" or not chosen):
        chosen.add(creator)
    return sorted(chosen)


def _called(field: NamedField, world: World) -> list[int]:
    """A field called Doctor holds those whose role is Doctor."""
    name = {*any_word(words(field.field.name))}
    roles = {r.id for r in world.app.blueprint.roles if name & {r.id, *words(r.name)[-1:]}}
    # Every account is a member of something.
    return [id_ for id_, role in world.roles.items() if role in roles and "member" not in name]


def _narrowed(pool: list[int], wanted: set[int]) -> list[int]:
    return [id_ for id_ in pool if id_ in wanted] or pool
