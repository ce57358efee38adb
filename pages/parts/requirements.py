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
        st.markdown(f"**{need.status.capitalize()}.** {plain(need.reason)}")
        if need.quote:
            st.caption(f"You wrote: “{plain(need.quote)}”")
        for finding in need.findings:
            st.code(finding.message, language=None, wrap_lines=True)
        if need.tests:
            st.code("\n".join(need.tests), language=None, wrap_lines=True)
