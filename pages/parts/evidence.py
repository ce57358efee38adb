"""A report as a person reads it: screenshots, requirements, checks, and how to run it."""

import shlex

import streamlit as st

from engine.core.readout import DEMO_ACCOUNTS, HOW_TO_RUN, Readout
from engine.core.records import Project, Run, Shot
from engine.core.report import Check, CheckStatus
from engine.runs import ProjectView, Runs
from pages.parts.findings import scene_of, show_findings
from pages.parts.requirements import show_requirements
from pages.parts.text import plain

CHECK_MARKS: dict[CheckStatus, str] = {
    "passed": ":green[:material/check:]",
    "failed": ":red[:material/close:]",
    "skipped": ":orange[:material/remove:]",
}
_PHONE_WIDTH = 300


def show_report(runs: Runs, view: ProjectView) -> None:
    run = runs.editor.last_checked(view)
    readout = runs.readout(run.id) if run else None
    if run is None or readout is None:
        st.markdown("There is no report, because it has not been checked.")
        return
    _show_if_stale(view)
    scene = scene_of(runs, view)
    with st.container(horizontal=True, gap="large"):
        for name, figure in readout.figures:
            st.metric(name, figure, width="content")
    main, side = st.columns([7, 3], gap="large")
    with main:
        if run.shots:
            _show_screenshots(runs, run)
        elif run.brief.kind != "python":
            st.markdown(":gray[There are no screenshots, because it has not been opened.]")
        show_requirements(scene, readout)
    with side:
        st.subheader("What was checked", anchor=False)
        with st.container(gap="xsmall", key="check-list"):
            for number, check in enumerate(readout.report.checks):
                note = " :gray[(not run)]" if check.status == "skipped" else ""
                st.markdown(f"{CHECK_MARKS[check.status]} {plain(check.title)}{note}")
                if check.status == "failed":
                    key = f"report-{number}"
                    show_findings(scene, check.findings, _failure(check), key, brief=True)
        st.subheader("Try it", anchor=False)
        st.markdown("The **Run it** tab says how to start it.")
        _show_accounts(readout)


def show_checks(runs: Runs, view: ProjectView) -> None:
    run = runs.editor.last_checked(view)
    if run is None or run.report is None:
        st.markdown("This revision has not been checked.")
        return
    _show_if_stale(view)
    scene = scene_of(runs, view)
    if view.checked_by and all(check.status != "skipped" for check in run.report.checks):
        st.caption("Each check ran in a sandbox, on exactly the files that are in the ZIP.")
    for number, check in enumerate(run.report.checks):
        detail = (
            "not run" if check.status == "skipped" else f"{check.status} in {check.seconds:.1f} s"
        )
        label = f"{CHECK_MARKS[check.status]} {plain(check.title)} &nbsp;:gray[{detail}]"
        with st.expander(label, expanded=check.status == "failed"):
            if check.status == "failed":
                show_findings(scene, check.findings, _failure(check), f"check-{number}")
            elif check.findings:
                st.text("\n".join(map(str, check.findings)))
            if check.log:
                with st.expander("What ran", type="compact", expanded=check.status == "passed"):
                    st.code(check.log, language=None, wrap_lines=True)


def _show_if_stale(view: ProjectView) -> None:
    if view.checked_by is None:
        st.info(
            "This is from before the latest edits. The files as they are now are not checked yet.",
            icon=":material/history:",
        )


def _failure(check: Check) -> str:
    return f"the failed check “{check.title}”"


def show_commands(project: Project, readout: Readout | None) -> None:
    if readout is None:
        st.markdown("The README.md in the ZIP says how to start it.")
        return
    commands, name = readout.report.commands, project.name
    needs, then = HOW_TO_RUN[project.kind]
    st.markdown(f"{needs} Download the ZIP, open a terminal where you saved it, and run:")
    lines = (
        f"unzip {shlex.quote(f'{name}.zip')}",
        f"cd {shlex.quote(name)}",
        commands.setup,
        commands.start,
    )
    st.code("\n".join(lines), language="bash")
    st.markdown(f"{then} To run its own tests:")
    st.code(commands.test, language="bash")
    _show_accounts(readout)


def _show_accounts(readout: Readout) -> None:
    if readout.accounts:
        lines = (f"- **{plain(one.name)}**: {plain(one.role)}" for one in readout.accounts)
        st.markdown("\n".join([DEMO_ACCOUNTS, "", *lines]))


@st.fragment
def _show_screenshots(runs: Runs, run: Run) -> None:
    picture = st.container(key="screenshot", horizontal_alignment="center")
    index = st.pills(
        "Screenshot",
        range(len(run.shots)),
        default=0,
        required=True,
        format_func=lambda number: _label(run.shots[number]),
        label_visibility="collapsed",
        key=f"shot-{run.id}",
        size="small",
    )
    shot = run.shots[index or 0]
    width = _PHONE_WIDTH if shot.device == "phone" else None
    picture.image(runs.screenshot(run.id, shot), width=width or "stretch", alt=shot.title)


def _label(shot: Shot) -> str:
    return plain(shot.title) + (", on a phone" if shot.device == "phone" else "")
