"""The parts of a plan, each of which has a tab in the review."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs.reviews import Review, Row
from pages.parts.review_rows import Editing
from pages.parts.text import plain, shortened

_LINKS = ("reference", "references")
_SHORT = 220
_DIAGRAM_HEIGHT = 400


def sections_of(review: Review) -> dict[str, Callable[[Editing], None]]:
    sections = {"What it does": _show_needs}
    if review.kind == "webapp":
        sections |= {"Data": _show_data, "Pages": _show_pages}
        sections |= {"Special features": _show_features} if review.of_sort("feature") else {}
    else:
        sections["Files and packages" if review.kind == "python" else "Files"] = _show_files
    return sections | {"For developers": _show_json}


def _line() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", wrap=False)


def _show_needs(editing: Editing) -> None:
    review = editing.review
    looks = [*review.of_sort("title"), *review.of_sort("colour")]
    with st.container(horizontal=True, wrap=False):
        st.text_input("Title", **editing.bound(looks[0], "name"))
        for row in looks[1:]:
            st.color_picker("Main colour", width=110, **editing.bound(row, "name"))
    for row in looks:
        editing.show_problem(row)
    st.subheader("What it will do", anchor=False)
    with st.container(gap="xsmall", key="review-needs"):
        for number, row in enumerate(review.of_sort("need"), 1):
            if not editing.is_out(row, row.name):
                _show_need(editing, row, number)
        editing.add_box("need", "Add something that it must do", "Show the newest first")
    if review.asked and editing.run.choice.provider == "builtin":
        st.info(
            "The built-in model cannot redesign a plan. What you wrote may not be built, and "
            "is then listed as unproven."
        )
    if review.undelivered:
        st.subheader("What it will not do", anchor=False)
        st.markdown("\n".join(f"- {plain(part)}" for part in review.undelivered))


def _show_need(editing: Editing, row: Row, number: int) -> None:
    with _line():
        st.text_area(
            f"Requirement {number}",
            height="content",
            label_visibility="collapsed",
            **editing.bound(row, "name"),
        )
        editing.remove_button(row)
    editing.show_problem(row)


def _show_data(editing: Editing) -> None:
    review = editing.review
    st.caption("Each box is a table: one sort of thing that the app keeps. An arrow is a link.")
    # It is blank while an edit redraws it. With a fixed height, the fields below it stay put.
    with st.container(border=True, height=_DIAGRAM_HEIGHT, key="review-diagram"):
        if "class t0" in review.diagram:
            st.mermaid_chart(review.diagram, alt="The tables and their links")
    for number, table in enumerate(review.of_sort("table")):
        if editing.is_out(table, table.plural):
            continue
        fields = review.of_sort("field", table.id)
        is_wrong = any(row.key in review.problems for row in (table, *fields))
        folder = st.expander(
            plain(table.plural) or "A table with no name",
            expanded=table.new or not number,
            key=f"review-table-{table.id}",
            icon=":material/error:" if is_wrong else ":material/table:",
            on_change="rerun",
        )
        if folder.open:
            with folder:
                _show_table(editing, table, fields)
    editing.add_box("table", "Add a table", "Supplier")


def _show_table(editing: Editing, table: Row, fields: list[Row]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.text_input("One is called", **editing.bound(table, "name"))
        st.text_input("Several are called", **editing.bound(table, "plural"))
        editing.remove_button(table, "Remove table")
    editing.show_problem(table)
    st.caption(plain(f"Each {table.name.lower()} has these fields:"))
    with st.container(gap="xsmall"):
        for row in fields:
            if not editing.is_out(row, row.name):
                with st.container(key=f"review-field-{table.id}-{row.id}", gap="xsmall"):
                    _show_field(editing, row)
        editing.add_box("field", "Add a field", "Due date", table.id)


def _show_field(editing: Editing, row: Row) -> None:
    review = editing.review
    name, holds, detail, required, remove = st.columns(
        [25, 25, 24, 15, 13], gap="xsmall", vertical_alignment="center"
    )
    name.text_input("Field name", label_visibility="collapsed", **editing.bound(row, "name"))
    holds.selectbox(
        "What it holds",
        list(review.types),
        format_func=review.types.__getitem__,
        disabled=row.fixed,
        label_visibility="collapsed",
        **editing.bound(row, "type"),
    )
    if row.fixed:
        detail.caption(row.about)
    elif row.type == "choice":
        label = f"{len(row.choices)} choices" if len(row.choices) != 1 else "1 choice"
        with detail.popover(label, width="stretch", key=f"review-choices-{row.key}"):
            st.text_area("One choice on each line", **editing.bound(row, "choices"))
    elif row.type in _LINKS:
        known = row.target if row.target in review.targets else ""
        detail.selectbox(
            "Links to",
            list(review.targets),
            index=None,
            format_func=lambda target: review.targets.get(target, ""),
            placeholder="Which table?",
            label_visibility="collapsed",
            **editing.bound(row.model_copy(update={"target": known}), "target"),
        )
    if not row.fixed and row.type != "references":
        required.checkbox("Required", **editing.bound(row, "required"))
    with remove:
        editing.remove_button(row)
    editing.show_problem(row)


def _show_pages(editing: Editing) -> None:
    review = editing.review
    pages = review.of_sort("page")
    movable = [row for row in pages if not row.removed]
    for row in pages:
        if not editing.is_out(row, row.name):
            with st.container(border=True, gap="xsmall", key=f"review-page-{row.id}"):
                _show_page(editing, row, first=row == movable[0], last=row == movable[-1])
    tables = {t.id: t.plural for t in review.of_sort("table") if t.id in review.targets}
    named = plain(shortened(", ".join(tables.values()), _SHORT))
    st.markdown(f"Each table also gets pages of its own, to list, add and change entries: {named}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        table = st.selectbox("Add a page that shows", list(tables), format_func=tables.__getitem__)
        view = st.selectbox("As", list(review.views), format_func=review.views.__getitem__)
        add = partial(editing.runs.reviews.add, editing.run.id, "page", "", table or "", view)
        st.button(
            "Add the page",
            icon=":material/add:",
            disabled=not table,
            on_click=editing.do,
            args=(add,),
        )


def _show_page(editing: Editing, row: Row, *, first: bool, last: bool) -> None:
    with _line():
        st.text_input("Page name", label_visibility="collapsed", **editing.bound(row, "name"))
        for label, icon, step, at_end in (
            ("Up", ":material/arrow_upward:", -1, first),
            ("Down", ":material/arrow_downward:", 1, last),
        ):
            move = partial(
                editing.runs.reviews.move, editing.run.id, row.key, 1 if step > 0 else -1
            )
            st.button(
                label,
                key=f"review-{label}-{row.key}",
                icon=icon,
                type="tertiary",
                disabled=at_end,
                on_click=editing.do,
                args=(move,),
            )
        editing.remove_button(row)
    review = editing.review
    shows = f"{review.views.get(row.type)} of {review.targets.get(row.table, '').lower()}."
    _show_about(shows if row.new else row.about)
    editing.show_problem(row)


def _show_features(editing: Editing) -> None:
    st.caption("These go beyond keeping and showing data, and are written just for this app.")
    for row in editing.review.of_sort("feature"):
        if not editing.is_out(row, row.name):
            with st.container(border=True, gap="xsmall", key=f"review-feature-{row.id}"):
                with _line():
                    st.markdown(f"**{plain(row.name)}**", width="stretch")
                    editing.remove_button(row)
                _show_about(row.about)


def _show_about(text: str) -> None:
    whole = plain(text) if len(text) > _SHORT else None
    st.caption(plain(shortened(text, _SHORT)), help=whole)


def _show_files(editing: Editing) -> None:
    review = editing.review
    st.caption("The files that will be written, and what each is for. Tests come on top.")
    for row in review.of_sort("file"):
        if not editing.is_out(row, row.id):
            with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
                st.text_input(plain(row.id), **editing.bound(row, "name"))
                editing.remove_button(row)
            editing.show_problem(row)
    if review.kind != "python":
        return
    st.subheader("Packages", anchor=False)
    st.caption("Other people's code that it will use.")
    with st.container(gap="xsmall"):
        for row in review.of_sort("package"):
            if not editing.is_out(row, row.name):
                with _line():
                    st.text_input(
                        "Package", label_visibility="collapsed", **editing.bound(row, "name")
                    )
                    editing.remove_button(row)
                editing.show_problem(row)
        editing.add_box("package", "Add a package", "requests")


def _show_json(editing: Editing) -> None:
    text = editing.review.blueprint
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("The blueprint, with your edits.", width="stretch")
        st.download_button(
            "Download",
            text,
            file_name="blueprint.json",
            mime="application/json",
            icon=":material/download:",
            on_click="ignore",
        )
    st.code(text, language="json", height=520)
