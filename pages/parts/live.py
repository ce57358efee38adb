"""A run while it goes: its phases, what it is doing now, and Cancel."""

import streamlit as st

from engine.core.progress import PHASE_TITLES, PHASES, Progress, phase_for
from engine.core.records import Run
from engine.core.wording import duration
from engine.runs import ProjectView, Runs
from pages.parts import team
from pages.parts.evidence import CHECK_MARKS
from pages.parts.text import plain


def progress_of(runs: Runs, run: Run) -> Progress:
    """Reads only the events that this visitor has not seen."""
    seen_run, progress = st.session_state.get("progress", (None, None))
    if seen_run != run.id:
        progress = Progress()
    following: Progress = progress.after(runs.events(run.id, progress.cursor))
    st.session_state["progress"] = (run.id, following)
    return following


@st.fragment(run_every=0.8)
def show(runs: Runs, drawn: ProjectView) -> None:
    view = runs.view(drawn.run.id)
    run = view.run
    if not run.active or (view.project, run.brief) != (drawn.project, drawn.run.brief):
        st.rerun()
    progress = progress_of(runs, run)
    with st.container(border=True, width=760):
        if run.state == "queued":
            st.markdown(":gray[:material/schedule: Waiting for its turn]")
        for phase in (phase_for(step, run.brief.kind) for step in PHASES[run.job]):
            with st.container(gap="xsmall"):
                _show_phase(PHASE_TITLES[phase], phase, progress)
    team.show(progress)
    with st.container(horizontal=True, vertical_alignment="center", width=760):
        figures = [duration(run.seconds)]
        if run.job == "design":
            figures.append(f"{progress.tokens:,} tokens")
        if progress.usage.cost_usd:
            figures.append(f"${progress.usage.cost_usd:.4f}")
        st.caption(plain(" · ".join([*figures, "You can close this tab: the run goes on."])))
        st.button("Cancel", icon=":material/stop_circle:", on_click=runs.cancel, args=(run.id,))
    with st.container(width=760):
        for notice in progress.notices[-3:]:
            st.info(plain(notice))


def show_notes(progress: Progress) -> None:
    for title, notes in (
        ("Attempts", progress.rounds if len(progress.rounds) > 1 else ()),
        ("What the agents did", progress.actions),
        ("What the team said", progress.messages),
        ("Slips that were put right with no model", progress.mends),
        ("Notices from the run", progress.notices),
    ):
        if notes:
            with st.expander(f"{title} ({len(notes)})", type="compact"):
                st.markdown("\n".join(f"- {plain(note)}" for note in notes))


def _show_phase(title: str, phase: str, progress: Progress) -> None:
    if phase in progress.finished:
        st.markdown(f":green[:material/check_circle:] &nbsp;{title}")
    elif phase != progress.phase:
        st.markdown(f":gray[:material/radio_button_unchecked: &nbsp;{title}]")
    else:
        with st.container(key="spinning"):
            st.markdown(f":primary[:material/progress_activity:] &nbsp;**{title}**")
        for attempt in progress.rounds:
            st.markdown(f"&emsp;&emsp;:material/history: {plain(attempt)}")
        for check in progress.checks if phase == "verify" else ():
            st.markdown(f"&emsp;&emsp;{CHECK_MARKS[check.status]} {plain(check.title)}")
        for action in progress.actions[-5:] if phase == "build" and not progress.team else ():
            st.markdown(f"&emsp;&emsp;:material/edit_note: {plain(action)}")
        if progress.activity:
            st.markdown(f"&emsp;&emsp;:gray[{plain(progress.activity)}]")
        if progress.fraction is not None:
            st.progress(progress.fraction)
