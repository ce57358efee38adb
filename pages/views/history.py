"""Every project, newest first, whether it was started here or on the command line."""

from html import escape

import streamlit as st

from engine.core.errors import InputError
from engine.core.wording import KIND_NAMES
from engine.runs import ProjectView, Runs
from engine.runs.library import MAX_FILES, MAX_UNPACKED_BYTES, MAX_ZIP_BYTES
from pages.parts import account, links, revisions
from pages.parts.entrance import visitor_runs
from pages.parts.status import show_badge
from pages.parts.text import plain, shortened

_PAGE_SIZE = 20


def show(runs: Runs) -> None:
    st.title("Projects", anchor=False)
    account.show_expiry(runs)
    wanted = st.text_input(
        "Search projects",
        placeholder="Search by name or description",
        icon=":material/search:",
        label_visibility="collapsed",
        key="history-search",
        live=True,
        on_change=_turn_to,
        args=(0,),
    )
    page = st.session_state.get("history-page", 0)
    views = runs.library.search(wanted, _PAGE_SIZE + 1, page * _PAGE_SIZE)
    if page and not views:
        _turn_to(0)
        st.rerun()
    is_empty = not views and not wanted.strip()
    with st.expander(
        "Import a ZIP", expanded=is_empty or "import" in st.query_params, icon=":material/upload:"
    ):
        _show_import(runs)
    if is_empty:
        st.markdown("Nothing has been built yet.")
        st.page_link(
            links.DESCRIBE, label="Describe your first project", icon=":material/add_circle:"
        )
        st.page_link(links.GALLERY, label="Open an example", icon=":material/grid_view:")
    elif not views:
        st.markdown(f"No project matches “{plain(shortened(wanted, 80))}”.")
    for view in views[:_PAGE_SIZE]:
        _show_row(runs, view)
    with st.container(horizontal=True):
        if page:
            st.button("Newer", on_click=_turn_to, args=(page - 1,))
        if len(views) > _PAGE_SIZE:
            st.button("Older", on_click=_turn_to, args=(page + 1,))


def _show_import(runs: Runs) -> None:
    st.markdown(
        "Go on from a ZIP that you downloaded here, or from any Python project or static site. "
        "It becomes a new project and is checked, with no model."
    )
    upload = st.file_uploader(
        "ZIP file",
        type="zip",
        max_upload_size=MAX_ZIP_BYTES // 10**6,
        label_visibility="collapsed",
    )
    st.caption(
        f"Up to {MAX_FILES:,} files, and {MAX_UNPACKED_BYTES // 10**6} MB once unpacked. "
        "Installed packages, git history and .env files are left out."
    )
    if upload and st.button("Import it", type="primary"):
        try:
            with st.spinner("Reading the ZIP"):
                run = runs.library.import_zip(upload.name, upload.getvalue())
        except InputError as error:
            st.error(plain(str(error)), title="It could not be imported")
        else:
            for notice in runs.library.notices(run.id):
                st.toast(plain(notice), icon=":material/info:", duration="long")
            links.open_run(run.id)


def _show_row(runs: Runs, view: ProjectView) -> None:
    project = view.project
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", key=f"project-{project.id}"
    ):
        st.html(_summary(view))
        show_badge(view.status)
        if st.button("Open", key=f"open-{project.id}"):
            links.open_run(view.run.id)
        revisions.show_menu(runs, view, stay=True)


def _summary(view: ProjectView) -> str:
    """One element rather than three, since twenty rows of them are most of the page's cost."""
    project = view.project
    changed = view.revision.created_at if view.revision else view.run.created_at
    when = revisions.local_time(max(changed, view.run.created_at))
    facts = f"{project.name} · {KIND_NAMES[project.kind]} · {when}"
    return (
        f'<div class="summary"><b>{escape(project.title)}</b> <span>{escape(facts)}</span>'
        f"<div>{escape(shortened(view.build.brief.description, 130))}</div></div>"
    )


def _turn_to(page: int) -> None:
    st.session_state["history-page"] = page


with visitor_runs() as opened:
    show(opened)
