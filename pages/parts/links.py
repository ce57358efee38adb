"""The pages' addresses. A project's page has the run in its URL, so reloading loses nothing."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

_VIEWS = Path(__file__).parents[1] / "views"
DESCRIBE = _VIEWS / "describe.py"
HISTORY = _VIEWS / "history.py"
GALLERY = _VIEWS / "gallery.py"
SETTINGS = _VIEWS / "settings.py"
PROJECT = _VIEWS / "project.py"


def open_run(run_id: str, tab: str | None = None) -> NoReturn:
    st.switch_page(PROJECT, query_params={"run": run_id} | ({"tab": tab} if tab else {}))


def open_file(path: str, line: int | None = None) -> NoReturn:
    """From anywhere on a project's page, but not from a callback."""
    st.session_state["wanted-tab"] = "Files"
    st.query_params["file"] = path
    if line:
        st.query_params["line"] = str(line)
    else:
        st.query_params.pop("line", None)
    st.rerun()
