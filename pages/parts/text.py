"""Keeps words from users and models as text where Streamlit would read them as Markdown."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji and icon codes are found after escapes are read, so an invisible joiner breaks them up.
_SHORTCODE = re.compile(r":(?=[\w/+-]+:)")
# So are e-mail and web addresses. People copy those, so an empty element parts them instead.
_WITHIN_ADDRESS = re.compile(r"(?<=[\w.+-])(?=@[\w-]+\.)|(?<=[ps])(?=://)|(?<=www)(?=\.)", re.I)


def plain(text: str) -> str:
    parts = _WITHIN_ADDRESS.split(" ".join(text.split()))
    joined = (_SHORTCODE.sub(":\u2060", part) for part in parts)
    return ":small[]".join(_PUNCTUATION.sub(r"\\\g<0>", part) for part in joined)


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    # At the end of a word, unless that would cost much, as in a script with no spaces.
    end = line.rfind(" ", length * 3 // 4, length)
    return line[: end if end > 0 else length - 1].rstrip(" .,;:") + "…"
