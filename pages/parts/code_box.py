"""The box that shows the open file: Ace, a text box if Ace cannot load, or a preview.

`st_ace` cannot scroll to a line, loads anew for each file, and loses what was typed in its last
200 ms. So code_box.js loads streamlit-ace's own page once, and drives the Ace in it.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import streamlit as st
from streamlit.components.v1 import declare_component

from engine.core.report import Finding
from engine.runs.editor import OpenFile
from pages.parts.desk import Desk

_HERE = Path(__file__)
_box = st.components.v2.component(
    "code_box",
    css=_HERE.with_suffix(".css").read_text(encoding="utf-8"),
    js=_HERE.with_suffix(".js").read_text(encoding="utf-8"),
)


def show_code(
    desk: Desk, file: OpenFile, line: int | None, findings: Sequence[Finding], html: str | None
) -> None:
    """`html` is shown in place of the text, and must be safe."""
    _box(
        key=desk.key("code"),
        data={
            "desk": desk.id,
            "project": desk.project_id,
            "ace": _ace_address(),
            "path": file.path,
            "text": file.text,
            "html": html,
            "line": line,
            "jumps": desk.jumps,
            "findings": [(one.line, one.message[:500]) for one in findings if one.line],
            "heard": [(t.path, t.serial, t.problem is None) for t in desk.typed.values()],
        },
        on_message_change=lambda: None,
    )


@cache
def _ace_address() -> str:
    package = find_spec("streamlit_ace")
    assert package and package.origin
    served = declare_component("ace", path=Path(package.origin).parent / "frontend/build")
    return f"component/{served.name}/index.html"
