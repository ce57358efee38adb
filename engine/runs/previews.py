"""Live previews. Nothing here waits for one to start: ask for its `state` again."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core.errors import ConflictError, InputError, NotFoundError
from ..preview.address import ADDRESS_SECONDS, address_of
from ..preview.state import Example, Output, Preview, Problem
from ..sandbox import sandbox_problem
from .access import Access

if TYPE_CHECKING:
    from ..preview.hosting import Place

__all__ = ["ADDRESS_SECONDS", "Example", "Output", "Preview", "Previews", "Problem", "address_of"]


class Previews:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._shared = access.installation

    def start(self, project_id: str) -> Preview:
        """From then on it follows the project, until it is idle. One that failed is tried again."""
        self._place(project_id)  # One that has lapsed gets a new address.
        self._shared.preview_refusal = sandbox_problem(self._access.settings)
        if self._shared.preview_refusal is None:
            try:
                if place := self._shared.opened_host().open(project_id):
                    place.stage.retry()
            except InputError as error:
                self._shared.preview_refusal = self._refusal(error)
        return self.state(project_id)

    def state(self, project_id: str) -> Preview:
        """Asking neither starts it nor keeps it awake, but keeps its address from lapsing."""
        place = self._place(project_id)
        if place and (view := place.view()).state != "stopped":
            return view
        if self._shared.preview_refusal and not place:
            return Preview(state="unavailable", step=self._shared.preview_refusal)
        return Preview(state="stopped", step=self._limit())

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
        if self._place(project_id) and (host := self._shared.host):
            host.remove(project_id)

    def close(self) -> None:
        """Stops this owner's. In local mode those are all, and their port closes too."""
        if self._shared.settings.hosted is None:
            self._shared.close_previews()
        elif host := self._shared.host:
            for project_id in host.projects():
                with suppress(NotFoundError):
                    self.stop(project_id)

    def _refusal(self, error: InputError) -> str:
        """The gateway's own words name the address at which it could not listen."""
        if not self._access.is_visitor:
            return str(error)
        logging.getLogger("repowright").warning("%s", error)
        return "This server cannot serve previews. Its log tells its operator why."

    def _limit(self) -> str:
        """What a visitor should know before starting one more."""
        host, settings = self._shared.host, self._access.settings
        if not (host and settings.is_visitor):
            return ""
        if host.is_crowded(settings):
            return "This server is showing as many previews as it can. Try again in a minute."
        if len(host.awake(settings.owner)) >= (most := settings.person_previews):
            return f"You can run {most} at a time. Starting this one puts your oldest to sleep."
        return ""

    def _place(self, project_id: str) -> "Place | None":
        self._access.project(project_id)
        if (host := self._shared.host) is None or (place := host.find(project_id)) is None:
            return None
        if place.has_lapsed:
            host.remove(project_id)
            return None
        place.attend()
        return place
