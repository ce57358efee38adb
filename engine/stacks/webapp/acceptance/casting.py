"""What a test can rely on in any blueprint: who may do what, and which values are valid."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from ..blueprint import CREATOR, NUMERIC, USER, Field
from ..blueprint.grants import hops_of
from ..names import NamedApp, NamedEntity, NamedField

ADMIN = "admin"
MEMBER = ""
"""The one kind of account beside the admin in an app with no roles."""
_SAMPLES: dict[str, tuple[object, object]] = {
    "text": ("Quarterly plan", "Winter review"),
    "long_text": ("Written for a test.", "Then written again."),
    "markdown": ("Written for a test.", "Then written again."),
    "email": ("sam@example.com", "kim@example.org"),
    "url": ("https://example.com/first", "https://example.org/second"),
    "phone": ("+1 202 555 0142", "+44 20 7946 0958"),
    "boolean": (True, False),
    "date": ("2041-03-12", "2041-03-13"),
    "datetime": ("2041-03-12T09:00:00Z", "2041-03-12T10:00:00Z"),
}


def samples(field: Field, seed: int = 3) -> tuple[object, ...]:
    """Up to two different valid values, as a reply gives them. None for a link or an upload."""
    if field.choices:
        return field.choices[:2]
    if field.type not in NUMERIC:
        return _SAMPLES.get(field.type, ())
    low = Decimal(-(10**9)) if field.min is None else field.min
    high = Decimal(10**9) if field.max is None else field.max
    near = (min(max(Decimal(number), low), high) for number in (seed, seed + 1))
    return tuple(as_json(field, n) for n in dict.fromkeys((*near, high, low)))[:2]


def as_json(field: Field, number: Decimal) -> object:
    if field.type == "money":
        return f"{number:.2f}"
    return int(number) if field.type == "integer" else float(number)


def is_free(field: Field) -> bool:
    """Whoever may write the row may give it any valid value."""
    return field.written and field.set_by is None and not field.transitions


def calendar_dates(named: NamedEntity) -> list[NamedField]:
    """Its calendar's start, then its end."""
    view = named.entity.view("calendar")
    return [named.field(name) for name in (view.field, view.end) if name] if view else []


def needed(named: NamedEntity) -> list[NamedField]:
    """The fields that a test gives each new row, a calendar's start before its end."""
    bare = [f for f in named.written if f.field.required and is_free(f.field)]
    bare = [f for f in bare if not f.field.default]
    dates = calendar_dates(named)
    if not any(date in bare for date in dates):
        return bare
    # One that was left to its default could fall on the wrong side of the other.
    dates = [
        d for d in dates if is_free(d.field) and (d in bare or d.field.default or d == dates[0])
    ]
    return [*(f for f in bare if f not in dates), *dates]


def is_unique(named: NamedEntity, field: Field) -> bool:
    return field.unique or any(field.id in group for group in named.entity.unique_together)


@dataclass
class Cast:
    """Says yes only where the harness's way of adding rows is sure to be granted."""

    app: NamedApp
    _usable: dict[tuple[str, str], bool] = field(default_factory=dict)

    @cached_property
    def roles(self) -> list[str]:
        """The default first."""
        ranked = sorted(self.app.blueprint.roles, key=lambda role: not role.open)
        return [role.id for role in ranked] or [MEMBER]

    @cached_property
    def ruled(self) -> set[str]:
        """The entities whose rows a custom rule may refuse or alter, or those that they need."""
        ruled = {rule.entity for rule in self.app.blueprint.rules if rule.when != "before_delete"}
        for entity in self.app.blueprint.creation_order():
            if any(f.required and f.target in ruled for f in entity.fields):
                ruled.add(entity.id)
        return ruled

    @cached_property
    def _granting(self) -> set[tuple[str, str]]:
        blueprint, by_id = self.app.blueprint, self.app.blueprint.by_id
        if not blueprint.sign_in:
            return set()
        uses = [(g, e) for e in blueprint.entities for _, grants in e.grants for g in grants]
        uses += [(g, by_id[a.entity]) for a in blueprint.actions if a.entity for g in a.access]
        ends = (hop for grant, entity in uses for hop in hops_of(grant, entity, by_id)[-1:])
        return {(entity.id, end.id) for entity, end in ends if end}

    def members(self, named: NamedEntity) -> list[NamedField]:
        """The fields of a prepared row that get its user, since some grant goes by them."""
        granting = (f for f in named.written if (named.entity.id, f.field.id) in self._granting)
        return [f for f in granting if not is_unique(named, f.field)]

    def parents(self, named: NamedEntity) -> list[tuple[NamedField, NamedEntity]]:
        links = (f for f in needed(named) if f.field.target not in (None, USER))
        return [(link, self.app.entity(str(link.field.target))) for link in links]

    def actor(self, named: NamedEntity, *operations: str) -> str:
        """Who can add a row and read it, and then do this to it."""
        for role in self.roles:
            if all(self.may(role, named, what) for what in ("create", "read", *operations)):
                return role
        return ADMIN

    def may(self, role: str, named: NamedEntity, operation: str) -> bool:
        """With a row that they add themselves."""
        grants = getattr(self.app.blueprint.permissions(named.entity), operation)
        usable = all(self._can_use(role, parent) for _, parent in self.parents(named))
        return usable and (CREATOR in grants or self._granted(role, named, grants))

    def _can_use(self, role: str, named: NamedEntity) -> bool:
        """Whether they can read a row that was prepared for them."""
        if (role, named.entity.id) not in self._usable:
            grants = self.app.blueprint.permissions(named.entity).read
            joined = any(f"via:{member.field.id}" in grants for member in self.members(named))
            own = CREATOR in grants and self._surely_adds(role, named)
            self._usable[role, named.entity.id] = (
                joined or own or self._granted(role, named, grants)
            )
        return self._usable[role, named.entity.id]

    def _surely_adds(self, role: str, named: NamedEntity) -> bool:
        once = any(CREATOR in group for group in named.entity.unique_together)
        free = all(is_free(member.field) for member in self.members(named))
        return free and not once and self.may(role, named, "create")

    def _granted(self, role: str, named: NamedEntity, grants: Iterable[str]) -> bool:
        for grant in grants:
            if grant in ("anyone", "signed_in", f"role:{role}"):
                return True
            hops = hops_of(grant, named.entity, self.app.blueprint.by_id)
            if len(hops) > 1 and all(link and link.required for _, link in hops[:-1]):
                holder, end = self.app.entity(hops[-1][0].id), hops[-1][1]
                members = [member.field for member in self.members(holder)]
                if end in members if end else self._surely_adds(role, holder):
                    return True
        return False
