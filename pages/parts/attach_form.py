"""Attaching files to a description, and saying what each is for."""

import streamlit as st

from engine.core.brief import MAX_ATTACHMENTS, USE_NAMES
from engine.core.data import MAX_TABLE_BYTES
from engine.core.errors import InputError
from engine.runs.attachments import ENDINGS, Given, uses_for
from pages.parts.text import plain, shortened


def attachments() -> list[Given]:
    uploads = st.file_uploader(
        "Add a logo, a sketch, a document or a spreadsheet (optional)",
        type=ENDINGS,
        accept_multiple_files=True,
        max_upload_size=MAX_TABLE_BYTES // 2**20,
        help=f"Up to {MAX_ATTACHMENTS} files. Save a Word file as PDF. A web app is filled with "
        "the rows of a CSV, TSV, xlsx, JSON Lines or Parquet file. Logos, pictures and data become "
        "part of the project. The rest is only shown to the model.",
        key="attachments",
    )
    given: list[Given] = []
    has_logo = False
    for upload in uploads:
        name, data = upload.name, upload.getvalue()
        # Looking into an image is too slow to repeat at every click.
        known = f"uses-{upload.file_id}"
        try:
            if known not in st.session_state:
                st.session_state[known] = uses_for(name, data)
        except InputError:
            given.append((name, data))  # building says what is wrong with it
            continue
        uses = st.session_state[known]
        label, choice = st.columns([3, 2], vertical_alignment="center")
        label.markdown(f":material/attach_file: {plain(shortened(name, 50))}")
        use = choice.selectbox(
            f"What to do with {plain(name)}",
            uses,
            index=uses.index("picture") if has_logo and uses[0] == "logo" else 0,
            format_func=lambda use: USE_NAMES[use],
            label_visibility="collapsed",
            disabled=len(uses) == 1,
            key=f"use-{upload.file_id}",
        )
        has_logo |= use == "logo"
        given.append((name, data, use))
    return given
