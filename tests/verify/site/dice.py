"""A small sound site, for tests to seed faults in."""

from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH, Plan
from tests.conftest import FIXTURES

_FOLDER = FIXTURES / "site"

PLAN = Plan.model_validate_json((_FOLDER / "plan.json").read_bytes())
SITE = {file.path: File((_FOLDER / file.path).read_bytes(), origin="agent") for file in PLAN.files}
WRITTEN = {**SITE, ACCEPTANCE_PATH: File((_FOLDER / "acceptance.py").read_bytes(), origin="agent")}


def files(texts):
    return {path: File(text.encode()) for path, text in texts.items()}
