"""An Express app's SQL migration, on PostgreSQL, does to rows what Alembic's does on SQLite."""

import json
import re
from contextlib import suppress
from datetime import datetime
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from engine.core.cancel import CancelToken
from engine.core.errors import InputError
from engine.core.settings import Settings
from engine.core.tree import File
from engine.sandbox import open_sandbox, sandbox_problem
from engine.stacks.webapp.databases import POSTGRES as STORAGE
from engine.stacks.webapp.evolving.migration import next_migration
from engine.stacks.webapp.evolving.schema import schema_of
from engine.stacks.webapp.sql.ddl import create_tables
from engine.stacks.webapp.sql.dialects import POSTGRES, text_literal
from tests.apps import on_express
from tests.stacks import test_evolving_data as cases
from tests.stacks.databases import Database
from tests.stacks.mutations import app, field, mutated
from tests.stacks.strategies import blueprints, fixture

FOLDER = "app/database/migrations/"
PSQL = "scripts/with-postgres sh -c 'psql -XAtq -v ON_ERROR_STOP=1 \"$DATABASE_URL\" -1 -f run.sql'"
EMPTY = "SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public;"
STRUCTURE = """
SELECT json_agg(part ORDER BY part) FROM (
    SELECT concat_ws(' ', table_name, column_name, data_type, character_maximum_length,
        is_nullable, is_identity) FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE connamespace = 'public'::regnamespace AND contype <> 'n'
) AS parts (part);
"""
MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?")


def express_schema(blueprint):
    return schema_of(on_express(blueprint))


def sql_migration(old, new, latest="0001_create_tables.sql"):
    return next_migration(
        express_schema(old), express_schema(new), {FOLDER + latest: File(b"")}, {}
    )


def literal(value):
    return "NULL" if value is None else text_literal(str(value))


def comparable(value):
    """A row that a migration adds has the time at which it ran."""
    if isinstance(value, str) and MOMENT.fullmatch(value):
        moment = datetime.fromisoformat(value)
        return "now" if abs(moment - datetime.now()).days < 2 else str(moment)
    return float(f"{value:.12g}") if isinstance(value, int | float) else value


class Twin(Database):
    """Each change is also made on a copy in PostgreSQL, which must end with the same rows."""

    sandbox = None

    def change_to(self, blueprint):
        made = sql_migration(self.blueprint, blueprint)
        script = "\n".join([*self._copy(), *(file.data.decode() for file in made.values())])
        try:
            file = super().change_to(blueprint)
        except SystemExit as stop:
            assert f"ERROR:  {stop}\n" in self._psql(script).output
            raise
        tables = [*express_schema(blueprint).tables.values()]
        result = self._psql(
            "\n".join([script, "\\echo RESULTS", *map(self._dump, tables), STRUCTURE])
            + f"{EMPTY}{create_tables(tables, POSTGRES)}{STRUCTURE}"
        )
        assert result.exit_code == 0, result.output + script[-6000:]
        lines = result.output.partition("RESULTS\n")[2].splitlines()
        *rows, migrated, fresh = map(json.loads, lines)
        assert migrated == fresh
        for table, twin, found in zip(tables, self._tables(), rows, strict=True):
            expected = [[*map(comparable, row)] for row in self._rows(twin)]
            assert [[*map(comparable, row)] for row in found] == expected, table.name
        return file

    def _tables(self):
        return schema_of(self.blueprint).tables.values()

    def _rows(self, table):
        cells = ", ".join(f'"{column.name}"' for column in table.columns)
        return self.sql(f'SELECT {cells} FROM "{table.name}" ORDER BY 1, 2')

    def _copy(self):
        tables = [*express_schema(self.blueprint).tables.values()]
        yield f"{EMPTY}{create_tables(tables, POSTGRES)} SET CONSTRAINTS ALL DEFERRED;"
        counters = dict(self.sql("SELECT name, seq FROM sqlite_sequence"))
        for table, twin in zip(tables, self._tables(), strict=True):
            name = POSTGRES.quoted(table.name)
            if rows := [f"({', '.join(map(literal, row))})" for row in self._rows(twin)]:
                yield f"INSERT INTO {name} VALUES {', '.join(rows)};"
            if last := counters.get(twin.name):
                yield f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), {last});"
        yield "SET CONSTRAINTS ALL IMMEDIATE;"

    @staticmethod
    def _dump(table):
        cells = [POSTGRES.quoted(column.name) for column in table.columns]
        rows = f"json_agg(json_build_array({', '.join(cells)}) ORDER BY {cells[0]}, {cells[1]})"
        return f"SELECT coalesce({rows}, '[]') FROM {POSTGRES.quoted(table.name)};"

    def _psql(self, script):
        self.sandbox.put({"run.sql": File(script.encode())})
        return self.sandbox.run(PSQL, timeout=300)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    options = Settings(home=tmp_path_factory.mktemp("home"))
    if problem := sandbox_problem(options):
        pytest.skip(problem)
    cancel = CancelToken()
    with open_sandbox(options, cancel) as sandbox, pytest.MonkeyPatch.context() as patch:
        sandbox.put(STORAGE.files)
        cluster = sandbox.spawn("scripts/with-postgres sh -c 'echo ready; exec sleep 3600'")
        while "ready" not in cluster.output():
            assert not cluster.poll(), cluster.output()
            cancel.sleep(0.05)
        patch.setattr(Twin, "sandbox", sandbox)
        patch.setattr(cases, "Database", Twin)
        yield


@pytest.mark.usefixtures("twins")
class TestOnPostgres:
    test_swaps = staticmethod(cases.test_names_may_swap)
    test_parents = staticmethod(cases.test_rows_that_need_a_parent_get_one_that_their_owner_can_see)
    test_new_rules = staticmethod(cases.test_rows_that_break_a_new_rule_stop_the_migration)


@pytest.mark.full
@pytest.mark.usefixtures("twins")
class TestAllElseOnPostgres:
    test_counters = staticmethod(
        cases.test_altering_a_parent_keeps_its_children_its_rules_and_its_counter
    )
    test_new_fields = staticmethod(cases.test_old_rows_get_a_value_for_a_new_field)
    test_conversions = staticmethod(cases.test_values_are_converted_or_the_loss_is_named)
    test_ticks = staticmethod(cases.test_a_tick_becomes_a_status)
    test_choices = staticmethod(cases.test_choices_are_renamed_or_replaced)
    test_texts = staticmethod(cases.test_texts_become_rows_then_several_and_go_back)
    test_formulas = staticmethod(
        cases.test_a_field_that_is_no_longer_computed_keeps_its_last_values
    )
    test_clashes = staticmethod(cases.test_a_row_that_leaves_no_room_for_a_stand_in_is_referred_to)
    test_roles = staticmethod(cases.test_sign_in_and_roles_come_and_go)

    @pytest.mark.parametrize(
        ("old", "values"),
        [
            ("text", [" 12.5 ", "$1,200", "1,5", "YES", " STRASSE\n", "é@bü.de", "+1 (202) 555"]),
            ("text", ["2031-02-28T23:30+02:00", "2031-02-28 08:15", "2031-13-01", "http://a.b/'"]),
            ("integer", [0, -7, 2025550101]),
            ("number", [0.0, 2.5, -0.125, 3.0]),
            ("money", [0, -5, 1250]),
            ("boolean", [True, False]),
            ("date", ["2031-02-28"]),
            ("datetime", ["2031-02-28 12:30:00.000000"]),
        ],
    )
    def test_every_kind_becomes_every_other(self, old, values):
        kinds = ("text", "email", "url", "phone", "integer", "number", "money", "boolean", "date")
        new = [field(f"as_{kind}", kind) for kind in (*kinds, "datetime")]
        new.append(field("as_choice", "choice", choices=["Straße", "Yes", "2.5"]))
        database = Twin(app(cases.tasks(*(field(each["id"], old) for each in new))))
        for value in values:
            database.add("tasks", title="A", **{each["id"]: value for each in new})
        assert database.change_to(app(cases.tasks(*new)))

    @pytest.mark.parametrize("name", ["blueprints/shop", "blueprints/tracker", "awkward"])
    @pytest.mark.parametrize("seed", range(3))
    def test_real_apps(self, name, seed):
        with suppress(SystemExit):
            Twin(fixture(name)).seed().change_to(mutated(fixture(name), Random(seed), 8))

    @settings(max_examples=40, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(blueprints(max_entities=3, max_fields=5), st.integers(0, 2**32))
    def test_any_app(self, old, seed):
        with suppress(SystemExit):
            Twin(old).seed().change_to(mutated(old, Random(seed), 1 + seed % 8))


@pytest.mark.parametrize(
    ("latest", "following"),
    [("0001_create_tables.sql", "0002"), ("20300102_mine.sql", "20300103"), ("mine.sql", None)],
)
def test_a_migration_is_named_to_run_last(latest, following):
    old, new = app(cases.tasks()), app(cases.tasks(field("due", "date")))
    assert sql_migration(old, old, latest) == {}
    if following:
        assert [*sql_migration(old, new, latest)] == [f"{FOLDER}{following}_add_due.sql"]
    else:
        with pytest.raises(InputError, match=r"mine\.sql"):
            sql_migration(old, new, latest)
