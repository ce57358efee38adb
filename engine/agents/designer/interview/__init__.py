"""A small model designs an app by answering narrow questions, each under a grammar.

On two cores it reads about 45 tokens a second and writes about 14, so every question is short,
and what plain code can tell is not asked.
"""

import re
from collections.abc import Sequence
from itertools import accumulate

from ....core.events import Notify
from ....llm import Model
from ....stacks.webapp.blueprint import Blueprint
from ..draft import Draft, DraftEntity
from ..mend import mend
from ..wording import line, plural, stem, words
from . import grammars
from .access import ask_sign_in, with_access
from .examples import with_examples
from .looks import colours_wished, currency_in, without_colour_wishes
from .questions import Questions
from .tables import ask_tables
from .wishes import ask_wishes, passes_a_limit

# In characters of English. The description is read twice, which at this length takes 20 s.
_READABLE = 2000
# Other scripts can take a token for every byte, where English takes one for four letters.
_WEIGHT_OF_A_BYTE = 3


def design_by_interview(description: str, model: Model, notify: Notify) -> Blueprint:
    start = _readable_start(description)
    unread = []
    if len(start) < len(description.strip()):
        unread.append(
            f"The built-in model read only the first {len(start):,} of the description's "
            f"{len(description.strip()):,} characters, so what the rest asks for is not designed. "
            "A hosted model reads it all."
        )
        notify("notice", unread[0])
    questions = Questions(model, line(without_colour_wishes(start), _READABLE))
    answer, tables = ask_tables(questions, notify)
    requirements, undelivered = ask_wishes(questions, description, answer, tables)
    title, _, tagline = questions.ask("title", grammars.TITLE, "Naming the app").partition("\n")
    primary, background = colours_wished(description)
    draft = Draft(
        title=_unless_stuck(title.removeprefix("Name: ")),
        summary=_summary(_unless_stuck(tagline.removeprefix("Tagline: ")), tables),
        sign_in=ask_sign_in(questions, description),
        currency=currency_in(description),
        primary_colour=primary,
        background_colour=background,
        entities=tables,
        requirements=requirements,
        undelivered=(*unread, *undelivered),
    )
    return with_access(with_examples(mend(draft, description, notify), questions), questions)


def _unless_stuck(text: str) -> str:
    """Nothing, if the model got stuck repeating itself."""
    said = words(text)
    return text.rstrip(",-&/") if len(set(said)) >= 0.7 * len(said) else ""


def _summary(tagline: str, tables: Sequence[DraftEntity]) -> str:
    """The home page must not promise what is not built."""
    if tagline and not passes_a_limit(tagline):
        return tagline
    *others, last = [plural(t.name).lower() for t in tables if stem(t.name) != "user"][:3]
    return f"Keep track of {', '.join(others)}{' and ' if others else ''}{last}."


def _readable_start(description: str) -> str:
    """As much as can be read in good time, to the end of a sentence if there is one near."""
    text = description.strip()
    weights = (
        1 if char.isascii() else _WEIGHT_OF_A_BYTE * len(char.encode(errors="replace"))
        for char in text[:_READABLE]
    )
    length = sum(total <= _READABLE for total in accumulate(weights))
    if length == len(text):
        return text
    ends = [found.end() for found in re.finditer(r"[.!?。\n]", text[:length])]
    return text[: ends[-1] if ends and ends[-1] > length // 2 else length]
