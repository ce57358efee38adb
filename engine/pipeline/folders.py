"""Checks a project in a folder, with no model and no store, and changes nothing."""

import os
import stat
import sys
import time
from pathlib import Path

from ..core.brief import Kind
from ..core.cancel import CancelToken
from ..core.errors import InputError
from ..core.events import Notify
from ..core.outcome import Outcome
from ..core.settings import Settings
from ..core.tree import File, Tree, checked_path, is_leftover
from ..deliver.report_file import without_report

MAX_FILES = 5_000
MAX_BYTES = 100_000_000
_BUILD_OUTPUT = ("app/frontend/dist", ".tox", ".nox", ".hypothesis", "htmlcov", ".coverage")


def verify_folder(folder: Path, settings: Settings, notify: Notify, cancel: CancelToken) -> Outcome:
    from ..verify import check_tree
    from ..verify.environment import ahead, check_environment

    began = time.monotonic()
    tree, kind = project_in(folder, notify)
    notify("phase", "verify", phase="verify", status="started")
    with ahead(tree, settings, cancel) as begun:
        evidence = check_tree(
            tree, settings=settings, notify=notify, cancel=cancel, lend=begun.lend
        )
        report, pages = evidence.report, evidence.pages
        checked = begun.flawless(report, notify)
    if checked := checked or check_environment(
        tree, report, settings=settings, notify=notify, cancel=cancel, pages=pages
    ):
        report = report.model_copy(update={"environment": checked.aside})
    seconds = round(time.monotonic() - began, 1)
    outcome = Outcome(kind=kind, verdict=report.verdict, directory=folder, seconds=seconds)
    return outcome.with_report(report)


def project_in(folder: Path, notify: Notify) -> tuple[Tree, Kind]:
    from ..stacks.kinds import kind_of

    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the project.")
    tree = read_folder(folder, notify)
    if (kind := kind_of(tree)) is None:
        raise InputError(
            f"{folder} holds no Python file, no index.html and no design/blueprint.json. Name "
            "the folder of a Python project, a static site or a web app that Repowright built."
        )
    return tree, kind


def read_folder(folder: Path, notify: Notify) -> Tree:
    """Without leftovers and links: a link could bring a file from anywhere into the sandbox."""
    tree: dict[str, File] = {}
    size = 0
    waiting = [""]
    try:
        while waiting:
            prefix = waiting.pop()
            for entry in list(os.scandir(folder / prefix)):
                path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
                if is_leftover(path) or path in _BUILD_OUTPUT or _is_environment(entry):
                    continue
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(f"{path}/")
                elif not stat.S_ISREG(status.st_mode):
                    notify("notice", f"{path} is a link or a special file, and was left out.")
                elif (size := size + status.st_size) > MAX_BYTES or len(tree) == MAX_FILES:
                    raise InputError(
                        f"{folder} holds more than {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB, "
                        "the limit for a project. Move out what is not part of it."
                    )
                else:
                    data = Path(entry).read_bytes()
                    tree[checked_path(path)] = File(data, _runnable(data, status.st_mode), "user")
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return without_report(tree)


def _runnable(data: bytes, mode: int) -> bool:
    """Windows keeps no run bits, so there the first line decides."""
    return data.startswith(b"#!") if sys.platform == "win32" else bool(mode & stat.S_IXUSR)


def _is_environment(entry: os.DirEntry[str]) -> bool:
    """People give their virtual environments any name."""
    return entry.is_dir(follow_symlinks=False) and Path(entry, "pyvenv.cfg").is_file()
