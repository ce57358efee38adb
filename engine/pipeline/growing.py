"""Makes the next version of a project from the one before, where a build would start afresh.

The frame is rendered anew and merged, so edits, migrations and locked files all stay.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ..agents.changing import Asked
from ..agents.repair import PACKAGES_PATH
from ..core.merging import merge_trees
from ..core.report import Report
from ..core.tree import File, Origin, Tree, tree_digest
from ..stacks.plan import BLUEPRINT_PATH, Plan
from ..stacks.reading import read_design
from ..stacks.webapp.blueprint import Blueprint
from ..stacks.webapp.evolving import blueprint_of, evolve
from ..stacks.written import stack_of
from .assembling import UNWRITTEN_FEATURE, lock_for, mended, with_npm_packages
from .landing import Version, held, locked_in
from .work import Work


@dataclass
class Growth:
    """What the repair of a change knows beyond that of a build."""

    work: Work
    asked: Asked
    start: Tree
    """The project before the change."""
    before: Report | None
    note: str
    """Of the revision that is being checked."""
    versions: dict[str, Version] = field(default_factory=dict)

    def add(self, version: Version) -> Tree:
        self.versions[tree_digest(version.tree)] = version
        return version.tree

    def version_of(self, tree: Tree) -> Version:
        return replace(self.versions[tree_digest(tree)], tree=tree)

    def regrow(
        self, tree: Tree, design: Blueprint | Plan | None, files: Tree, report: Report | None = None
    ) -> Tree:
        """`files` is `tree` as agents have left it."""
        return self.add(grow(self.work, self.version_of(tree), design, files, report))


def grow(
    work: Work,
    old: Version,
    design: Blueprint | Plan | None,
    files: Tree,
    report: Report | None = None,
) -> Version:
    """`files` is the old tree as agents have left it, and `report` the last one on that."""
    files = _as_written(files, old.tree, locked_in(work))
    if isinstance(design, Blueprint):
        new = _grown_app(work, old, design, files)
    elif isinstance(design, Plan):
        new = _grown_project(work, old, design, files, report)
    else:
        new = Version(files, old.frame)
    return _after(work, old, new)


def reframe(work: Work, old: Version, blueprint: Blueprint) -> Version:
    """A web app with its new frame, before any agent has worked on it."""
    return _after(work, old, _evolved(old, blueprint, {}))


def _after(work: Work, old: Version, new: Version) -> Version:
    tree, refused = held(new.tree, old.tree, locked_in(work))
    # Of two clashes about one path the later is stored, and the merge's own knows more.
    clashes = (*old.clashes, *refused, *new.clashes)
    return Version(dict(sorted(tree.items())), new.frame, clashes)


def _as_written(files: Tree, before: Tree, locked: Collection[str]) -> dict[str, File]:
    """A file that holds a user's edit stays the user's, whoever else has written in it."""
    written = held(files, before, locked)[0]
    for path in written.keys() & before.keys():
        old, new = before[path], written[path]
        if new.origin == "agent" and new != old:
            origin: Origin = "user" if old.origin == "user" else "agent"
            written[path] = old if new.data == old.data else File(new.data, old.executable, origin)
    return written


def _grown_app(work: Work, old: Version, blueprint: Blueprint, files: Tree) -> Version:
    paths = sorted(files.keys() | old.tree.keys())
    written = {path: files.get(path) for path in paths if old.tree.get(path) != files.get(path)}
    # What is put back as the frame made it is nobody's writing.
    pristine = {p: file for p, file in written.items() if file and file.origin == "frame"}
    start = replace(old, tree={**old.tree, **pristine})
    new = _evolved(start, blueprint, written, UNWRITTEN_FEATURE)
    return replace(new, tree=with_npm_packages(work, new.tree))


def _evolved(
    old: Version, new: Blueprint, written: Mapping[str, File | None], unwritten: str | None = None
) -> Version:
    evolved = evolve(
        old.tree, old.frame, blueprint_of(old.frame), new, written, unwritten=unwritten
    )
    return Version(evolved.tree, evolved.frame, tuple(evolved.conflicts))


def _grown_project(
    work: Work, old: Version, plan: Plan, files: Tree, report: Report | None
) -> Version:
    stack = stack_of(plan.kind)
    plan, written = mended(work, plan, files, report)
    # No slip is mended in a file that is locked, or that only its user has touched.
    users = {p for p, file in files.items() if file.origin == "user" and old.tree.get(p) == file}
    written |= {path: files[path] for path in written.keys() & (users | locked_in(work))}
    whole = stack.integrate(plan, written, _pins(work, old.frame, plan))
    frame = {path: file for path, file in whole.items() if file.origin == "frame"}
    own = {path: file for path, file in whole.items() if path not in frame}
    # Attached files are stored with the frame, and stay though no template makes them.
    base = {p: f for p, f in old.frame.items() if p in frame or stack.is_frame_path(p)}
    mine = {path: file for path, file in files.items() if path not in own}
    # The plan carries what was changed in these two.
    mine |= {p: old.tree[p] for p in (PACKAGES_PATH,) if p in old.tree and p in frame}
    mine |= {p: base[p] for p in (BLUEPRINT_PATH,) if p in base}
    merged = merge_trees(base, mine, frame)
    return Version({**merged.tree, **own}, frame, tuple(merged.conflicts))


def _pins(work: Work, frame: Tree, plan: Plan) -> str | None:
    """A change that adds no package moves no version."""
    if plan.kind != "python":
        return None
    from ..stacks.python.manifests import LOCK_PATH

    if BLUEPRINT_PATH in frame:
        old = read_design(Plan, frame[BLUEPRINT_PATH].data, BLUEPRINT_PATH)
        if (set(old.packages), old.postgres) == (set(plan.packages), plan.postgres):
            return frame[LOCK_PATH].data.decode() if LOCK_PATH in frame else None
    return lock_for(work, plan)
