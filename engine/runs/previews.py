"""Live previews. Nothing here waits for one to start: ask for its `state` again."""

import threading
from typing import TYPE_CHECKING

from ..core.errors import ConflictError, InputError
from ..preview.state import Example, Output, Preview, Problem
from ..sandbox import sandbox_problem
from .access import Access

if TYPE_CHECKING:
    from ..preview.hosting import Host, Place

__all__ = ["Example", "Output", "Preview", "Previews", "Problem"]


class Previews:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._lock = threading.Lock()
        self._host: Host | None = None
        self._refusal: str | None = None

    def start(self, project_id: str) -> Preview:
        """From then on it follows the project, until it is idle. One that failed is tried again."""
        self._access.project(project_id)
        self._refusal = sandbox_problem(self._access.settings)
        if self._refusal is None:
            try:
                self._opened_host().open(project_id).stage.retry()
            except InputError as error:
                self._refusal = str(error)
        return self.state(project_id)

    def state(self, project_id: str) -> Preview:
        """Asking neither starts it nor keeps it awake."""
        if place := self._place(project_id):
            return place.view()
        if self._refusal:
            return Preview(state="unavailable", step=self._refusal)
        return Preview(state="stopped")

    def log(self, project_id: str) -> str:
        place = self._place(project_id)
        return place.stage.log() if place else ""

    def dismiss_problems(self, project_id: str) -> None:
        if place := self._place(project_id):
            place.stage.dismiss()

    def reset_data(self, project_id: str) -> None:
        """Forgets all that was entered, in every version, and starts it at a new address."""
        self.start(project_id)
        if place := self._place(project_id):
            place.reset()

    def run(self, project_id: str, arguments: str = "", input: str = "") -> None:
        """Starts a Python project's command. Its output appears in the state."""
        if (place := self._place(project_id)) is None:
            raise ConflictError("The preview is not running. Start it first.")
        place.stage.use()
        place.stage.run(arguments, input)

    def interrupt(self, project_id: str) -> None:
        if place := self._place(project_id):
            place.stage.interrupt()

    def stop(self, project_id: str) -> None:
        """Returns once its data is saved and it is gone. Its address then leads nowhere."""
        if self._place(project_id) and self._host:
            self._host.remove(project_id)

    def close(self) -> None:
        with self._lock:
            host, self._host = self._host, None
        if host:
            host.close()

    def _place(self, project_id: str) -> "Place | None":
        self._access.project(project_id)
        return self._host.find(project_id) if self._host else None

    def _opened_host(self) -> "Host":
        from ..preview.hosting import Host

        with self._lock:
            self._host = self._host or Host(self._access.settings, self._access.database)
            return self._host
