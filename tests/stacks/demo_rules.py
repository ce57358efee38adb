"""What demo rows must satisfy for an app to be seeded from them."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

from engine.stacks.webapp.blueprint import NUMERIC, USER


def moment(value):
    if relative := re.fullmatch(r"today([+-]\d+)(?: (\d\d):(\d\d))?", value):
        days, hours, minutes = map(int, relative.groups("0"))
        return datetime(2030, 1, 1) + timedelta(days=days, hours=hours, minutes=minutes)
    return datetime.fromisoformat(value).replace(tzinfo=None)


def assert_seedable(tables, app):
    ids = {name: [row["id"] for row in rows] for name, rows in tables.items()}
    assert all(len(own) == len(set(own)) for own in ids.values())
    if app.blueprint.sign_in:
        users = tables["users"]
        assert sum(user["is_admin"] for user in users) == 1
        assert len({user["email"] for user in users}) == len(users)
        held = {user.get("role") for user in users if not user["is_admin"]}
        assert held == ({role.id for role in app.blueprint.roles} or {None})
    for entity in app.entities:
        rows = tables[entity.plural]
        stored = [field for field in entity.fields if not field.field.formula]
        for row in rows:
            assert {*row} - {"id", "created_at", "created_by_id"} == {field.key for field in stored}
            assert moment(row["created_at"])
            assert row.get("created_by_id") in ids.get("users", [None])
            for field in stored:
                _assert_fits(row[field.key], field, ids, app)
            view = entity.entity.view("calendar")
            if view and view.end:
                start, end = (row[entity.field(id_).key] for id_ in (view.field, view.end))
                assert not (start and end) or moment(start) <= moment(end)
        keys = {"creator": "created_by_id"} | {field.field.id: field.key for field in stored}
        singles = [(field.field.id,) for field in stored if field.field.unique]
        for group in (*singles, *entity.entity.unique_together):
            values = [tuple(row[keys[id_]] for id_ in group) for row in rows]
            whole = [value for value in values if None not in value]
            assert len(whole) == len(set(whole))


def _assert_fits(value, named, ids, app):
    field = named.field
    if value is None:
        assert named.nullable
    elif field.target:
        table = "users" if field.target == USER else app.entity(field.target).plural
        assert {*(value if field.type == "references" else [value])} <= {*ids[table]}
    elif field.type in NUMERIC:
        assert type(value) is {"integer": int, "number": float, "money": str}[field.type]
        assert field.min is None or Decimal(str(value)) >= field.min
        assert field.max is None or Decimal(str(value)) <= field.max
    elif field.type in ("date", "datetime"):
        assert moment(value)
        assert (":" in value) == (field.type == "datetime")
    elif field.type in ("image", "file"):
        assert value.startswith("emoji:")
    elif field.type == "boolean":
        assert type(value) is bool
    elif field.choices:
        assert value in field.choices
    else:
        assert 0 < len(value) <= (10_000 if field.type in ("long_text", "markdown") else 500)
        assert field.type != "text" or len(value) <= 200
