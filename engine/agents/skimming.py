"""How much of a description a small model reads."""

import re
from itertools import accumulate

from ..core.brief import Brief
from ..core.events import Notify
from ..llm import Profile

# In characters of English. The description is read twice, which at this length takes 20 s.
READABLE = 2000
# Other scripts can take a token for every byte, where English takes one for four letters.
_WEIGHT_OF_A_BYTE = 3


def brief_for(brief: Brief, profile: Profile) -> str:
    return readable_start(brief.text) if profile.grammar else brief.text


def read_start(description: str, notify: Notify) -> tuple[str, tuple[str, ...]]:
    """The start and, if there is more, a sentence for the list of what is not delivered."""
    start, whole = readable_start(description), description.strip()
    if start == whole:
        return start, ()
    unread = (
        f"The built-in model read only the first {len(start):,} of the description's "
        f"{len(whole):,} characters, so what the rest asks for is not designed. "
        "A hosted model reads it all."
    )
    notify("notice", unread)
    return start, (unread,)


def readable_start(description: str, limit: int = READABLE) -> str:
    """As much as can be read in good time, to the end of a sentence if there is one near."""
    text = description.strip()
    weights = (
        1 if char.isascii() else _WEIGHT_OF_A_BYTE * len(char.encode(errors="replace"))
        for char in text[:limit]
    )
    length = sum(total <= limit for total in accumulate(weights))
    if length == len(text):
        return text
    ends = [found.end() for found in re.finditer(r"[.!?。\n]", text[:length])]
    return text[: ends[-1] if ends and ends[-1] > length // 2 else length]
