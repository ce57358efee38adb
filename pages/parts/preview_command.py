"""The preview of a Python project that has no pages: run its command, and see what it prints."""

import streamlit as st

from engine.core.errors import InputError
from engine.runs import Runs
from engine.runs.previews import Example, Output
from pages.parts.text import plain

_TALL_LINES = 18


def show_command(runs: Runs, project_id: str, example: Example, output: Output | None) -> None:
    refusal = f"preview-refusal-{project_id}"
    with st.form(f"preview-command-{project_id}"):
        arguments = st.text_input(
            "Arguments",
            example.arguments,
            key=f"preview-arguments-{project_id}",
            placeholder="The words that follow the program's name, if it needs any",
            help='Put words that belong together in quotation marks: add "buy milk"',
        )
        text = st.text_area(
            "Input",
            example.input,
            key=f"preview-input-{project_id}",
            placeholder="If the program asks questions: your answers, one on each line",
        )
        if st.form_submit_button("Run", type="primary", icon=":material/play_arrow:"):
            try:
                runs.previews.run(project_id, arguments, text)
            except InputError as error:
                st.session_state[refusal] = str(error)
            else:
                st.session_state.pop(refusal, None)
                output = Output(text="")
    if refusal in st.session_state:
        st.warning(plain(st.session_state[refusal]))
    elif output:
        _show_output(runs, project_id, output)


def _show_output(runs: Runs, project_id: str, output: Output) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if output.exit_code is None:
            st.markdown(":primary[:material/progress_activity:] Running")
            st.button("Stop", type="tertiary", on_click=runs.previews.interrupt, args=(project_id,))
        else:
            words = ":green[:material/check_circle:] It finished."
            if output.cut_short or output.exit_code:
                why = output.cut_short or "It ended without success."
                words = f":orange[:material/error:] {plain(why)}"
            st.markdown(f"{words} :gray[Exit status {output.exit_code} · {output.seconds:.1f} s]")
    if output.text:
        tall = output.text.count("\n") > _TALL_LINES
        st.code(output.text, language=None, height=420 if tall else "content")
    elif output.exit_code == 0:
        st.caption("It printed nothing.")
