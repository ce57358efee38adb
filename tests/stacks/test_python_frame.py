"""The repository around a Python project's code."""

import json
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.tree import File
from engine.stacks.kinds import kind_of, plan_of
from engine.stacks.python.frame import COMMANDS, integrate, is_frame_path
from tests.verify.python.projects import NOTES, NOTES_PLAN, TALLY, TALLY_PLAN, files, planned


def text(tree, path):
    return tree[path].data.decode()


def test_the_frame_completes_the_repository_and_owns_what_it_adds():
    tree = integrate(TALLY_PLAN, TALLY, "--index-url https://index.invalid\npytest==9.0\n")
    added = tree.keys() - TALLY.keys()
    assert {p for p in added if not is_frame_path(p)} == {"tally/__init__.py", "tally/__main__.py"}
    assert {tree[path].origin for path in added} == {"frame"}
    assert all(tree[path] == file and not is_frame_path(path) for path, file in TALLY.items())
    assert (kind_of(tree), plan_of(tree)) == ("python", TALLY_PLAN)
    assert text(tree, "requirements.lock").splitlines()[1:] == ["pytest==9.0"]
    assert integrate(TALLY_PLAN, tree, "pytest==9.0") == tree
    for command in COMMANDS.model_dump().values():
        assert tree[command].executable
        assert f"\n{command} " in text(tree, "README.md")


@pytest.mark.parametrize("path", ["conftest.py", "pytest.ini", "tests/conftest.py", "readme.md"])
def test_no_written_file_takes_the_frames_place(path):
    assert integrate(TALLY_PLAN, {**TALLY, path: File(b"x")}) == integrate(TALLY_PLAN, TALLY)


def test_postgresql_is_framed_only_where_it_is_planned():
    for path in (".github/workflows/ci.yml", "tests/conftest.py", "README.md", ".env.example"):
        assert "DATABASE_URL" in text(integrate(NOTES_PLAN, NOTES), path)
        assert "DATABASE_URL" not in text(integrate(TALLY_PLAN, TALLY), path)


def test_a_folder_named_like_a_package_does_not_hide_it():
    written = files({"alembic/env.py": "", "app/db/models.py": ""})
    tree = integrate(planned(written, packages=["alembic"]), written)
    inits = {path for path in tree if path.endswith("__init__.py")}
    assert inits == {"app/__init__.py", "app/db/__init__.py"}


def test_the_readme_says_what_was_faked_and_what_is_left_out():
    plan = planned(TALLY, services=[{"name": "OpenAI", "fake": "echo"}], undelivered=["Audio"])
    readme = text(integrate(plan, TALLY), "README.md")
    assert "- **OpenAI.** In its place: echo" in readme.partition("## Never run for real")[2]
    assert "## Not delivered\n\n- Audio\n" in readme


@settings(max_examples=30)
@given(st.text("a\"'\\`$(){}<|#é😀 ", min_size=1, max_size=12))
def test_any_words_stay_text(words):
    plan = planned(
        TALLY,
        title=words,
        usage=f"```\n{words}",
        packages=[words],
        postgres=True,
        entry={"style": "server", "module": "tally", "arguments": [words]},
        settings=[{"name": "KEY", "purpose": words, "example": words}],
    )
    tree = integrate(plan, TALLY)
    assert tomllib.loads(text(tree, "pyproject.toml"))["project"]["description"] == words
    compile(tree["tests/conftest.py"].data, "conftest.py", "exec")
    assert "\n# <" not in text(tree, "README.md")
    assert "````" in text(tree, "README.md")


def test_start_reads_settings_as_text_and_runs_in_the_callers_folder(tmp_path):
    code = "import json, os, sys\nprint(json.dumps([dict(os.environ), os.getcwd(), sys.argv[1:]]))"
    written, root = files({"show.py": code}), tmp_path / "my project"
    plan = planned(written, entry={"style": "server", "module": "show"})
    for path, file in integrate(plan, written).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(file.data)
    start = ["sh", root / COMMANDS.start, "a b"]
    assert b"scripts/setup" in subprocess.run(start, capture_output=True).stderr

    (root / ".venv/bin").mkdir(parents=True)
    (root / ".venv/bin/python").symlink_to(sys.executable)
    lines = ["\ufeffA=$(touch x) `y`", "# B=1", 'export C = "é # d" # e', "D='a=\"b' ", "E=1 # f"]
    (root / ".env").write_text("\r\n".join([*lines, "not a line", "SET=file", "F="]))
    said = subprocess.check_output(start, env={"SET": "shell", "PATH": "/usr/bin:/bin"})
    variables, folder, arguments = json.loads(said)
    wanted = {"A": "$(touch x) `y`", "B": None, "C": "é # d", "D": 'a="b', "E": "1", "F": ""}
    assert {name: variables.get(name) for name in wanted} == wanted
    assert (variables["SET"], variables["PORT"]) == ("shell", "8000")
    assert (folder, arguments) == (str(tmp_path), ["a b"])
