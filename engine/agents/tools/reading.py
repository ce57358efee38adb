"""view, glob and grep, on the tree in memory."""

import difflib
import json
import posixpath
import re
import subprocess
import sys
from contextlib import suppress
from fnmatch import fnmatchcase

from ...core.cancel import CancelToken
from ...core.errors import InputError
from ...core.text import decode
from ...core.tree import File, Tree
from ..workspace import Workspace
from .inside import source
from .observation import MAX_OUTPUT, Mistake, Observation, clipped, listed, trimmed

# More than other output gets: a second page costs a whole turn, and a cut middle cannot be edited.
MAX_PAGE = 8000
GREP_SECONDS = 5.0
_MAX_LINE = 1000
_MAX_ALTERNATIVES = 64


def project_path(path: str) -> str:
    """From the root, which is "". Tracebacks show the sandbox's name for it, so that is taken."""
    path = posixpath.normpath(re.sub(r"^/project(/+|$)", "", path.strip()))
    return "" if path in (".", "/") else path


def text_of(file: File) -> str | None:
    try:
        return decode(file.data, "")
    except InputError:
        return None


def read(tree: Tree, path: str) -> str:
    if path not in tree:
        raise _missing(tree, path)
    if (text := text_of(tree[path])) is None:
        raise Mistake(f"{path} is not UTF-8 text ({len(tree[path].data)} bytes). Leave it as is.")
    return text


def paths_under(tree: Tree, path: str) -> list[str]:
    """The file itself, a folder's files, or those that a glob matches."""
    prefix = f"{path}/" if path else ""
    found = [name for name in sorted(tree) if name == path or name.startswith(prefix)]
    if not found and re.search(r"[*?\[{]", path):
        found = _matching(tree, path)
    if not found and path:
        raise _missing(tree, path)
    return found


def view(workspace: Workspace, path: str, start: int = 1, end: int = 0) -> Observation:
    tree, path = workspace.tree, project_path(path)
    if path not in tree:
        return Observation(text=_listing(tree, path))
    if not (text := read(tree, path)):
        return Observation(text=f"{path} is empty.")
    lines = text.removesuffix("\n").split("\n")
    start, end = max(start, 1), min(end, len(lines)) if end > 0 else len(lines)
    if start > end:
        raise Mistake(f"{path} has lines 1 to {len(lines)}. Give a start and an end among them.")
    shown, room = [], MAX_PAGE
    for number in range(start, end + 1):
        line = f"{number}\t{clipped(lines[number - 1], _MAX_LINE)}"
        if (room := room - len(line) - 1) < 0:
            shown.append(f"[{len(lines)} lines in all. Go on with start={number}.]")
            break
        shown.append(line)
    return Observation(text="\n".join(shown))


def glob(workspace: Workspace, pattern: str) -> Observation:
    found = _matching(workspace.tree, project_path(pattern))
    return Observation(text=trimmed("\n".join(found)) or "No file matches.")


def grep(workspace: Workspace, cancel: CancelToken, pattern: str, path: str = "") -> Observation:
    """In a process of its own, since nothing can interrupt a regular expression in a thread."""
    tree = workspace.tree
    texts = {name: text_of(tree[name]) or "" for name in paths_under(tree, project_path(path))}
    question = json.dumps([pattern, texts, GREP_SECONDS]).encode()
    command = [sys.executable, "-IS", "-c", source("matcher")]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere) as matcher:
        try:
            with cancel.calling(matcher.kill):
                answer = matcher.communicate(question)[0]
        finally:
            with suppress(OSError):
                matcher.kill()
    cancel.check()
    if matcher.returncode:
        raise Mistake("The pattern took too long. Use a simpler one, with no nested repetition.")
    problem, count, lines = json.loads(answer)
    if problem:
        raise Mistake(f"The pattern is no regular expression ({problem}). Escape ( [ * and +.")
    more = f"\n[{count} matches in all. Narrow the pattern or the path.]"
    text = "\n".join(lines)
    cut = count > len(lines) or len(text) > MAX_OUTPUT
    return Observation(text=trimmed(text + more * cut) or "No line matches.")


def _listing(tree: Tree, folder: str) -> str:
    paths = paths_under(tree, folder)
    # Deep folders fold up until the list fits.
    for depth in (99, 3, 2, 1):
        depth += folder.count("/") + bool(folder)
        split = (path.split("/") for path in paths)
        names = ("/".join(parts[:depth]) + "/" * (len(parts) > depth) for parts in split)
        if len(text := "\n".join(dict.fromkeys(names))) <= MAX_OUTPUT:
            break
    return trimmed(text) or "There are no files yet."


def _missing(tree: Tree, path: str) -> Mistake:
    path = clipped(path, 200)
    near = [name for name in sorted(tree) if posixpath.basename(name) == posixpath.basename(path)]
    near = near or difflib.get_close_matches(path, sorted(tree), cutoff=0.75)
    advice = f"Did you mean {listed(near, 3)}?" if near else 'view(".") lists the files.'
    return Mistake(f"The project has no file {path!r}. {advice}")


def _matching(tree: Tree, pattern: str) -> list[str]:
    """As in .gitignore, a pattern with no slash matches at any depth."""
    if len(pattern) > 500:
        raise Mistake("The pattern is too long. Use one such as src/**/*.py.")
    globs = [(one if "/" in one else f"**/{one}").split("/") for one in _alternatives(pattern)]
    return [path for path in sorted(tree) if any(_fits(path.split("/"), one) for one in globs)]


def _alternatives(pattern: str) -> list[str]:
    done, waiting = [], [pattern]
    while waiting:
        one = waiting.pop()
        if braces := re.search(r"\{([^{}]*)\}", one):
            before, after = one[: braces.start()], one[braces.end() :]
            waiting += [before + choice + after for choice in braces[1].split(",")]
        else:
            done.append(one)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise Mistake("The pattern has too many alternatives. Use fewer braces.")
    return done


def _fits(parts: list[str], pattern: list[str]) -> bool:
    """Follows every reading at once, so that no pattern makes it backtrack."""
    reached = {0}
    for piece in pattern:
        if piece == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], piece)}
        if not reached:
            return False
    return len(parts) in reached
