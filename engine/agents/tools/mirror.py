"""Keeps a workspace and its copy in the sandbox alike. The workspace has the last word.

A refused change is in force until its call ends, so that call's output proves nothing. A program
that rewrites one of the project's own data files counts as editing it.
"""

import posixpath
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.errors import SandboxError
from ...core.text import text_or_none
from ...core.tree import File, Tree, is_leftover
from ...sandbox import Sandbox
from ..workspace import Refused, Workspace
from .leftovers import is_authored, is_runtime_file
from .observation import clipped, joined, listed

_MAX_NEW_FILES = 50
_PATIENCE = 60
_BATCH = 100
_DROP_HUGE = (
    r"find . -name .venv -prune -o -name pgdata -prune -o -type f -size +8M -print -exec rm -f {} +"
)
_UNLOCK = r"find . -name .venv -prune -o -type d ! -perm -700 -exec chmod u+rwx {} \;"


@dataclass
class Changes:
    """What became of the files that changed in the sandbox."""

    kept: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    undone: dict[str, str] = field(default_factory=dict)
    """With the reason."""
    left_out: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)

    def summary(self) -> str:
        undone = [f"Undone: {path}. {clipped(why, 250)}" for path, why in self.undone.items()]
        if len(undone) > 3:
            undone[3:] = [f"Also undone: {listed(list(self.undone)[3:])}."]
        lists = {
            "Saved": self.kept,
            "Deleted": self.deleted,
            "Scratch, not in the project (write adds a file)": self.left_out,
            "Removed as too large": self.too_large,
        }
        return joined(*undone, *(f"{t}: {listed(paths)}." for t, paths in lists.items() if paths))


class Mirror:
    def __init__(self, sandbox: Sandbox, workspace: Workspace, earlier: Collection[str]) -> None:
        """`earlier` are paths that the workspace had, and that the sandbox may still hold."""
        self._sandbox, self._workspace = sandbox, workspace
        self._there = dict(sandbox.get())
        """The sandbox's files as last seen, with what its set-up and its programs left."""
        known = {*earlier, *workspace.changed, *workspace.tree}
        self._agreed = {path: file for path, file in self._there.items() if path in known}

    def push(self) -> None:
        tree = self._workspace.tree
        stale: dict[str, File | None] = {path: None for path in self._agreed if path not in tree}
        stale |= {
            path: file for path, file in tree.items() if not _is(self._agreed.get(path), file)
        }
        self._send(stale)
        self._agreed = dict(tree)

    def pull(self, typed: str) -> Changes:
        """`typed` is the command or the code that has just run."""
        changes = Changes()
        before, self._there = self._there, self._fetch(changes)
        wanted = self._wanted(before, typed, changes)
        self._offer(wanted, changes)
        tree = self._workspace.tree
        self._agreed = dict(tree)
        restored = {path: tree.get(path) or before.get(path) for path in changes.undone}
        for path, file in tree.items():
            if not is_leftover(path) and not _is(self._there.get(path), file):
                restored[path] = file
        self._send(restored, touched=changes.kept)
        return changes

    def _fetch(self, changes: Changes) -> dict[str, File]:
        try:
            return dict(self._sandbox.get())
        except SandboxError:
            # A program may have written more than can be read. Any other fault comes again.
            removed = self._sandbox.run(_DROP_HUGE, timeout=_PATIENCE).output.splitlines()
            changes.too_large = sorted(path.removeprefix("./") for path in removed)
            return dict(self._sandbox.get())

    def _wanted(self, before: Tree, typed: str, changes: Changes) -> dict[str, str | None]:
        """The changes to ask the workspace for. Deletions come first, to make room for moves."""
        tree = self._workspace.tree
        gone = [p for p in before if p in tree and p not in changes.too_large]
        wanted: dict[str, str | None] = {path: None for path in gone if path not in self._there}
        moved = {tree[path].data: path for path in wanted if tree[path].data}
        new: dict[str, str] = {}
        for path, file in self._there.items():
            if path in before and before[path].data == file.data:
                continue
            text = text_or_none(file.data)
            if path in tree and text is None:
                changes.undone[path] = "Only UTF-8 text can be saved."
            elif path in tree:
                wanted[path] = text
            elif is_runtime_file(path):
                continue
            elif text is None and file.data in moved:
                del wanted[origin := moved.pop(file.data)]
                changes.undone[origin] = changes.undone[path] = "A binary file cannot be moved."
            elif text is not None and (file.data in moved or is_authored(path, text, typed)):
                new[path] = text
            elif text is not None and path not in before:
                changes.left_out.append(path)
        if len(new) > _MAX_NEW_FILES:
            changes.undone |= dict.fromkeys([*new, *wanted], "Too many new files at once.")
            return {}
        return wanted | new

    def _offer(self, wanted: Mapping[str, str | None], changes: Changes) -> None:
        """Together if they can be, since one change may only be sound beside another."""
        write = self._workspace.write
        try:
            done = write(wanted)
        except Refused:
            done, new = [], [path for path in wanted if path not in self._workspace.tree]
            for path in sorted(wanted, key=lambda path: (wanted[path] is None, path not in new)):
                # Half of a move would lose the file.
                if wanted[path] is None and any(other in changes.undone for other in new):
                    changes.undone[path] = "It stays, because a new file was refused."
                    continue
                try:
                    done += write({path: wanted[path]})
                except Refused as refusal:
                    changes.undone[path] = str(refusal)
        changes.kept = sorted(path for path in done if wanted[path] is not None)
        changes.deleted = sorted(path for path in done if wanted[path] is None)

    def _send(self, files: Mapping[str, File | None], touched: Sequence[str] = ()) -> None:
        doomed = [shlex.quote(path) for path, file in files.items() if file is None]
        # Python trusts bytecode whose source has the same size and second, as a quick fix may.
        for path in (*files, *touched):
            folder, name = posixpath.split(path)
            if name.endswith(".py"):
                stem = posixpath.join(folder, "__pycache__", name.removesuffix(".py"))
                doomed.append(f"{shlex.quote(stem)}.*.pyc")
        present = {path: file for path, file in files.items() if file}
        try:
            self._apply(doomed, present)
        except SandboxError:
            self._sandbox.run(_UNLOCK, timeout=_PATIENCE)
            self._apply(doomed, present)
        for path, file in files.items():
            if file and not is_leftover(path):
                self._there[path] = file
            else:
                self._there.pop(path, None)

    def _apply(self, doomed: Sequence[str], present: Tree) -> None:
        for start in range(0, len(doomed), _BATCH):
            remove = f"rm -rf -- {' '.join(doomed[start : start + _BATCH])}"
            self._sandbox.run(f"{remove} || {{ {_UNLOCK}; {remove}; }}", timeout=_PATIENCE)
        self._sandbox.put(present)


def _is(copy: File | None, file: File) -> bool:
    """A file that was made executable in the sandbox may stay so."""
    return copy is not None and copy.data == file.data and copy.executable >= file.executable
