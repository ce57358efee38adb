"""What a run asks before it builds: a few questions, or to have its plan read."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from pydantic import JsonValue

from engine.core.errors import ConflictError, InputError
from engine.core.records import Run
from engine.runs import ProjectView, Runs
from engine.runs.reviews import LONGEST_ANSWER, WHOLE, Review
from pages.parts import review_estimate, review_sections
from pages.parts.review_rows import Editing
from pages.parts.text import plain, shortened

_SORT_NAMES = {"need": "Requirement", "title": "The title", "colour": "The colour"}

# A text area is never under four lines high, and a metric's figure is made for wider columns.
_STYLE = """<style>
.st-key-review-needs textarea { field-sizing: content; min-height: 0; height: auto; resize: none; }
.st-key-review-decision [data-testid="stMetricValue"] { font-size: 1.5rem; }
.st-key-review-diagram:not(:has([aria-label^="Close fullscreen"])) img { max-height: 330px; }
</style>"""


def show_question(runs: Runs, view: ProjectView) -> None:
    run = view.run
    try:
        if run.question and run.question.sort == "clarify":
            _show_queries(runs, run)
        else:
            _show_review(Editing(runs, run, runs.reviews.review(run.id)))
    except ConflictError:
        # It has just been answered in another tab.
        st.rerun()


def _show_queries(runs: Runs, run: Run) -> None:
    queries = runs.reviews.queries(run.id)
    with st.container(width=760):
        st.header("A few questions first" if queries[1:] else "One question first", anchor=False)
        st.caption("Pick an answer or write your own. Where you skip one, it makes a guess.")
        given = []
        for number, query in enumerate(queries):
            with st.container(border=True):
                key = f"query:{run.id}:{number}"
                st.markdown(f"**{plain(query.text)}**")
                picked = st.pills(
                    plain(query.text),
                    query.options,
                    format_func=plain,
                    key=key,
                    label_visibility="collapsed",
                )
                own = st.text_input(
                    f"Your own answer to question {number + 1}",
                    max_chars=LONGEST_ANSWER,
                    key=f"{key}:own",
                    placeholder="Anything to add?" if picked else "Or say it in your own words",
                    label_visibility="collapsed",
                )
            given.append(". ".join(filter(None, [picked, own.strip()])))
        with st.container(horizontal=True):
            go_on = st.button("Continue", type="primary", icon=":material/arrow_forward:")
            skip = st.button("Skip the questions")
            st.space("stretch")
            st.button("Cancel", type="tertiary", on_click=runs.cancel, args=(run.id,))
        if go_on or skip:
            said = given if go_on else [""] * len(given)
            _answer(runs, run, partial(runs.reviews.answers, run.id, said))


def _answer(runs: Runs, run: Run, answer: Callable[[], JsonValue]) -> None:
    try:
        runs.answer(run.id, answer())
    except ConflictError:
        raise
    except InputError as error:
        st.error(plain(str(error)))
    else:
        st.rerun()


def _show_review(editing: Editing) -> None:
    review = editing.review
    st.html(_STYLE)
    plan, side = st.columns([7, 3], gap="large")
    with plan:
        st.header("Here is the plan", anchor=False)
        st.caption("Nothing is built yet. Change whatever you like: your edits are kept.")
        sections = review_sections.sections_of(review)
        # Only the open one is drawn: a diagram that is drawn while hidden gets no size.
        tabs = st.tabs(list(sections), key=f"review-part:{editing.run.id}", on_change="rerun")
        for tab, show in zip(tabs, sections.values(), strict=True):
            if tab.open:
                with tab:
                    show(editing)
    with side:
        _show_decision(editing)
        if review.notes:
            st.subheader("What else your edits change", anchor=False)
            st.markdown("\n".join(f"- {plain(note)}" for note in review.notes))
    editing.show_refusal()


def _show_decision(editing: Editing) -> None:
    runs, run, review = editing.runs, editing.run, editing.review
    with st.container(border=True, key="review-decision"):
        review_estimate.show(run, review.estimate)
        if review.problems:
            places = "\n".join(f"- {plain(_problem(review, key))}" for key in review.problems)
            st.error(places, title="Put this right first")
        build = st.button(
            "Build this",
            type="primary",
            icon=":material/play_arrow:",
            width="stretch",
            disabled=bool(review.problems),
        )
        if build:
            _answer(runs, run, partial(runs.reviews.approval, run.id))
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            st.button("Cancel", type="tertiary", on_click=runs.cancel, args=(run.id,))
            with st.popover("Undo all edits", type="tertiary", disabled=not review.edited):
                st.markdown("The plan goes back to how it was first written.")
                undo = partial(runs.reviews.undo_all, run.id)
                st.button("Yes, undo them", on_click=editing.do, args=(undo,))


def _problem(review: Review, key: str) -> str:
    if key == WHOLE:
        return review.problems[key]
    row = next(row for row in review.rows if row.key == key)
    place = _SORT_NAMES.get(row.sort, row.sort.capitalize())
    name = "" if row.sort in ("title", "colour") else row.id if row.sort == "file" else row.name
    place += f" “{shortened(name, 30)}”" if name else ""
    place += f" of {review.targets.get(row.table, '')}" if row.sort == "field" else ""
    return f"{place}: {review.problems[key]}"
