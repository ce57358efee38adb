"""What every part of the facade works with: the store, as one owner may see it, and the worker."""

import threading
from typing import TYPE_CHECKING

from ..core.models import Caps
from ..core.progress import Progress
from ..core.records import Project, Revision, Run
from ..core.settings import Settings
from ..store import projects, runs
from ..store.database import open_database
from .watching import Journals

if TYPE_CHECKING:
    from .worker import Worker


class Access:
    """Another owner's id raises `NotFoundError`, as an unknown one does."""

    def __init__(self, settings: Settings, owner: str, *, serving: bool) -> None:
        self.settings = settings
        self.owner = owner
        self.default_caps = Caps(tokens=settings.max_tokens, cost_usd=settings.max_cost_usd)
        self.database = open_database(settings)
        self._journals = Journals(self.database)
        self._serving = serving
        self._lock = threading.Lock()
        self._launched: Worker | None = None

    def project(self, project_id: str) -> Project:
        return projects.get(self.database, self.owner, project_id)

    def run(self, run_id: str) -> Run:
        run = runs.get(self.database, run_id)
        self.project(run.project_id)
        return run

    def revision(self, revision_id: str) -> Revision:
        revision = projects.revision(self.database, revision_id)
        self.project(revision.project_id)
        return revision

    def latest(self, project_id: str) -> Revision | None:
        return projects.latest_revision(self.database, self.project(project_id).id)

    def progress(self, run: Run) -> Progress:
        return self._journals.progress(run.id)

    def worker(self) -> "Worker":
        """Launched on first need: listing projects should not pay for DBOS."""
        from .worker import Worker

        with self._lock:
            if self._launched is None:
                self._launched = Worker(self.settings, self.database, serving=self._serving)
            return self._launched

    def close(self) -> None:
        if self._launched:
            self._launched.close()
        self.database.engine.dispose()
