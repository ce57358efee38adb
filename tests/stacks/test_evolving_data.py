"""A migration leads to the schema of a fresh database, and keeps what `losses` does not name."""

import json
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from engine.stacks.webapp.backend.tables import tables
from engine.stacks.webapp.demo.data import demo_data
from engine.stacks.webapp.evolving import differences, losses
from engine.stacks.webapp.evolving.crossing import recoded
from engine.stacks.webapp.evolving.demo import carried_demo
from engine.stacks.webapp.names import name_app
from tests.stacks.databases import Database, migration
from tests.stacks.mutations import app, entity, field, mutated
from tests.stacks.strategies import blueprints, fixture

TITLE = field("title", required=True)
NAME = field("name", required=True)


def tasks(*fields, **options):
    return entity("task", TITLE, *fields, **options)


def with_rows(blueprint, column=None, *values):
    database = Database(blueprint)
    for number, value in enumerate(values or (None, None)):
        database.add("tasks", title=f"Task {number + 1}", **{column: value} if column else {})
    return database


def change(database, new):
    file = database.change_to(new)
    assert database.structure() == Database(new).structure()
    return file


def column(database, name, table="tasks"):
    return [value for (value,) in database.sql(f'SELECT "{name}" FROM {table} ORDER BY id')]


def assert_carried(old, new):
    database = Database(old).seed()
    before, structure = database.values(), database.structure()
    try:
        file = change(database, new)
    except SystemExit as stop:
        assert str(stop).startswith("The data cannot be updated")
        assert (database.values(), database.structure()) == (before, structure)
        database = Database(old)
        before, file = database.values(), change(database, new)
    after, said = database.values(), " ".join(losses(old, new))
    for (entity_id, field_id), values in before.items():
        was = old.by_id[entity_id].field(field_id)
        now = new.by_id[entity_id].field(field_id) if entity_id in new.by_id else None
        if entity_id not in new.by_id:
            assert f"All {old.by_id[entity_id].plural} are deleted" in said
        elif was is None or f"“{was.name}”" not in said:
            renamed = recoded(was, now) if was else {}
            for row, value in values.items():
                kept = after[entity_id, field_id].get(row)
                if was is None or was.type == now.type:
                    assert value is None or kept == renamed.get(value, value)
                else:
                    assert value is None or kept is not None
    assert bool(differences(old, new)) or not file
    assert_demo_carried(old, new)
    if file:
        empty = Database(new)
        empty.run(file, "downgrade")
        assert empty.structure() == structure


def assert_demo_carried(old, new):
    before, after = name_app(old), name_app(new)
    demo = demo_data(before)
    carried = json.loads(carried_demo(json.dumps(demo).encode(), before, after))
    Database(new).seed(carried)
    # Where values must differ, a row can be left with none to take.
    is_free = not any(table.unique for table in tables(after))
    for named in (named for named in after.entities if named.entity.id in old.by_id):
        was = before.entity(named.entity.id)
        rows = {row["id"]: row for row in carried[named.plural]}
        assert not is_free or rows.keys() >= {row["id"] for row in demo[was.plural]}
        if not named.entity.unique_together and not any(f.field.unique for f in named.fields):
            same = [(a, b) for a in was.fields for b in named.fields if a.field == b.field]
            for row in (row for row in demo[was.plural] if row["id"] in rows):
                for a, b in ((a, b) for a, b in same if not a.field.formula and not a.field.target):
                    assert rows[row["id"]][b.key] == row[a.key]


@pytest.mark.full
@pytest.mark.parametrize("name", ["blueprints/shop", "blueprints/tracker", "awkward"])
@pytest.mark.parametrize("seed", range(5))
def test_real_apps_keep_their_data(name, seed):
    assert_carried(fixture(name), mutated(fixture(name), Random(seed), 8))


@pytest.mark.full
@settings(max_examples=60, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(blueprints(max_entities=3, max_fields=5), st.integers(0, 2**32))
def test_any_app_keeps_its_data(old, seed):
    assert_carried(old, mutated(old, Random(seed), 1 + seed % 8))


def test_a_change_of_looks_needs_no_migration():
    status = field("status", "choice", choices=["Open"])
    more = tasks(status | {"choices": ["Open", "Done"]}, icon="bug")
    assert migration(app(tasks(status)), app(more, title="Other")) is None


def test_altering_a_parent_keeps_its_children_its_rules_and_its_counter():
    size = field("size", "integer", min=0)
    notes = entity("note", field("task", "reference", target="task", required=True), parent="task")
    database = with_rows(app(tasks(size), notes), "size", 1, 2, 3)
    database.add("notes", task_id=2)
    database.connection.exec_driver_sql("DELETE FROM tasks WHERE id = 3")
    database.connection.commit()
    change(database, app(tasks(size, field("done", "boolean"), plural="Jobs"), notes))
    database.add("jobs", title="New", done=True)
    assert database.sql("SELECT id, size, done FROM jobs") == [(1, 1, 0), (2, 2, 0), (4, None, 1)]
    assert column(database, "task_id", "notes") == [2]


def test_names_may_swap():
    old = app(tasks(field("a"), field("b", unique=True)), entity("note", NAME))
    database = with_rows(old, "a", "first")
    swapped = tasks(field("a", name="B"), field("b", name="A", unique=True), plural="Notes")
    new = app(swapped, entity("note", NAME, plural="Tasks"))
    change(database, new)
    assert database.sql("SELECT a, b FROM notes") == [(None, "first")]
    assert losses(old, new) == []


@pytest.mark.parametrize(
    ("added", "values"),
    [
        (field("x", "date"), [None, None]),
        (field("x", "date", required=True), ["2030-01-02"] * 2),
        (field("x", "date", default="2031-02-28"), ["2031-02-28"] * 2),
        (field("x", "money", required=True, min=5), [500, 500]),
        (field("x", "choice", choices=["Low", "it's :x"], default="it's :x"), ["it's :x"] * 2),
        (field("x", required=True, unique=True), ["Not set 1", "Not set 2"]),
        (field("x", "integer", required=True, unique=True, min=10), [10, 11]),
    ],
)
def test_old_rows_get_a_value_for_a_new_field(added, values):
    database = with_rows(app(tasks()))
    change(database, app(tasks(added)))
    assert column(database, "x") == values


@pytest.mark.parametrize(
    ("old", "new", "before", "after", "lossy"),
    [
        ("integer", "money", [3, None], [300, None], False),
        ("money", "text", [1250, -5], ["12.50", "-0.05"], False),
        ("text", "markdown", ["a"], ["a"], False),
        ("date", "datetime", ["2031-02-28"], ["2031-02-28 12:00:00.000000"], False),
        ("money", "integer", [1250, 1249], [13, 12], True),
        ("text", "money", ["$1,200.50", "soon", "NaN", "1e999"], [120050, None, None, None], True),
        ("text", "date", ["2031-02-28", "2031-02-30"], ["2031-02-28", None], True),
        ("text", "url", ["https://a.example", "javascript:x"], ["https://a.example", None], True),
        ("long_text", "text", ["a" * 201], ["a" * 200], True),
        ("text", "image", ["a"], [None], True),
    ],
)
def test_values_are_converted_or_the_loss_is_named(old, new, before, after, lossy):
    was, now = app(tasks(field("x", old))), app(tasks(field("x", new)))
    database = with_rows(was, "x", *before)
    change(database, now)
    assert column(database, "x") == after
    assert bool(losses(was, now)) == lossy


def test_a_tick_becomes_a_status():
    database = with_rows(app(tasks(field("done", "boolean"))), "done", True, False)
    status = field("done", "choice", name="Status", choices=["To do", "Doing", "Done"])
    change(database, app(tasks(status, views=[{"type": "board", "field": "done"}])))
    assert database.sql("SELECT status, rank FROM tasks") == [("Done", 1), ("To do", 2)]


@pytest.mark.parametrize(
    ("choices", "after", "lost"),
    [
        (["Step A", "Step B", "Step C"], ["Step A", "Step B", "Step C"], False),
        (["Step 3", "step 1", "Step 2", "Step 4"], ["step 1", "Step 2", "Step 3"], False),
        (["Step 1", "Step 3"], ["Step 1", "Step 1", "Step 3"], True),
    ],
)
def test_choices_are_renamed_or_replaced(choices, after, lost):
    steps = ["Step 1", "Step 2", "Step 3"]
    old, new = (
        app(tasks(field("x", "choice", choices=c, required=True))) for c in (steps, choices)
    )
    database = with_rows(old, "x", *steps)
    change(database, new)
    assert column(database, "x") == after
    assert losses(old, new) == ["“X” of Tasks: those that have “Step 2” get “Step 1”."] * lost


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (
            {"unique": True},
            "Tasks can no longer have the same “X”, which does not hold for #1, #2.",
        ),
        ({"min": 6}, "“X” of Tasks must now be at least 6, which does not hold for #1, #2."),
    ],
)
def test_rows_that_break_a_new_rule_stop_the_migration(rule, said):
    database = with_rows(app(tasks(field("x", "integer"))), "x", 5, 5, 7, None, None)
    before = database.values(), database.structure()
    with pytest.raises(SystemExit, match=said):
        database.change_to(
            app(tasks(field("x", "integer", **rule), plural="Tasks"), entity("b", NAME))
        )
    assert (database.values(), database.structure()) == before


def test_rows_that_need_a_parent_get_one_that_their_owner_can_see():
    database = Database(app(tasks(), sign_in=True))
    for number in (1, 2):
        database.add("users", name="A", email=f"{number}@example.com", is_admin=number == 2)
    for creator in (1, 2, 1, None):
        database.add("tasks", title="Task", created_by_id=creator)
    owner = field("owner", "reference", target="user", required=True)
    link = field("project", "reference", target="project", required=True)
    projects = entity("project", NAME, field("start", "date", required=True), access="private")
    change(database, app(tasks(link, owner, parent="project"), projects, sign_in=True))
    assert database.sql("SELECT project_id, owner_id FROM tasks") == [
        (1, 1),
        (2, 2),
        (1, 1),
        (3, 2),
    ]
    assert column(database, "created_by_id", "projects") == [1, 2, None]
    assert {*column(database, "name", "projects")} == {"Unassigned"}


@pytest.mark.parametrize("group", [["creator"], ["creator", "place"], ["place"]])
def test_a_row_that_leaves_no_room_for_a_stand_in_is_referred_to(group):
    old, new = one_profile_each(group)
    database = Database(old)
    for number in (1, 2):
        database.add("users", name="A", email=f"{number}@example.com", is_admin=False)
    database.add("profiles", name="Mine", place="Home", created_by_id=2)
    for creator in (1, 2, 1):
        database.add("tasks", title="Task", created_by_id=creator)
    change(database, new)
    assert column(database, "profile_id") == ([2, 1, 2] if "creator" in group else [1, 1, 1])
    assert column(database, "name", "profiles")[1:] == ["Unassigned"] * ("creator" in group)


def one_profile_each(group):
    place = field(
        "place", "choice", choices=["Home", "Work"], required=True, unique=group == ["place"]
    )
    together = [group] * ("creator" in group)
    profiles = entity("profile", NAME, place, access="private", unique_together=together)
    link = field("profile", "reference", target="profile", required=True)
    return app(tasks(), profiles, sign_in=True), app(tasks(link), profiles, sign_in=True)


def test_texts_become_rows_then_several_and_go_back():
    database = with_rows(app(tasks(field("tag"))), "tag", "red", "blue", None, "red")
    tags = entity("tag", NAME)
    one, many = (field("tag", kind, target="tag") for kind in ("reference", "references"))
    change(database, app(tasks(one), tags))
    assert column(database, "name", "tags") == ["red", "blue"]
    change(database, app(tasks(many), tags))
    assert sorted(database.sql("SELECT * FROM tasks__tag")) == [(1, 1), (2, 2), (4, 1)]
    change(database, app(tasks(one), tags))
    change(database, app(tasks(field("tag"))))
    assert column(database, "tag") == ["red", "blue", None, "red"]


def test_a_field_that_is_no_longer_computed_keeps_its_last_values():
    link = field("task", "reference", target="task")
    kind = field("kind", "choice", choices=["it's", "b"])
    amount = field("amount", "money", formula="task.rate * hours / 3")
    lines = entity("line", link, kind, field("hours", "integer"), amount)
    rate, total = field("rate", "money"), field("total", "money")
    old = app(tasks(rate, total | {"formula": 'sum(line.amount, kind="it\'s")'}), lines)
    database = with_rows(old, "rate", 1000, 5)
    for hours, choice in ((1, "it's"), (3, "it's"), (5, "b")):
        database.add("lines", task_id=1, hours=hours, kind=choice)
    new = app(tasks(rate, total), lines)
    change(database, new)
    assert column(database, "total") == [1333, 0]
    assert (losses(old, new), len(losses(new, old))) == ([], 1)


def test_sign_in_and_roles_come_and_go():
    def with_roles(*ids):
        return app(tasks(), sign_in=True, roles=[{"id": id_, "name": id_} for id_ in ids])

    database = with_rows(app(tasks()))
    change(database, with_roles())
    database.add("users", name="A", email="a@example.com", is_admin=False)
    change(database, with_roles("guest", "host"))
    assert column(database, "role", "users") == ["guest"]
    change(database, with_roles("host"))
    assert column(database, "role", "users") == ["host"]
    assert losses(with_roles("guest", "host"), with_roles("host")) == [
        "Accounts with the role “guest” get “host”."
    ]
    assert "accounts are deleted" in losses(with_roles("host"), app(tasks()))[0]
    change(database, app(tasks()))
    assert column(database, "title") == ["Task 1", "Task 2"]


@pytest.mark.parametrize(
    "data", [b"{", b"[]", b'{"tasks": [1]}', b'{"tasks": [{"created_at": "soon"}]}']
)
def test_demo_data_that_cannot_be_read_stays_as_it_is(data):
    new = app(tasks(field("added", "date", default="today")))
    assert carried_demo(data, name_app(app(tasks())), name_app(new)) == data


def test_demo_rows_keep_what_the_user_added():
    demo = {"tasks": [{"title": "Mine", "colour": "red"}], "extras": [{"a": 1}]}
    new = app(tasks(field("size", "integer", examples=["7"]), plural="Cards"))
    data = json.dumps(demo).encode("utf-8-sig")
    carried = json.loads(carried_demo(data, name_app(app(tasks())), name_app(new)))
    assert carried["cards"][0].items() >= {"title": "Mine", "colour": "red", "size": 7}.items()
    assert carried["extras"] == demo["extras"]


def test_the_demo_accounts_of_version_1_gain_an_admin():
    demo = {"users": [{"id": 1, "name": "Ann"}], "tasks": [{"title": "A", "created_by_id": 1}]}
    old, new = (name_app(app(tasks(*more), sign_in=True)) for more in ([], [field("due", "date")]))
    carried = json.loads(carried_demo(json.dumps(demo).encode(), old, new))
    assert [user["is_admin"] for user in carried["users"]] == [False, True]
    assert carried["tasks"][0]["due"]


def test_differences_are_plain_sentences():
    status = field("status", "choice", choices=["Open", "Shut"])
    old = app(tasks(status, field("notes")))
    new = app(tasks(status | {"choices": ["Open", "Done"]}, field("due", "date"), plural="Cards"))
    assert differences(old, old) == []
    assert differences(old, new) == [
        "Tasks are now called Cards.",
        "Cards get “Due”: a date.",
        "Cards no longer have “Notes”.",
        "“Status” of Cards now says “Done” for “Shut”.",
    ]
    assert losses(old, new) == ["“Notes” is deleted from all Tasks."]
