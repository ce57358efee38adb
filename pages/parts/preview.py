"""The Preview tab: the project itself, running."""

import streamlit as st

from engine.core.errors import NotFoundError
from engine.runs import ProjectView, Runs
from engine.runs.previews import ADDRESS_SECONDS, Preview, Problem
from pages.parts import changing
from pages.parts.preview_command import show_command
from pages.parts.preview_frame import DEVICES, show_frame
from pages.parts.text import plain
from pages.parts.ticking import every

_DEVICE_ICONS = {"Laptop": ":material/laptop:", "Phone": ":material/smartphone:"}


def show(runs: Runs, view: ProjectView) -> None:
    # A visit or a new revision wakes it. Any other rerun lets it sleep.
    seen = (view.project.id, view.run.id, view.revision and view.revision.id)
    if st.session_state.get("preview-seen") != seen:
        st.session_state["preview-seen"] = seen
        runs.previews.start(view.project.id)
    _show_live(runs, view)


@every(0.8)
def _show_live(runs: Runs, view: ProjectView) -> None:
    project_id = view.project.id
    try:
        preview = runs.previews.state(project_id)
    except NotFoundError:  # It was deleted in another tab.
        st.rerun()
    if preview.state == "unavailable":
        st.info(
            f"There is no live preview {'here' if runs.is_visitor else 'on this computer'}. "
            f"{plain(preview.step)}",
            icon=":material/visibility_off:",
        )
        return
    # Fixed slots, so that what comes and goes above the frame never makes it load again.
    bar, notes, body = st.container(), st.container(), st.container()
    with bar:
        device = _show_bar(runs, project_id, preview)
    with notes:
        if preview.problems:
            _show_problems(runs, view, preview)
        if preview.notice:
            st.info(plain(preview.notice), icon=":material/database:")
    with body:
        if preview.url:
            show_frame(preview.url, device)
        elif preview.example:
            show_command(runs, project_id, preview.example, preview.output)
        elif preview.state != "failed":
            _show_placeholder(runs, view, preview)


def _show_bar(runs: Runs, project_id: str, preview: Preview) -> str:
    device = None
    if preview.state not in ("ready", "failed"):
        return "Laptop"
    with st.container(horizontal=True, vertical_alignment="center"):
        if preview.url:
            device = st.segmented_control(
                "Width",
                list(DEVICES),
                default="Laptop",
                required=True,
                format_func=lambda name: f"{_DEVICE_ICONS[name]} {name}",
                key="preview-device",
                label_visibility="collapsed",
                persist_state="session",
            )
        st.caption(_status(preview), width="stretch")
        _show_log(runs, project_id)
        _show_reset(runs, project_id)
        if preview.url and runs.is_visitor:
            _show_address(runs, project_id, preview.url)
        if preview.url:
            st.link_button("Open in a tab", preview.url, icon=":material/open_in_new:")
    return device or "Laptop"


def _status(preview: Preview) -> str:
    if preview.state != "ready":
        return ""
    if preview.step:
        return ":primary[:material/sync:] Updating…"
    if preview.early:
        return ":primary[:material/hourglass_top:] A first look: more is on its way"
    return f":green[:material/radio_button_checked:] Revision {preview.revision}"


def _show_log(runs: Runs, project_id: str) -> None:
    log = st.popover("Log", type="tertiary", key="preview-log", on_change="rerun")
    if log.open:
        with log, st.container(height=360, width=640, border=False, autoscroll=True):
            text = runs.previews.log(project_id) or "Nothing yet."
            st.code(text, language=None, wrap_lines=True)


def _show_reset(runs: Runs, project_id: str) -> None:
    def reset() -> None:
        st.session_state["preview-reset"] = False
        runs.previews.reset_data(project_id)

    with st.popover("Reset data", type="tertiary", key="preview-reset", on_change="rerun"):
        st.markdown(
            "Delete everything that was entered in this preview, and start afresh? "
            "This cannot be undone. The project's files stay as they are."
        )
        st.button("Yes, delete the data", type="primary", on_click=reset)


def _show_address(runs: Runs, project_id: str, url: str) -> None:
    def renew() -> None:
        st.session_state["preview-address"] = False
        runs.previews.stop(project_id)
        runs.previews.start(project_id)

    with st.popover("Address", type="tertiary", key="preview-address", on_change="rerun"):
        st.code(url, language=None, wrap_lines=True)
        st.markdown(
            "Anyone who has this address can use the preview and change its data, until "
            f"{ADDRESS_SECONDS // 60} minutes after you last use this page. A new address ends the "
            "old one at once, and keeps the data."
        )
        st.button("Get a new address", type="primary", on_click=renew)


def _show_problems(runs: Runs, view: ProjectView, preview: Preview) -> None:
    first = preview.problems[0]
    fixable = [problem for problem in preview.problems if problem.fixable]
    stuck = preview.state == "failed" or preview.outdated
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            words = plain(first.what)
            if preview.outdated:
                words = f"The newest version is not shown, only the one before. {words}"
            st.markdown(f":orange[:material/warning:] {words}", width="stretch")
            if fixable and view.revision:
                what = f"In the preview: {fixable[0].what}"
                changing.fix_button(runs, view, what, _details(fixable), "preview-fix")
            label = "Try again" if stuck else "Dismiss"
            action = _start if stuck else _dismiss
            st.button(label, type="tertiary", key="preview-on", on_click=action, args=(runs, view))
        if details := _details(list(preview.problems)):
            with st.expander("Details", type="compact"):
                st.code(details, language=None, wrap_lines=True)


def _start(runs: Runs, view: ProjectView) -> None:
    runs.previews.start(view.project.id)


def _dismiss(runs: Runs, view: ProjectView) -> None:
    runs.previews.dismiss_problems(view.project.id)


def _details(problems: list[Problem]) -> str:
    return "\n\n".join(problem.details for problem in problems if problem.details)


def _show_placeholder(runs: Runs, view: ProjectView, preview: Preview) -> None:
    with st.container(
        border=True, height=420, horizontal_alignment="center", vertical_alignment="center"
    ):
        if preview.state == "stopped":
            _centred(":gray[:material/bedtime:] The preview is asleep. Its data is kept.")
            if preview.step:
                _centred(f":gray[{plain(preview.step)}]")
            st.button(
                "Start it again",
                type="primary",
                icon=":material/play_arrow:",
                on_click=_start,
                args=(runs, view),
            )
        elif preview.state == "waiting":
            when = "as soon as there is something to see" if view.run.active else "once it is built"
            _centred(f":gray[:material/hourglass_top: Your project appears here {when}.]")
        else:
            _centred(":primary[:material/rocket_launch:] **The preview is starting**")
            _centred(f":gray[{plain(preview.step)}…]")


def _centred(markdown: str) -> None:
    st.markdown(markdown, text_alignment="center")
