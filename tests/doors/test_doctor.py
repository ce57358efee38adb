import json
import shutil

import pytest

from engine.core.models import ModelChoice
from engine.runs import Request, examine_machine, examine_model, sandbox_problem
from engine.runs.installing import advice_for
from tests.driving import repowright

KEY = "sk-never-shown-0123456789"


def by_name(tools):
    return {tool.name: tool for tool in tools}


def test_it_names_what_is_in_the_sandbox_and_what_is_not(settings):
    if problem := sandbox_problem(settings):
        pytest.skip(problem)
    tools = by_name(examine_machine(settings))
    assert (tools["sandbox"].status, tools["sandbox"].found) == ("ready", "bubblewrap")
    assert tools["node"].found.startswith("Node.js 2")
    assert tools["postgres"].found.startswith("PostgreSQL 1")
    assert tools["compose"].status == "ready"
    assert "unix:///dev/null/" in tools["images"].advice
    assert not tools["images"].is_lacking


def test_the_command_says_what_is_missing_and_shows_no_key():
    variables = {"REPOWRIGHT_SANDBOX": "none", "OPENAI_API_KEY": KEY}
    done = repowright("doctor", "--json", **variables)
    said = json.loads(done.stdout)
    tools = {tool["name"]: tool for tool in said["tools"]}
    assert (done.returncode, said["ready"]) == (3, False)
    assert tools["model"]["found"].startswith("OpenAI: ")
    assert "Unset REPOWRIGHT_SANDBOX" in tools["sandbox"]["advice"]
    assert tools["browser"]["status"] == "unknown"
    shown = repowright("doctor", **variables)
    assert "✗ Sandbox" in shown.stdout
    assert KEY[3:] not in done.stdout + done.stderr + shown.stdout + shown.stderr


def test_a_model_that_lacks_its_key_or_its_weights_says_so(settings, tmp_path):
    hosted = examine_model(Request(choice=ModelChoice(provider="google")), settings)
    assert hosted.is_lacking
    assert "GOOGLE_API_KEY" in hosted.advice
    builtin = examine_model(Request(), settings.model_copy(update={"cache": tmp_path}))
    assert (builtin.status, builtin.is_lacking) == ("on_first_use", False)


@pytest.mark.parametrize(
    ("manager", "image", "sign"),
    [
        ("apt-get", "", "sudo apt-get install postgresql"),
        ("dnf", "", "sudo dnf install postgresql-server"),
        ("none", "", "your system's package manager"),
        ("apt-get", "mine:1", "image mine:1 lacks it"),
    ],
)
def test_the_advice_fits_the_system(manager, image, sign, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name == manager)
    assert sign in advice_for("postgres", image=image)


def test_it_says_when_visitors_get_no_model(settings, monkeypatch):
    hosted = settings.model_copy(update={"hosted": "anonymous"})
    assert "bring their own key" in examine_model(Request(), hosted).advice
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert examine_model(Request(), hosted).advice == ""


def test_a_browser_whose_driver_cannot_start_is_missing(settings, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", shutil.which("false"))
    browser = by_name(examine_machine(settings))["browser"]
    assert browser.status == "missing"
    assert "cannot start (exit status 1)" in browser.advice
