"""What was asked for, and how far each part of it is proven."""

from collections.abc import Sequence

import streamlit as st

from engine.core.readout import PROOF, STATUS_NAMES, UNPROVEN, Entry, Journey, Readout, ShownTest
from pages.parts.text import plain

_COLOURS = {"proven": "green", "passed": "green", "failed": "red"}


def show_requirements(readout: Readout) -> None:
    entries = readout.entries
    if entries:
        st.subheader("What you asked for", anchor=False)
    if any(entry.need.reason for entry in entries):
        st.caption(f"{PROOF} Open one to see how.")
        with st.container(gap="xsmall"):
            for entry in entries:
                _show_entry(entry)
    elif entries:
        st.markdown("\n".join(f"- {plain(entry.need.text)}" for entry in entries))
        st.caption(UNPROVEN)
    if readout.journey:
        _show_journey(readout.journey)
    for title, lines in (
        ("Not delivered", readout.report.undelivered),
        ("Only faked", readout.faked),
        ("Good to know", readout.notes),
    ):
        if lines:
            st.subheader(title, anchor=False)
            st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def _show_entry(entry: Entry) -> None:
    need = entry.need
    badge = _badge(need.status, STATUS_NAMES[need.status])
    label = f"{badge} :gray[{plain(need.id)}] {plain(need.text)}"
    with st.expander(label, expanded=need.status == "failed"):
        if need.quote:
            st.markdown(f"You wrote: “{plain(need.quote)}”")
        _show_proof(need.reason, [finding.message for finding in need.findings], entry.tests)


def _show_journey(journey: Journey) -> None:
    st.subheader("One user's whole journey", anchor=False)
    label = f"{_badge(journey.status, journey.status.capitalize())} {plain(journey.text)}"
    with st.expander(label, expanded=journey.status == "failed"):
        _show_proof(journey.reason, journey.findings, journey.tests)


def _show_proof(reason: str, findings: Sequence[str], tests: Sequence[ShownTest]) -> None:
    st.caption(plain(reason))
    for finding in findings:
        st.code(finding, language=None, wrap_lines=True)
    for test in tests:
        with st.expander(f"Test: {plain(test.title)}", type="compact"):
            if test.source:
                st.code(test.source, language="python", wrap_lines=True)
            st.caption(f"In {plain(test.path)}")


def _badge(status: str, name: str) -> str:
    return f":{_COLOURS.get(status, 'orange')}-badge[{name}]"
