"""A small model designs an app by answering narrow questions, each under a grammar.

Every token costs tens of milliseconds, so each question is short, and what plain code can tell is
not asked. Their order spares the model from reading anything twice.
"""

from concurrent.futures import ThreadPoolExecutor

from ....core.events import Notify
from ....core.logs import same_run
from ....llm import Model
from ....stacks.webapp.blueprint import Blueprint
from ...skimming import READABLE, read_start
from ...wording import NAME_LENGTH, line, words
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
from .tables import ask_tables, completed
from .ties import with_ties
from .wishes import ask_features, sorted_wishes, with_wishes_settled

_UNNAMED = "Unnamed"


def design_by_interview(description: str, model: Model, notify: Notify) -> Blueprint:
    start, unread = read_start(description, notify)
    questions = Questions(model, line(without_colour_wishes(start), READABLE))
    answer, tables = ask_tables(questions, notify)
    features = ask_features(questions, answer)
    tables = completed(tables, questions, answer, notify)
    requirements, undelivered = sorted_wishes(features, description, tables)
    primary, background = colours_wished(description)
    draft = Draft(
        title=_UNNAMED,
        sign_in=ask_sign_in(questions, description),
        currency=currency_in(description),
        primary_colour=primary,
        background_colour=background,
        entities=tuple(tables),
        requirements=requirements,
        undelivered=(*unread, *undelivered),
    )
    app = _named_and_filled(mend(draft, description, notify), questions, notify)
    screen = ask_screen(questions, app)
    audience = ask_audience(app, questions, on_show=screen.view in ("cards", "feed"))
    app, lead = with_lead(with_access(app, audience), screen, questions, notify)
    app = inferred(app, audience)
    app = changed(app, summary=_summary(app))
    app = with_pages(app, audience, app.by_id.get(lead or ""), shown_by(screen, app))
    return with_ties(with_wishes_settled(app, description, app.by_id.get(lead or "")))


def _named_and_filled(app: Blueprint, questions: Questions, notify: Notify) -> Blueprint:
    """No answer here depends on another, so all are asked for at once."""
    with ThreadPoolExecutor(len(app.entities) + 1, "question", same_run()) as pool:
        naming = pool.submit(questions.ask, "title", grammars.TITLE, "Naming the app")
        app = with_examples(app, questions, pool)
    name, _, tagline = naming.result().partition("\n")
    if not (title := line(_unless_stuck(name.removeprefix("Name: ")), NAME_LENGTH)):
        title = app.entities[0].plural
        notify("mend", f"The app had no title, so it is called {title}.")
    return changed(app, title=title, summary=line(_unless_stuck(tagline.removeprefix("Tagline: "))))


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
