"""Adding, renaming and deleting files by hand. Each makes a revision, so History can undo it."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..core.errors import ConflictError, InputError, NotFoundError
from ..core.records import Revision
from ..core.tree import checked_path, digest, is_leftover
from ..store import blobs, drafts, projects
from ..store.blobs import Entry
from ..store.database import Database

MAX_UPLOAD_MB = 10
# No more than an import takes, so that the project's ZIP can always come back in.
_MAX_FILES = 5_000
_MAX_PROJECT_MB = 50
_MAX_PATH_BYTES = 240
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def add(
    database: Database, latest: Revision, files: Mapping[str, bytes], *, replace: bool = False
) -> Revision:
    """All or none. With `replace`, a file of the very same name gives way."""
    if not files:
        raise InputError("Choose a file first.")
    listing = dict(blobs.get_listing(database, latest.tree))
    taken = {*listing, *projects.get_drafts(database, latest.project_id)}
    for path, data in files.items():
        if len(data) > MAX_UPLOAD_MB * 1024**2:
            raise InputError(f"{path} is larger than {MAX_UPLOAD_MB} MB. Choose a smaller file.")
        old = listing.get(path) if replace else None
        if old is None:
            refuse_taken(taken, [checked_name(path)])
            taken.add(path)
        executable = old.executable if old else data.startswith(b"#!")
        listing[path] = Entry(digest(data), executable, "user")
    sizes = blobs.sizes(database, (entry.hash for entry in listing.values()))
    sizes |= {listing[path].hash: len(data) for path, data in files.items()}
    size = sum(sizes[entry.hash] for entry in listing.values())
    if len(listing) > _MAX_FILES or (any(files.values()) and size > _MAX_PROJECT_MB * 1024**2):
        raise InputError(
            f"A project holds up to {_MAX_FILES:,} files and {_MAX_PROJECT_MB} MB. "
            "Delete some files first."
        )
    tree = blobs.put_listing(database, listing, files.values())
    return drafts.commit(database, latest, tree, "Added " + ", ".join(files))


def rename(database: Database, latest: Revision, old: str, new: str) -> Revision:
    """A file, or a folder with all that is in it."""
    listing = blobs.get_listing(database, latest.tree)
    known = {*listing, *projects.get_drafts(database, latest.project_id)}
    inside = files_at(known, old)
    if checked_name(new) == old:
        raise InputError("That is its name already. Type another.")
    if new.startswith(f"{old}/"):
        raise InputError(f"{old} cannot be moved into itself. Choose another name.")
    moves = {path: checked_name(new + path.removeprefix(old)) for path in inside}
    refuse_taken(known - moves.keys(), moves.values())
    moved = {
        moves.get(path, path): entry._replace(origin="user") if path in moves else entry
        for path, entry in listing.items()
    }
    tree = blobs.put_listing(database, moved)
    return drafts.commit(database, latest, tree, f"Renamed {old} to {new}", moves=moves)


def delete(database: Database, latest: Revision, path: str) -> Revision:
    listing = blobs.get_listing(database, latest.tree)
    known = {*listing, *projects.get_drafts(database, latest.project_id)}
    gone = dict.fromkeys(files_at(known, path))
    kept = {name: entry for name, entry in listing.items() if name not in gone}
    if not kept:
        raise InputError("A project needs at least one file. Add another before you delete this.")
    tree = blobs.put_listing(database, kept)
    return drafts.commit(database, latest, tree, f"Deleted {path}", moves=gone)


def files_at(paths: Iterable[str], path: str) -> list[str]:
    """The file itself, or those in the folder."""
    found = sorted(one for one in paths if one == path or one.startswith(f"{path}/"))
    if not found:
        raise NotFoundError(f"The project has no file or folder {path}.")
    return found


def tidy_name(typed: str) -> str:
    """A path as people type it: with spaces around it, backslashes, or ./ in front."""
    return unicodedata.normalize("NFC", typed.strip().replace("\\", "/")).removeprefix("./")


def checked_name(path: str) -> str:
    """Return `path` if a project can hold it, and every system can unpack it."""
    if not path or path.endswith("/"):
        raise InputError("Type the file's name too, such as notes.md or docs/notes.md.")
    if re.search(r'[:*?"<>|]', path) or not path.isprintable():
        raise InputError(
            'A name cannot have : * ? " < > | or invisible characters. Leave them out.'
        )
    parts = checked_path(path).split("/")
    if len(path.encode()) > _MAX_PATH_BYTES:
        raise InputError("That name is too long. Choose a shorter one.")
    for part in parts:
        if part != part.strip() or part.endswith(".") or _DEVICE.fullmatch(part):
            raise InputError(f"Windows cannot unpack a file or folder named “{part}”. Rename it.")
    if is_leftover(path) or is_leftover(path.lower()):
        if parts[-1].lower().startswith(".env"):
            raise InputError(
                f"{parts[-1]} holds passwords and keys, so it is never kept in a project or its "
                "ZIP. List the settings in .env.example, and make .env after you download."
            )
        raise InputError(
            f"{path} has the name of a cache, a database or installed packages, which a project "
            "never keeps. Choose another name."
        )
    return path


def refuse_taken(existing: Collection[str], wanted: Iterable[str]) -> None:
    """Windows and macOS take names that differ only in capitals for one."""
    files = {_folded(path): path for path in existing}
    folders = {folder for path in existing for folder in _folders_above(path)}
    spellings = {_folded(folder): folder for folder in folders}
    for path in wanted:
        if same := files.get(_folded(path)):
            raise ConflictError(f"There is a file named {same} already. Choose another name.")
        if same := spellings.get(_folded(path)):
            raise ConflictError(f"There is a folder named {same} already. Choose another name.")
        for folder in _folders_above(path):
            if same := files.get(_folded(folder)):
                raise ConflictError(f"{same} is a file, so it cannot be a folder too. Rename it.")
            if folder not in folders and (same := spellings.get(_folded(folder))):
                raise ConflictError(f"There is a folder named {same} already. Spell it that way.")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _folders_above(path: str) -> Iterator[str]:
    return (path[: slash.start()] for slash in re.finditer("/", path))
