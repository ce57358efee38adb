"""Keeps changes out while a preview's data moves from one version to the next."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_WRITES_END_WITHIN = 10.0
_READS_END_WITHIN = 1.0


class Traffic:
    def __init__(self) -> None:
        self._turn = threading.Condition()
        self._held = False
        self._writes = 0
        self._reads: set[object] = set()
        self.changed = False
        """Whether a request may have changed the data."""

    @contextmanager
    def passing(self, *, writing: bool) -> Iterator[None]:
        ticket = object()
        with self._turn:
            if writing:
                self._turn.wait_for(lambda: not self._held)
                self._writes += 1
            else:
                self._reads.add(ticket)
        try:
            yield
        finally:
            with self._turn:
                self._writes -= writing
                self._reads.discard(ticket)
                self.changed |= writing
                self._turn.notify_all()

    def hold(self) -> None:
        """New writes wait, and those under way are waited for."""
        with self._turn:
            self._held = True
            self._turn.wait_for(lambda: not self._writes, _WRITES_END_WITHIN)

    def release(self) -> None:
        with self._turn:
            self._held = False
            self._turn.notify_all()

    def let_reads_end(self) -> None:
        with self._turn:
            earlier = set(self._reads)
            self._turn.wait_for(lambda: earlier.isdisjoint(self._reads), _READS_END_WITHIN)
