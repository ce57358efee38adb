"""A report as a person reads it: screenshots, requirements, checks, and how to run it."""

import shlex
from collections.abc import Mapping, Sequence

import streamlit as st

from engine.core.readout import DEMO_ACCOUNTS, HOW_TO_RUN, Readout
from engine.core.recheck import Recheck
from engine.core.records import Project, Run, Shot
from engine.core.report import Aside, Check, CheckStatus
from engine.runs import ProjectView, Runs
from pages.parts.findings import Scene, scene_of, show_findings
from pages.parts.requirements import show_requirements
from pages.parts.status import show_badge
from pages.parts.text import plain

CHECK_MARKS: dict[CheckStatus, str] = {
    "passed": ":green[:material/check:]",
    "failed": ":red[:material/close:]",
    "skipped": ":orange[:material/remove:]",
}
_AS_CHECK: dict[str, CheckStatus] = {"proven": "passed", "failed": "failed", "unproven": "skipped"}
_PHONE_WIDTH = 300
_APART = "This has a status of its own, and does not change the verdict."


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
        _list_checks(scene, readout.report.checks, "check-list", "report")
        for title, aside in readout.report.asides.items():
            _show_aside(title, aside)
            _list_checks(scene, aside.checks, f"check-list-{title}", f"report-{title}", fix=False)
        st.subheader("Try it", anchor=False)
        st.markdown("The **Run it** tab says how to start it.")
        _show_accounts(readout)


def show_checks(runs: Runs, view: ProjectView) -> None:
    if quick := runs.editor.rechecked(view):
        _show_recheck(scene_of(runs, view), quick)
        return
    run = runs.editor.last_checked(view)
    if run is None or run.report is None:
        st.markdown("This revision has not been checked.")
        return
    _show_if_stale(view)
    scene = scene_of(runs, view)
    if view.checked_by and all(check.status != "skipped" for check in run.report.checks):
        st.caption("Each check ran in a sandbox, on exactly the files that are in the ZIP.")
    _detail_checks(scene, run.report.checks, "check")
    for title, aside in run.report.asides.items():
        _show_aside(title, aside)
        _detail_checks(scene, aside.checks, f"check-{title}", fix=False)


def _show_recheck(scene: Scene, quick: Recheck) -> None:
    report = quick.assumed
    st.subheader("Run after your edits", anchor=False)
    if not quick.ran and not quick.retried:
        st.markdown(":gray[Nothing, because no check reads the files that you edited.]")
    own = [check for check in quick.ran if check in report.checks]
    _detail_checks(scene, own, "check", parts=quick.narrowed)
    _detail_checks(scene, [c for c in quick.ran if c not in own], "check-aside", fix=False)
    for need in quick.retried:
        mark = CHECK_MARKS[_AS_CHECK[need.status]]
        label = f"{mark} {plain(f'{need.id}: {need.text}')} &nbsp;:gray[{need.status}]"
        with st.expander(label, expanded=need.status == "failed"):
            st.markdown(plain(need.reason))
            if need.findings:
                show_findings(scene, need.findings, f"the failed {need.id}", f"need-{need.id}")
    st.subheader("Carried over, not run again", anchor=False)
    st.caption("Your edits cannot affect these. They count for nothing until the full check.")
    with st.container(gap="xsmall"):
        for title in quick.carried_titles:
            st.markdown(f":gray[:material/history: {plain(title)}]")


def _show_aside(title: str, aside: Aside) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False, width="content", help=_APART)
        show_badge(aside.status)
    st.caption(plain(aside.summary))


def _list_checks(
    scene: Scene, checks: Sequence[Check], name: str, key: str, *, fix: bool = True
) -> None:
    with st.container(gap="xsmall", key=name):
        lines = []
        for number, check in enumerate(checks):
            note = " :gray[(not run)]" if check.status == "skipped" else ""
            lines.append(f"{CHECK_MARKS[check.status]} {plain(check.title)}{note}")
            # Lines go together where they can, since each element is a message of its own.
            if check.status == "failed" or number == len(checks) - 1:
                st.markdown("\n\n".join(lines))
                lines.clear()
            if check.status == "failed":
                show_findings(
                    scene, check.findings, _failure(check, fix), f"{key}-{number}", brief=True
                )


def _detail_checks(
    scene: Scene,
    checks: Sequence[Check],
    key: str,
    *,
    fix: bool = True,
    parts: Mapping[str, str] | None = None,
) -> None:
    for number, check in enumerate(checks):
        detail = (
            "not run" if check.status == "skipped" else f"{check.status} in {check.seconds:.1f} s"
        )
        if parts and check.name in parts and check.status != "skipped":
            detail += f", for only {plain(parts[check.name])}; the rest is carried over"
        label = f"{CHECK_MARKS[check.status]} {plain(check.title)} &nbsp;:gray[{detail}]"
        with st.expander(label, expanded=check.status == "failed"):
            if check.status == "failed":
                show_findings(scene, check.findings, _failure(check, fix), f"{key}-{number}")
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


def _failure(check: Check, fix: bool) -> str | None:
    """No agent may write the files that the statuses beside the verdict are about."""
    return f"the failed check “{check.title}”" if fix else None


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
    # In any other format, Streamlit would encode it anew for each rerun.
    data = runs.screenshot(run.id, shot)
    picture.image(data, width=width or "stretch", alt=shot.title, output_format="PNG")


def _label(shot: Shot) -> str:
    return plain(shot.title) + (", on a phone" if shot.device == "phone" else "")
