"""What every page has around it."""

from pathlib import Path

import streamlit as st

from engine.core.disk import is_full
from engine.core.errors import DiskFull, RepowrightError
from engine.runs import glance
from pages.parts import account, entrance, links
from pages.parts.text import plain

_PARTS = Path(__file__).parents[1] / "parts"


def show_page() -> None:
    logo = str(_PARTS / "logo.svg")
    st.set_page_config(page_title="Repowright", page_icon=logo, layout="wide")
    st.logo(logo, size="large")
    st.html(_PARTS / "dashboard.css")
    pages = [
        st.Page(links.DESCRIBE, title="New app", icon=":material/add_circle:", default=True),
        st.Page(links.GALLERY, title="Examples", icon=":material/collections:"),
        st.Page(links.HISTORY, title="Projects", icon=":material/folder_open:"),
        st.Page(links.SETTINGS, title="Settings", icon=":material/tune:"),
        st.Page(links.PROJECT, title="Project", visibility="hidden"),
    ]
    # Without a navigation, a link to any page but the first would be answered as not found.
    admitted = entrance.admit()
    page = st.navigation(pages, position="top" if admitted else "hidden")
    if admitted:
        if page.url_path != "settings":
            account.forget_new_token()
        account.show_badge()
        with glance():
            page.run()


def show_error(error: Exception) -> bool:
    """In place of a traceback, which Streamlit has already logged."""
    if isinstance(error, RepowrightError):
        st.error(plain(entrance.worded(error)))
    elif is_full(error):
        st.error(plain(str(DiskFull())))
    else:
        st.error(
            "The dashboard hit a fault of its own. Your projects are safe: reload the page. "
            "The terminal that started Repowright, or its log, has the details."
        )
    return True
