"""Puts the routes, the gate and the error replies together."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from types import FrameType

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from ..core import garbage
from ..core.settings import Settings
from ..runs import open_runs
from . import errors, jobs, publishing, quota, sharing, tasks
from .callers import behind_proxies
from .gate import Gate, Rates

_ABOUT = """
Describe software, and get a repository that runs, with evidence of what works.

`POST /generate` starts a job. Poll `GET /jobs/{job_id}` until its `state` is `done`, then fetch
`GET /download/{job_id}`. If the server asks for a token, press **Authorize** and give one.
"""


def create_api(settings: Settings, *, exposed: bool) -> FastAPI:
    """`exposed` says that the server listens beyond loopback. It answers only while `working`."""
    api = FastAPIOffline(
        title="Repowright",
        version="1",
        description=_ABOUT,
        redoc_url=None,
        lifespan=working,
        responses=errors.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"defaultModelsExpandDepth": 0, "validatorUrl": None},
    )
    api.state.settings, api.state.exposed = settings, exposed
    api.state.stopping = threading.Event()
    api.state.rates = Rates(settings)
    api.add_middleware(Gate, settings=settings)
    api.user_middleware.insert(0, behind_proxies(settings))
    errors.install(api)
    for router in (jobs.router, publishing.router, quota.router, sharing.router, tasks.router):
        api.include_router(router)

    @api.get("/health", tags=["Server"])
    async def health() -> dict[str, str]:
        """Needs no token."""
        return {"status": "ok"}

    return api


@asynccontextmanager
async def working(api: FastAPI) -> AsyncIterator[None]:
    """Runs live as long as the server, and interrupted ones go on before anyone asks."""
    # Builds share this process. At Python's 5 ms, a request waits that long after each query.
    sys.setswitchinterval(0.0005)
    stack = ExitStack()
    # DBOS's blocking calls must stay off the event loop.
    api.state.runs = await asyncio.to_thread(stack.enter_context, open_runs(serving=True))
    # A full collection stops every page while it walks all that the libraries have loaded.
    gc.freeze()
    stack.callback(gc.unfreeze)
    stack.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(garbage.THRESHOLD)
    try:
        with _noting_signals(api.state.stopping):
            yield
    finally:
        await asyncio.to_thread(stack.close)


@contextmanager
def _noting_signals(stopping: threading.Event) -> Iterator[None]:
    """uvicorn waits for open event streams before it stops, and does not tell them that it does."""
    hears = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    wrapped = {number: each for number, each in handlers.items() if hears and callable(each)}

    def note(number: int, frame: FrameType | None) -> None:
        stopping.set()
        wrapped[signal.Signals(number)](number, frame)

    for number in wrapped:
        signal.signal(number, note)
    try:
        yield
    finally:
        for number, handler in wrapped.items():
            signal.signal(number, handler)
