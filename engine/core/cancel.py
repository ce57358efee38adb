"""Stopping work that runs in another thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .errors import Cancelled


class CancelToken:
    """Set once by whoever stops the work; watched by whatever can block."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._lock = threading.Lock()
        self._callbacks: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def cancel(self) -> None:
        with self._lock:
            if self._event.is_set():
                return
            self._event.set()
            callbacks = list(self._callbacks)
        for callback in callbacks:
            callback()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Wait, or raise `Cancelled` as soon as the token is set."""
        if self._event.wait(seconds):
            raise Cancelled

    @contextmanager
    def calling(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have a cancel call `interrupt`, from another thread, while the block runs."""
        with self._lock:
            self.check()
            self._callbacks.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._callbacks.remove(interrupt)
