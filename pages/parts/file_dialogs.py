"""The questions before a file is made, uploaded, renamed or deleted."""

from collections.abc import Callable

import streamlit as st

from engine.core.errors import InputError
from engine.runs import Runs
from engine.runs.editor import MAX_UPLOAD_MB, Files
from pages.parts.desk import Desk, forget
from pages.parts.text import plain


def show_dialog(runs: Runs, desk: Desk, files: Files) -> None:
    """Drawn on every rerun until it is closed, because typing causes reruns too."""
    if desk.dialog is None:
        return
    title, ask = {
        "new": ("New file", _new),
        "upload": ("Upload files", _upload),
        "rename": ("Rename or move", _rename),
        "delete": ("Delete", _delete),
    }[desk.dialog.name]

    def close() -> None:
        desk.dialog = None

    st.dialog(title, on_dismiss=close)(ask)(runs, desk, files, desk.dialog.path)


def _new(runs: Runs, desk: Desk, _: Files, folder: str) -> None:
    with st.form("new-file", border=False):
        name = st.text_input("Name", folder and f"{folder}/", placeholder="notes.md")
        st.caption("A slash makes a folder, as in docs/notes.md.")
        if st.form_submit_button("Create", type="primary"):
            _do(desk, lambda: runs.editor.create(desk.project_id, name))


def _upload(runs: Runs, desk: Desk, _: Files, folder: str) -> None:
    chosen = st.file_uploader("Files", accept_multiple_files=True, max_upload_size=MAX_UPLOAD_MB)
    into = st.text_input("Into the folder", folder, placeholder="The project's top folder")
    replace = st.checkbox("Replace files of the same name")

    def upload() -> str:
        contents = {file.name: file.getvalue() for file in chosen}
        if len(contents) < len(chosen):
            raise InputError("Two of those files have the same name. Remove one of them.")
        return runs.editor.upload(desk.project_id, into, contents, replace=replace)[0]

    if st.button("Add to the project", type="primary", disabled=not chosen):
        _do(desk, upload)


def _rename(runs: Runs, desk: Desk, _: Files, path: str) -> None:
    def rename() -> str | None:
        new = runs.editor.rename(desk.project_id, path, name)
        opened = st.query_params.get("file", "")
        return new + opened.removeprefix(path) if f"{opened}/".startswith(f"{path}/") else None

    with st.form("rename-file", border=False):
        name = st.text_input("New name", path)
        st.caption("Files that mention the old name are not changed.")
        if st.form_submit_button("Rename", type="primary"):
            _do(desk, rename)


def _delete(runs: Runs, desk: Desk, files: Files, path: str) -> None:
    gone = {one for one in files.paths if f"{one}/".startswith(f"{path}/")}

    def delete() -> None:
        runs.editor.delete(desk.project_id, path)
        for one in gone:
            forget(desk, one)
        if st.query_params.get("file") in gone:
            del st.query_params["file"]

    count = "the file" if len(gone) == 1 else f"the {len(gone):,} files"
    inside = "" if path in gone else f" and {count} in it"
    st.markdown(f"Delete **{plain(path)}**{inside}? The History tab can bring it back.")
    if unsaved := gone.intersection(files.drafts):
        st.warning(f"Your unsaved edits to {plain(', '.join(sorted(unsaved)))} will be lost.")
    with st.container(horizontal=True):
        confirmed = st.button("Delete it", type="primary")
        if st.button("Keep it"):
            _do(desk, lambda: None)
    if confirmed:
        _do(desk, delete)


def _do(desk: Desk, action: Callable[[], str | None]) -> None:
    """`action` may return a file to open."""
    try:
        path = action()
    except InputError as error:
        st.error(plain(str(error)))
        return
    desk.dialog = None
    if path:
        st.query_params["file"] = path
        st.query_params.pop("line", None)
    st.rerun()
