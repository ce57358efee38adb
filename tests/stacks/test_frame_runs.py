"""Rendered projects, run in the sandbox."""

import pytest
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings

from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.core.tree import File
from engine.sandbox import open_sandbox, sandbox_problem
from engine.stacks.webapp import frame
from engine.verify import check_tree
from tests.conftest import FIXTURES
from tests.stacks.strategies import blueprints, fixture, without_sign_in
from tests.stacks.test_frame import named_after_the_templates, template_words
from tests.stacks.test_seeding import JOBS
from tests.stacks.test_seeding import seed as with_rows

JOB_BOARD, AWKWARD = fixture("job-board"), fixture("awkward")
SET_UP = ("scripts/setup", "app/backend/requirements", "app/frontend/package")
TYPES = ".venv/bin/ty check --project app/backend --python .venv app/backend app/database"
# Sampled projects are slow to run, and too slow to shrink.
SAMPLED = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"))
    if problem := sandbox_problem(settings):
        pytest.skip(problem)
    return settings


@pytest.fixture(scope="module")
def sandbox(settings):
    """Set up once, since every app has the same packages."""
    with open_sandbox(settings, CancelToken()) as sandbox:
        sandbox.put(
            {p: file for p, file in frame.render(JOB_BOARD).items() if p.startswith(SET_UP)}
        )
        result = sandbox.run(frame.COMMANDS.setup, timeout=400, network=True)
        assert result.exit_code == 0, result.output
        yield sandbox


def run(sandbox, command):
    result = sandbox.run(command, timeout=400)
    assert result.exit_code == 0, result.output
    return result.output


def install(sandbox, blueprint):
    run(sandbox, "rm -rf app/backend app/database")
    tree = frame.render(blueprint)
    sandbox.put(tree)
    return tree


def edit(sandbox, tree, path, old, new):
    path = f"app/backend/server/{path}"
    assert old.encode() in tree[path].data
    sandbox.put({path: File(tree[path].data.replace(old.encode(), new.encode()))})


def assert_back_end_works(sandbox, blueprint, only=""):
    install(sandbox, blueprint)
    run(sandbox, TYPES)
    run(sandbox, f"scripts/test -q -W error -k '{only}'")


@pytest.mark.full
def test_an_awkward_back_end_passes_its_own_tests(sandbox):
    assert_back_end_works(sandbox, AWKWARD)


@pytest.mark.full
def test_a_back_end_loads_the_users_own_rows_in_its_own_tests(sandbox):
    install(sandbox, JOB_BOARD)
    sandbox.put(with_rows(JOB_BOARD, jobs=JOBS))
    run(sandbox, TYPES)
    assert "1 passed" in run(sandbox, "scripts/test -q -W error -k your_own_rows")


def test_formulas_grants_and_custom_code_behave_as_worked_out_by_hand(sandbox):
    install(sandbox, fixture("workshop/blueprint"))
    behaviour = File((FIXTURES / "workshop" / "behaviour.py").read_bytes())
    sandbox.put({"app/backend/tests/test_behaviour.py": behaviour})
    run(sandbox, "scripts/test -q -W error tests/test_behaviour.py")


@pytest.mark.full
def test_a_back_end_with_roles_and_uploads_passes_its_own_tests(sandbox):
    assert_back_end_works(sandbox, fixture("blueprints/tracker"))


def test_a_migration_made_as_the_readme_says_keeps_the_data(sandbox):
    tree = install(sandbox, JOB_BOARD)
    python = "cd app/backend && ../../.venv/bin/python -c"
    database = (
        "from server.database import connect; db = connect('sqlite:///app/database/app.sqlite3')"
    )
    seed = "from server import demo, main; demo.seed_if_new(db, main.utc_now())"
    run(sandbox, f'scripts/alembic upgrade head && {python} "{database}; {seed}"')

    # The new reference makes SQLite copy a table that others point at.
    added = (
        "    bonus: Mapped[Decimal | None] = mapped_column(column_types.Money)\n"
        '    lead_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id"))\n'
    )
    edit(sandbox, tree, "models/job.py", "    title:", f"{added}    title:")
    run(sandbox, 'scripts/alembic revision --autogenerate -m "Add a field"')
    run(sandbox, "scripts/alembic upgrade head && scripts/test -q tests/test_database.py")
    query = "select count(*) from applications join jobs on jobs.id = job_id where bonus is null"
    count = f"print(db.connect().exec_driver_sql('{query}').scalar())"
    assert run(sandbox, f'{python} "{database}; {count}"').strip() == "8"


@pytest.mark.full
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("queries.py", ", autoescape=True", ""),
        ("queries.py", ", target.visible_to(context.user)", ""),
        ("queries.py", "*model.eager_loads()", ""),
        ("schemas/common.py", "if not row.is_visible_to(context.user)", "if not row"),
        ("records.py", "if not row.is_editable_by(context.user)", "if not row"),
        ("database.py", "foreign_keys = ON", "foreign_keys = OFF"),
        ("models/order.py", ", index=True", ""),
        ("schemas/order.py", "    date: dt.date\n", ""),
    ],
)
def test_the_app_s_own_tests_notice_a_fault(sandbox, path, old, new):
    edit(sandbox, install(sandbox, AWKWARD), path, old, new)
    result = sandbox.run("scripts/test -q -x", timeout=400)
    assert "1 failed" in result.output


@pytest.mark.full
@pytest.mark.parametrize("part", range(8))
def test_a_back_end_named_after_the_templates_works(sandbox, part):
    blueprint = named_after_the_templates(template_words()[part::8])
    assert_back_end_works(sandbox, blueprint, only="is_added or test_database.py or test_app.py")


@pytest.mark.full
@pytest.mark.timeout(1800)
@hypothesis_settings(max_examples=20, **SAMPLED)
@given(blueprints())
def test_sampled_back_ends_work(sandbox, blueprint):
    assert_back_end_works(sandbox, blueprint)


def assert_every_check_passes(settings, blueprint):
    evidence = check_tree(
        frame.render(blueprint),
        settings=settings,
        notify=lambda *_, **__: None,
        cancel=CancelToken(),
    )
    assert [check for check in evidence.report.checks if check.status != "passed"] == []


@pytest.mark.full
@pytest.mark.parametrize("blueprint", [AWKWARD, without_sign_in(AWKWARD)])
def test_an_awkward_project_passes_every_check(settings, blueprint):
    assert_every_check_passes(settings, blueprint)


@pytest.mark.full
@pytest.mark.timeout(1800)
@hypothesis_settings(max_examples=5, **SAMPLED)
@given(blueprints())
def test_sampled_projects_pass_every_check(settings, blueprint):
    assert_every_check_passes(settings, blueprint)
