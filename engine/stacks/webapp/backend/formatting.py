"""Formats rendered Python, so that templates need not mind line lengths or unused imports."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from ....core.tree import File, Tree

_CONFIG = "app/backend/pyproject.toml"
_STEPS = (("check", "--fix-only", "--select=F401,I001"), ("format",))


def formatted(tree: Tree) -> dict[str, File]:
    """`tree`, with its Python in the style that its own pyproject.toml sets."""
    paths = [path for path in tree if path.endswith(".py")]
    with tempfile.TemporaryDirectory(prefix="frame-") as folder:
        root = Path(folder)
        for path in (_CONFIG, *paths):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(tree[path].data)
        for step in _STEPS:
            options = ("--config", _CONFIG, "--no-cache", "--no-respect-gitignore", "--quiet")
            result = subprocess.run(
                [find_ruff_bin(), *step, *options, "app"],
                cwd=root,
                capture_output=True,
                encoding="utf-8",
            )
            if result.returncode:
                raise RuntimeError(f"ruff refused the frame:\n{result.stdout}{result.stderr}")
        changed = {path: replace(tree[path], data=(root / path).read_bytes()) for path in paths}
    return {**tree, **changed}
