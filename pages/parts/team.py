"""The roles at work on a web app, and what they say to each other."""

import streamlit as st

from engine.core.progress import Progress
from pages.parts.text import plain, shortened

_MESSAGES = 4


def show(progress: Progress) -> None:
    if not progress.team:
        return
    with st.container(border=True, width=760, gap="xsmall"):
        st.markdown("**The team** :gray[and what each took up last]")
        for role, doing in progress.team.items():
            name, work = st.columns([1, 4])
            name.markdown(plain(role))
            work.markdown(f":gray[{plain(shortened(doing, 110))}]")
        for message in progress.messages[-_MESSAGES:]:
            st.caption(f":material/chat_bubble: {plain(shortened(message, 240))}")
