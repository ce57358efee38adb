"""One project: its run while that goes, then its verdict, evidence, files and ZIP."""

from functools import partial

import streamlit as st

from engine.core.errors import InputError, NotFoundError
from engine.core.readout import shortfall
from engine.core.records import Run
from engine.core.wording import KIND_NAMES, VERDICT_MEANINGS, duration, reasons_skipped, spending
from engine.runs import ProjectView, Request, Runs, describe_providers, open_runs
from pages.parts import evidence, files, links, live
from pages.parts.model_form import key_and_caps
from pages.parts.status import show_badge
from pages.parts.text import plain, shortened

_SHORT_DESCRIPTION = 260


def show(runs: Runs) -> None:
    # Streamlit drops the query when a page is left, so the Back button arrives without one.
    run_id = st.query_params.get("run") or st.session_state.get("open-run", "")
    try:
        view = runs.view(run_id)
    except NotFoundError as error:
        st.warning(plain(str(error)))
        st.page_link(links.HISTORY, label="Open the history", icon=":material/history:")
        return
    st.session_state["open-run"] = view.run.id
    if st.query_params.get("run") != view.run.id:
        st.query_params["run"] = view.run.id
    st.set_page_config(page_title=f"{view.project.title} · Repowright")
    files.keep_typing(runs)
    # Fixed slots, so that what comes and goes above the editor never makes it load again.
    header, banner, body = st.container(), st.container(), st.container()
    with header:
        _show_header(runs, view)
    with banner:
        if view.run.active:
            live.show(runs, view.run, runs.progress(view.run.id).look)
            return
        if view.run.finished:
            _show_verdict(runs, view)
        else:
            _show_stopped(runs, view)
        if view.revision and (drafts := runs.drafts(view.revision.id)):
            names = plain(", ".join(drafts))
            st.caption(f":orange[:material/edit: Not saved yet, so not in the ZIP: {names}]")
    if view.revision:
        with body:
            _show_tabs(runs, view, view.revision.id)


def _show_header(runs: Runs, view: ProjectView) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(plain(view.project.title), anchor=False, width="content")
        if not view.run.active:
            show_badge(view.status)
        _show_kind(runs, view)
        st.space("stretch")
        if view.revision and not view.run.active:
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
    description = view.build.brief.text
    st.text(shortened(description, _SHORT_DESCRIPTION))
    if len(description) > _SHORT_DESCRIPTION:
        with st.expander("The whole description", type="compact"):
            st.text(description)


def _show_kind(runs: Runs, view: ProjectView) -> None:
    brief = view.build.brief
    if brief.kind is None:
        return
    with st.popover(KIND_NAMES[brief.kind], type="tertiary", icon=":material/category:"):
        chosen = "The model chose this kind." if brief.inferred else "You chose this kind."
        st.markdown(f"{chosen} To build the same description as another:")
        for kind, name in KIND_NAMES.items():
            if kind != brief.kind and st.button(name, key=f"as-{kind}", width="stretch"):
                if view.run.active:
                    runs.cancel(view.run.id)
                runs.keep_unsent_description(brief.text)
                st.session_state["description"], st.session_state["kind"] = brief.text, kind
                st.switch_page(links.DESCRIBE)


def _show_verdict(runs: Runs, view: ProjectView) -> None:
    run = view.run
    if view.status == "edited" and view.revision:
        st.warning(
            f"Your edits are saved as revision {view.revision.number}, which is not checked yet."
        )
    elif run.verdict in ("runs", "verified") and run.report:
        if any(need.status == "failed" for need in run.report.requirements):
            st.warning(plain(f"It runs. {shortfall(run.report)}"))
        else:
            words = f"{VERDICT_MEANINGS[run.verdict]} {shortfall(run.report)}"
            st.success(plain(words), icon=":material/check_circle:")
    elif run.verdict == "unchecked" and run.report:
        reasons = plain(" ".join(reasons_skipped(run.report.checks)))
        st.warning(f"{VERDICT_MEANINGS[run.verdict]} {reasons}")
    else:
        st.error(f"{VERDICT_MEANINGS['failed']} The Checks tab says what went wrong.")
    if view.revision and view.status not in ("runs", "verified"):
        _check_button(runs, view)


def _check_button(runs: Runs, view: ProjectView) -> None:
    label = "Check again" if view.checked_by else "Check this revision"
    if st.button(label, icon=":material/play_arrow:"):
        try:
            links.open_run(runs.check_again(view.run.id).id)
        except InputError as error:
            st.error(plain(str(error)))


def _show_stopped(runs: Runs, view: ProjectView) -> None:
    run = view.run
    if run.state == "done":
        st.error(plain(run.error or ""), title="It could not be built")
    else:
        reason = plain(run.error) if run.error else "The run was cancelled."
        st.warning(f"{reason} What was finished is kept, and is not paid for again.")
    request = _key_and_caps_for(run) if run.needs_model else Request()
    with st.container(horizontal=True):
        label = "Try again" if run.state == "done" else "Resume"
        resume = st.button(label, type="primary", icon=":material/play_arrow:")
        if run.needs_model and st.button("Change the description or the model"):
            runs.keep_unsent_description(run.brief.text)
            st.switch_page(links.DESCRIBE)
    if resume:
        try:
            runs.resume(run.id, request)
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def _key_and_caps_for(run: Run) -> Request:
    provider = next(p for p in describe_providers() if p.id == run.choice.provider)
    url = run.choice.base_url
    # The key in the first form is filled in only if it was typed for this run's address.
    same_address = url is None or st.session_state.get("last-started") == run.id
    with st.expander("Model settings", expanded=bool(run.error), icon=":material/tune:"):
        st.text(" · ".join(filter(None, [provider.label, run.choice.model, url])))
        return key_and_caps(provider, run.caps, run.id, "new" if same_address else run.id)


def _show_tabs(runs: Runs, view: ProjectView, revision_id: str) -> None:
    # Only the open tab is drawn: an editor that loads while hidden gets no height.
    report, checks, code, run_it = st.tabs(
        ["Report", "Checks", "Files", "Run it"], key="tab", on_change="rerun", bind="query-params"
    )
    shown = view.checked_by or view.build
    if report.open:
        with report:
            evidence.show_report(runs, shown, stale=view.checked_by is None)
            st.caption(
                plain(f"Built in {duration(view.build.seconds)} · {spending(view.build.usage)}")
            )
    if checks.open:
        with checks:
            evidence.show_checks(view.checked_by)
            live.show_notes(runs.progress(view.build.id))
    if code.open:
        with code:
            files.show(runs, revision_id)
    if run_it.open:
        with run_it:
            evidence.show_commands(view.project, runs.readout(shown.id))


with open_runs() as opened:
    show(opened)
