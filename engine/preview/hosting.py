"""A process's previews: the address of each, and which of them may be awake."""

import secrets
import socket
import threading
import time
from contextlib import AbstractContextManager

from ..core.settings import Settings
from ..store import limits, projects
from ..store.database import Database
from .address import ADDRESS_SECONDS
from .gateway import Gateway
from .shelf import Shelf
from .stage import Stage
from .state import Preview

_IN_USE_SECONDS = 60


class Host:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.lock = threading.RLock()
        self.closed = False
        self._by_project: dict[str, Place] = {}
        self._by_token: dict[str, Place] = {}
        self.gateway = Gateway(settings, self._at)

    def find(self, project_id: str) -> "Place | None":
        return self._by_project.get(project_id)

    def _at(self, token: str) -> "Place | None":
        """A visitor's earlier addresses do not lead on: someone else may have been given them."""
        place = self._by_token.get(token)
        if place and place.settings.is_visitor and (token != place.token or place.has_lapsed):
            return None
        return place

    def attend(self, project_id: str) -> None:
        """Its owner is at work on it, and may have the preview in a tab of its own."""
        if place := self.find(project_id):
            place.attend()

    def lapsed(self) -> list[str]:
        with self.lock:
            return [id_ for id_, place in self._by_project.items() if place.has_lapsed]

    def projects(self) -> list[str]:
        with self.lock:
            return list(self._by_project)

    def open(self, project_id: str) -> "Place | None":
        """None if it has no place yet, and there is no room for it."""
        settings = self.settings.for_owner(projects.owner_of(self.database, project_id))
        shelf = Shelf(limits.limited(self.database, settings), project_id)
        with self.lock:
            if place := self.find(project_id):
                place.visit(navigating=True)
            elif not self.is_crowded(settings):
                place = self._by_project[project_id] = Place(self, shelf, settings)
            return place

    def is_crowded(self, settings: Settings) -> bool:
        """A visitor puts nobody else's preview to sleep while it is in use."""
        if not settings.is_visitor or self.awake(settings.owner):
            return False
        recent = time.monotonic() - _IN_USE_SECONDS
        return sum(stage.used_at > recent for stage in self.awake()) >= settings.max_previews

    def surplus(self, settings: Settings) -> list[Stage]:
        """Those that must sleep, now that one more of this owner's is awake."""
        everyones = self.awake()
        if not settings.is_visitor:
            return everyones[settings.max_previews :]
        own = self.awake(settings.owner)
        going, recent = own[settings.person_previews :], time.monotonic() - _IN_USE_SECONDS
        staying = [stage for stage in everyones if stage not in going]
        # Whatever is not in use goes first, then the owner's older ones.
        staying.sort(key=lambda stage: (stage.used_at <= recent, stage in own[1:]))
        return going + staying[settings.max_previews :]

    def new_token(self, place: "Place") -> str:
        token = secrets.token_hex(16)
        self._by_token[token] = place
        return token

    def awake(self, owner: str | None = None) -> list[Stage]:
        """That owner's, or everyone's. The most recently used first."""
        with self.lock:
            places = (p for p in self._by_project.values() if owner in (None, p.settings.owner))
            stages = [place.stage for place in places if place.stage.awake]
        return sorted(stages, key=lambda stage: stage.used_at, reverse=True)

    def remove(self, project_id: str) -> None:
        """Stops it, and its addresses lead nowhere."""
        with self.lock:
            if (place := self._by_project.pop(project_id, None)) is None:
                return
            for token in [t for t, other in self._by_token.items() if other is place]:
                del self._by_token[token]
        place.stage.stop()

    def close(self) -> None:
        with self.lock:
            self.closed = True
        self.gateway.close()
        for project_id in list(self._by_project):
            self.remove(project_id)


class Place:
    """A project's address, which outlasts the stops and starts of its preview."""

    def __init__(self, host: Host, shelf: Shelf, settings: Settings) -> None:
        self._host, self._shelf, self.settings = host, shelf, settings
        self.attended_at = time.monotonic()
        """When its owner last asked after it. Whoever only has its address cannot renew this."""
        self.stage = self._new_stage(None)
        self.token = host.new_token(self)

    @property
    def has_lapsed(self) -> bool:
        return self.settings.is_visitor and time.monotonic() - self.attended_at > ADDRESS_SECONDS

    def attend(self) -> None:
        if not self.has_lapsed:
            self.attended_at = time.monotonic()

    def view(self) -> Preview:
        view, origin = self.stage.view(), self._host.gateway.address.origin(self.token)
        return view.model_copy(update={"url": origin + view.url}) if view.url else view

    def visit(self, *, navigating: bool) -> None:
        """A page that asks for things in the background puts no other preview to sleep."""
        host, settings = self._host, self.settings
        with host.lock:
            self.stage.use()
            if self.stage.awake or host.closed or host.find(self._shelf.project_id) is not self:
                return
            has_room = len(host.awake()) < settings.max_previews and not (
                settings.is_visitor and len(host.awake(settings.owner)) >= settings.person_previews
            )
            if has_room or (navigating and not host.is_crowded(settings)):
                self.stage = self._new_stage(self.stage)

    def reset(self) -> None:
        """A new origin leaves behind all that browsers have stored for the old one."""
        self.stage.reset()
        self.token = self._host.new_token(self)

    def stream(self, *, writing: bool) -> AbstractContextManager[tuple[socket.socket, str]]:
        return self.stage.stream(writing=writing)

    def answered(self, request: str, status: int) -> None:
        self.stage.answered(request, status)

    def report(self, sent: bytes) -> None:
        self.stage.report(sent)

    def _new_stage(self, before: Stage | None) -> Stage:
        def make_room() -> None:
            if before:
                before.stop()
            for stage in self._host.surplus(self.settings):
                stage.stop()

        return Stage(self.settings, self._shelf, make_room)
