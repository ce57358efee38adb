"""The environment in a run: its option, its status, and its lists of tasks."""

import json
from pathlib import Path

import pytest

from engine import public
from engine.agents.scenarios import write_scenarios
from engine.core.cancel import CancelToken
from engine.core.errors import Cancelled
from engine.core.report import Check, Commands, Report
from engine.core.tree import File
from engine.pipeline import environments
from engine.runs import Request, open_runs
from engine.sandbox import Result
from engine.stacks.openenv import checks
from engine.stacks.webapp.environment.scenarios import SCENARIOS_PATH, file_of
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.names import name_app
from engine.verify.environment import ahead, check_environment, checking
from engine.verify.trial import Trial
from tests.agents.scripted import ScriptedModel
from tests.apps import blueprint_of, written_for
from tests.changes import finish
from tests.driving import until
from tests.environment.running import checked, installed, with_environment
from tests.stacks.matrix.test_matrix import BLUEPRINTS, STACKS, on
from tests.verify.conftest import NOTES, edited

RUNS = Report(
    checks=(Check(name="start", title="It starts", status="passed"),),
    commands=Commands(setup="", start="", test=""),
)


def check(tree, settings, report=RUNS, **options):
    quiet = {"notify": lambda *_, **__: None, "cancel": CancelToken()}
    return check_environment(tree, report, settings=settings, **quiet, **options)


@pytest.fixture(scope="module")
def tree():
    return render(with_environment(NOTES))


@pytest.fixture
def failing(monkeypatch):
    """Stands in for the environment's own check, in which the tasks of this set fail."""
    names = set()

    def run(trial, command, **_):
        mode = "browser" if "browser" in command else "tools"
        tried = ["a", "b", "c"] if mode == "tools" else ["a"]
        tasks = {name: {"problems": {mode: "Wrong." * (name in names)}} for name in tried}
        report = json.dumps({"checks": {"readme": ""}, "tasks": tasks, "unfit": []})
        trial.sandbox.put({command.split()[-1]: File(report.encode())})
        return Result(exit_code=0, output="", seconds=0)

    monkeypatch.setattr(Trial, "run", run)
    monkeypatch.setattr(checking, "install", lambda *_: None)
    monkeypatch.setattr(checking, "check_build", lambda *_: None)
    return names


def test_a_failing_task_is_left_out_and_comes_back_once_it_passes(tree, settings, failing):
    failing.add("b")
    unlisted = check(tree, settings)
    assert (unlisted.aside.status, unlisted.tree) == ("failed", tree)
    assert "b: Wrong." in unlisted.aside.summary

    listed = check(tree, settings, may_leave_out=True)
    assert json.loads(listed.tree[checks.LEFT_OUT_PATH].data) == {"b": {"tools": "Wrong."}}
    assert listed.aside.status == check(listed.tree, settings).aside.status == "runs"
    assert "2 of 3" in listed.aside.summary and "Left out" in listed.aside.summary

    failing.clear()
    assert check(listed.tree, settings, may_leave_out=True).tree == tree


def test_a_task_that_failed_for_another_seed_stays_left_out(tree, settings, failing):
    listed = {"b": {"tools": "Seed 7: Wrong."}}
    tree = {**tree, checks.LEFT_OUT_PATH: File(json.dumps(listed).encode())}
    found = check(tree, settings, may_leave_out=True)
    assert json.loads(found.tree[checks.LEFT_OUT_PATH].data) == listed


def test_when_most_tasks_fail_the_environment_has_failed(tree, settings, failing):
    failing.update("bc")
    found = check(tree, settings, may_leave_out=True)
    assert (found.aside.status, found.tree) == ("failed", tree)


def test_the_status_says_why_there_is_no_check(tree, settings):
    broken = RUNS.model_copy(update={"checks": (Check(name="x", title="X", status="failed"),)})
    removed = {path: file for path, file in tree.items() if not path.startswith("env/")}
    assert "the project failed" in check(tree, settings, broken).aside.summary
    assert check(tree, settings, test=False).aside.status == "unchecked"
    assert check(removed, settings).aside.status == "not_built"


@pytest.mark.parametrize(
    ("option", "setting", "made"), [(None, "true", True), (False, "true", False)]
)
def test_a_build_has_an_environment_unless_told_not_to(monkeypatch, option, setting, made):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    monkeypatch.setenv("REPOWRIGHT_ENVIRONMENT", setting)
    Path("notes.json").write_text(NOTES.model_dump_json())
    outcome = public.build(blueprint="notes.json", env=option)
    assert (outcome.directory / checks.MANIFEST_PATH).exists() == made
    assert (outcome.environment and outcome.environment.status) == ("unchecked" if made else None)


def test_a_run_delivers_the_list_of_tasks_that_are_left_out(monkeypatch, failing):
    failing.add("c")
    monkeypatch.setattr(environments.Work, "check", lambda *_, **__: (RUNS, ()))
    monkeypatch.setattr(environments.Work, "begin_install", lambda *_: None)
    request = Request(blueprint=("notes.json", NOTES.model_dump_json().encode()), environment=True)
    with open_runs() as runs:
        run = finish(runs, runs.start(request))
        assert checks.LEFT_OUT_PATH in runs.paths(run.revision_id)
    assert (run.report.verdict, run.report.environment.status) == ("runs", "runs")


@pytest.mark.parametrize("flawed", [False, True])
def test_an_environment_that_was_checked_beside_its_app_counts_only_if_flawless(
    tree, settings, failing, flawed
):
    failing.update("b" * flawed)
    with ahead(tree, settings, CancelToken()) as begun:
        begun.lend({"app/frontend/dist/index.html": b"<html>"})
        checked = begun.flawless(RUNS, lambda *_, **__: None)
    assert (checked and checked.aside.status) == (None if flawed else "runs")


def test_an_environment_is_called_off_when_its_app_built_no_pages(tree, settings, failing):
    with ahead(tree, settings, CancelToken()) as begun:
        assert begun.flawless(RUNS, lambda *_, **__: None) is None
    assert isinstance(begun.checking.exception(timeout=0), Cancelled)


BUYING = {
    "name": "buy",
    "instruction": "Buy {count} of {product}, and have it sent to {place}.",
    "rows": [{"blank": "product", "entity": "product"}],
    "values": [
        {"blank": "count", "options": ["1", "2"]},
        {"blank": "place", "options": ["1 High St", '"9 Mill Lane"']},
    ],
    "calls": [
        {"action": "add_to_cart", "row": "{product}", "input": '{"quantity": "{count}"}'},
        {"action": "checkout", "input": '{"address": "{place}"}'},
    ],
}


def written_scenarios(notes):
    unreadable = BUYING | {"name": "odd", "calls": [{"action": "checkout", "input": "[1"}]}
    model = ScriptedModel([json.dumps({"tasks": [BUYING, unreadable]})])
    app = name_app(blueprint_of("shop"))
    return file_of(write_scenarios(app, model, lambda _, text, **__: notes.append(text)), app)


def test_the_model_writes_tasks_for_custom_actions():
    [kept] = json.loads(written_scenarios(notes := []).data)
    assert (kept["name"], kept["rows"]) == ("goal_buy", {"product": "products"})
    assert kept["values"] == {"count": [1, 2], "place": ["1 High St", "9 Mill Lane"]}
    assert any("“odd” was not kept" in note for note in notes)


@pytest.mark.full
def test_tasks_for_custom_actions_pass_their_checks(settings):
    written = {**written_for("shop"), SCENARIOS_PATH: written_scenarios([])}
    with installed(with_environment(blueprint_of("shop")), settings, written, whole=False) as trial:
        report = checked(trial, "goal_buy use_add_to_cart --mode tools --seeds 3")
    assert (sorted(report["tasks"]), report["left_out"]) == (["goal_buy", "use_add_to_cart"], {})


@pytest.mark.full
@pytest.mark.parametrize("stack", STACKS)
def test_a_whole_check_on_every_stack(stack, settings):
    found = check(render(with_environment(on(stack, BLUEPRINTS["tracker"]))), settings)
    assert found.aside.status == "runs", found.aside.checks
    assert found.aside.summary.startswith("36 of 36 task templates pass with tools. 2 of a sample")


@pytest.mark.full
@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("client.py", "import EnvClient", "import HTTPEnvClient as EnvClient", "HTTPEnvClient"),
        ("server/app.py", "    NotesEnvironment,", "    NotesEnvironment(),", "not an instance"),
        ("openenv.yaml", "server.app:app", "server.main:app", "server.main"),
        ("README.md", ").sync() as", ") as", "readme: "),
    ],
)
def test_the_usual_faults_of_an_environment_fail_it(tree, settings, path, old, new, said):
    blueprint, files = with_environment(NOTES), edited(tree, f"env/{path}", old, new)
    with installed(blueprint, settings, files, whole=False) as trial:
        ended = trial.run(f"{checks.CHECK_COMMAND} add_note --mode tools")
    assert ended.exit_code == 1
    assert said in ended.output and "readme: passed" not in ended.output


@pytest.mark.full
def test_the_server_starts_as_a_package_and_from_its_folder(settings):
    health = "import urllib.request as web; web.urlopen('http://127.0.0.1:8400/health')"
    with installed(with_environment(NOTES), settings, whole=False) as trial:
        for command in (
            "env/scripts/start --port 8400 --ping 0",
            "cd env && .venv/bin/uvicorn server.app:app --port 8400",
        ):
            server = trial.sandbox.spawn(command)
            until(
                lambda s=server: s.poll() or not trial.run(f'python3 -c "{health}"').exit_code, 600
            )
            assert not server.poll(), server.output()
            server.stop()
