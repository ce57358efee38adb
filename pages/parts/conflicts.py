"""Where a change and the user disagree about a file: both sides, and the choice."""

import streamlit as st

from engine.core.errors import InputError
from engine.runs import ProjectView, Runs
from engine.runs.changes import Conflict
from pages.parts import links
from pages.parts.text import plain

_AT_ONCE = 3


def show(runs: Runs, view: ProjectView) -> None:
    found = runs.changes.conflicts(view.run.id)
    for conflict in found[:_AT_ONCE]:
        with st.container(border=True, gap="small"):
            _show_conflict(runs, view, conflict)
    if len(found) > _AT_ONCE:
        st.caption(f"{len(found) - _AT_ONCE} more to decide after these.")


def _show_conflict(runs: Runs, view: ProjectView, conflict: Conflict) -> None:
    path, busy = conflict.path, view.run.active or view.run.question is not None
    name = plain(path.rpartition("/")[2])
    st.markdown(f":orange[:material/call_split:] **Your choice is needed for {name}**")
    st.markdown(plain(conflict.why))
    with st.expander("Compare both sides", type="compact", expanded=_is_short(conflict)):
        st.caption(plain(path))
        for place in conflict.places:
            for title, text in ((f"Yours, at line {place.line}", place.mine), ("New", place.new)):
                with st.container(gap="xxsmall"):
                    st.caption(title)
                    st.code(text or "(nothing)", language=None, wrap_lines=True)
        if not conflict.places:
            st.caption("It is not text, so there are no lines to compare.")
    with st.container(horizontal=True, gap="small"):
        label = "Keep both" if conflict.both_kept else "Keep mine"
        keep = st.button(label, key=f"conflict-keep-{path}", disabled=busy)
        take = st.button("Take the new", key=f"conflict-take-{path}", disabled=busy)
        edit = conflict.exists and st.button(
            "Open", key=f"conflict-open-{path}", type="tertiary", help="In the editor."
        )
    if edit:
        links.open_file(path, conflict.places[0].line if conflict.places else None)
    if keep or take:
        try:
            runs.changes.resolve(view.run.id, path, take_new=take)
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def _is_short(conflict: Conflict) -> bool:
    return len(conflict.places) == 1 and len(conflict.places[0].mine + conflict.places[0].new) < 300
