"""What changed between two revisions, file by file."""

from collections import Counter
from collections.abc import Sequence
from html import escape

import streamlit as st

from engine.core.diffs import Touched
from engine.runs import Runs
from pages.parts.text import plain

_AT_ONCE = 25
_OPEN_UP_TO = 3
_MARKS = {
    "added": (":material/add:", ":green[new]"),
    "removed": (":material/remove:", ":red[removed]"),
    "changed": (":material/edit:", ":gray[changed]"),
}
# Tints behind the theme's own text colour, which reads well in light and dark alike.
_LINES = {
    "+": "background: rgb(34 197 94 / 18%)",
    "-": "background: rgb(239 68 68 / 16%)",
    "@": "background: rgb(128 128 150 / 14%); opacity: 0.75",
    " ": "",
}
_BOX = (
    "max-height: 28rem; overflow: auto; margin-bottom: 0.6rem; white-space: pre-wrap; "
    "overflow-wrap: anywhere; font: 0.82rem/1.55 'Source Code Pro', monospace; "
    "border: 1px solid rgb(128 128 150 / 30%); border-radius: 0.5rem"
)


def show_diff(runs: Runs, before_id: str | None, after_id: str, key: str = "diff") -> None:
    """Only a file that is open is read and compared. `key` tells two such lists on a page apart."""
    touched = runs.library.touched(before_id, after_id)
    if not touched:
        st.caption("No file differs.")
        return
    key = f"{key}-{before_id}-{after_id}"
    counts = Counter[str](file.how for file in touched)
    words = ", ".join(f"{counts[how]:,} {how}" for how in _MARKS if counts[how])
    st.caption(f"{'Files' if len(touched) > 1 else 'File'}: {words}")
    written = [file for file in touched if not file.generated]
    _show_files(runs, before_id, after_id, written, key, unfolded=len(written) <= _OPEN_UP_TO)
    if derived := [file for file in touched if file.generated]:
        label = f"Specifications and lock files, made by tools ({len(derived):,})"
        fold = st.expander(label, type="compact", key=f"{key}-derived", on_change="rerun")
        if fold.open:
            with fold:
                _show_files(runs, before_id, after_id, derived, f"{key}-derived", unfolded=False)


def _show_files(
    runs: Runs,
    before_id: str | None,
    after_id: str,
    files: Sequence[Touched],
    key: str,
    *,
    unfolded: bool,
) -> None:
    most = st.session_state.get(f"{key}-most", _AT_ONCE)
    with st.container(gap="xxsmall"):
        for file in files[:most]:
            icon, word = _MARKS[file.how]
            fold = st.expander(
                f"{plain(file.path)} &nbsp; {word}",
                expanded=unfolded,
                icon=icon,
                type="compact",
                key=f"{key}-file-{file.path}",
                on_change="rerun",
            )
            if fold.open:
                with fold, st.container(gap="xsmall"):
                    _show_file(runs, before_id, after_id, file.path)
    if len(files) > most:
        st.button(
            f"Show more files ({len(files) - most:,} left)",
            type="tertiary",
            key=f"{key}-more",
            on_click=st.session_state.update,
            args=({f"{key}-most": most + 4 * _AT_ONCE},),
        )


def _show_file(runs: Runs, before_id: str | None, after_id: str, path: str) -> None:
    diff = runs.library.diff(before_id, after_id, path)
    if diff.text:
        st.caption(f"Lines: :green[{diff.added:,} added], :red[{diff.removed:,} removed]")
        lines = "".join(
            f'<div style="padding: 0 0.6rem; {_LINES[line[0]]}">{escape(line)}</div>'
            for line in diff.text.split("\n")
        )
        st.html(
            f'<div role="region" aria-label="Changes" tabindex="0" style="{_BOX}">{lines}</div>'
        )
    for note in diff.notes:
        st.caption(plain(note))
