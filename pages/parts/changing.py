"""Change by asking: the conversation so far, and the box to ask for more."""

import streamlit as st

from engine.core.errors import InputError
from engine.core.records import Run
from engine.runs import ProjectView, Runs
from pages.parts import changing_history, changing_model, conflicts, links
from pages.parts.text import plain, shortened

_EXAMPLES = {
    "webapp": "Add due dates, and show what is overdue in red",
    "site": "Add a dark theme, with a switch at the top",
    "python": "Add an option that saves the result to a file",
}
_WHAT_LENGTH = 300


def show(runs: Runs, view: ProjectView) -> None:
    if view.revision is None:
        return
    # Fixed slots, so that what is being typed stays when an answer arrives. The conversation
    # comes last, or it would push the box off the screen.
    clashes, box, conversation = st.container(), st.container(), st.container()
    with conversation:
        changing_history.show(runs, view)
    with clashes:
        conflicts.show(runs, view)
    with box:
        _show_box(runs, view, view.revision.id)


def show_question(runs: Runs, view: ProjectView) -> None:
    """A change would drop data."""
    run = view.run
    if run.question is None or run.brief.change is None:
        return
    losses = run.question.data.get("losses")
    with st.container(border=True, width=760):
        st.subheader(":orange[:material/warning:] This change would delete data", anchor=False)
        st.caption(plain(f"You asked: “{shortened(run.brief.change.request, _WHAT_LENGTH)}”"))
        listed = losses if isinstance(losses, list) else [run.question.text]
        st.markdown("\n".join(f"- {plain(str(loss))}" for loss in listed))
        st.markdown(
            "Nothing has been changed yet. If you go on, this data is deleted wherever the new "
            "version is started. Undo brings back the old version, but not the deleted data."
        )
        with st.container(horizontal=True):
            keep = st.button("Keep my data", type="primary", icon=":material/shield:")
            drop = st.button("Delete it and go on", icon=":material/delete:")
        if keep or drop:
            try:
                runs.answer(run.id, drop)
            except InputError as error:
                st.error(plain(str(error)))
            else:
                st.rerun()


def fix_button(runs: Runs, view: ProjectView, what: str, details: str, key: str) -> None:
    """Starts a change that mends `what`, and opens it. `details` is the error's own text."""
    busy = _is_busy(view.run)
    pressed = st.button(
        "Fix this",
        key=key,
        icon=":material/auto_fix_high:",
        disabled=busy,
        help="Wait for the run to finish." if busy else None,
    )
    refused = f"{key}-refused"
    if pressed:
        st.session_state[refused] = view.run.id
    if st.session_state.get(refused) != view.run.id:
        return
    problem = st.container()
    request, lacks_key = changing_model.request_for(runs, view)
    if lacks_key:
        changing_model.ask_for_key(runs, view, key)
        return
    del st.session_state[refused]
    try:
        text = f"Fix this: {shortened(what, _WHAT_LENGTH)}"
        run = runs.changes.start(view.run.id, text, request, details or what)
    except InputError as error:
        problem.error(plain(str(error)))
    else:
        links.open_run(run.id)


def _show_box(runs: Runs, view: ProjectView, revision_id: str) -> None:
    busy, sent = _is_busy(view.run), f"changes-sent-{view.project.id}"
    with st.form(f"change-{view.project.id}", border=False):
        text = st.text_area(
            "What should be different?",
            placeholder=f"For example: {_EXAMPLES[view.project.kind].lower()}",
            height=96,
            # A new key is the only way to empty it, and a refusal must leave it full.
            key=f"change-text-{view.project.id}-{st.session_state.get(sent, 0)}",
            persist_state="session",
        )
        pressed = st.form_submit_button(
            "Change it",
            type="primary",
            icon=":material/send:",
            width="stretch",
            disabled=busy,
            help="You can ask as soon as this run has finished." if busy else None,
        )
    problem = st.container()
    if drafts := runs.drafts(revision_id):
        _show_drafts(runs, revision_id, list(drafts), busy=busy)
    changing_model.show(runs, view)
    if pressed:
        try:
            run = runs.changes.start(view.run.id, text, changing_model.request_for(runs, view)[0])
        except InputError as error:
            problem.error(plain(str(error)), icon=":material/error:")
        else:
            st.session_state[sent] = st.session_state.get(sent, 0) + 1
            links.open_run(run.id)


def _show_drafts(runs: Runs, revision_id: str, paths: list[str], *, busy: bool) -> None:
    names = plain(shortened(", ".join(paths), _WHAT_LENGTH))
    st.caption(
        f":orange[:material/edit:] A change does not see your unsaved edits of {names}. They are "
        "kept either way."
    )
    if st.button("Save them first", icon=":material/save:", disabled=busy):
        try:
            runs.save_drafts(revision_id)
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def _is_busy(run: Run) -> bool:
    return run.active or run.question is not None
