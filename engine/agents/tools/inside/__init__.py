"""Programs that other interpreters run, so they use only the standard library."""

from functools import cache
from pathlib import Path


@cache
def source(name: str) -> str:
    return Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
