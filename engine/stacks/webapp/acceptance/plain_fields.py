"""The test of one field: its formula, its transitions or its constraints, or that it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from ..blueprint import NUMERIC, USER, Field
from ..blueprint.data import DATES
from ..blueprint.formulas import (
    Aggregate,
    Constant,
    Days,
    Operation,
    Size,
    Term,
    Value,
    inputs_of,
    read_formula,
)
from ..names import NamedEntity, NamedField
from .casting import ADMIN, Cast, as_json, calendar_dates, is_free, is_unique, samples

Lines = list[str]


class Code(str):
    """An expression, where a value could stand."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class _Unsure(Exception):
    """The formula's value cannot be foreseen from rows that a test can make."""


def person(role: str) -> str:
    return "admin" if role == ADMIN else f"new_user({role!r})" if role else "new_user()"


def adding(who: str, named: NamedEntity, values: Mapping[NamedField, object]) -> str:
    arguments = "".join(f", {f.key}={value!r}" for f, value in values.items())
    return f"{who}.add({named.plural!r}{arguments})"


def field_test(cast: Cast, named: NamedEntity, own: NamedField) -> Lines:
    if own.field.formula:
        try:
            return _Sums(cast, named).test(own)
        except _Unsure:
            return []
    if not _settable(cast, own) or own.field.target in cast.ruled:
        return []
    if own.field.transitions:
        return _transitions(named, own)
    setup, value = _value(cast, own)
    if value is None:
        return []
    kept = [
        *setup,
        f"row = {adding('admin', named, {own: value})}",
        f"assert admin.get({named.plural!r}, row)[{own.key!r}] == {value!r}",
    ]
    return kept + _limits(named, own) + _repeats(named, own, value) + _lock(cast, named, own)


def _settable(cast: Cast, own: NamedField) -> bool:
    """With no accounts there is no admin, who alone may set some fields."""
    return own.field.written and (cast.app.blueprint.sign_in or own.field.set_by != ())


def _value(cast: Cast, own: NamedField) -> tuple[Lines, object]:
    target = own.field.target
    if own.field.type in ("image", "file"):
        return ["address = admin.upload()"], Code("address")
    if not target:
        return [], samples(own.field)[0]
    made = (
        "new_user().id"
        if target == USER
        else f"admin.add({cast.app.entity(target).plural!r})['id']"
    )
    return [f"other = {made}"], Code("[other]" if own.field.type == "references" else "other")


def _refusal(status: str, call: str) -> Lines:
    return [f"with refused({status}):", f"    {call}"]


def _limits(named: NamedEntity, own: NamedField) -> Lines:
    bounds = ((own.field.min, -1), (own.field.max, 1))
    beyond = [as_json(own.field, limit + step) for limit, step in bounds if limit is not None]
    calls = (adding("admin", named, {own: value}) for value in beyond)
    return [line for call in calls for line in _refusal(f"422, key={own.key!r}", call)]


def _repeats(named: NamedEntity, own: NamedField, value: object) -> Lines:
    if not is_unique(named, own.field):
        return []
    groups = [g for g in named.entity.unique_together if own.field.id in g and not own.field.unique]
    mates = [named.field(name) for g in groups[:1] for name in g if named.entity.field(name)]
    mates = [mate for mate in mates if mate != own]
    # Rows with an empty value are never the same.
    if not all(mate.field.required or mate.field.default for mate in mates):
        return []
    same = {own: value} | {mate: Code(f"row[{mate.key!r}]") for mate in mates}
    return _refusal("409", adding("admin", named, same))


def _lock(cast: Cast, named: NamedEntity, own: NamedField) -> Lines:
    grants, role = own.field.set_by, cast.actor(named)
    if grants is None or role == ADMIN or not cast.app.blueprint.sign_in:
        return []
    if any(not grant.startswith("role:") or grant == f"role:{role}" for grant in grants):
        return []
    values = samples(own.field)
    if len(values) < 2 or own.field.type in DATES or own.field.unique:
        return []
    other = Code(f"next(value for value in {values!r} if value != usual)")
    return [
        f"usual = {person(role)}.add({named.plural!r})[{own.key!r}]",
        *_refusal("403", adding(person(role), named, {own: other})),
    ]


def _transitions(named: NamedEntity, own: NamedField) -> Lines:
    start, table = own.field.start, repr(named.plural)
    allowed = [move.target for move in own.field.transitions if move.source == start]
    barred = [choice for choice in own.field.choices if choice not in (start, *allowed)]
    lines = [f"row = admin.add({table})", f"assert row[{own.key!r}] == {start!r}"]
    for target in barred[:1]:
        lines += _refusal("422", f"admin.change({table}, row, {own.key}={target!r})")
    for target in allowed[:1]:
        lines.append(f"admin.change({table}, row, {own.key}={target!r})")
        lines.append(f"assert admin.get({table}, row)[{own.key!r}] == {target!r}")
    return lines


@dataclass
class _Sums:
    """Makes a row with all that its formula reads, and works the formula out from replies."""

    cast: Cast
    named: NamedEntity
    links: dict[NamedField, object] = field(default_factory=dict)
    before: Lines = field(default_factory=list)
    after: Lines = field(default_factory=list)

    def test(self, own: NamedField) -> Lines:
        expected = self._expression(self._term(self.named, own.field))
        # A whole number may be rounded either way, and money is rounded to cents.
        margin = {"integer": 0.99, "money": 0.01}.get(own.field.type, 0.0001)
        return [
            *self.before,
            f"row = {adding('admin', self.named, self._inputs(self.named) | self.links)}",
            *self.after,
            f"row = admin.get({self.named.plural!r}, row)",
            f"expected = {expected}",
            f"assert float(row[{own.key!r}]) == pytest.approx(expected, abs={margin})",
        ]

    def _term(self, named: NamedEntity, computed: Field) -> Term:
        return read_formula(computed.formula, named.entity, self.cast.app.blueprint.by_id)

    def _inputs(self, named: NamedEntity) -> dict[NamedField, object]:
        numbers = [f for f in named.fields if f.field.type in NUMERIC and _settable(self.cast, f)]
        ordered = [*calendar_dates(named), *named.written]
        dates = dict.fromkeys(f for f in ordered if f.field.type in DATES and is_free(f.field))
        return {f: samples(f.field, 3 + 4 * n)[0] for n, f in enumerate(numbers)} | {
            f: f"{2041 + n}-03-12" + ("T00:00:00Z" if f.field.type == "datetime" else "")
            for n, f in enumerate(dates)
        }

    def _number(self, row: str, named: NamedEntity, read: Field) -> str:
        """A computed one has a value for sure only if it reads its own row's written numbers."""
        own = named.field(read.id)
        for entity_id, field_id in inputs_of(self._term(named, read), "") if read.formula else ():
            if entity_id or not named.field(field_id).field.written or "/" in read.formula:
                raise _Unsure
        if "days(" in read.formula or not (read.formula or _settable(self.cast, own)):
            raise _Unsure
        return f"float({row}[{own.key!r}])"

    def _expression(self, term: Term) -> str:
        match term:
            case Constant(value):
                return f"{value:f}"
            case Operation(operator, left, right):
                # A difference may be zero, and nothing can be divided by that.
                if operator == "/" and (
                    isinstance(right, Operation) or right == Constant(Decimal(0))
                ):
                    raise _Unsure
                return f"({self._expression(left)} {operator} {self._expression(right)})"
            case Value(read, None):
                return self._number("row", self.named, read)
            case Value(read, Field() as link):
                name = self._linked(link)
                return self._number(name, self.cast.app.entity(str(link.target)), read)
            case Size(link):
                self._linked(link)
                return f"len(row[{self.named.field(link.id).key!r}])"
            case Days(start, end) if is_free(start) and is_free(end):
                first, last = (
                    f"dt.date.fromisoformat(row[{self.named.field(date.id).key!r}][:10])"
                    for date in (start, end)
                )
                return f"({last} - {first}).days"
            case Aggregate():
                return self._aggregate(term)
        raise _Unsure

    def _linked(self, link: Field) -> str:
        own = self.named.field(link.id)
        name = f"{own.name}_row"
        if link.target in self.cast.ruled or not _settable(self.cast, own):
            raise _Unsure
        if own not in self.links:
            other = None if link.target == USER else self.cast.app.entity(str(link.target))
            made = adding("admin", other, self._inputs(other)) if other else "new_user()"
            self.before.append(f"{name} = {made}")
            self.links[own] = Code(f"[{name}]" if link.type == "references" else name)
        return name

    def _aggregate(self, term: Aggregate) -> str:
        other = self.cast.app.entity(term.entity.id)
        # With two kinds of row, or rows of its own kind, one could count towards the other.
        if self.after or term.entity.id in self.cast.ruled or other == self.named:
            raise _Unsure
        values = self._inputs(other) | {other.field(term.link.id): Code("row")}
        values |= {other.field(condition.id): value for condition, value in term.where}
        if not all(_settable(self.cast, f) for f in values):
            raise _Unsure
        self.after.append(("part = " if term.field else "") + adding("admin", other, values))
        return self._number("part", other, term.field) if term.field else "1"
