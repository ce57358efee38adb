"""Stores what a run has made, so that no locked file changes and no edit by hand is buried."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..core.errors import RunError
from ..core.merging import Clash, merge_trees
from ..core.records import Revision
from ..core.tree import File, Tree, tree_digest
from ..store import blobs, chains, locks, projects
from .work import Work


@dataclass(frozen=True)
class Version:
    """A project's files, with the pristine frame that they were made from."""

    tree: Tree
    frame: Tree
    clashes: tuple[Clash, ...] = ()
    """Where the user's side was kept on the way here."""


def locked_in(work: Work) -> frozenset[str]:
    return locks.of(work.database, work.run.project_id)


def held(tree: Tree, before: Tree, locked: Collection[str]) -> tuple[dict[str, File], list[Clash]]:
    """`tree` with each locked file as it was `before`, and what that kept out."""
    kept = {path: before[path] for path in sorted(locked) if path in before}
    wanted = {path: tree[path].data if path in tree else None for path in kept}
    clashes = [
        Clash(path=path, base=file.data, mine=file.data, theirs=wanted[path])
        for path, file in kept.items()
        if wanted[path] != file.data
    ]
    return {**tree, **kept}, clashes


def with_locked(work: Work, tree: Tree) -> dict[str, File]:
    """For a build, which makes every file anew."""
    if (locked := locked_in(work)) and (
        latest := projects.latest_revision(work.database, work.run.project_id)
    ):
        return held(tree, work.tree(latest.id), locked)[0]
    return dict(tree)


def land(work: Work, parent: Revision, made: Version, note: str) -> Revision | None:
    """`made` grew from `parent`, and is merged with whatever was saved since.

    None if the newest revision has all of it already.
    """
    database = work.database
    while True:
        latest = projects.latest_revision(database, parent.project_id) or parent
        version, current = made, work.tree(latest.id)
        if latest.id != parent.id:
            if latest.frame != parent.frame and latest.run_id != work.run.id:
                raise RunError(
                    "The project went back to another version while this run was stopped, so its "
                    "work does not fit any more. Nothing was lost: ask for the change again."
                )
            merged = merge_trees(work.tree(parent.id), current, made.tree)
            version = replace(made, tree=merged.tree, clashes=(*made.clashes, *merged.conflicts))
        tree, refused = held(version.tree, current, locked_in(work))
        if tree_digest(tree) == tree_digest(current) and (
            latest.run_id == work.run.id or not (refused or version.clashes)
        ):
            return None
        if stored := chains.extend(
            database,
            work.run,
            latest,
            tree=blobs.put_tree(database, tree),
            frame=blobs.put_tree(database, made.frame),
            note=note,
            clashes=(*refused, *version.clashes),
        ):
            return stored


def own_revisions(work: Work) -> tuple[list[Revision], bool]:
    """Those that the run made before anyone else added one, and whether anyone has."""
    chain = chains.of(work.database, work.run.project_id)
    own: list[Revision] = []
    for revision in chain:
        if revision.run_id == work.run.id:
            own.append(revision)
        elif own:
            return own, True
    return own, False
