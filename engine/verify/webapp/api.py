"""A create-read-update-delete round for each entity, with the input that must be refused."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ...stacks.webapp.blueprint import USER, Field
from ...stacks.webapp.names import NamedEntity, NamedField
from ..trial import Failed, Skipped, Trial
from . import rows
from .faults import Faults
from .formulas import Sheet
from .live import NOBODY, Account, Live, Row
from .rows import Refused, address
from .server import Reply
from .values import as_sent, beyond, require_values, same

_NO_SUCH_ROW = 2_000_000_000
_BAD_VALUES: dict[str, object] = {
    "text": "x" * 201,
    "long_text": "x" * 20_001,
    "markdown": ["not", "text"],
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
    "image": "https://example.com/not-an-upload.png",
    "file": "https://example.com/not-an-upload.pdf",
    "reference": _NO_SUCH_ROW,
    "references": [_NO_SUCH_ROW],
}


def check_api(trial: Trial, live: Live) -> None:
    """As the admin, who may set every field. What others may do is the `access` check's."""
    faults, targets = Faults(), {}
    made: list[tuple[NamedEntity, int]] = []
    if live.app.blueprint.sign_in:
        targets[USER] = live.admin.id
        with faults.noting("Sign-in"):
            _signs_in(trial, live)
    for entity in rows.in_order(live.app):
        name = entity.entity.name
        with faults.noting(name):
            values = _settable(
                live, entity, rows.made_up(live, entity) | rows.links(entity, targets)
            )
            if rows.lacks_a_link(entity, values):
                _not_tried(trial, live, entity, "a row that it must refer to could not be added")
                continue
            _takes_defaults(live, entity, values)
            try:
                values, row = rows.add(live, live.admin, entity, values, relink=True)
                made.append((entity, row["id"]))
            except Refused as refusal:
                _not_tried(trial, live, entity, f"every made-up row was refused ({refusal})")
                if not (row := next(iter(rows.listed(live, live.admin, entity, 1)), {})):
                    continue
                values = {key: row.get(key) for key in values}
            targets[entity.entity.id] = row["id"]
            _Round(trial, live, entity, row["id"]).run(values)
    _computes(trial, live, faults)
    for entity, row_id in reversed(made):
        with faults.noting(entity.entity.name):
            _deletes(trial, live, entity, row_id)
    faults.conclude()
    if not targets.keys() - {USER}:
        raise Skipped(
            "The app's rules refused every made-up row, and it has no demo data, so nothing could "
            "be tried. Add a valid row for each table to app/database/demo.json."
        )


def _not_tried(trial: Trial, live: Live, entity: NamedEntity, why: str) -> None:
    trial.log.append(f"{entity.entity.name}: none was added, as {why}")
    live.notes.append(f"Adding and deleting {entity.entity.plural} was not checked, as {why}.")


def _signs_in(trial: Trial, live: Live) -> None:
    wrong = {"email": live.admin.email, "password": "not-the-password"}
    live.call(NOBODY, "POST", "/api/auth/login", wrong).expect(401, "with a wrong password")
    live.call(Account(token="made-up"), "GET", "/api/auth/me").expect(401, "with a made-up token")
    trial.log.append("Sign-in: refused a wrong password and a made-up token")


def _is_settable(live: Live, field: Field) -> bool:
    """What only custom code sets is left to it: made-up values would mean nothing there."""
    coded = live.app.actions or live.app.rules or not live.app.blueprint.sign_in
    return field.written and not (field.set_by == () and coded)


def _settable(live: Live, entity: NamedEntity, values: Row) -> Row:
    keys = {named.key for named in entity.fields if _is_settable(live, named.field)}
    return {key: value for key, value in values.items() if key in keys}


def _takes_defaults(live: Live, entity: NamedEntity, values: Row) -> None:
    defaulted = [n for n in entity.written if n.field.default or n.field.transitions]
    if not defaulted or live.has_rule(entity):
        return
    left_out = {named.key for named in defaulted}
    # A default may make a calendar's entry start after its made-up end, or end before its start.
    if (calendar := entity.entity.view("calendar")) and calendar.end:
        pair = {entity.field(str(name)).key for name in (calendar.field, calendar.end)}
        left_out -= set() if pair & left_out == {entity.field(str(calendar.field)).key} else pair
    with suppress(Refused):
        sent = {key: value for key, value in values.items() if key not in left_out}
        sent, row = rows.add(live, live.admin, entity, sent)
        live.call(live.admin, "DELETE", address(entity, row["id"]))
        for named in defaulted:
            if named.key in left_out and not _is_default(live, named.field, row.get(named.key)):
                default = named.field.default or named.field.start
                found = row.get(named.key)
                raise Failed(f"Left out, {named.key} is {found!r} and not its default, {default}.")


def _is_default(live: Live, field: Field, found: object) -> bool:
    if field.target:
        return found in (live.admin.id, [live.admin.id])
    if field.type == "boolean":
        return found is (field.default == "true")
    if field.type in ("date", "datetime") and field.default in ("today", "now"):
        with suppress(ValueError):
            moment = datetime.fromisoformat(str(found)).replace(tzinfo=UTC)
            return abs(moment - datetime.now(UTC)) < timedelta(days=2)
        return False
    return same(field, found, field.start if field.transitions else field.default)


class _Round:
    """What is tried on one row."""

    def __init__(self, trial: Trial, live: Live, entity: NamedEntity, row_id: int) -> None:
        self._trial, self._live, self._entity, self._row_id = trial, live, entity, row_id
        self._ruled = live.has_rule(entity)
        self._fields = [named for named in entity.fields if _is_settable(live, named.field)]

    def run(self, values: Row) -> None:
        values = self._reads(values, "After it was added")
        self._refuses_bad_input(values)
        self._refuses_repeats(values)
        self._reads(values, "After changes that were refused")
        values = self._changes(values)
        for named in self._fields:
            self._keeps_range(named)
            if named.field.transitions:
                self._moves(named, str(values.get(named.key, named.field.start)))
        self._log("read and changed; refused bad input")

    def _log(self, text: str) -> None:
        self._trial.log.append(f"{self._entity.entity.name}: {text}")

    def _post(self, body: Row) -> Reply:
        return self._live.call(self._live.admin, "POST", address(self._entity), body)

    def _patch(self, body: Row) -> Reply:
        return self._live.call(self._live.admin, "PATCH", address(self._entity, self._row_id), body)

    def _saves(self, body: Row, when: str = "") -> bool:
        reply = self._patch(body)
        if rows.may_refuse(self._live, self._entity, reply):
            self._log(f"a change was refused, as it may be: {reply.status} {reply.excerpt}")
            return False
        return reply.expect(200, when).ok

    def _reads(self, values: Row, when: str) -> Row:
        """The values that it now has."""
        live, entity = self._live, self._entity
        row = live.call(live.admin, "GET", address(entity, self._row_id)).expect(200).json()
        try:
            require_values(entity, row, values, when)
        except Failed as change:
            if not self._ruled:
                raise
            self._log(f"a rule changed a value. {change.findings[0].message}")
        # A rule may have added any number of newer rows.
        newest = rows.listed(live, live.admin, entity, rows.PAGE_SIZE if self._ruled else 5)
        if len(newest) < rows.PAGE_SIZE and all(other["id"] != self._row_id for other in newest):
            raise Failed(f"{when}, the row is not in GET {address(entity)}.")
        return {key: row.get(key) for key in values}

    def _refuses_bad_input(self, values: Row) -> None:
        for named in self._fields:
            key = named.key
            for bad in (_BAD_VALUES[named.field.type], *beyond(named.field)):
                self._post(values | {key: bad}).expect(422, f"with a bad {key}")
                self._patch({key: bad}).expect(422, f"with a bad {key}")
            if rows.must_send(named):
                without = {other: value for other, value in values.items() if other != key}
                self._post(without).expect(422, f"with no {key}")
        for named in self._entity.fields:
            if not named.field.written:
                self._patch({named.key: 1}).expect(422, f"with {named.key}, which nobody writes")
        if (calendar := self._entity.entity.view("calendar")) and calendar.end:
            start, end = (self._entity.field(str(n)).key for n in (calendar.field, calendar.end))
            if values.get(start) and values.get(end) and values[start] != values[end]:
                swapped = self._patch({start: values[end], end: values[start]})
                swapped.expect(self._refusal(422), f"with {end} before {start}")

    def _refusal(self, status: int) -> tuple[int, ...]:
        """A rule may be the first to refuse."""
        return (status, *rows.REFUSALS) if self._ruled else (status,)

    def _refuses_repeats(self, values: Row) -> None:
        entity = self._entity.entity
        groups = [(field.id,) for field in entity.fields if field.unique] + [
            *entity.unique_together
        ]
        row = self._live.call(self._live.admin, "GET", address(self._entity, self._row_id)).json()
        ours = entity.anonymous or (row.get("created_by") or {}).get("id") == self._live.admin.id
        for group in groups:
            keys = [self._entity.field(name).key for name in group if entity.field(name)]
            if None in map(values.get, keys) or (len(keys) < len(group) and not ours):
                continue
            others = _settable(self._live, self._entity, rows.made_up(self._live, self._entity))
            # Dates stay, so that they are still in order.
            kept = keys + [n.key for n in self._fields if n.field.type in ("date", "datetime")]
            reply = self._post(values | others | {k: values[k] for k in kept if k in values})
            if reply.ok:
                added = rows.row_in(reply)["id"]
                self._live.call(self._live.admin, "DELETE", address(self._entity, added))
            if not (reply.ok and self._ruled):
                reply.expect(self._refusal(409), f"with the same {' and '.join(group)} again")

    def _changes(self, values: Row) -> Row:
        """One field alone, which must leave the others be, and then all of them."""
        changed = _settable(self._live, self._entity, rows.made_up(self._live, self._entity))
        for named in self._fields:
            if named.field.transitions:
                del changed[named.key]
        alone = [n.key for n in self._fields if n.field.type not in ("date", "datetime")]
        for body in ({key: changed[key] for key in alone[:1] if key in changed}, changed):
            if self._saves(body):
                values = self._reads(values | body, "After it was changed")
        return values

    def _keeps_range(self, named: NamedField) -> None:
        for end in (named.field.min, named.field.max):
            if end is not None:
                body = {named.key: as_sent(named.field, end)}
                self._saves(body, f"with {named.key} at the end of its range, {end}")

    def _moves(self, named: NamedField, state: str) -> None:
        """Along moves that are listed, trying at each stop one that is not."""
        field, seen = named.field, set()
        while state not in seen:
            seen.add(state)
            moves = [move for move in field.transitions if move.source == state]
            listed = {state, *(move.target for move in moves)}
            for target in [choice for choice in field.choices if choice not in listed][:1]:
                when = f"with {named.key} from {state} to {target}, which is no listed move"
                self._patch({named.key: target}).expect(422, when)
            sign_in = self._live.app.blueprint.sign_in
            onward = [m.target for m in moves if m.target not in seen and (sign_in or m.by != ())]
            if onward and self._saves({named.key: onward[0]}, f"from {state} to {onward[0]}"):
                state = self._reads({named.key: onward[0]}, "After it was moved")[named.key]


def _computes(trial: Trial, live: Live, faults: Faults) -> None:
    computed = [(e, f) for e in live.app.entities for f in e.entity.fields if f.formula]
    found: dict[str, list[Row]] = {}
    for entity in live.app.entities if computed else ():
        with faults.noting(entity.entity.name):
            found[entity.entity.id] = rows.listed(live, live.admin, entity)
    sheet = Sheet(
        live.app, {key: all_ for key, all_ in found.items() if len(all_) < rows.PAGE_SIZE}
    )
    for entity, field in computed:
        name = f"{entity.entity.name}.{field.name}"
        with faults.noting(name):
            count = sum(sheet.require(entity, field, r) for r in found.get(entity.entity.id, ()))
            trial.log.append(f"{name}: agrees with its formula in {count} rows")
            if not count:
                live.notes.append(f"The formula of {name} was not checked on any row.")


def _deletes(trial: Trial, live: Live, entity: NamedEntity, row_id: int) -> None:
    reply = live.call(live.admin, "DELETE", address(entity, row_id))
    # A rule of any entity may have added a row that refers to this one, or removed this one.
    ruled = reply.status in rows.REFUSALS and live.has_rule(entity, deleting=True)
    if ruled or (reply.status in (404, 409) and live.has_any_rule):
        trial.log.append(
            f"{entity.entity.name}: a rule kept it from being deleted. {reply.excerpt}"
        )
        return
    reply.expect(204)
    live.call(live.admin, "GET", address(entity, row_id)).expect(404, "after it was deleted")
    trial.log.append(f"{entity.entity.name}: added and deleted")
