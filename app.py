"""The dashboard: `streamlit run app.py`, or `repowright ui`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

import streamlit as st

from engine.runs import open_runs
from pages.views.navigation import show_error, show_page


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Runs live as long as the server, and interrupted ones go on before anyone visits."""
    stack = ExitStack()
    # DBOS's blocking calls must stay off the event loop.
    await asyncio.to_thread(stack.enter_context, open_runs(serving=True))
    try:
        yield
    finally:
        await asyncio.to_thread(stack.close)


app = st.App(show_page, lifespan=lifespan, on_script_error=show_error)
