"""What was asked for, and how far each part of it is proven."""

from collections.abc import Sequence

import streamlit as st

from engine.core.readout import PROOF, STATUS_NAMES, UNPROVEN, Entry, Journey, Readout, ShownTest
from engine.core.report import Finding
from pages.parts.findings import Scene, show_findings
from pages.parts.text import plain

_COLOURS = {"proven": "green", "passed": "green", "failed": "red"}


def show_requirements(scene: Scene, readout: Readout) -> None:
    entries = readout.entries
    if entries:
        st.subheader("What you asked for", anchor=False)
    if any(entry.need.reason for entry in entries):
        st.caption(f"{PROOF} Open one to see how.")
        with st.container(gap="xsmall"):
            for number, entry in enumerate(entries):
                _show_entry(scene, entry, f"need-{number}")
    elif entries:
        st.markdown("\n".join(f"- {plain(entry.need.text)}" for entry in entries))
        st.caption(UNPROVEN)
    if readout.journey:
        _show_journey(scene, readout.journey)
    for title, lines in (
        ("Not delivered", readout.report.undelivered),
        ("Only faked", readout.faked),
        ("Good to know", readout.notes),
    ):
        if lines:
            st.subheader(title, anchor=False)
            st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def _show_entry(scene: Scene, entry: Entry, key: str) -> None:
    need = entry.need
    badge = _badge(need.status, STATUS_NAMES[need.status])
    label = f"{badge} :gray[{plain(need.id)}] {plain(need.text)}"
    with st.expander(label, expanded=need.status == "failed"):
        if need.quote:
            st.markdown(f"You wrote: “{plain(need.quote)}”")
        st.caption(plain(need.reason))
        if need.status == "failed" or need.findings:
            show_findings(scene, need.findings, f"the unmet requirement “{need.text}”", key)
        _show_tests(entry.tests)


def _show_journey(scene: Scene, journey: Journey) -> None:
    st.subheader("One user's whole journey", anchor=False)
    label = f"{_badge(journey.status, journey.status.capitalize())} {plain(journey.text)}"
    with st.expander(label, expanded=journey.status == "failed"):
        st.caption(plain(journey.reason))
        if journey.findings:
            findings = [Finding(message=message) for message in journey.findings]
            show_findings(scene, findings, f"the failed journey “{journey.text}”", "journey")
        _show_tests(journey.tests)


def _show_tests(tests: Sequence[ShownTest]) -> None:
    for test in tests:
        with st.expander(f"Test: {plain(test.title)}", type="compact"):
            if test.source:
                st.code(test.source, language="python", wrap_lines=True)
            st.caption(f"In {plain(test.path)}")


def _badge(status: str, name: str) -> str:
    return f":{_COLOURS.get(status, 'orange')}-badge[{name}]"
