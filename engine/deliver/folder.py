"""Writes a project to DIR/NAME/ and DIR/NAME.zip, and never loses what someone else put there.

A receipt beside them, DIR/.NAME.repowright, records the hash of everything that was written.
"""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..core.errors import InputError
from ..core.tree import File, Tree, digest, is_leftover
from .archive import unpack
from .report_file import without_report

_CHOOSE_ANOTHER = "Choose another --name or --output."
_DATABASES = (".db", ".sqlite", ".db-wal", ".db-shm", ".db-journal")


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


def check_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{folder} is not a folder that you can write to. Change a copy of it.")


def update(folder: Path, before: Tree, after: Tree) -> tuple[list[str], dict[str, str]]:
    """Makes in the folder what differs between the trees, and touches nothing else.

    Gives the paths that it changed, and why it left alone those that it did.
    """
    differing = [p for p in sorted({*before, *after}) if _sides(before, p) != _sides(after, p)]
    changed, refused = [], {}
    try:
        # All is written aside first, so that a full disk leaves the project as it was.
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
            staged = {p: Path(scratch, str(n)) for n, p in enumerate(differing) if p in after}
            for path, file in staged.items():
                file.touch(mode=0o777 if after[path].executable else 0o666)
                file.write_bytes(after[path].data)
            # Removals come first, since a folder may take the place of a file.
            for path in sorted(differing, key=after.__contains__):
                if why := _in_the_way(folder, path, before.get(path), after.get(path)):
                    refused[path] = why
                    continue
                try:
                    _put(folder, path, staged.get(path))
                except OSError as error:
                    refused[path] = f"it cannot be written ({error.strerror})"
                else:
                    changed.append(path)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. It is as it was. The changed project is "
            "stored: download it in the dashboard."
        ) from None
    return sorted(changed), refused


def refresh_report(folder: Path, html: bytes) -> None:
    """Only where there is a report of ours."""
    for file in folder.glob("REPORT*.html"):
        with suppress(OSError):
            if not file.is_symlink() and not without_report({file.name: File(file.read_bytes())}):
                file.write_bytes(html)


def refresh_zip(folder: Path, archive: bytes) -> Path | None:
    """Only a ZIP beside the folder that we wrote. Gives its path."""
    destination = Destination(folder.parent, folder.name)
    written, name = _receipt(destination), destination.zip.name
    try:
        if not _holds(destination, name, written):
            return None
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder.parent) as scratch:
            staged = Destination(Path(scratch), folder.name)
            staged.zip.write_bytes(archive)
            # The files' hashes stay, so a later build sees a changed folder and moves it aside.
            staged.receipt.write_text(json.dumps({**written, name: digest(archive)}), "utf-8")
            staged.zip.replace(destination.zip)
            staged.receipt.replace(destination.receipt)
    except OSError:
        return None
    return destination.zip


def as_delivered(folder: Path) -> dict[str, str]:
    """The hash of each file that a build wrote into the folder, by its path there."""
    written = _receipt(Destination(folder.parent, folder.name))
    return {path.partition("/")[2]: str(own) for path, own in written.items() if "/" in path}


def _sides(tree: Tree, path: str) -> tuple[bytes, bool] | None:
    return (tree[path].data, tree[path].executable) if path in tree else None


def _in_the_way(folder: Path, path: str, before: File | None, after: File | None) -> str | None:
    target = folder / path
    if is_leftover(path) or path.endswith(_DATABASES):
        return "it holds data or secrets"
    if any((folder / part).is_symlink() for part in (Path(path), *Path(path).parents[:-1])):
        return "it is reached through a link"
    try:
        now = target.read_bytes() if os.path.lexists(target) else None
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
    expected = [file.data if file else None for file in (before, after)]
    return None if now in expected else "it has been edited meanwhile"


def _put(folder: Path, path: str, staged: Path | None) -> None:
    target = folder / path
    if staged is None:
        target.unlink(missing_ok=True)
        with suppress(OSError):
            for emptied in Path(path).parents[:-1]:
                (folder / emptied).rmdir()
        return
    if target.exists() and bool(target.stat().st_mode & 0o100) == bool(
        staged.stat().st_mode & 0o100
    ):
        shutil.copymode(target, staged)
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(target)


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
