"""What the quick check of an edit found, and the way on to a verdict."""

import streamlit as st

from engine.core.errors import InputError
from engine.core.recheck import Recheck
from engine.runs import ProjectView, Runs
from pages.parts.text import plain

_MOST_NAMED = 3
_REST = "The rest was carried over, so there is no verdict yet."


def show_outcome(runs: Runs, view: ProjectView, quick: Recheck, key: str) -> None:
    failed = [f"“{check.title}”" for check in quick.ran if check.status == "failed"]
    failed += [f"the test of {need.id}" for need in quick.retried if need.status == "failed"]
    unproven = [need.id for need in quick.retried if need.status == "unproven"]
    if failed:
        st.error(plain(f"After your edits, this fails: {_some(failed)}. The Checks tab says why."))
    elif any(check.status == "skipped" for check in quick.assumed.checks):
        st.warning(f"Not all that your edits affect could run. The Checks tab says why. {_REST}")
    elif unproven:
        st.warning(f"No check failed, but {plain(_some(unproven))} could not be proven. {_REST}")
    elif quick.ran:
        st.info(f"No fault in what your edits can affect. {_REST}")
    else:
        st.info("No check reads what you edited. All are carried over, so there is no verdict yet.")
    if st.button("Check in full", icon=":material/play_arrow:", key=key):
        try:
            runs.check_again(view.run.id)
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
