"""A lane for each agent at work, and what the agents say to each other."""

from pathlib import PurePosixPath

import streamlit as st

from engine.core.progress import Lane, Progress
from pages.parts.text import plain, shortened

_LANES = 8
_FILES = 4
_MESSAGES = 2


def show(progress: Progress) -> None:
    # While the checks run, a list of finished agents would only push them off the screen.
    if not any(lane.working for lane in progress.lanes):
        return
    lanes = sorted(progress.lanes, key=lambda lane: not lane.working)[:_LANES]
    with st.container(border=True, gap="xsmall", key="lanes"):
        st.markdown("**The team**")
        for lane in sorted(lanes, key=progress.lanes.index):
            st.markdown(_lane(lane, progress.streaming.get(lane.task, 0)))
        for message in progress.messages[-_MESSAGES:]:
            st.caption(f":material/chat_bubble: {plain(shortened(message, 200))}")


def _lane(lane: Lane, tokens: int) -> str:
    mark = ":primary[:material/edit_note:]" if lane.working else ":green[:material/check:]"
    doing = shortened(lane.task, 70) + (f" · {tokens:,} tokens" if lane.working and tokens else "")
    names = [f":gray-badge[{plain(PurePosixPath(path).name)}]" for path in lane.paths[-_FILES:]]
    files = "  \n" + " ".join(names) if names else ""
    return f"{mark} **{plain(lane.role)}** &nbsp;:gray[{plain(doing)}]{files}"
