"""The design phase: from a brief to a blueprint, perhaps by way of questions and a review.

The phase is repeated after each answer. So each of its steps sees the brief as it was when that
step first ran, which is what lets the step's replies be replayed.
"""

import json
from typing import TYPE_CHECKING

from ..core.brief import Brief, Kind
from ..core.records import Question
from ..core.wording import KIND_NAMES
from ..stacks.webapp.choice import Stack, Wish, settled, unmet
from ..store import blobs, runs
from ..store.reviews import DESIGN_KEY
from .attaching import fitted_to_tables
from .work import Work

if TYPE_CHECKING:
    from ..agents.tasks import Crew
    from .reviewing import Design

LONGEST_ANSWER = 600
_QUESTIONS_KEY = "clarify:questions"


def design(work: Work, _: str) -> str:
    """Gives the hash of the blueprint."""
    from . import reviewing

    with work.crew() as crew:
        if not work.run.brief.review:
            blueprint = _designed(work, crew)[1]
        else:
            # Kept whole, so that the edits never meet another plan, even under another model.
            if work.ledger.recall(DESIGN_KEY) is None:
                brief, first = _designed(work, crew)
                work.ledger.keep(DESIGN_KEY, reviewing.packed(brief, first))
            blueprint = reviewing.reviewed(work, crew)
    return blobs.put(work.database, blueprint.model_dump_json().encode())


def _designed(work: Work, crew: "Crew") -> tuple[Brief, "Design"]:
    from ..agents import triage
    from ..agents.clarifying import for_a_small_model
    from ..agents.designer import design_app
    from ..agents.planner import make_plan

    brief, small = work.run.brief, crew.model.profile.grammar
    if brief.clarify:
        brief = brief.model_copy(update={"answers": ()})
    kind, other_stack = brief.kind, ""
    if kind is None or brief.inferred:
        chosen = triage.infer_kind(brief, crew.model, work.notify)
        kind, other_stack = chosen.kind, chosen.other_stack
        brief = brief.model_copy(update={"kind": kind, "inferred": True})
        runs.set_brief(work.database, work.run, brief)
        work.notify("kind", f"Kind: {KIND_NAMES[kind]}", kind=kind)
    elif small:
        # A strong model's plan names it unasked.
        other_stack = triage.other_stack_in(brief.text, kind)
    if brief.clarify:
        brief = brief.model_copy(update={"answers": _answers(work, brief, kind, crew)})
        runs.set_brief(work.database, work.run, brief)
    built = triage.BUILT_WITH[kind]
    if kind == "webapp":
        stack = _stack(work, brief, crew)
        brief, built = brief.model_copy(update=dict(stack)), f"a web app in {stack}"
        if not (small or brief.review):  # One needs the cores, and the other stops for a person.
            work.begin_install(stack)
    if other_stack:
        work.notify("notice", triage.stack_warning(other_stack, built))
    read = for_a_small_model(brief) if small else brief
    blueprint: Design
    if kind == "webapp":
        blueprint = fitted_to_tables(work, design_app(read, crew))
    else:
        for attached in (attached for attached in brief.attachments if attached.source):
            work.notify("notice", f"{attached.name}: {attached.source}")
        blueprint = make_plan(read, kind, crew.model, work.notify)
    undelivered = triage.with_stack_named(blueprint.undelivered, other_stack, built)
    return brief, blueprint.model_copy(update={"undelivered": undelivered})


def _stack(work: Work, brief: Brief, crew: "Crew") -> Stack:
    from ..agents.stacking import named_in

    named = named_in(brief, crew.model, work.notify)
    stack = settled(Wish(backend=brief.backend, database=brief.database), named)
    if left := unmet(named, stack):
        work.notify("notice", f"The description names {left}, but this is built in {stack}.")
    elif stack != Stack():
        work.notify("notice", f"Built in {stack}.")
    return stack


def _answers(work: Work, brief: Brief, kind: Kind, crew: "Crew") -> tuple[tuple[str, str], ...]:
    """The user's answer is a list with a text for each question. An empty one skips it."""
    from ..agents.clarifying import questions_for
    from ..agents.wording import line

    if (kept := work.ledger.recall(_QUESTIONS_KEY)) is None:
        found = questions_for(brief, kind, crew.model, work.notify)
        work.ledger.keep(_QUESTIONS_KEY, kept := json.dumps([q.model_dump() for q in found]))
    if not (queries := json.loads(kept)):
        work.notify("notice", "There is nothing to ask about this description.")
        return ()
    text = "It has a few questions before it starts."
    given = work.ask(Question(sort="clarify", key="clarify", text=text, data={"queries": queries}))
    return tuple(
        (query["text"], said)
        for query, answer in zip(queries, given if isinstance(given, list) else (), strict=False)
        if isinstance(answer, str) and (said := line(answer, LONGEST_ANSWER))
    )
