"""Tells a file that an agent made on purpose from what running a program leaves behind."""

import posixpath
import re
from fnmatch import fnmatchcase

_FOLDERS = re.compile(
    r"(^|/)(htmlcov|site-packages|\.(cache|hypothesis|tox|nox|test-reports)"
    r"|[^/]*\.(egg|dist)-info)/"
)
# A project may have a package or a module of such a name, so these count only at the top.
_TOP = re.compile(
    r"(build|dist|out|outputs?|logs?|te?mp|scratch|cache|coverage|venv|env|test-results)/"
    r"|_?(scratch|te?mp|debug|repro|out|output)([_-]\w*|\d*)\.\w+$"
)
_NAMES = (
    *("*.db", "*.db-*", "*.sqlite", "*.sqlite-*", "*.log", "*.log.*", "*.out", "*.pid"),
    *("*.tmp", "*.bak", "*.orig", "*.rej", "*.swp", "*~", ".coverage", ".coverage.*"),
    *("coverage.xml", "coverage.json", "*.lcov", "junit*.xml"),
)
_CODE = (".py", ".pyi", ".js", ".mjs", ".ts", ".css", ".sh", ".toml", ".ini", ".cfg")


def is_runtime_file(path: str) -> bool:
    """By its name alone: a database, a log, a cache, a report of coverage or a backup."""
    name = posixpath.basename(path).lower()
    return bool(_FOLDERS.search(path)) or any(fnmatchcase(name, glob) for glob in _NAMES)


def is_authored(path: str, text: str, typed: str) -> bool:
    """Whether a new text file belongs to the project. `typed` is the command that just ran.

    Code does. A page, a note or data could as well be a program's output, so those count only if
    the command spelled out their name and their lines.
    """
    if _TOP.match(path):
        return False
    if path.endswith(_CODE):
        return True
    # The command may have quoted what it wrote.
    typed = typed.replace("\\", "")
    lines = (line.replace("\\", "").strip() for line in text.split("\n"))
    return posixpath.basename(path) in typed and all(line in typed for line in lines)
