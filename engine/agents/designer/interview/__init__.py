"""A small model designs an app by answering narrow questions, each under a grammar.

On two cores it reads about 45 tokens a second and writes about 14, so every question is short,
and what plain code can tell is not asked.
"""

from collections.abc import Sequence

from ....core.events import Notify
from ....llm import Model
from ....stacks.webapp.blueprint import Blueprint
from ...skimming import READABLE, read_start
from ...wording import line, plural, stem, words
from ..draft import Draft, DraftEntity
from ..mend import mend
from . import grammars
from .access import ask_sign_in, with_access
from .examples import with_examples
from .looks import colours_wished, currency_in, without_colour_wishes
from .questions import Questions
from .tables import ask_tables
from .wishes import ask_wishes, passes_a_limit


def design_by_interview(description: str, model: Model, notify: Notify) -> Blueprint:
    start, unread = read_start(description, notify)
    questions = Questions(model, line(without_colour_wishes(start), READABLE))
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
