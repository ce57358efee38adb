"""What every part of the facade works with: the store, as one owner may see it, and the worker."""

from datetime import datetime
from typing import TYPE_CHECKING

from ..core.errors import InputError, NotFoundError
from ..core.models import Caps
from ..core.people import LOCAL_OWNER
from ..core.progress import Progress
from ..core.records import Project, Revision, Run
from ..core.settings import Settings
from ..core.text import storable
from ..store import holdings, limits, projects, runs
from ..store.visits import VisitStore
from .installation import Installation

if TYPE_CHECKING:
    from .worker import Worker


def refuse_visitor(settings: Settings, what: str, instead: str = "Ask them.") -> None:
    if settings.is_visitor:
        raise InputError(f"{what} is only for this server's operator. {instead}")


class Access:
    """Another owner's id raises `NotFoundError`, in the very words that an unknown one does."""

    def __init__(
        self, installation: Installation, owner: str, since: datetime | None = None
    ) -> None:
        self.installation = installation
        self.settings = settings = installation.settings.for_owner(owner)
        self.owner = owner
        self.is_visitor = settings.hosted is not None and owner != LOCAL_OWNER
        """Such an owner gets nothing of the operator's: no token, path or detail of the machine."""
        self.default_caps = Caps(tokens=settings.max_tokens, cost_usd=settings.max_cost_usd)
        whole = installation.database
        database = VisitStore(whole, owner, since) if since else whole
        self.database = limits.limited(holdings.bound(database, owner), settings)

    def project(self, project_id: str) -> Project:
        return projects.get(self.database, self.owner, _id(project_id))

    def run(self, run_id: str) -> Run:
        return runs.owned(self.database, self.owner, _id(run_id))

    def revision(self, revision_id: str) -> Revision:
        return projects.owned_revision(self.database, self.owner, _id(revision_id))

    def owns(self, project_id: str) -> bool:
        try:
            self.project(project_id)
        except NotFoundError:
            return False
        return True

    def latest(self, project_id: str) -> Revision | None:
        return projects.latest_revision(self.database, self.project(project_id).id)

    def progress(self, run: Run) -> Progress:
        return self.installation.journals.progress(run.id)

    def worker(self) -> "Worker":
        return self.installation.worker()


def _id(given: str) -> str:
    """It may come from a link, with characters that a database refuses."""
    return given if storable(given) == given else ""
