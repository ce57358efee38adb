"""A report as a person reads it: screenshots, requirements, checks, and how to run it."""

import shlex

import streamlit as st

from engine.core.brief import Kind
from engine.core.records import Project, Run, Shot
from engine.core.report import CheckStatus, Report
from engine.runs import Runs
from pages.parts.requirements import show_requirements
from pages.parts.text import plain

CHECK_MARKS: dict[CheckStatus, str] = {
    "passed": ":green[:material/check:]",
    "failed": ":red[:material/close:]",
    "skipped": ":orange[:material/remove:]",
}
_PHONE_WIDTH = 300
_HOW_TO_RUN: dict[Kind, tuple[str, str]] = {
    "webapp": (
        "You need Python 3.11 and Node.js 20.19, or newer ones.",
        "Then open the address that it prints. If the app has sign-in, the first account that you "
        "register can see and change everything.",
    ),
    "python": (
        "You need Python 3.11 or newer.",
        "Its README.md says which arguments and settings it takes.",
    ),
    "site": (
        "The site is plain files, which any static host can serve. To try it here you need Python.",
        "Then open the address that it prints.",
    ),
}


def show_overview(runs: Runs, run: Run, *, stale: bool) -> None:
    if not run.shots and run.report and run.brief.kind == "python":
        with st.container(width=760):
            show_requirements(run.report)
            if stale:
                st.caption("This is from the first build, before your edits.")
        return
    pictures, words = st.columns([7, 3], gap="medium")
    with pictures:
        if not run.shots:
            st.markdown(":gray[There are no screenshots, because it has not been opened.]")
        else:
            _show_screenshots(runs, run)
            if stale:
                st.caption("These are from the first build, before your edits.")
    with words:
        if run.report:
            show_requirements(run.report)


def show_checks(run: Run | None) -> None:
    if run is None or run.report is None:
        st.markdown("This revision has not been checked.")
        return
    if all(check.status != "skipped" for check in run.report.checks):
        st.caption("Each check ran in a sandbox, on exactly the files that are in the ZIP.")
    for check in run.report.checks:
        detail = (
            "not run" if check.status == "skipped" else f"{check.status} in {check.seconds:.1f} s"
        )
        label = f"{CHECK_MARKS[check.status]} {plain(check.title)} &nbsp;:gray[{detail}]"
        with st.expander(label, expanded=check.status == "failed"):
            for finding in check.findings:
                st.text(str(finding))
            if check.log:
                with st.expander("What ran", type="compact", expanded=check.status == "passed"):
                    st.code(check.log, language=None, wrap_lines=True)


def show_commands(project: Project, report: Report | None) -> None:
    if report is None:
        st.markdown("The README.md in the ZIP says how to start it.")
        return
    commands, name = report.commands, project.name
    needs, then = _HOW_TO_RUN[project.kind]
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
