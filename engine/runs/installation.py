"""What one process shares among all the owners that it acts for."""

import threading
from typing import TYPE_CHECKING

from ..core.settings import Settings
from ..store import erasing
from ..store.database import open_database
from .errands import Errands
from .grounds import Grounds
from .watching import Journals

if TYPE_CHECKING:
    from ..preview.hosting import Host
    from .worker import Worker


class Installation:
    """Nothing here checks an owner. Doors reach it only through an `Access`."""

    def __init__(self, settings: Settings, *, serving: bool) -> None:
        self.settings = settings
        self.database = open_database(settings)
        self.journals = Journals(self.database)
        self.errands = Errands()
        self.grounds = Grounds(settings)
        self.host: Host | None = None
        """The previews, once one has been asked for."""
        self.preview_refusal: str | None = None
        """Why this machine could not start the last preview."""
        self._serving = serving
        self._launching, self._hosting = threading.Lock(), threading.Lock()
        self._launched: Worker | None = None

    def worker(self) -> "Worker":
        """Launched on first need: listing projects should not pay for DBOS."""
        from .worker import Worker

        with self._launching:
            if self._launched is None:
                self._launched = Worker(self.settings, self.database, serving=self._serving)
            return self._launched

    def opened_host(self) -> "Host":
        from ..preview.hosting import Host

        with self._hosting:
            self.host = self.host or Host(self.settings, self.database)
            return self.host

    def end_what_was_deleted(self) -> None:
        """The previews and environments here whose project is gone, by whichever process."""
        if host := self.host:
            for project_id in erasing.gone_projects(self.database, host.projects()):
                host.remove(project_id)
        played = self.grounds.revisions()
        gone = erasing.gone_revisions(self.database, played.values())
        for owner in (owner for owner, revision_id in played.items() if revision_id in gone):
            self.grounds.stop(owner)

    def end_lapsed_previews(self) -> None:
        if host := self.host:
            for project_id in host.lapsed():
                host.remove(project_id)

    def close_previews(self) -> None:
        with self._hosting:
            host, self.host = self.host, None
        if host:
            host.close()

    def close(self) -> None:
        try:
            self.errands.close()
            self.grounds.close()
            self.close_previews()
        finally:
            if self._launched:
                self._launched.close()
            self.database.engine.dispose()
