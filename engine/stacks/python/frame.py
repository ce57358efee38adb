"""Completes the repository around the files that agents wrote, with no model."""

import json
import re
import shlex
from pathlib import Path

from anyascii import anyascii

from ...core.report import Commands
from ...core.text import storable
from ...core.tree import File, Tree
from ..plan import BLUEPRINT_PATH, Plan
from ..templates import TemplateFolder, markdown
from .entry import missing_main
from .linting import LINE_LENGTH
from .manifests import LOCK_PATH, REQUIREMENTS_PATHS
from .packages import (
    any_provides,
    development_packages,
    known_package,
    runtime_packages,
    split_requirements,
)

COMMANDS = Commands(setup="scripts/setup", start="scripts/start", test="scripts/test")

_FOLDER = Path(__file__).parent / "templates"
_FRAME_PATHS = frozenset(
    path.casefold()
    for path in (
        *(COMMANDS.setup, COMMANDS.start, COMMANDS.test, "scripts/common.sh", *REQUIREMENTS_PATHS),
        *("pyproject.toml", "README.md", ".env.example", ".gitignore", "tests/conftest.py"),
        *(".github/workflows/ci.yml", BLUEPRINT_PATH),
    )
)
# Each would take the place of the frame's settings or fixtures, and so could change the tests.
_OVERRIDES = re.compile(r"(.*/)?(conftest\.py|\.?pytest\.(ini|toml))|\.coveragerc|\.?uv\.toml")
# A plan may list these, but no test can do without them.
_SYSTEM_VARIABLES = ("PATH", "HOME", "PYTHONPATH")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    lines = storable(text).strip().splitlines()
    return "\n".join([f"{fence}text", *lines, fence])


_TEMPLATES = TemplateFolder(
    _FOLDER,
    {
        "md": markdown,
        "fenced": _fenced,
        "sh": shlex.quote,
        # A JSON string with no control character is also one in TOML and in Python.
        "quoted": lambda text: json.dumps(text, ensure_ascii=False),
    },
)


def is_frame_path(path: str) -> bool:
    return path.casefold() in _FRAME_PATHS or bool(_OVERRIDES.fullmatch(path.casefold()))


def integrate(plan: Plan, written: Tree, lock: str | None = None) -> dict[str, File]:
    """The same arguments always give the same files."""
    assert plan.entry, "a Python plan has an entry"
    tree = {path: file for path, file in written.items() if not is_frame_path(path)}
    tree |= {path: File(text.encode()) for path, text in missing_main(plan, tree).items()}
    tree |= {path: File(b"") for path in _missing_inits(plan, tree)}
    code = [path for path in tree if path.endswith(".py") and not path.startswith("tests/")]
    own_settings = ("DATABASE_URL",) * plan.postgres + ("PORT",) * (plan.entry.style == "server")
    settings = {each.name: each for each in plan.settings if each.name not in own_settings}
    tree |= _TEMPLATES.all(
        plan=plan,
        entry=plan.entry,
        commands=COMMANDS,
        name=re.sub(r"[^a-z0-9]+", "-", anyascii(plan.title).lower()).strip("-") or "project",
        packages=runtime_packages(plan),
        development=development_packages(plan),
        settings=[each for name, each in settings.items() if name not in _SYSTEM_VARIABLES],
        folders=sorted(p[:-12] for p in code if re.fullmatch(r"\w+/__init__\.py", p, re.ASCII)),
        loose=sorted(p[:-3] for p in code if re.fullmatch(r"\w+\.py", p, re.ASCII)),
        files=[file for file in plan.files if file.path in tree],
        locked=lock is not None,
        line_length=LINE_LENGTH,
    )
    if lock is not None:
        heading = "# The versions that were checked. scripts/setup holds the packages to them.\n"
        pins = "".join(f"{pin}\n" for pin in split_requirements(lock))
        tree[LOCK_PATH] = File((heading + pins).encode())
    design = json.dumps(plan.model_dump(mode="json"), indent=2, ensure_ascii=False)
    tree[BLUEPRINT_PATH] = File(f"{design}\n".encode())
    return dict(sorted(tree.items()))


def pristine_setup() -> File:
    """The frame's own script. A project's copy may have been edited, so it gets no network."""
    return File((_FOLDER / COMMANDS.setup).read_bytes(), executable=True)


def _missing_inits(plan: Plan, tree: Tree) -> set[str]:
    missing = set()
    for path in tree:
        *folders, name = path.split("/")
        if not name.endswith(".py") or not folders or not all(map(str.isidentifier, folders)):
            continue
        # As a package, Alembic's `alembic/` would hide the real one.
        top = folders[0]
        if top in ("tests", "scripts") or (known_package(top) and any_provides(plan.packages, top)):
            continue
        parents = ("/".join(folders[:n]) for n in range(1, len(folders) + 1))
        missing |= {f"{parent}/__init__.py" for parent in parents if f"{parent}.py" not in tree}
    return missing - tree.keys()
