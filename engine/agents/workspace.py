"""The files that one task works on. Every write, by whichever tool, passes through here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.tree import File, Tree, checked_path, is_leftover

MAX_FILE_BYTES = 400_000


class Refused(Exception):
    """Nothing was changed. The message tells the model why, and what to do."""


@dataclass
class Workspace:
    tree: dict[str, File]
    may_write: Callable[[str], bool]
    objection: Callable[[str, str | None, str, Tree], str | None] = lambda *_: None
    """Given a path, its old text, its new text and the tree to be: why that must not be written."""
    changed: set[str] = field(default_factory=set)

    def text(self, path: str) -> str | None:
        file = self.tree.get(path)
        return file.data.decode(errors="replace") if file else None

    def write(self, changes: Mapping[str, str | None]) -> list[str]:
        """All or none. None deletes a file. Gives the paths whose contents are now different."""
        tree = dict(self.tree)
        for path, text in changes.items():
            self._check_path(path, tree)
            if text is None:
                tree.pop(path, None)
            elif len(data := text.encode(errors="replace")) > MAX_FILE_BYTES:
                raise Refused(f"{path} is over {MAX_FILE_BYTES // 1000} kB. Split it.")
            elif text != self.text(path):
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
        if is_leftover(path) or not self.may_write(path):
            raise Refused(f"{path} is not yours to write. Change only the files of your task.")
        folded = path.casefold()
        for other in tree:
            known = other.casefold()
            nested = known.startswith(f"{folded}/") or folded.startswith(f"{known}/")
            if nested or (known == folded and other != path):
                raise Refused(f"{path} clashes with {other}. Choose another name.")
