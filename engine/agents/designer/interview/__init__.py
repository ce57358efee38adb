"""A small model designs an app by answering narrow questions, each under a grammar.

On two cores it reads about 45 tokens a second and writes about 14, so every question is short,
and what plain code can tell is not asked.
"""

from ....core.events import Notify
from ....llm import Model
from ....stacks.webapp.blueprint import Blueprint
from ...skimming import READABLE, read_start
from ...wording import line, words
from ..draft import Draft
from ..growing import changed
from ..mend import mend
from . import grammars
from .access import ask_audience, ask_sign_in, with_access
from .examples import with_examples
from .inferences import inferred
from .limits import passes_a_limit
from .looks import colours_wished, currency_in, without_colour_wishes
from .pages import with_pages
from .questions import Questions
from .screen import ask_screen, shown_by, with_lead
from .tables import ask_tables
from .ties import with_ties
from .wishes import ask_wishes, with_wishes_settled


def design_by_interview(description: str, model: Model, notify: Notify) -> Blueprint:
    start, unread = read_start(description, notify)
    questions = Questions(model, line(without_colour_wishes(start), READABLE))
    answer, tables = ask_tables(questions, notify)
    requirements, undelivered = ask_wishes(questions, description, answer, tables)
    title, _, tagline = questions.ask("title", grammars.TITLE, "Naming the app").partition("\n")
    primary, background = colours_wished(description)
    draft = Draft(
        title=_unless_stuck(title.removeprefix("Name: ")),
        summary=_unless_stuck(tagline.removeprefix("Tagline: ")),
        sign_in=ask_sign_in(questions, description),
        currency=currency_in(description),
        primary_colour=primary,
        background_colour=background,
        entities=tables,
        requirements=requirements,
        undelivered=(*unread, *undelivered),
    )
    app = with_examples(mend(draft, description, notify), questions)
    screen = ask_screen(questions, app)
    audience = ask_audience(app, questions, on_show=screen.view in ("cards", "feed"))
    app, lead = with_lead(with_access(app, audience), screen, questions, notify)
    app = inferred(app, audience)
    app = changed(app, summary=_summary(app))
    app = with_pages(app, audience, app.by_id.get(lead or ""), shown_by(screen, app))
    return with_ties(with_wishes_settled(app, description, app.by_id.get(lead or "")))


def _unless_stuck(text: str) -> str:
    """Nothing, if the model got stuck repeating itself."""
    said = words(text)
    return text.rstrip(",-&/") if len(set(said)) >= 0.7 * len(said) else ""


def _summary(app: Blueprint) -> str:
    """The home page must not promise what is not built."""
    if app.summary and not passes_a_limit(app.summary, app):
        return app.summary
    *others, last = [entity.plural.lower() for entity in app.entities][:3]
    return f"Keep track of {', '.join(others)}{' and ' if others else ''}{last}."
