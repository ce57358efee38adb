"""The installed command, in processes of its own."""

import json
import os
import pty
import signal
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from engine.deliver.archive import pack
from engine.runs import open_runs
from tests.apps import tree_of
from tests.changes import PAGE, Script, cafe, largest, write_out
from tests.driving import (
    COMMAND,
    DESIGN,
    JOB_BOARD,
    all_ended,
    as_json,
    descendants,
    free_port,
    repowright,
    started,
    until,
)
from tests.standins import MODEL, Fail, Say, StandIn
from tests.tally import BRIEF, Cast, edit

CONTRACT = {"run", "state", "kind", "verdict", "error", "directory", "zip", "seconds"}
CONTRACT |= {"commands", "checks", "requirements", "usage"}
NO_SANDBOX = {"REPOWRIGHT_SANDBOX": "none"}


def model_at(server):
    return ("--provider", "compatible", "--model", MODEL, "--base-url", server.base_url())


def build_with(server):
    return ("build", "a reading list", "--name", "shelf", "--kind", "webapp", *model_at(server))


def journal_of(name):
    with open_runs() as runs:
        views = [view for view in runs.history(9) if view.project.name == name]
        return runs.events(views[0].run.id) if views else []


def sandbox_processes(process):
    """All of them, once a check has finished and the next is under way."""
    return any(event.kind == "check" for event in journal_of("shelf")) and descendants(process)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["build", " "], "description is empty"),
        (["build", "x" * 50_001], "limit is 50,000"),
        (["build", "--blueprint", __file__], "not valid JSON at line 1"),
        (["build", "--blueprint", "missing.json"], "Cannot read missing.json"),
        (["build"], "description is empty"),
        (["build", "x", "--description", "y"], "given twice"),
        (["verify", "."], "no Python file"),
        pytest.param(["change", ".", "x"], "no Python file", marks=pytest.mark.full),
        pytest.param(["change", ".", " "], "request is empty", marks=pytest.mark.full),
        pytest.param(["import", "missing.zip"], "Cannot read", marks=pytest.mark.full),
        pytest.param(
            ["build", "--blueprint", JOB_BOARD, "--attach", "no.png"],
            "no.png",
            marks=pytest.mark.full,
        ),
        (["build", "x", "--colour"], "--colour"),
        (["build", "x", "--provider", "openai"], "OPENAI_API_KEY"),
        (["build", "--resume", "--name", "nothing"], "no project named"),
        (["build", "--resume", "--name", "caf\udce9"], "cannot name a project"),
        (["build", "x", "--max-cost", "inf", "--blueprint", JOB_BOARD], "must be above 0"),
        (["verify", "~nobody-at-all/x"], "not a folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_call_gives_status_2_and_one_object(arguments, cause):
    status, result = as_json(*arguments)
    assert (status, result["verdict"]) == (2, "failed")
    assert cause in result["error"]
    assert set(result) >= CONTRACT
    assert not Path("generated").exists()


def test_with_no_sandbox_the_project_is_written_and_unchecked():
    status, result = as_json("build", "--blueprint", JOB_BOARD, **NO_SANDBOX)
    assert (status, result["verdict"], result["kind"]) == (3, "unchecked", "webapp")
    assert {check["status"] for check in result["checks"]} == {"skipped"}
    assert set(result["checks"][0]) == {"name", "status", "seconds", "findings"}
    assert result["requirements"][0] == {
        "id": "R1",
        "text": "Companies can post jobs.",
        "status": "unproven",
    }
    assert Path(result["zip"]) == Path("generated/hirely.zip").absolute()
    readme = Path(result["directory"], "README.md").read_text()
    assert all(command in readme for command in result["commands"].values())
    assert "hirely" in repowright("list").stdout


def test_a_folder_that_it_did_not_make_is_refused_before_any_call():
    Path("generated/shelf").mkdir(parents=True)
    Path("generated/shelf/mine.txt").write_text("mine")
    with StandIn(DESIGN) as server:
        status, result = as_json(*build_with(server))
    assert (status, server.requests) == (2, [])
    assert "did not make it" in result["error"]


@pytest.mark.full
def test_a_wrong_key_gives_status_1_and_no_zip():
    with StandIn(Fail(401)) as server:
        done = repowright(*build_with(server), REPOWRIGHT_API_KEY="marked-key")
    assert done.returncode == 1
    assert "key" in done.stderr
    assert "marked-key" not in done.stderr + done.stdout
    assert not Path("generated").exists()


@pytest.mark.full
def test_a_models_words_are_printed_as_text_under_any_locale():
    design = DESIGN.replace("Keep books.", "[red]招聘[/red] \\u001b[2J")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with StandIn(design) as server:
        done = repowright(*build_with(server), **NO_SANDBOX, **ascii_only)
    assert done.returncode == 3, done.stderr
    assert "[red]??[/red]" in done.stdout
    assert "\x1b" not in done.stdout
    assert "招聘" in Path("generated/shelf/design/blueprint.json").read_text(encoding="utf-8")


def test_ctrl_c_cancels_with_status_4():
    with StandIn(Say(DESIGN, delay=300)) as server, started(*build_with(server), "--json") as cli:
        assert server.asked.wait(90)
        cli.send_signal(signal.SIGINT)
        result = json.loads(cli.communicate()[0])
    assert (cli.returncode, result["state"], result["zip"]) == (4, "cancelled", None)


def test_a_signal_as_the_run_is_stored_leaves_it_cancelled_not_stranded():
    with open_runs() as runs, StandIn(Say(DESIGN, delay=300)) as server:
        with started(*build_with(server), "--output", "my apps") as cli:
            until(lambda: runs.history(1))
            cli.terminate()
            hint = cli.communicate(timeout=90)[0]
        assert (cli.returncode, runs.named("shelf").run.state) == (4, "cancelled")
    assert "build --name shelf --output 'my apps' --resume" in hint


@pytest.mark.full
def test_a_run_survives_cancel_and_kill_and_pays_once():
    resume = ("build", "--name", "shelf", "--resume")
    with StandIn(DESIGN) as server:
        with started(*build_with(server)) as cli:
            children = until(lambda: sandbox_processes(cli))
            cli.kill()
            until(lambda: all_ended(children))
        with started(*resume) as cli:
            children = until(lambda: [p for p in descendants(cli) if p.name() == "bwrap"])
            with open_runs() as runs:
                runs.cancel(runs.named("shelf").run.id)
            assert cli.wait(60) == 4
            until(lambda: all_ended(children))
        status, result = as_json(*resume)
    assert (status, result["verdict"]) == (0, "runs"), result
    assert (len(server.requests), result["usage"]["calls"]) == (1, 1)
    events = journal_of("shelf")
    phases = [(e.data["phase"], e.data["status"]) for e in events if e.kind == "phase"]
    assert len(phases) == len(set(phases)) == 8
    assert sum("Writing the database" in event.text for event in events) == 1


@pytest.mark.full
def test_verify_finds_an_edit_that_breaks_the_app_and_leaves_the_folder_as_it_was():
    _, result = as_json("build", "--blueprint", JOB_BOARD, **NO_SANDBOX)
    page = Path(result["directory"], "app/frontend/src/main.tsx")
    page.write_text(page.read_text() + "\nexport const count: number = 'one';\n")
    before = sorted(Path("generated").rglob("*"))
    status, result = as_json("verify", result["directory"])
    found = [finding["path"] for check in result["checks"] for finding in check["findings"]]
    assert (status, result["verdict"]) == (1, "failed")
    assert "app/frontend/src/main.tsx" in found
    assert sorted(Path("generated").rglob("*")) == before


@pytest.mark.full
def test_change_updates_a_strangers_site_and_undo_takes_it_back():
    write_out(cafe(), Path("cafe"))
    script = Script(writer=edit("index.html", "<p>Open daily.</p>", "<p>Shut on Sundays.</p>"))
    with StandIn(script) as server:
        command = ("change", "cafe", "We shut on Sundays", *model_at(server))
        status, result = as_json(*command, "--instructions", "Write British English.")
        assert (status, result["verdict"], result["kind"]) == (0, "runs", "site"), result
        assert (result["changed"], result["conflicts"]) == (["index.html"], [])
        assert set(result) >= CONTRACT
        assert "Write British English." in script.prompts["writer"][0]
        assert "Shut on Sundays." in Path("cafe/index.html").read_text()
        idle = repowright(*command)
    assert (idle.returncode, "Nothing was changed." in idle.stdout) == (0, True), idle.stdout
    assert "Undid: We shut on Sundays" in repowright("undo", "cafe").stdout
    assert Path("cafe/index.html").read_text() == PAGE


@pytest.mark.full
def test_a_terminal_is_asked_before_data_is_dropped():
    write_out(tree_of("shop"), Path("shop"))
    design = {"entities": {"enquiry": {"fields": {"email": None}}}}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    with StandIn(Script(design={"summary": "No emails.", "design": design})) as server:
        done = subprocess.run(
            [COMMAND, "change", "shop", "Drop the email", *model_at(server)],
            stdin=terminal,
            env=os.environ | NO_SANDBOX,
            capture_output=True,
            text=True,
            check=False,
        )
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, "Go on? [y/N]" in done.stderr) == (3, True), done.stderr
    assert "/versions/0002" in done.stdout


@pytest.mark.full
def test_import_makes_a_project_of_a_zip():
    Path("site.zip").write_bytes(pack(cafe(), "wrapped", datetime.now(UTC)))
    status, result = as_json("import", "site.zip", "--name", "cafe", **NO_SANDBOX)
    assert (status, result["name"], result["kind"]) == (3, "cafe", "site")
    assert "changed" not in result


@pytest.mark.full
def test_a_built_project_is_changed_and_all_its_requirements_are_proven_again():
    with StandIn(Cast()) as server:
        _, built = as_json("build", BRIEF, "--name", "tally", *model_at(server))
    with StandIn(Script(**largest())) as server:
        status, result = as_json("change", built["directory"], "The largest too", *model_at(server))
    assert (status, result["name"], result["zip"]) == (0, "tally", built["zip"]), result
    assert [need["status"] for need in result["requirements"]] == ["proven"] * 3
    assert not any("requirements" in path or "lock" in path for path in result["changed"])


def test_help_is_whole_and_loads_neither_the_engine_nor_rich():
    done = repowright("--help", PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"rich", "pydantic", "sqlalchemy"}
    assert "with no model. Changes nothing." in " ".join(done.stdout.split())


@pytest.mark.full
def test_a_damaged_store_is_told_before_the_dashboard_is_announced(tmp_path):
    (tmp_path / "store.sqlite3").write_text("This is no database. " * 9)
    store = {"REPOWRIGHT_HOME": str(tmp_path), "REPOWRIGHT_DATABASE_URL": ""}
    done = repowright("ui", "--port", free_port(), STREAMLIT_SERVER_HEADLESS="true", **store)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("The store cannot be opened")
