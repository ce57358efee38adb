"""The file tree. The open file is in the URL."""

from collections.abc import Collection, Iterator, Sequence

import streamlit as st

from pages.parts.text import plain


def show_tree(paths: Sequence[str], selected: str, edited: Collection[str], height: int) -> None:
    opened: set[str] = st.session_state.setdefault("open-folders", set(_folders_above(selected)))
    with st.container(key="tree", border=True, height=height, gap=None):
        for path, is_folder in _visible(paths, "", opened):
            indent = "\u2003\u2002" * path.count("/")
            name = plain(path.rpartition("/")[2])
            if is_folder:
                icon = ":material/expand_more:" if path in opened else ":material/chevron_right:"
                label, action = f"{icon} **{name}**", _toggle
            else:
                dot = " :orange[●]" if path in edited else ""
                label, action = f":gray[:material/description:] {name}{dot}", _select
            st.button(
                f"\u2060{indent}{label}",
                key=f"tree-{path}",
                type="secondary" if path == selected else "tertiary",
                width="stretch",
                wrap=False,
                on_click=action,
                args=(path,),
            )


def _visible(paths: Sequence[str], prefix: str, opened: set[str]) -> Iterator[tuple[str, bool]]:
    """Folders first, and only inside open ones."""
    inside = [path for path in paths if path.startswith(prefix)]
    splits = [path.removeprefix(prefix).partition("/") for path in inside]
    for folder in sorted({prefix + name for name, slash, _ in splits if slash}):
        yield folder, True
        if folder in opened:
            yield from _visible(inside, f"{folder}/", opened)
    yield from ((prefix + name, False) for name, slash, _ in splits if not slash)


def _folders_above(path: str) -> Iterator[str]:
    return (path[:index] for index, char in enumerate(path) if char == "/")


def _toggle(path: str) -> None:
    st.session_state["open-folders"] ^= {path}


def _select(path: str) -> None:
    st.query_params["file"] = path
