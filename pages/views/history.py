"""Every project, newest first, whether it was started here or on the command line."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from engine.runs import ProjectView, Runs, open_runs
from pages.parts import links
from pages.parts.status import show_badge
from pages.parts.text import plain, shortened

_PAGE_SIZE = 20


def show(runs: Runs) -> None:
    st.title("History", anchor=False)
    page = st.session_state.get("history-page", 0)
    views = runs.history(_PAGE_SIZE + 1, page * _PAGE_SIZE)
    if not views:
        st.markdown("Nothing has been built yet.")
        st.page_link(
            links.DESCRIBE, label="Describe your first project", icon=":material/add_circle:"
        )
    for view in views[:_PAGE_SIZE]:
        _show_row(view)
    with st.container(horizontal=True):
        if page:
            st.button("Newer", on_click=_turn_to, args=(page - 1,))
        if len(views) > _PAGE_SIZE:
            st.button("Older", on_click=_turn_to, args=(page + 1,))


def _show_row(view: ProjectView) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            when = _local(view.run.created_at).strftime("%d %b %Y, %H:%M")
            st.markdown(
                f"**{plain(view.project.title)}** &nbsp; :gray[{plain(view.project.name)} · {when}]"
            )
            st.text(shortened(view.build.brief.description, 130))
        show_badge(view.status)
        if st.button("Open", key=f"open-{view.project.id}"):
            links.open_run(view.run.id)


def _turn_to(page: int) -> None:
    st.session_state["history-page"] = page


def _local(moment: datetime) -> datetime:
    try:
        return moment.astimezone(ZoneInfo(st.context.timezone or "UTC"))
    except (ZoneInfoNotFoundError, ValueError):
        return moment.astimezone(UTC)


with open_runs() as opened:
    show(opened)
