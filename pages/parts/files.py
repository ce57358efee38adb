"""The editor. What is typed goes to the store as a draft, and Save makes a revision of them."""

import secrets
from pathlib import PurePosixPath
from typing import NamedTuple

import streamlit as st
from streamlit_ace import st_ace

from engine.core.errors import ConflictError, InputError
from engine.runs import Runs
from pages.parts.text import plain
from pages.parts.tree import show_tree

_HEIGHT = 600
_LANGUAGES = {
    ".py": "python",
    ".ts": "typescript",
    ".tsx": "tsx",
    ".js": "javascript",
    ".json": "json",
    ".md": "markdown",
    ".css": "css",
    ".html": "html",
    ".svg": "svg",
    ".toml": "toml",
    ".ini": "ini",
    "": "sh",
}


class _Editor(NamedTuple):
    key: str
    revision_id: str
    path: str
    opened_with: str
    stored: str
    """Its text as the store last had it."""
    problem: InputError | None = None


def keep_typing(runs: Runs) -> None:
    """Store what the last editor sent, even if this rerun has moved on to another file or tab."""
    editor: _Editor | None = st.session_state.get("editor")
    typed = st.session_state.get(editor.key) if editor else None
    if editor is None or typed is None or typed == editor.stored:
        return
    seen = None if st.session_state.get("keep-mine") else editor.stored
    try:
        runs.keep_draft(editor.revision_id, editor.path, typed, seen)
    except InputError as error:
        st.session_state["editor"] = editor._replace(problem=error)
    else:
        st.session_state["editor"] = editor._replace(stored=typed, problem=None)


def show(runs: Runs, revision_id: str) -> None:
    drafts = runs.drafts(revision_id)
    # A rebuild may have dropped a file that still has a draft.
    paths = sorted({*runs.paths(revision_id), *drafts})
    path = st.query_params.get("file")
    if path not in paths:
        path = "README.md" if "README.md" in paths else paths[0]
    left, right = st.columns([3, 8])
    with left:
        show_tree(paths, path, drafts, _HEIGHT + 56)
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(path)}**", width="stretch")
            simple = st.toggle("Plain editor", help="If the editor does not load.")
            discard = st.button(
                "Discard", disabled=path not in drafts, help="Undo this file's edits."
            )
            save = st.button("Save", type="primary", disabled=not drafts, help="All edited files.")
        problems = st.container()
        if discard:
            runs.discard_draft(revision_id, path)
            _reload_editor()
        with problems:
            _save(runs, revision_id, clicked=save)
        try:
            text = drafts[path].text if path in drafts else runs.read(revision_id, path).decode()
        except UnicodeDecodeError:
            st.markdown("This file is not text. It is in the ZIP.")
        else:
            editor = _open_editor(revision_id, path, text, simple=simple)
            if editor.problem:
                with problems:
                    _show_problem(editor)
            _show_editor(editor, simple=simple)


def _save(runs: Runs, revision_id: str, *, clicked: bool) -> None:
    overwrite = bool(st.session_state.get("overwrite"))
    if not clicked and not overwrite:
        return
    try:
        runs.save_drafts(revision_id, overwrite=overwrite)
    except InputError as error:
        st.error(plain(str(error)))
        if isinstance(error, ConflictError):
            st.button("Save mine anyway", key="overwrite")
    else:
        _reload_editor()


def _reload_editor() -> None:
    st.session_state.pop("editor", None)
    st.rerun()


def _show_problem(editor: _Editor) -> None:
    st.error(f"What you typed is not stored. {plain(str(editor.problem))}")
    if isinstance(editor.problem, ConflictError):
        with st.container(horizontal=True):
            st.button("Keep mine", key="keep-mine")
            if st.button("Load the other tab's"):
                _reload_editor()


def _open_editor(revision_id: str, path: str, text: str, *, simple: bool) -> _Editor:
    """Under one key the editor would keep, and send back, the text that it was first given."""
    editor: _Editor | None = st.session_state.get("editor")
    # Streamlit forgets the key of an editor that has been off the screen.
    if (
        editor
        and editor.key in st.session_state
        and editor.key.startswith(f"editor-{simple}")
        and editor.path == path
        and (editor.revision_id == revision_id or editor.problem)
    ):
        return editor
    key = f"editor-{simple}-{secrets.token_hex(4)}"
    st.session_state["editor"] = editor = _Editor(key, revision_id, path, text, text)
    return editor


def _show_editor(editor: _Editor, *, simple: bool) -> None:
    key, path, first_text = editor.key, editor.path, editor.opened_with
    if simple:
        with st.container(key="plain-editor"):
            st.text_area("Text", first_text, _HEIGHT, key=key, label_visibility="collapsed")
        return
    suffix = PurePosixPath(path).suffix
    st_ace(
        first_text,
        language=_LANGUAGES.get(suffix, "plain_text"),
        theme="tomorrow_night" if st.context.theme.type == "dark" else "tomorrow",
        height=_HEIGHT,
        font_size=13,
        tab_size=4 if suffix == ".py" else 2,
        wrap=suffix == ".md",
        auto_update=True,
        key=key,
    )
