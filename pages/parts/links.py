"""The pages' addresses. A project's page has the run in its URL, so reloading loses nothing."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

_VIEWS = Path(__file__).parents[1] / "views"
DESCRIBE = _VIEWS / "describe.py"
HISTORY = _VIEWS / "history.py"
PROJECT = _VIEWS / "project.py"


def open_run(run_id: str) -> NoReturn:
    st.switch_page(PROJECT, query_params={"run": run_id})
