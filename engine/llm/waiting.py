"""Waiting for the network in a way that a cancel can always end."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ..core.cancel import CancelToken

T = TypeVar("T")

_POLL_SECONDS = 0.05
_CLOSE_SECONDS = 1


def wait_for(
    work: Callable[[], Coroutine[Any, Any, T]],
    cancel: CancelToken,
    each_second: Callable[[], None] = lambda: None,
) -> T:
    """Run `work` on a loop and thread of its own, and cancel it if the wait ends early.

    A blocking read cannot be interrupted from outside, but a task can, which closes its
    connection. The thread keeps slow imports and name look-ups from delaying a cancel.
    """
    abandoned = threading.Event()
    outcome: Future[T] = Future()

    async def supervise() -> T:
        task = asyncio.ensure_future(work())
        while not (task.done() or abandoned.is_set()):
            await asyncio.wait([task], timeout=_POLL_SECONDS)
        task.cancel()
        return await task

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(supervise()))
        except BaseException as error:
            outcome.set_exception(error)

    cancel.check()
    threading.Thread(target=run, name="model-call", daemon=True).start()
    try:
        ticked = time.monotonic()
        while not wait([outcome], timeout=_POLL_SECONDS).done:
            cancel.check()
            if time.monotonic() - ticked >= 1:
                each_second()
                ticked = time.monotonic()
        return outcome.result()
    finally:
        abandoned.set()
        wait([outcome], timeout=_CLOSE_SECONDS)
