"""Completes what agents wrote into a whole repository, with no model."""

import json
import posixpath
from functools import cache
from pathlib import Path

from ...core.report import Commands
from ...core.tree import File, Tree
from ..plan import ACCEPTANCE_PATH, BLUEPRINT_PATH, Plan
from ..templates import TemplateFolder, markdown

COMMANDS = Commands(setup="scripts/setup", start="scripts/start", test="scripts/test")
SETUP_PATH = "scripts/setup"
SERVER_PATH = "scripts/serve.py"
REQUIREMENTS_PATH = "tests/requirements.txt"

_FOLDER = Path(__file__).parent / "templates"
_TEMPLATES = TemplateFolder(_FOLDER, {"md": markdown})
_PATHS = {
    *("readme.md", ".gitignore", ".github/workflows/ci.yml", BLUEPRINT_PATH),
    *(SETUP_PATH, SERVER_PATH, REQUIREMENTS_PATH, COMMANDS.start, COMMANDS.test),
}
# Wherever they are, these would change how the acceptance tests are run.
_PYTEST_FILES = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")


def is_frame_path(path: str) -> bool:
    return path.casefold() in _PATHS or posixpath.basename(path.casefold()) in _PYTEST_FILES


def integrate(plan: Plan, written: Tree, lock: str | None = None) -> dict[str, File]:
    """A site has no packages of its own, so `lock` is not used."""
    blueprint = json.dumps(plan.model_dump(mode="json"), indent=2, ensure_ascii=False)
    tree = {
        **{path: file for path, file in written.items() if not is_frame_path(path)},
        **_TEMPLATES.all(plan=plan, commands=COMMANDS, tested=ACCEPTANCE_PATH in written),
        BLUEPRINT_PATH: File(f"{blueprint}\n".encode()),
    }
    return dict(sorted(tree.items()))


@cache
def pristine(path: str) -> File:
    """A frame file that is the same in every site, as it was before anyone could edit it."""
    data = (_FOLDER / path).read_bytes()
    return File(data, executable=data.startswith(b"#!"))
