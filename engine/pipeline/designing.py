"""The design phase: from a brief to a blueprint."""

from ..core.wording import KIND_NAMES
from ..store import blobs, runs
from .work import Work


def design(work: Work, _: str) -> str:
    """Gives the hash of the blueprint."""
    from ..agents import triage
    from ..agents.designer import design_app
    from ..agents.planner import make_plan
    from ..stacks.plan import Plan
    from ..stacks.webapp.blueprint import Blueprint

    brief = work.run.brief
    kind, other_stack = brief.kind, ""
    blueprint: Blueprint | Plan
    with work.crew() as crew:
        if kind is None or brief.inferred:
            chosen = triage.infer_kind(brief, crew.model, work.notify)
            kind, other_stack = chosen.kind, chosen.other_stack
            inferred = brief.model_copy(update={"kind": kind, "inferred": True})
            runs.set_brief(work.database, work.run, inferred)
            work.notify("kind", f"Kind: {KIND_NAMES[kind]}", kind=kind)
        elif crew.model.profile.grammar:
            # A strong model's plan names it unasked.
            other_stack = triage.other_stack_in(brief.text, kind)
        if other_stack:
            work.notify("notice", triage.stack_warning(other_stack, kind))
        if kind == "webapp":
            blueprint = design_app(brief, crew)
        else:
            blueprint = make_plan(brief, kind, crew.model, work.notify)
    undelivered = triage.with_stack_named(blueprint.undelivered, other_stack, kind)
    blueprint = blueprint.model_copy(update={"undelivered": undelivered})
    return blobs.put(work.database, blueprint.model_dump_json().encode())
