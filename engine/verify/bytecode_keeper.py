"""Gives a virtual environment's packages their bytecode, which is compiled once for all sandboxes.

It is run by the sandbox's Python beside an installer, so it uses only the standard library and
runs nothing that it reads. What is kept is named by the hash of its sources, so one package cannot
stand in for another. Without any of it, Python compiles as it imports.
"""

import hashlib
import importlib.util
import marshal
import os
import struct
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Large, and hardly imported by any check.
_SPARED = {"tests", "testing", "openai", "cyclopts", "rich_rst"}
_KEPT_SECONDS = 30 * 86_400


def keep(venv: Path, cache: Path) -> None:
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    cache.mkdir(parents=True, exist_ok=True)
    for package in os.scandir(venv / "lib" / version / "site-packages"):
        with suppress(OSError):
            if sources := sorted(_sources(package)):
                _supply(package.path, sources, cache)
    for entry in cache.iterdir():
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                entry.unlink()


def _sources(entry: os.DirEntry[str]) -> Iterator[str]:
    """No link is followed: one leads to the project itself."""
    if entry.name in _SPARED or entry.is_symlink():
        return
    if entry.is_dir():
        for inner in os.scandir(entry):
            yield from _sources(inner)
    elif entry.name.endswith(".py"):
        yield entry.path


def _supply(package: str, sources: list[str], cache: Path) -> None:
    texts, stamps = [], []
    key = hashlib.sha256(importlib.util.MAGIC_NUMBER)
    for source in sources:
        with Path(source).open("rb", buffering=0) as file:
            texts.append(file.read())
            status = os.fstat(file.fileno())
        # As Python stamps it, so that an edit of the source puts it out of use.
        stamps.append(struct.pack("<III", 0, int(status.st_mtime) & 0xFFFFFFFF, status.st_size))
        key.update(os.fsencode(f"{source.removeprefix(package)}\0{len(texts[-1])}\0") + texts[-1])
    entry = cache / key.hexdigest()
    try:
        codes = marshal.loads(entry.read_bytes())
        entry.touch()
    except (OSError, EOFError, ValueError, TypeError):
        codes = list(map(_compiled, texts, sources))
        partial = entry.with_suffix(f".{os.urandom(8).hex()}")
        partial.write_bytes(marshal.dumps(codes))
        partial.replace(entry)
    for folder in {source.rpartition("/")[0] for source in sources}:
        Path(folder, "__pycache__").mkdir(exist_ok=True)
    for source, stamp, code in zip(sources, stamps, codes, strict=True):
        if code:
            target = Path(importlib.util.cache_from_source(source))
            target.write_bytes(importlib.util.MAGIC_NUMBER + stamp + code)


def _compiled(text: bytes, source: str) -> bytes:
    try:
        return marshal.dumps(compile(text, source, "exec", dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return b""


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    keep(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
