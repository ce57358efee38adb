"""design → frame → verify → deliver. Each takes and gives ids or hashes, and is safe to repeat."""

from dataclasses import dataclass

from ..core.cancel import CancelToken
from ..core.errors import RunError
from ..core.events import Notify
from ..core.records import Run, Shot
from ..core.settings import Settings
from ..core.tree import Tree, digest
from ..deliver import archive
from ..stacks.webapp.reading import read_blueprint
from ..store import blobs, keys, projects, runs
from ..store.database import Database
from ..store.journal import RunLedger


@dataclass(frozen=True)
class Work:
    """What a phase works with."""

    settings: Settings
    database: Database
    run: Run
    notify: Notify
    cancel: CancelToken


def design(work: Work, _: str) -> str:
    """Gives the hash of the blueprint."""
    from .. import agents, llm

    run = work.run
    with llm.open_model(
        run.choice,
        keys.unseal(work.settings, runs.sealed_key(work.database, run.id)),
        settings=work.settings,
        caps=run.caps,
        ledger=RunLedger(work.database, run.id),
        notify=work.notify,
        cancel=work.cancel,
    ) as model:
        blueprint = agents.design(run.brief.description, model, work.notify)
    return blobs.put(work.database, blueprint.model_dump_json().encode())


def frame(work: Work, blueprint_hash: str) -> str:
    """Gives the id of the revision."""
    from ..stacks.webapp.frame import render

    blueprint = read_blueprint(blobs.get(work.database, blueprint_hash), "The stored blueprint")
    projects.retitle(work.database, work.run.project_id, blueprint.title)
    plurals = ", ".join(entity.plural for entity in blueprint.entities)
    work.notify("activity", f"Writing the database, API and pages for {plurals}")
    tree_hash = blobs.put_tree(work.database, render(blueprint))
    source = "a description" if work.run.job == "design" else "a blueprint"
    return runs.add_revision(work.database, work.run, tree_hash, f"Built from {source}")


def verify(work: Work, revision_id: str) -> str:
    """Gives the id of the revision."""
    from ..verify import check_tree

    evidence = check_tree(
        _tree(work, revision_id), settings=work.settings, notify=work.notify, cancel=work.cancel
    )
    shots = [
        Shot(title=shot.title, device=shot.device, blob=blobs.put(work.database, shot.png))
        for shot in evidence.screenshots
    ]
    runs.set_report(work.database, work.run, evidence.report, shots)
    return revision_id


def deliver(work: Work, revision_id: str) -> str:
    """Makes sure that the ZIP holds exactly the tree that was checked."""
    tree = _tree(work, revision_id)
    packed = archive.unpack(archive.pack(tree, "project", work.run.created_at))
    if different := _fingerprints(tree) ^ _fingerprints(packed):
        raise RunError(f"The ZIP would differ from what was checked, at {min(different)[0]}.")
    return revision_id


def _tree(work: Work, revision_id: str) -> Tree:
    return blobs.get_tree(work.database, projects.revision(work.database, revision_id).tree)


def _fingerprints(tree: Tree) -> set[tuple[str, str, bool]]:
    return {(path, digest(file.data), file.executable) for path, file in tree.items()}
