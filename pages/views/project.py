"""One project: its run or its verdict and the changes asked for, beside the app itself."""

from functools import partial

import streamlit as st

from engine.core.errors import NotFoundError
from engine.core.wording import KIND_NAMES, duration, spending
from engine.runs import ProjectView, Runs
from pages.parts import (
    changing,
    environment,
    evidence,
    files,
    growing,
    links,
    live,
    own_data,
    preview,
    publishing,
    review,
    revisions,
    sharing,
    standing,
)
from pages.parts.entrance import visitor_runs
from pages.parts.status import show_badge
from pages.parts.text import plain, shortened

_SHORT_DESCRIPTION = 180
_TABS = ("Preview", "Report", "Checks", "Files", "History", "Run it")
_WIDE_TABS = ("Files", "History")


def show(runs: Runs) -> None:
    # Streamlit drops the query when a page is left, so the Back button arrives without one.
    run_id = st.query_params.get("run") or st.session_state.get("open-run", "")
    try:
        view = runs.view(run_id)
    except NotFoundError as error:
        st.warning(plain(str(error)))
        label = "See your projects, or import a ZIP that you downloaded"
        st.page_link(
            links.HISTORY, label=label, icon=":material/folder_open:", query_params={"import": "1"}
        )
        return
    st.session_state["open-run"] = view.run.id
    if st.query_params.get("run") != view.run.id:
        st.query_params["run"] = view.run.id
    st.set_page_config(page_title=f"{view.project.title} · Repowright")
    files.keep_typing(runs)
    # Fixed slots, so that what comes and goes never makes the editor or the preview load again.
    header, asking, body = st.container(), st.container(), st.container(key="workbench")
    with header:
        _show_header(runs, view)
        publishing.show_standing(runs, view)
    if question := view.run.question:
        with asking:
            (changing if question.sort == "drop" else review).show_question(runs, view)
        if question.sort != "drop":
            return
    if wanted := st.session_state.pop("wanted-tab", None):
        st.session_state["tab"] = wanted
    tab = st.session_state.get("tab") or st.query_params.get("tab")
    side, main = body.columns([3, 7], gap="medium")
    # The style sheet folds an empty column away.
    if tab not in _WIDE_TABS or not view.settled:
        with side, st.container(key="side"):
            _show_side(runs, view)
    with main:
        if view.revision or view.run.active:
            _show_tabs(runs, view)


def _show_header(runs: Runs, view: ProjectView) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="project-header"):
        st.title(plain(view.project.title), anchor=False, width="content")
        show_badge(view.status)
        _show_kind(runs, view)
        if view.revision and view.project.kind == "webapp":
            st.caption(runs.library.stack(view.revision.id), width="content")
        st.space("stretch")
        if view.revision and (drafts := runs.drafts(view.revision.id)):
            names = plain(shortened(", ".join(drafts), 300))
            st.badge("Not saved yet, so not in the ZIP", color="orange", help=names)
        revisions.show_menu(runs, view)
        sharing.show_button(runs, view)
        if view.revision and not view.run.active:
            publishing.show_button(runs, view)
            st.download_button(
                "Download report",
                partial(runs.report_file, view.revision.id),
                file_name=f"{view.project.name}-report.html",
                mime="text/html",
                icon=":material/description:",
                on_click="ignore",
            )
            st.download_button(
                "Download ZIP",
                partial(runs.zip, view.revision.id),
                file_name=f"{view.project.name}.zip",
                mime="application/zip",
                type="primary",
                icon=":material/download:",
                on_click="ignore",
            )


def _show_kind(runs: Runs, view: ProjectView) -> None:
    brief = view.build.brief
    if brief.kind is None:
        return
    if view.build.job != "design":
        st.caption(f":material/category: {KIND_NAMES[brief.kind]}", width="content")
        return
    with st.popover(KIND_NAMES[brief.kind], type="tertiary", icon=":material/category:"):
        chosen = "The model chose this kind." if brief.inferred else "You chose this kind."
        st.markdown(f"{chosen} To build the same description as another:")
        for kind, name in KIND_NAMES.items():
            if kind != brief.kind and st.button(name, key=f"as-{kind}", width="stretch"):
                runs.cancel(view.run.id)
                runs.keep_unsent_description(brief.text)
                st.session_state["description"], st.session_state["kind"] = brief.text, kind
                st.switch_page(links.DESCRIBE)


def _show_side(runs: Runs, view: ProjectView) -> None:
    described, state, asked = st.container(), st.container(), st.container()
    with described, st.container(key="described", gap="xsmall"):
        description = view.build.brief.text
        st.text(shortened(description, _SHORT_DESCRIPTION))
        if len(description) > _SHORT_DESCRIPTION:
            with st.expander("The whole description", type="compact"):
                st.text(description)
    with state:
        if view.run.active:
            live.show(runs, view.run, runs.progress(view.run.id).look)
        elif not view.run.question:
            standing.show(runs, view)
    if view.revision:
        with asked:
            changing.show(runs, view)


def _show_tabs(runs: Runs, view: ProjectView) -> None:
    # Only the open tab is drawn: an editor that loads while hidden gets no height.
    has_data = view.revision and runs.loaded(view.revision.id)
    names: tuple[str, ...] = (*_TABS, "Data") if has_data else _TABS
    if view.revision and runs.environments.exists(view.revision.id):
        names = (*names, "Environment")
    tabs = st.tabs(names, key="tab", on_change="rerun", bind="query-params")
    for name, tab in zip(names, tabs, strict=True):
        if tab.open:
            with tab:
                _show_tab(runs, view, name)


def _show_tab(runs: Runs, view: ProjectView, name: str) -> None:
    shown = view.checked_by or view.build
    if name == "Preview":
        preview.show(runs, view)
    elif view.revision is None:
        if name == "Files":
            growing.show(runs, view.run.id)
        else:
            st.markdown(":gray[This appears once the project is written.]")
    elif name == "Report":
        evidence.show_report(runs, view)
        if view.build.finished and view.build.job != "import":
            took = f"Built in {duration(view.build.seconds)} · {spending(view.build.usage)}"
            st.caption(plain(took))
    elif name == "Checks":
        evidence.show_checks(runs, view)
        live.show_notes(runs.progress(shown.id))
    elif name == "Files":
        files.show(runs, view.revision.id)
    elif name == "Data":
        own_data.show(runs, view.revision.id, runs.loaded(view.revision.id))
    elif name == "Environment":
        environment.show(runs, view, view.revision.id)
    elif name == "History":
        revisions.show(runs, view)
    else:
        evidence.show_commands(view.project, runs.readout(shown.id))


with visitor_runs() as opened:
    show(opened)
