"""Makes one commit that holds exactly the given files, and moves the branch to it."""

import base64
import stat
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from dulwich.index import commit_tree
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob
from pydantic import BaseModel

from ...core.errors import OverwriteError, PublishError
from ...core.text import text_or_none
from ...core.tree import File, Tree
from ..git_history import commit_message
from .client import GitHub, Sha, read
from .contents import has_workflows
from .repositories import Repository, User

# GitHub allows about 80 writes a minute, so text travels inside the tree's one request.
_MOST_INLINE = 4_000_000
_READY_TRIES = 6


class _Object(BaseModel):
    sha: Sha


class _Ref(BaseModel):
    object: _Object


class _Listing(_Object):
    tree: list[_Object]


class _Commit(_Object):
    message: str
    tree: _Object
    parents: list[_Object]


@dataclass(frozen=True)
class Head:
    sha: str
    tree: str
    placeholder: bool
    """It is there only because GitHub takes no git objects while a repository is empty."""


@dataclass(frozen=True)
class Wanted:
    files: Tree
    author: User
    at: datetime
    title: str
    message: str


def head_of(github: GitHub, repository: Repository, mark: str) -> Head:
    """An empty repository gets a placeholder first."""
    path = f"{repository.path}/git/ref/heads/{quote(repository.default_branch)}"
    seed = {"message": mark, "content": base64.b64encode(f"{mark}\n".encode()).decode()}
    seeded = False
    for tries in range(_READY_TRIES):
        reply = github.call("GET", path, expecting=(404, 409))
        if reply.is_success:
            sha = read(_Ref, reply).object.sha
            head = read(_Commit, github.call("GET", f"{repository.path}/git/commits/{sha}"))
            return Head(sha, head.tree.sha, not head.parents and head.message.strip() == mark)
        if not seeded:
            readme = f"{repository.path}/contents/README.md"
            seeded = github.call("PUT", readme, seed, expecting=(404, 409, 422)).is_success
        # A new repository can take a moment to be ready.
        github.tracker.sleep(2**tries - 1)
    raise PublishError(
        f"{repository.full_name} takes no files: {github.said(reply)} Check that the token may "
        "write to it, and publish again."
    )


def push(
    github: GitHub,
    repository: Repository,
    head: Head,
    wanted: Wanted,
    ours: Collection[str | None],
    *,
    overwrite: bool,
) -> str:
    """The commit that holds the files. If the head does already, there is no new one."""
    blobs = {path: Blob.from_string(file.data).id for path, file in wanted.files.items()}
    listed = [(path.encode(), blobs[path], _mode(file)) for path, file in wanted.files.items()]
    tree = commit_tree(MemoryObjectStore(), listed).decode()
    if head.tree == tree:
        return head.sha
    if not (head.placeholder or head.sha in ours or overwrite):
        raise _later_commits(repository)
    shas = {path: blob.decode() for path, blob in blobs.items()}
    if _send_tree(github, repository, head, wanted.files, shas) != tree:
        raise PublishError("The files changed on their way to GitHub. Publish again.")
    body = _commit_body(wanted, tree, head)
    sha = read(_Object, github.call("POST", f"{repository.path}/git/commits", body)).sha
    github.tracker.keep(offered_sha=sha)
    _move_branch(github, repository, head, sha, wanted.files)
    return sha


def _send_tree(
    github: GitHub, repository: Repository, head: Head, files: Tree, shas: dict[str, str]
) -> str:
    """With no base tree, whatever is not listed is deleted."""
    there: set[str] = set()
    if not head.placeholder:
        reply = github.call("GET", f"{repository.path}/git/trees/{head.tree}?recursive=1")
        there = {entry.sha for entry in read(_Listing, reply).tree}
    entries, room = [], _MOST_INLINE
    for path, file in sorted(files.items(), key=lambda item: len(item[1].data)):
        entry = {"path": path, "mode": f"{_mode(file):o}", "type": "blob"}
        if shas[path] not in there and len(file.data) <= room and (text := text_or_none(file.data)):
            room -= len(file.data)
            entries.append(entry | {"content": text})
            continue
        if shas[path] not in there:
            github.tracker.keep(activity=f"Sending {path}")
            body = {"content": base64.b64encode(file.data).decode(), "encoding": "base64"}
            github.call("POST", f"{repository.path}/git/blobs", body)
            there.add(shas[path])
        entries.append(entry | {"sha": shas[path]})
    github.tracker.keep(activity="Making the commit")
    unscoped = (404,) if has_workflows(files) else ()
    reply = github.call(
        "POST", f"{repository.path}/git/trees", {"tree": entries}, expecting=unscoped
    )
    if not reply.is_success:
        raise _no_workflow_scope()
    return read(_Object, reply).sha


def _commit_body(wanted: Wanted, tree: str, head: Head) -> dict[str, object]:
    """With the revision's own time, a repeat makes the very same commit."""
    user = wanted.author
    message = f"Add {wanted.title}" if head.placeholder else wanted.message
    author = {
        "name": user.name or user.login,
        "email": f"{user.id}+{user.login}@users.noreply.github.com",
        "date": wanted.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    return {
        "message": commit_message(message).decode(),
        "tree": tree,
        "parents": [] if head.placeholder else [head.sha],
        "author": author,
    }


def _move_branch(github: GitHub, repository: Repository, head: Head, sha: str, files: Tree) -> None:
    """Only the placeholder is ever forced away. Anyone's commits stay in the history."""
    branch = f"heads/{quote(repository.default_branch)}"

    def current() -> str:
        return read(_Ref, github.call("GET", f"{repository.path}/git/ref/{branch}")).object.sha

    # GitHub checks nothing in a forced move, so this looks as late as it can.
    if head.placeholder and current() not in (head.sha, sha):
        raise _later_commits(repository)
    body = {"sha": sha, "force": head.placeholder}
    expected = (404, 409, 422) if has_workflows(files) else (409, 422)
    reply = github.call("PATCH", f"{repository.path}/git/refs/{branch}", body, expecting=expected)
    if reply.is_success:
        return
    if reply.status_code == 404:
        raise _no_workflow_scope()
    if current() != head.sha:
        raise _later_commits(repository)
    raise PublishError(
        f"GitHub would not move the branch {repository.default_branch}: {github.said(reply)} "
        "Check the repository's rules."
    )


def _later_commits(repository: Repository) -> OverwriteError:
    return OverwriteError(
        f"{repository.full_name} has commits that were not published from this project. "
        "Overwriting keeps them in the history, but replaces the files that they changed."
    )


def _no_workflow_scope() -> PublishError:
    return PublishError(
        "GitHub refused the files, as it does when a token may not write .github/workflows/. "
        "Give the token the scope workflow, or the permission Workflows, and publish again."
    )


def _mode(file: File) -> int:
    return stat.S_IFREG | (0o755 if file.executable else 0o644)
