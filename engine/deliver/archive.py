"""The ZIP. The same tree always gives the same bytes."""

import stat
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from ..core.tree import File, Tree, checked_path, is_leftover

_UNIX = 3
_FIXED_TIME = (2020, 1, 1, 0, 0, 0)


def pack(tree: Tree, folder: str) -> bytes:
    """Everything sits in one top folder, so unpacking does not scatter files."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, file in sorted(tree.items()):
            if is_leftover(path):
                continue
            entry = ZipInfo(checked_path(f"{folder}/{path}"), _FIXED_TIME)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.data, ZIP_DEFLATED)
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
