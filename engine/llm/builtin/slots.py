"""Which calls the server has at once.

Writing a token reads all the weights, and one such pass can serve several calls. So short calls
with the same opening run together. Any other has the first slot, and the whole window, to itself.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.cancel import CancelToken
from ..waiting import POLL_SECONDS

SLOTS = 8


class Slots:
    """Calls wait here. Queued inside llama.cpp, one would seem silent and time out."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._taken: set[int] = set()
        self._opening: str | None = None
        self._room = 1

    @contextmanager
    def taking(self, opening: str | None, cancel: CancelToken) -> Iterator[tuple[int, bool]]:
        """A slot's number, and whether its call is the only one."""
        with self._changed:
            while self._taken and not self._admits(opening):
                self._changed.wait(POLL_SECONDS)
                cancel.check()
            if is_alone := not self._taken:
                self._room = 1
            slot = min(set(range(SLOTS)) - self._taken)
            self._taken.add(slot)
        try:
            yield slot, is_alone
        finally:
            with self._changed:
                self._taken.remove(slot)
                self._changed.notify_all()

    def open_to(self, opening: str, room: int) -> None:
        """Lets such calls join the caller's in the first `room` slots, until the last has ended."""
        with self._changed:
            self._opening, self._room = opening, room
            self._changed.notify_all()

    def _admits(self, opening: str | None) -> bool:
        return opening == self._opening and len(self._taken) < self._room
