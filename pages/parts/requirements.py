"""What was asked for, and how far each part of it is proven."""

import streamlit as st

from engine.core.report import Report, RequirementResult
from pages.parts.text import plain

_MARKS = {
    "proven": ":green[:material/verified:]",
    "failed": ":red[:material/close:]",
    "unproven": ":orange[:material/help:]",
}


def show_requirements(report: Report) -> None:
    needs = report.requirements
    if needs:
        st.subheader("What you asked for", anchor=False)
    if any(need.reason for need in needs):
        proven = sum(need.status == "proven" for need in needs)
        st.caption(f"{proven} of {len(needs)} are proven by tests. Open one to see how.")
        for need in needs:
            _show_evidence(need)
    elif needs:
        st.markdown("\n".join(f"- {plain(need.text)}" for need in needs))
        st.caption(
            "These are unproven: the checks show that the pages, forms and data work, not that "
            "each of these is met. Try them yourself."
        )
    for title, lines in (("Not delivered", report.undelivered), ("Good to know", report.notes)):
        if lines:
            st.subheader(title, anchor=False)
            st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def _show_evidence(need: RequirementResult) -> None:
    label = f"{_MARKS[need.status]} :gray[{plain(need.id)}] {plain(need.text)}"
    with st.expander(label, expanded=need.status == "failed"):
        if need.quote:
            st.caption(f"You wrote: “{plain(need.quote)}”")
        if need.tests:
            st.markdown("\n".join(f"- {plain(_in_words(test))}" for test in need.tests))
        st.caption(plain(need.reason))
        for finding in need.findings:
            st.code(finding.message, language=None, wrap_lines=True)


def _in_words(test: str) -> str:
    """`tests/x.py::test_r1_adds_a_tile` reads "Test: adds a tile"."""
    name = test.rpartition("::")[2]
    return f"Test: {' '.join(name.split('_')[2:]) or name}"
