"""The ZIP. One revision always gives the same bytes."""

import stat
from datetime import datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from ..core.tree import File, Tree, checked_path, is_leftover

_UNIX = 3
_LARGE = 2_000_000


def pack(tree: Tree, folder: str, made_at: datetime, git: Tree | None = None) -> bytes:
    """Everything sits in one top folder, so unpacking does not scatter files.

    The files bear the revision's time, so that unpacked over an older one they count as changed.
    `git` holds the files of a .git folder, which no revision does.
    """
    local_time = made_at.astimezone().timetuple()[:6]
    files = {path: file for path, file in tree.items() if not is_leftover(path)} | dict(git or {})
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, file in sorted(files.items()):
            entry = ZipInfo(checked_path(f"{folder}/{path}"), local_time)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            # Packing a large table well takes four times as long, to save a fifth.
            level = 1 if len(file.data) > _LARGE else None
            archive.writestr(entry, file.data, ZIP_DEFLATED, level)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, File]:
    """The tree in a ZIP that `pack` made."""
    with ZipFile(BytesIO(data)) as archive:
        return {
            entry.filename.split("/", 1)[1]: File(
                archive.read(entry), executable=bool(entry.external_attr >> 16 & stat.S_IXUSR)
            )
            for entry in archive.infolist()
        }
