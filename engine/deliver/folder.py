"""Writes a project to DIR/NAME/ and DIR/NAME.zip, and never loses what someone else put there.

A receipt beside them, DIR/.NAME.repowright, records the hash of everything that was written.
"""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..core.errors import InputError
from ..core.tree import digest
from .archive import unpack

_CHOOSE_ANOTHER = "Choose another --name or --output."


@dataclass(frozen=True)
class Destination:
    parent: Path
    name: str

    @property
    def folder(self) -> Path:
        return self.parent / self.name

    @property
    def zip(self) -> Path:
        return self.parent / f"{self.name}.zip"

    @property
    def receipt(self) -> Path:
        return self.parent / f".{self.name}.repowright"

    @property
    def unused(self) -> bool:
        return not os.path.lexists(self.folder) and not os.path.lexists(self.zip)


def check_parent(parent: Path) -> None:
    nearest = next(path for path in (parent, *parent.parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(
            f"{nearest} is not a folder that you can write to. Choose another --output."
        )


def check_destination(destination: Destination) -> None:
    """Refuse a folder or ZIP that an earlier build did not write."""
    check_parent(destination.parent)
    written = _receipt(destination)
    folder = destination.folder
    if os.path.lexists(folder):
        real = folder.is_dir() and not folder.is_symlink()
        ours = any(_holds(destination, path, written) for path in written if "/" in path)
        if not real or (any(folder.iterdir()) and not ours):
            raise InputError(f"{folder} exists, and Repowright did not make it. {_CHOOSE_ANOTHER}")
    if os.path.lexists(destination.zip) and not _holds(destination, destination.zip.name, written):
        raise InputError(
            f"{destination.zip} exists, and Repowright did not make it. {_CHOOSE_ANOTHER}"
        )


def write(destination: Destination, archive: bytes) -> Path | None:
    """The folder is the ZIP, unpacked. Returns where a used or changed earlier one was moved."""
    check_destination(destination)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=destination.parent) as scratch:
            return _swap_in(
                destination, _staged(Destination(Path(scratch), destination.name), archive)
            )
    except OSError as error:
        raise InputError(
            f"Cannot write to {destination.parent}: {error.strerror}. The project is stored: "
            f"--resume with --name {destination.name!r} and another --output writes it again."
        ) from None


def _staged(staged: Destination, archive: bytes) -> Destination:
    tree = unpack(archive)
    for path, file in tree.items():
        target = staged.folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch(mode=0o777 if file.executable else 0o666)
        target.write_bytes(file.data)
    staged.zip.write_bytes(archive)
    hashes = {f"{staged.name}/{path}": digest(file.data) for path, file in tree.items()}
    staged.receipt.write_text(json.dumps({**hashes, staged.zip.name: digest(archive)}), "utf-8")
    return staged


def _swap_in(destination: Destination, staged: Destination) -> Path | None:
    folder, kept = destination.folder, None
    if folder.exists() and _as_written(destination):
        shutil.rmtree(folder)
    elif folder.exists():
        if (folder / ".env").is_file():
            shutil.copy2(folder / ".env", staged.folder / ".env")
        places = (folder.with_name(f"{folder.name}.old-{number}") for number in count(1))
        kept = folder.rename(next(place for place in places if not os.path.lexists(place)))
    staged.receipt.replace(destination.receipt)
    staged.zip.replace(destination.zip)
    staged.folder.rename(folder)
    return kept


def _as_written(destination: Destination) -> bool:
    written = _receipt(destination)
    return all(
        _holds(destination, path.relative_to(destination.parent).as_posix(), written)
        for path in destination.folder.rglob("*")
        if path.is_symlink() or not path.is_dir()
    )


def _holds(destination: Destination, path: str, written: dict[str, str]) -> bool:
    file = destination.parent / path
    return path in written and file.is_file() and digest(file.read_bytes()) == written[path]


def _receipt(destination: Destination) -> dict[str, str]:
    try:
        written = json.loads(destination.receipt.read_bytes())
    except (OSError, ValueError):
        return {}
    return written if isinstance(written, dict) else {}
