"""Keeps words from users and models as text where Streamlit would read them as Markdown."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji and icon codes are found after escapes are read, so an invisible joiner breaks them up.
_SHORTCODE = re.compile(r":(?=[\w/+-]+:)")


def plain(text: str) -> str:
    joined = _SHORTCODE.sub(":\u2060", " ".join(text.split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
