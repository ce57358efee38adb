"""A report as a person reads it: screenshots, requirements, checks, and how to run the app."""

import shlex

import streamlit as st

from engine.core.records import Run, Shot
from engine.core.report import CheckStatus, Report
from engine.runs import Runs
from pages.parts.text import plain

CHECK_MARKS: dict[CheckStatus, str] = {
    "passed": ":green[:material/check:]",
    "failed": ":red[:material/close:]",
    "skipped": ":orange[:material/remove:]",
}
_PHONE_WIDTH = 300


def show_overview(runs: Runs, run: Run, *, stale: bool) -> None:
    pictures, words = st.columns([7, 3], gap="medium")
    with pictures:
        if not run.shots:
            st.markdown(":gray[There are no screenshots, because the app has not been opened.]")
        else:
            _show_screenshots(runs, run)
            if stale:
                st.caption("These are from the first build, before your edits.")
    with words:
        if run.report:
            _show_requirements(run.report)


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


def show_commands(name: str, report: Report | None) -> None:
    if report is None:
        st.markdown("The README.md in the ZIP says how to start the app.")
        return
    commands = report.commands
    st.markdown(
        "You need Python 3.11 and Node.js 20.19, or newer ones. Download the ZIP, open a terminal "
        "where you saved it, and run:"
    )
    lines = (
        f"unzip {shlex.quote(f'{name}.zip')}",
        f"cd {shlex.quote(name)}",
        commands.setup,
        commands.start,
    )
    st.code("\n".join(lines), language="bash")
    st.markdown(
        "Then open the address that it prints. If the app has sign-in, the first account that you "
        "register can see and change everything. To run the app's own tests:"
    )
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


def _show_requirements(report: Report) -> None:
    if report.requirements:
        st.subheader("What you asked for", anchor=False)
        st.markdown("\n".join(f"- {plain(need.text)}" for need in report.requirements))
        st.caption(
            "These are unproven: the checks show that the pages, forms and data work, not that "
            "each of these is met. Try them yourself."
        )
    if report.undelivered:
        st.subheader("Not delivered", anchor=False)
        st.markdown("\n".join(f"- {plain(part)}" for part in report.undelivered))
