"""Waiting for the network, or for another thread, in a way that a cancel can always end."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..core.cancel import CancelToken

T = TypeVar("T")

POLL_SECONDS = 0.05
_CLOSE_SECONDS = 1

_starting = threading.Lock()
_running: list[asyncio.AbstractEventLoop] = []


def client_loop() -> asyncio.AbstractEventLoop:
    """The one loop on which all clients run, side by side.

    The SDKs import modules and build classes on first use, which several threads cannot safely
    do at once.
    """
    with _starting:
        if not _running:
            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="model-calls", daemon=True).start()
            _running.append(loop)
        return _running[0]


def wait_for(
    work: Callable[[], Coroutine[Any, Any, T]],
    cancel: CancelToken,
    each_second: Callable[[], None] = lambda: None,
) -> T:
    """Run `work` on the clients' loop, and cancel it if the wait ends early.

    A blocking read cannot be interrupted from outside, but a task can, which closes its
    connection. The loop's thread keeps slow imports from delaying a cancel.
    """
    abandoned = threading.Event()

    async def supervise() -> T:
        task = asyncio.ensure_future(work())
        while not (task.done() or abandoned.is_set()):
            await asyncio.wait([task], timeout=POLL_SECONDS)
        task.cancel()
        return await task

    cancel.check()
    outcome = contextvars.Context().run(
        asyncio.run_coroutine_threadsafe, supervise(), client_loop()
    )
    ended = threading.Event()
    outcome.add_done_callback(lambda _: ended.set())
    try:
        ticked = time.monotonic()
        while not ended.wait(POLL_SECONDS):
            cancel.check()
            if time.monotonic() - ticked >= 1:
                each_second()
                ticked = time.monotonic()
        return outcome.result()
    finally:
        abandoned.set()
        ended.wait(_CLOSE_SECONDS)


@contextmanager
def holding(lock: threading.Lock, cancel: CancelToken) -> Iterator[None]:
    while not lock.acquire(timeout=POLL_SECONDS):
        cancel.check()
    try:
        yield
    finally:
        lock.release()
