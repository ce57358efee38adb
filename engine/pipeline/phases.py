"""design → frame or build, or else change → verify → deliver.

Each takes and gives ids or hashes, and is safe to repeat.
"""

from ..core.errors import RunError
from ..core.tree import Tree, digest
from ..deliver import archive
from ..stacks.webapp.reading import read_blueprint
from ..store import blobs, projects, runs
from .designing import design
from .rechecking import recheck
from .work import Work

__all__ = ["Work", "build", "change", "deliver", "design", "frame", "verify"]


def frame(work: Work, blueprint_hash: str) -> str:
    """Renders a web app, and has its team write the rest. Gives the id of the revision."""
    from ..stacks.webapp.choice import Stack
    from ..stacks.webapp.frame import render
    from ..stacks.webapp.integrating import integrate
    from .assembling import put_with_frame
    from .attaching import with_rows
    from .teamwork import first_tree

    blueprint = read_blueprint(blobs.get(work.database, blueprint_hash), "The stored blueprint")
    work.begin_install(Stack(backend=blueprint.backend, database=blueprint.database))
    # The first look does not wait for env/.
    blueprint = blueprint.model_copy(update={"environment": False})
    projects.retitle(work.database, work.run.project_id, blueprint.title, "webapp")
    plurals = ", ".join(entity.plural for entity in blueprint.entities)
    work.notify("activity", f"Writing the database, API and pages for {plurals}")
    work.offer(with_rows(work, blueprint, integrate(blueprint, {}, "it is still being written")[0]))
    blueprint = blueprint.model_copy(update={"environment": work.run.brief.environment})
    tree, blueprint = first_tree(work, blueprint)
    tree_hash, frame_hash = put_with_frame(work, tree, render(blueprint))
    source = "a description" if work.run.job == "design" else "a blueprint"
    return runs.add_revision(work.database, work.run, tree_hash, f"Built from {source}", frame_hash)


def build(work: Work, plan_hash: str) -> str:
    """Has agents write a Python project or a site. Gives the id of the revision."""
    from ..agents.writing import write_project
    from ..stacks.plan import Plan
    from .assembling import FIRST_NOTE, assemble, put_with_frame, versions_for

    plan = Plan.model_validate_json(blobs.get(work.database, plan_hash))
    with work.crew() as crew:
        written = write_project(work.run.brief, plan, versions_for(work, plan), crew)
    tree_hash, frame_hash = put_with_frame(work, assemble(work, plan, written))
    projects.retitle(work.database, work.run.project_id, plan.title, plan.kind)
    return runs.add_revision(work.database, work.run, tree_hash, FIRST_NOTE, frame_hash)


def change(work: Work, base_id: str) -> str:
    """Gives the id of the changed revision, or that of the base if nothing changed."""
    from . import changing

    return changing.change(work, base_id)


def verify(work: Work, revision_id: str) -> str:
    """Checks a revision and, if agents wrote it, repairs it. Gives the id of the best one."""
    if work.run.job == "recheck":
        if recheck(work, revision_id):
            return revision_id
        deliver(work, revision_id)
    best, brief = _best(work, revision_id), work.run.brief
    if brief.kind == "site" or (brief.change and brief.change.base == best):
        return best
    from .environments import with_environment_checked

    return with_environment_checked(work, best)


def _best(work: Work, revision_id: str) -> str:
    if work.run.job == "change":
        from .changing import verify_change

        return verify_change(work, revision_id)
    run, tree = work.run, work.tree(revision_id)
    by_agents = run.brief.kind != "webapp" or any(f.origin == "agent" for f in tree.values())
    if run.job == "design" and by_agents:
        from . import repairing, rounds, teamwork

        stack = teamwork if run.brief.kind == "webapp" else repairing
        return rounds.check_if_edited(work) or str(stack.check_and_repair(work, tree))
    from .environments import check_beside_environment

    runs.set_report(work.database, run, *check_beside_environment(work, tree))
    return revision_id


def deliver(work: Work, revision_id: str) -> str:
    """Makes sure that the ZIP holds exactly the tree that was checked."""
    tree = work.tree(revision_id)
    packed = archive.unpack(archive.pack(tree, "project", work.run.created_at))
    if different := _fingerprints(tree) ^ _fingerprints(packed):
        raise RunError(f"The ZIP would differ from what was checked, at {min(different)[0]}.")
    return revision_id


def _fingerprints(tree: Tree) -> set[tuple[str, str, bool]]:
    return {(path, digest(file.data), file.executable) for path, file in tree.items()}
