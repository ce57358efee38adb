"""`repowright worker`."""

import os
import signal
import threading
from typing import Annotated

from typer import Option

_LEAVING_SECONDS = 3


def worker(
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Answer /healthz, /readyz and /metrics here.")
    ] = None,
    host: Annotated[str, Option(help="The address for --port.")] = "127.0.0.1",
) -> None:
    """Take runs from the queue, on any machine that reaches the store. SIGTERM drains it."""
    received: list[int] = []
    # Only counted: an exception at a random place could leave a transaction open.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda which, _: received.append(which))
    from ..runs import working

    working.work(host, port, received.__len__)
    # DBOS's threads wait for a database that is away for ever, and Python would wait for them.
    leaving = threading.Timer(_LEAVING_SECONDS, os._exit, [0])
    leaving.daemon = True
    leaving.start()
