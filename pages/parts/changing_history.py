"""Each request for a change and what came of it, the newest first."""

import streamlit as st

from engine.core.errors import InputError
from engine.core.wording import spending
from engine.runs import ProjectView, Runs
from engine.runs.changes import Exchange
from pages.parts.diffs import show_diff
from pages.parts.status import show_badge
from pages.parts.text import plain, shortened

_UNFOLDED = 2
_MOST = 50
_REQUEST_LENGTH = 400
_MOST_WARNINGS = 4


def show(runs: Runs, view: ProjectView) -> None:
    recent = runs.changes.conversation(view.run.id, _UNFOLDED + 1)
    for exchange in reversed(recent[-_UNFOLDED:]):
        _show_exchange(runs, view, exchange)
    if len(recent) > _UNFOLDED:
        key = f"earlier-changes-{view.project.id}"
        fold = st.expander("Earlier requests", type="compact", key=key, on_change="rerun")
        if fold.open:
            with fold:
                earlier = runs.changes.conversation(view.run.id, _MOST)[:-_UNFOLDED]
                for exchange in reversed(earlier):
                    _show_exchange(runs, view, exchange)


def _show_exchange(runs: Runs, view: ProjectView, exchange: Exchange) -> None:
    run = exchange.run
    with st.container(border=True, gap="small", key=f"exchange-{run.id}"):
        request = plain(shortened(exchange.request, _REQUEST_LENGTH))
        st.markdown(f":primary[:material/chat_bubble:] **{request}**")
        if exchange.summary:
            said = plain(exchange.summary)
            st.markdown(f":gray[{said}]" if exchange.undone else said)
        if not run.finished:
            st.caption(_unfinished(exchange))
        if exchange.lost and not exchange.undone:
            _warn("Something may have stopped working", exchange.lost)
        if exchange.unmet and not exchange.undone:
            _warn("Not all of it could be done", exchange.unmet)
        if exchange.after_id:
            _show_result(runs, view, exchange)
        if run.usage.calls and not run.active:
            st.caption(plain(spending(run.usage)))


def _unfinished(exchange: Exchange) -> str:
    run = exchange.run
    if run.active:
        return "Checking that everything still works…" if exchange.after_id else "Working on it…"
    if run.question:
        return "It is waiting for your answer."
    if exchange.after_id:
        return "It was stopped before its checks had finished."
    return "It was stopped before it had changed anything."


def _warn(title: str, sentences: tuple[str, ...]) -> None:
    lines = [f"- {plain(sentence)}" for sentence in sentences[:_MOST_WARNINGS]]
    if len(sentences) > _MOST_WARNINGS:
        lines.append(f"- And {len(sentences) - _MOST_WARNINGS} more. The report has them all.")
    st.warning("\n".join(lines), title=title)


def _show_result(runs: Runs, view: ProjectView, exchange: Exchange) -> None:
    run, count = exchange.run, len(exchange.files)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if exchange.undone:
            st.badge("Undone", icon=":material/undo:", color="gray")
        elif run.finished and run.verdict:
            show_badge(run.verdict)
        label = f"{count:,} file{'s' * (count != 1)}"
        if st.button(label, key=f"diff-{run.id}", type="tertiary", icon=":material/difference:"):
            _show_details(runs, exchange)
        st.space("stretch")
        busy = view.run.active or view.run.question is not None
        undo = exchange.can_undo and not busy and _undo_button(exchange)
    if undo:
        try:
            runs.library.undo(run.id)
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def _undo_button(exchange: Exchange) -> bool:
    key, icon = f"undo-{exchange.run.id}", ":material/undo:"
    if not exchange.edited_since:
        urgent = exchange.lost or exchange.run.verdict == "failed"
        return st.button("Undo", key=key, icon=icon, type="primary" if urgent else "secondary")
    with st.popover("Undo", icon=icon):
        st.markdown("This also takes back what you have edited since. The history keeps it all.")
        return st.button("Undo both", key=key, type="primary")


@st.dialog("What this change did", width="large")
def _show_details(runs: Runs, exchange: Exchange) -> None:
    assert exchange.after_id
    st.text(exchange.request)
    if exchange.steps:
        st.markdown("\n".join(f"- {plain(step)}" for step in exchange.steps))
    show_diff(runs, exchange.before_id, exchange.after_id, key=f"change-{exchange.run.id}")
