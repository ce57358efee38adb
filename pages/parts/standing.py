"""Where a project stands once its run has stopped, and what can be done about it."""

from dataclasses import replace

import streamlit as st

from engine.core.errors import InputError
from engine.core.models import ModelChoice
from engine.core.readout import shortfall
from engine.core.records import Run
from engine.core.wording import VERDICT_MEANINGS, reasons_skipped
from engine.runs import ProjectView, Request, Runs, describe_providers
from pages.parts import links
from pages.parts.model_form import key_and_caps, model_settings
from pages.parts.rechecking import show_outcome
from pages.parts.text import plain


def show(runs: Runs, view: ProjectView) -> None:
    if view.settled:
        _show_verdict(runs, view)
    else:
        _show_stopped(runs, view)


def _show_verdict(runs: Runs, view: ProjectView) -> None:
    report = view.checked_by.report if view.checked_by else None
    if quick := runs.editor.rechecked(view):
        show_outcome(runs, view, quick, "check-revision")
        return
    if report is None:
        if view.revision:
            number = view.revision.number
            st.warning(f"Your edits are saved as revision {number}, which is not checked yet.")
    elif report.verdict == "unchecked":
        reasons = plain(" ".join(reasons_skipped(report.checks)))
        st.warning(f"{VERDICT_MEANINGS['unchecked']} {reasons}")
    elif report.verdict == "failed":
        st.error(f"{VERDICT_MEANINGS['failed']} The Checks tab says what went wrong.")
    elif any(need.status == "failed" for need in report.requirements):
        st.warning(plain(f"It runs. {shortfall(report)}"))
    else:
        words = f"{VERDICT_MEANINGS[report.verdict]} {shortfall(report)}"
        st.success(plain(words), icon=":material/check_circle:")
    if view.revision and view.status not in ("runs", "verified"):
        _check_button(runs, view)


def _check_button(runs: Runs, view: ProjectView) -> None:
    label = "Check again" if view.checked_by else "Check this revision"
    if st.button(label, icon=":material/play_arrow:", key="check-revision"):
        try:
            links.open_run(runs.check_again(view.run.id).id)
        except InputError as error:
            st.error(plain(str(error)))


def _show_stopped(runs: Runs, view: ProjectView) -> None:
    run = view.run
    if run.state == "done":
        what = "The change could not be made" if run.job == "change" else "It could not be built"
        st.error(plain(run.error or ""), title=what)
    else:
        reason = plain(run.error) if run.error else "The run was cancelled."
        st.warning(f"{reason} What was finished is kept, and is not paid for again.")
    request = Request()
    if run.needs_model:
        request = _any_model(runs, run) if runs.is_visitor else _key_and_caps_for(run)
    with st.container(horizontal=True):
        label = "Try again" if run.state == "done" else "Resume"
        resume = st.button(label, type="primary", icon=":material/play_arrow:")
        redo = run.job == "design" and run.needs_model
        if redo and st.button("Change the description or the model"):
            runs.keep_unsent_description(run.brief.text)
            st.switch_page(links.DESCRIBE)
    if resume:
        try:
            runs.resume(run.id, request)
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def _any_model(runs: Runs, run: Run) -> Request:
    """A visitor's own key need not be of the provider that the run began with."""
    with st.expander("Model settings", expanded=bool(run.error), icon=":material/tune:"):
        request = model_settings(runs, compact=True)
    chosen = request.choice
    # Empty rather than None, which would keep what the run had.
    whole = ModelChoice(
        provider=chosen.provider, model=chosen.model or "", base_url=chosen.base_url or ""
    )
    return replace(request, choice=whole)


def _key_and_caps_for(run: Run) -> Request:
    provider = next(p for p in describe_providers() if p.id == run.choice.provider)
    url = run.choice.base_url
    # The key in the first form is filled in only if it was typed for this run's address.
    same_address = url is None or st.session_state.get("last-started") == run.id
    with st.expander("Model settings", expanded=bool(run.error), icon=":material/tune:"):
        st.text(" · ".join(filter(None, [provider.label, run.choice.model, url])))
        return key_and_caps(provider, run.caps, run.id, "new" if same_address else run.id)
