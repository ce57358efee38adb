"""Widgets for the rows of a plan. Each stores its edit at once, and shows what is stored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from engine.core.errors import ConflictError, InputError
from engine.core.records import Run
from engine.runs import Runs
from engine.runs.reviews import Review, Row, Sort
from pages.parts.text import plain, shortened

_REFUSAL = "review-refusal"


@dataclass(frozen=True)
class Editing:
    runs: Runs
    run: Run
    review: Review

    def do(self, change: Callable[[], object]) -> None:
        try:
            change()
        except ConflictError:
            return  # The page is about to show what became of the run.
        except InputError as error:
            st.session_state[_REFUSAL] = str(error)

    def show_refusal(self) -> None:
        if refusal := st.session_state.pop(_REFUSAL, None):
            st.toast(plain(refusal), icon=":material/error:")

    def bound(self, row: Row, part: str) -> dict[str, Any]:
        """The arguments that tie a widget to one part of a row."""
        key, value = f"review:{self.run.id}:{row.key}:{part}", getattr(row, part)
        value = (
            "\n".join(value) if part == "choices" else value or None if part == "target" else value
        )
        # Setting it every time would wipe what is being typed while another edit is stored.
        if key not in st.session_state or st.session_state[key] != value:
            st.session_state[key] = value

        def store() -> None:
            given = st.session_state[key]
            given = given.splitlines() if part == "choices" else "" if given is None else given
            self.do(partial(self.runs.reviews.edit, self.run.id, row.key, **{part: given}))

        return {"key": key, "on_change": store}

    def is_out(self, row: Row, name: str) -> bool:
        """If the row is not in the plan, this shows it struck through."""
        why = self.review.gone.get(row.key)
        if not row.removed and not why:
            return False
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            struck = f"~~{plain(shortened(name, 200))}~~" if name else "Removed"
            st.markdown(f":gray[{struck}]", width="stretch")
            if row.removed:
                self._mark(row, "Put back", ":material/undo:", removed=False)
            elif row.sort == "need":
                with st.popover("Reword", type="tertiary"):
                    st.text_area("Say what you want instead", **self.bound(row, "name"))
        if why and not row.removed:
            st.caption(plain(why))
        self.show_problem(row)
        return True

    def remove_button(self, row: Row, label: str = "Remove") -> None:
        self._mark(row, label, ":material/close:", removed=True)

    def show_problem(self, row: Row) -> None:
        if problem := self.review.problems.get(row.key):
            st.markdown(f":red[:material/error: {plain(problem)}]")

    def add_box(self, sort: Sort, label: str, example: str, table: str = "") -> None:
        key = f"review:{self.run.id}:add:{sort}:{table}"

        def add() -> None:
            if name := st.session_state[key].strip():
                self.do(partial(self.runs.reviews.add, self.run.id, sort, name, table))
            if _REFUSAL not in st.session_state:
                st.session_state[key] = ""

        st.text_input(
            plain(label),
            key=key,
            on_change=add,
            icon=":material/add:",
            placeholder=f"{label}, such as “{example}”",
            label_visibility="collapsed",
        )

    def _mark(self, row: Row, label: str, icon: str, *, removed: bool) -> None:
        change = partial(self.runs.reviews.edit, self.run.id, row.key, removed=removed)
        key = f"review-{'remove' if removed else 'restore'}-{row.key}"
        st.button(label, key=key, icon=icon, type="tertiary", on_click=self.do, args=(change,))
