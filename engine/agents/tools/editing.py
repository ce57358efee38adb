"""write, replace and lint, on the tree in memory."""

from collections.abc import Callable, Iterable

from ...core.cancel import CancelToken
from ...core.report import Finding
from ...core.tree import Tree
from ..replies import EditError, replace_once
from ..replies.syntax import plain
from ..workspace import Workspace
from .observation import Mistake, Observation, joined, trimmed
from .reading import paths_under, project_path, read, text_of

Lint = Callable[[str, Tree], list[Finding]]


def write(workspace: Workspace, lint: Lint, path: str, text: str) -> Observation:
    return _save(workspace, lint, project_path(path), plain(text), "Wrote")


def replace(
    workspace: Workspace, lint: Lint, path: str, search: str, replacement: str
) -> Observation:
    path = project_path(path)
    try:
        text = replace_once(path, read(workspace.tree, path), plain(search), plain(replacement))
    except EditError as error:
        raise Mistake(str(error)) from None
    return _save(workspace, lint, path, text, "Edited")


def check(workspace: Workspace, lint: Lint, cancel: CancelToken, path: str = "") -> Observation:
    said = []
    for name in paths_under(workspace.tree, project_path(path)):
        cancel.check()
        said.append(findings_in(workspace, lint, [name]))
    return Observation(text=trimmed(joined(*said)) or "No findings.")


def findings_in(workspace: Workspace, lint: Lint, paths: Iterable[str]) -> str:
    tree = workspace.tree
    return joined(*(str(finding) for path in paths if path in tree for finding in lint(path, tree)))


def _save(workspace: Workspace, lint: Lint, path: str, text: str, verb: str) -> Observation:
    if (old := workspace.tree.get(path)) and text_of(old) is not None:
        # The model sees neither a byte-order mark nor CRLF, so a file keeps those that it had.
        if 2 * old.data.count(b"\r\n") > old.data.count(b"\n"):
            text = text.replace("\n", "\r\n")
        if old.data.startswith("\ufeff".encode()):
            text = f"\ufeff{text}"
    said = f"{verb} {path}." if workspace.write({path: text}) else f"{path} was already so."
    if findings := findings_in(workspace, lint, [path]):
        said += f" It has errors:\n{findings}"
    return Observation(text=trimmed(said))
