"""Change by asking."""

import streamlit as st

from engine.runs import ProjectView, Runs


def show(runs: Runs, view: ProjectView) -> None:
    """The conversation, and the box to ask."""


def show_question(runs: Runs, view: ProjectView) -> None:
    """A change would drop data."""


def fix_button(runs: Runs, view: ProjectView, what: str, details: str, key: str) -> None:
    """Starts a change that mends `what`, and opens it."""
    st.button("Fix this", key=key, icon=":material/build:")
