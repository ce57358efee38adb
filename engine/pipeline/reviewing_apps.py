"""Has a capable model fit a web app's design to its review, and holds it to what the user chose."""

from ..agents import changing
from ..agents.prompts import prompt
from ..agents.tasks import Crew
from ..core.brief import Brief
from ..stacks.rows import Reviewed, Row, Rows
from ..stacks.webapp import outline
from ..stacks.webapp.blueprint import Blueprint, Requirement
from ..stacks.webapp.blueprint.coherence import has_part


def revised_for(
    app: Blueprint, result: Reviewed[object], before: Rows, rows: Rows, brief: Brief, crew: Crew
) -> Blueprint:
    """`app` is the design with the edits, which turned the rows `before` into `rows`."""
    needs = [need for need in app.requirements if need.id in result.asked]
    request = prompt("review_app", needs=needs, stale=result.stale)
    revised = changing.revise(changing.Asked(brief, request), app, crew).blueprint
    held = outline.applied(revised, _with_edits(outline.rows_of(revised), before, rows))
    # The model may add to what the user approved, but not take from it.
    kept = {row.key for row in outline.rows_of(held.design)}
    approved = (row.key for row in outline.rows_of(app) if row.sort != "need")
    if held.remarks.problems or not kept.issuperset(approved):
        crew.notify("notice", "The model's additions went against your edits, and are left out.")
        return app
    return _with_requirements_of(app, held.design)


def _with_edits(revised: Rows, before: Rows, rows: Rows) -> Rows:
    old = {row.key: dict(row) for row in before}
    edits = {
        row.key: {name: value for name, value in row if value != old[row.key][name]}
        for row in rows
        if row.key in old and row.sort != "need"
    }

    def again(row: Row) -> Row:
        changes = edits.get(row.key, {})
        # A requirement that the user wrote may need one more choice.
        if set(row.choices).issuperset(changes.get("choices", ())):
            changes = {name: value for name, value in changes.items() if name != "choices"}
        return row.model_copy(update=changes)

    return tuple(map(again, revised))


def _with_requirements_of(approved: Blueprint, app: Blueprint) -> Blueprint:
    """In the user's words. Parts written by hand do not count: a first build makes none."""
    found = {need.id: need for need in app.requirements}

    def is_met(need: Requirement) -> bool:
        return all(has_part(app, part) and not part.startswith("edits:") for part in need.met_by)

    def held(need: Requirement) -> Requirement:
        candidates = (found.get(need.id, need), need, Requirement(id=need.id, text=need.text))
        tied = next(filter(is_met, candidates))
        return tied.model_copy(update={"text": need.text, "quote": need.quote})

    own = {need.id for need in approved.requirements}
    more = (need for need in app.requirements if need.id not in own and is_met(need))
    needs = [*map(held, approved.requirements), *more][:200]
    return Blueprint.model_validate({**dict(app), "requirements": needs})
