"""The main job from a wheel and from a git URL, outside the checkout."""

import subprocess
import sys
import sysconfig
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.driving import JOB_BOARD, ROOT, as_json

UV = Path(sys.executable).with_name("uv")
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize(
    ("sandbox", "outcome"),
    [("none", (3, "unchecked")), pytest.param("auto", (0, "runs"), marks=pytest.mark.full)],
)
def test_a_wheel_builds_an_app_with_a_real_model(sandbox, outcome):
    run(UV, "build", "--wheel", "--out-dir", "dist", ROOT)
    (wheel,) = Path("dist").glob("*.whl")
    names = set(ZipFile(wheel).namelist())
    shipped = run("git", "ls-files", "app.py", "pages", "engine", "prompts", cwd=ROOT).splitlines()
    assert {f"repowright/{path}" for path in [*shipped, ".streamlit/config.toml"]} <= names

    # The dependencies are this environment's. Its editable install stays out of reach, because
    # .pth files are read only in a real site folder.
    run(UV, "venv", "--python", sys.executable, "venv")
    run(UV, "pip", "install", "--python", "venv", "--no-deps", wheel)
    (site,) = Path("venv/lib").glob("*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for tool in ("uv", "ruff"):
        Path("venv/bin", tool).symlink_to(UV.with_name(tool))
    where = run(
        "venv/bin/python", "-c", "import repowright as r; print(r.build.__code__.co_filename)"
    )
    assert Path(where.strip()).is_relative_to(site.absolute())

    status, result = as_json(
        "build",
        "A job board where companies post jobs and candidates apply",
        *("--kind", "webapp"),  # a model this small guesses the kind
        *("--provider", "builtin", "--model", SMALL_MODEL),
        command=Path("venv/bin/repowright").absolute(),
        REPOWRIGHT_SANDBOX=sandbox,
    )
    assert (status, result["verdict"]) == outcome, result
    assert Path(result["directory"], "app/frontend/src/main.tsx").is_file()
    assert result["usage"]["model"] == SMALL_MODEL
    assert result["usage"]["output_tokens"] > 0


@pytest.mark.full
@pytest.mark.timeout(1200)
def test_pip_installs_from_a_git_url():
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", f"git+{ROOT.as_uri()}")
    status, result = as_json(
        "build", "--blueprint", JOB_BOARD, command=Path("venv/bin/repowright").absolute()
    )
    assert (status, result["verdict"]) == (0, "runs"), result
