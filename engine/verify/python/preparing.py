"""Makes a sandbox ready for work on a Python project."""

from ...core.errors import InputError
from ...core.tree import File
from ...stacks.kinds import plan_of
from ...stacks.python.project import Project
from ..trial import Failed, Trial
from .installing import install
from .postgres import needs_postgres, start_postgres


def prepare(trial: Trial) -> None:
    """Leaves the tree, a `.venv` and any database, so that the project's scripts work.

    Where a package does not exist, the others are installed before `Failed` is raised.
    """
    try:
        project = Project(trial.tree, plan_of(trial.tree))
    except InputError as error:
        raise Failed(str(error)) from None
    install(trial, project, [])
    if needs_postgres(project):
        address = start_postgres(trial, project)["DATABASE_URL"]
        trial.sandbox.put({".env": File(f"DATABASE_URL={address}\n".encode())})
