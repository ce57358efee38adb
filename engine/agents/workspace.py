"""The files that one task works on. Every write, by whichever tool, passes through here."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.tree import File, Tree, checked_path, is_leftover
from .replies import Change, Whole

MAX_FILE_BYTES = 400_000
_SHOWN_LINES = 5


class Refused(Exception):
    """Nothing was changed. The message tells the model why, and what to do."""


@dataclass
class Workspace:
    tree: dict[str, File]
    may_write: Callable[[str], bool]
    objection: Callable[[str, str | None, str, Tree], str | None] = lambda *_: None
    """Given a path, its old text, its new text and the tree to be: why that must not be written."""
    changed: set[str] = field(default_factory=set)
    locked: Collection[str] = ()
    """Paths that the user has closed to agents."""
    may_delete: Callable[[str], bool] = lambda _: True
    careful: bool = False
    """The files may hold a person's work, so they are to be edited and not written anew."""
    _warned: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._first = dict(self.tree) if self.careful else {}

    def text(self, path: str) -> str | None:
        file = self.tree.get(path)
        return file.data.decode(errors="replace") if file else None

    def check_rewrites(self, changes: Iterable[Change]) -> None:
        """Holds back a whole file that drops lines: once, or for good if a person wrote it."""
        for change in changes:
            path, file = change.path, self._first.get(change.path)
            if not isinstance(change, Whole) or not file:
                continue
            if path in self.locked or not self.may_write(path):
                continue
            lost = lost_lines(self.text(path) or "", change.text)
            by_hand = file.origin == "user"
            if lost and (by_hand or path not in self._warned):
                self._warned.add(path)
                advice = "" if by_hand else " If they are all meant to go, send the file again."
                raise Refused(
                    f"The whole of {path} was sent, without {len(lost)} of its lines, which may be "
                    f"its author's own work. Send an <edit> of only what must change.{advice} "
                    "They start with:\n" + "\n".join(row[:200] for row in lost[:_SHOWN_LINES])
                )

    def write(self, changes: Mapping[str, str | None]) -> list[str]:
        """All or none. None deletes a file. Gives the paths whose contents are now different."""
        tree = dict(self.tree)
        for path, text in changes.items():
            self._check_path(path, tree)
            if text is None:
                if path in tree and not self.may_delete(path):
                    raise Refused(f"{path} cannot be deleted. Edit it, or leave it as it is.")
                tree.pop(path, None)
            elif len(data := text.encode(errors="replace")) > MAX_FILE_BYTES:
                raise Refused(f"{path} is over {MAX_FILE_BYTES // 1000} kB. Split it.")
            elif text != self.text(path):
                if self.careful and path in tree and not is_utf8(tree[path].data):
                    raise Refused(f"{path} is not UTF-8 text, so an edit would spoil it. Leave it.")
                tree[path] = File(data, executable=data.startswith(b"#!"), origin="agent")
        different = [path for path in changes if tree.get(path) != self.tree.get(path)]
        for path in different:
            text = changes[path]
            if text is not None and (why := self.objection(path, self.text(path), text, tree)):
                raise Refused(why)
        self.tree = tree
        self.changed.update(different)
        return different

    def _check_path(self, path: str, tree: Tree) -> None:
        try:
            checked_path(path)
        except InputError as error:
            raise Refused(str(error)) from None
        if path in self.locked:
            raise Refused(
                f"{path} is locked by the project's author, and stays as it is. Do the work in "
                "other files if you can. If you cannot, say that it must be unlocked, with no code."
            )
        if is_leftover(path) or not self.may_write(path):
            raise Refused(f"{path} is not yours to write. Change only the files of your task.")
        folded = path.casefold()
        for other in tree:
            known = other.casefold()
            nested = known.startswith(f"{folded}/") or folded.startswith(f"{known}/")
            if nested or (known == folded and other != path):
                raise Refused(f"{path} clashes with {other}. Choose another name.")


def lost_lines(old: str, new: str) -> list[str]:
    """Whatever their indentation and order."""
    kept = {row.strip() for row in new.removeprefix("\ufeff").splitlines()}
    rows = (row.strip() for row in old.removeprefix("\ufeff").splitlines())
    return [row for row in rows if row and row not in kept]


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
