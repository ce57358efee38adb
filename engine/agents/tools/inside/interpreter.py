"""The Python session: a worker of keeper.py, run by the project's own Python."""

import ast
import importlib.util
import linecache
import os
import re
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import cast

ROOT = Path.cwd()
_SKIPPED = {".git", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".ruff_cache"}


def show(path: str, start: int = 1, end: int | None = None) -> None:
    """Print a file's lines, numbered. Paths start at the project's root."""
    lines = (ROOT / path).read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    for number, line in list(enumerate(lines, 1))[max(start, 1) - 1 : end]:
        print(f"{number}\t{line}")


def search(regex: str, path: str = ".") -> None:
    """Print the lines that match, in a file or below a folder."""
    matches, files, count = re.compile(regex).search, [ROOT / path], 0
    for folder, folders, names in os.walk(ROOT / path):
        folders[:] = [name for name in folders if name not in _SKIPPED]
        files += [Path(folder, name) for name in names]
    for file in sorted(filter(Path.is_file, files)):
        with suppress(OSError, UnicodeError):
            for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), 1):
                if matches(line):
                    count += 1
                    print(f"{os.path.relpath(file, ROOT)}:{number}:{line[:200]}")
    if not count:
        print("No line matches.")


def edit(path: str, old: str, new: str) -> None:
    """Replace the one place where `old` stands. With an empty `old`, make a new file."""
    file = ROOT / path
    if not old and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(new.encode())
        return
    text = file.read_bytes().decode()
    if "\r\n" in text:
        old, new = (re.sub(r"\r?\n", "\r\n", part) for part in (old, new))
    if (count := text.count(old)) != 1:
        raise ValueError(f"That text is in {path} {count} times. Give text that is there once.")
    file.write_bytes(text.replace(old, new).encode())
    if file.suffix == ".py":
        Path(importlib.util.cache_from_source(str(file))).unlink(missing_ok=True)
        _forget_project()


def _forget_project() -> None:
    """So that importing again after an edit gives the new code."""
    for name in _project_modules():
        del sys.modules[name]


def _project_modules() -> dict[str, tuple[int, int] | None]:
    stamps: dict[str, tuple[int, int] | None] = {}
    for name, module in list(sys.modules.items()):
        # Not getattr, which wakes a package that loads lazily.
        with suppress(AttributeError):
            file = str(object.__getattribute__(module, "__dict__").get("__file__"))
            if file.startswith(f"{ROOT}/") and not file.startswith(f"{ROOT}/.venv/"):
                stamps[name] = None
                with suppress(OSError):
                    status = Path(file).stat()
                    stamps[name] = (status.st_mtime_ns, status.st_size)
    return stamps


def _run(text: str, name: str, names: dict[str, object]) -> int:
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    try:
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            body = cast(ast.Module, compile(text, name, "exec", ast.PyCF_ONLY_AST)).body
            last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
            exec(compile(ast.Module(body, []), name, "exec"), names)
            if isinstance(last, ast.Expr):
                value = eval(compile(ast.Expression(last.value), name, "eval"), names)
                if value is not None:
                    print(repr(value))
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    except SystemExit as leaving:
        print(f"SystemExit: {leaving.code}")
        return int(bool(leaving.code))
    except BaseException as error:
        frames = error.__traceback__
        traceback.print_exception(type(error), error, frames.tb_next if frames else None)
        return 1
    return 0


def main() -> None:
    script = Path(sys.argv.pop())
    cues, statuses = os.fdopen(os.dup(0)), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:0] = [str(folder) for folder in (ROOT, ROOT / "src") if folder.is_dir()]
    # A real module, since pickle and dataclasses look a class's module up by name.
    ours, session = sys.modules["__main__"], ModuleType("__main__")
    sys.modules.update({"_session": ours, "__main__": session})
    vars(session).update(show=show, search=search, edit=edit)
    loaded = _project_modules()
    for _ in cues:
        importlib.invalidate_caches()
        if _project_modules() != loaded:
            _forget_project()
            loaded = {}
        status = _run(script.read_text(encoding="utf-8"), "<session>", vars(session))
        loaded = {name: loaded.get(name, stamp) for name, stamp in _project_modules().items()}
        os.write(statuses, b"%d\n" % status)


if __name__ == "__main__":
    main()
