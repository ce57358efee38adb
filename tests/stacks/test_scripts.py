"""What a generated app's scripts say on a machine that is not ready. None gets to run the app."""

import shutil
import subprocess

import pytest

from engine.stacks.webapp import frame
from tests.stacks.strategies import fixture

WORKS = "exit 0"
OLD_NODE = '[ "$1" = --version ] && echo v18.19.0'
NO_VENV = '[ "$2" != -m ]'


@pytest.fixture(scope="module")
def scripts():
    tree = frame.render(fixture("job-board"))
    return {path: file for path, file in tree.items() if path.startswith("scripts/")}


@pytest.fixture
def project(tmp_path, scripts):
    root = tmp_path / "a project"
    (root / "scripts").mkdir(parents=True)
    for path, file in scripts.items():
        (root / path).write_bytes(file.data)
    return root


def refusal(script, **tools):
    """Runs a script with nothing on its PATH but these stand-ins."""
    folder = script.parents[2] / "bin"
    folder.mkdir()
    for name in ("dirname", "rm"):
        (folder / name).symlink_to(shutil.which(name))
    for name, body in tools.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    result = subprocess.run(
        ["/bin/sh", script], env={"PATH": folder}, capture_output=True, text=True
    )
    assert result.returncode == 1
    return result.stderr


@pytest.mark.parametrize(
    ("tools", "advice"),
    [
        ({}, "Python 3.11 or newer is needed"),
        ({"python3": "exit 1"}, "Python 3.11 or newer is needed"),
        ({"python3": "exit 1", "python3.12": WORKS}, "Node.js was not found"),
        ({"python3": WORKS, "node": WORKS}, "npm was not found"),
        ({"python3": WORKS, "node": OLD_NODE, "npm": WORKS}, "v18.19.0 is too old"),
        ({"python3": NO_VENV, "node": WORKS, "npm": WORKS}, "apt install python3-venv"),
    ],
)
def test_set_up_names_what_is_missing(project, tools, advice):
    assert advice in refusal(project / "scripts/setup", **tools)


@pytest.mark.parametrize("name", ["start", "test", "typecheck", "alembic"])
def test_the_others_ask_for_set_up(project, name):
    assert "Run scripts/setup first" in refusal(project / "scripts" / name)


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_shellcheck_finds_nothing(project, scripts):
    result = subprocess.run(["shellcheck", *scripts], cwd=project, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
