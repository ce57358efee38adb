"""The file tree and its search. The browser draws them, so a file costs no widget."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from engine.core.report import Finding
from engine.runs import Runs
from engine.runs.editor import Files, Hits
from pages.parts.desk import Desk

_HERE = Path(__file__)
_tree = st.components.v2.component(
    "file_tree",
    css=_HERE.with_suffix(".css").read_text(encoding="utf-8"),
    js=_HERE.with_suffix(".js").read_text(encoding="utf-8"),
)


def show_tree(
    runs: Runs, desk: Desk, files: Files, selected: str, findings: Sequence[Finding]
) -> None:
    words = str(desk.message("tree").get("words", ""))
    hits = _search(runs, desk, files, words)
    _tree(
        key=desk.key("tree"),
        data={
            "desk": desk.id,
            "paths": files.paths,
            "selected": selected,
            "drafts": [*files.drafts, *desk.unstored],
            "locked": sorted(files.locked),
            "findings": list(Counter(one.path for one in findings if one.path).items()),
            "search": {"words": words, "hits": hits.found, "more": hits.more},
        },
        on_message_change=lambda: None,
    )


def _search(runs: Runs, desk: Desk, files: Files, words: str) -> Hits:
    """Not again for every key that is pressed in the editor."""
    if not words:
        desk.search = None
        return Hits([], more=False)
    asked = (words, files.revision.id, files.drafts)
    if desk.search is None or desk.search[0] != asked:
        desk.search = (asked, runs.editor.search(desk.project_id, words))
    return desk.search[1]
