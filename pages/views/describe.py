"""The first page: say what to build."""

from dataclasses import replace

import streamlit as st

from engine.core.errors import InputError
from engine.runs import Runs, open_runs, sandbox_problem
from pages.parts import links
from pages.parts.model_form import model_settings
from pages.parts.text import plain

_EXAMPLES = {
    "Job board": "A job board where companies post jobs and candidates apply",
    "Library": "A lending library with books, authors, members, and loans that have a due date",
    "Recipe club": "A recipe club where people share and rate recipes, in dark green",
    "Bike workshop": "A bike workshop: customers, their bikes, and repairs with a status",
}


def _keep_description(runs: Runs) -> None:
    runs.keep_unsent_description(st.session_state["description"])


def _use_example(runs: Runs, text: str) -> None:
    st.session_state["description"] = text
    _keep_description(runs)


def show(runs: Runs) -> None:
    st.title("What do you want to build?", anchor=False)
    st.markdown(
        "Describe a web app. Repowright designs it, writes it, runs it to check that it works, "
        "and gives you the code."
    )
    st.session_state.setdefault("description", runs.unsent_description())
    description = st.text_area(
        "Description",
        height=150,
        placeholder="Who uses it, what do they keep track of, and what can they do?",
        label_visibility="collapsed",
        key="description",
        on_change=_keep_description,
        args=(runs,),
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Try one:", width="content")
        for label, text in _EXAMPLES.items():
            st.button(label, on_click=_use_example, args=(runs, text), size="small")
    action = st.container()
    request = model_settings(runs.default_caps)
    if problem := sandbox_problem(runs.settings):
        st.warning(f"Apps will be written, but not checked. {plain(problem)}")
    with st.expander("More options", icon=":material/more_horiz:"):
        name = st.text_input("Project name", placeholder="Taken from the description")
        upload = st.file_uploader(
            "Build from a blueprint file, with no model",
            type="json",
            help="Every app holds its blueprint, as design/blueprint.json.",
        )
    if action.button("Build it", type="primary", icon=":material/construction:", width="stretch"):
        blueprint = (upload.name, upload.getvalue()) if upload else None
        try:
            run = runs.start(
                replace(
                    request,
                    description=description,
                    name=name.strip() or None,
                    rebuild=False,
                    blueprint=blueprint,
                )
            )
        except InputError as error:
            action.error(plain(str(error)))
        else:
            runs.keep_unsent_description("")
            st.session_state["last-started"] = run.id
            links.open_run(run.id)


with open_runs() as opened, st.container(horizontal_alignment="center"), st.container(width=760):
    show(opened)
