"""Moves trees in and out of a folder that untrusted code may be changing at the same moment.

Every step goes from an open folder to one name in it, and none follows a link.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import ContentsError, InputError
from ..core.tree import File, Tree, checked_path, is_leftover
from .ownership import hand_over

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_READ = 256 << 20
_MAX_DEPTH = 64


def write_tree(root: Path, tree: Tree) -> None:
    for path in tree:
        checked_path(path)
    for path, file in tree.items():
        *folders, name = path.split("/")
        try:
            with _entered(root, folders, create=True) as folder:
                _write(folder, name, file)
        except OSError as error:
            raise ContentsError(
                f"{path} could not be put in the sandbox: {error.strerror}."
            ) from error


def read_tree(root: Path, folder: str) -> Tree:
    parts = checked_path(folder).split("/") if folder else []
    tree: dict[str, File] = {}
    room = _MAX_READ
    # A folder that is missing, or is a link, holds no files.
    with suppress(OSError), _entered(root, parts, create=False) as descriptor:
        for path, opened in _regular_files(descriptor, parts):
            with open(opened, "rb", closefd=False) as file:
                data = file.read(min(os.fstat(opened).st_size, room + 1))
            room -= len(data)
            if room < 0:
                raise ContentsError(
                    f"The project holds more than {_MAX_READ >> 20} MB of files, at {path}. "
                    "Remove the large ones."
                )
            tree[path] = File(data, executable=bool(os.fstat(opened).st_mode & stat.S_IXUSR))
    return tree


@contextmanager
def _entered(root: Path, names: Sequence[str], *, create: bool) -> Iterator[int]:
    current = os.open(root, _FOLDER)
    try:
        for name in names:
            child = _made(current, name) if create else os.open(name, _FOLDER, dir_fd=current)
            os.close(current)
            current = child
        yield current
    finally:
        os.close(current)


def _made(parent: int, name: str) -> int:
    with suppress(FileNotFoundError, IsADirectoryError):
        os.unlink(name, dir_fd=parent)
    with suppress(FileExistsError):
        os.mkdir(name, 0o755, dir_fd=parent)
    folder = os.open(name, _FOLDER, dir_fd=parent)
    hand_over(folder)
    return folder


def _write(folder: int, name: str, file: File) -> None:
    try:
        os.unlink(name, dir_fd=folder)
    except IsADirectoryError:
        shutil.rmtree(name, dir_fd=folder)
    except FileNotFoundError:
        pass
    mode = 0o755 if file.executable else 0o644
    opened = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    with os.fdopen(opened, "wb") as stream:
        hand_over(opened)
        stream.write(file.data)


def _regular_files(folder: int, parts: list[str]) -> Iterator[tuple[str, int]]:
    for name in sorted(os.listdir(folder)):
        try:
            path = checked_path("/".join([*parts, name]))
            if is_leftover(path):
                continue
            # Without O_NONBLOCK, a named pipe would hold this thread for good.
            opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        except (OSError, InputError):
            continue
        try:
            mode = os.fstat(opened).st_mode
            if stat.S_ISREG(mode):
                yield path, opened
            elif stat.S_ISDIR(mode) and len(parts) < _MAX_DEPTH:
                yield from _regular_files(opened, [*parts, name])
        finally:
            os.close(opened)
