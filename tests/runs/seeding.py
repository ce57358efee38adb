"""Projects put straight into the store, as a finished build would leave them."""

import secrets

from engine.core.brief import Brief
from engine.core.models import Caps, ModelChoice
from engine.core.tree import File
from engine.store import blobs, projects, runs


def as_tree(files):
    return {
        path: data
        if isinstance(data, File)
        else File(data.encode() if isinstance(data, str) else data)
        for path, data in files.items()
    }


def begin(database, project, job="design", choice=None):
    """A run that no worker takes up."""
    return runs.create(
        database,
        project,
        job=job,
        brief=Brief(description="Adds up numbers.", kind="python"),
        choice=choice or ModelChoice(),
        caps=Caps(tokens=1_000_000, cost_usd=1),
        worker="nobody",
    )


def finish(database, run, files, report=None):
    runs.add_revision(database, run, blobs.put_tree(database, as_tree(files)), "Built")
    if report:
        runs.set_report(database, run, report, ())
    runs.stop(database, run, "done")
    return runs.get(database, run.id)


def seed(database, files, report=None, choice=None):
    project = projects.create(database, "local", f"sums-{secrets.token_hex(3)}", "python")
    return finish(database, begin(database, project, choice=choice), files, report)


def revise(database, project_id, changes):
    """A later revision, as a repair or a change makes. None removes a file."""
    latest = projects.latest_revision(database, project_id)
    files = {**blobs.get_tree(database, latest.tree), **changes}
    tree = blobs.put_tree(database, as_tree({p: d for p, d in files.items() if d is not None}))
    with database.write() as connection:
        projects.add_revision(connection, project_id, tree=tree, frame=latest.frame, note="Changed")
