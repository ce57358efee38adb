"""The plan review: the run waits while its user edits the plan, and then takes the edits in."""

from itertools import count
from typing import TYPE_CHECKING

from pydantic import Field, TypeAdapter

from ..core.brief import Brief
from ..core.errors import ReplyError
from ..core.frozen import Frozen
from ..core.models import Memo
from ..core.records import Question
from ..stacks import plan_rows
from ..stacks.plan import Plan
from ..stacks.rows import Reviewed, Rows, of_sort
from ..stacks.webapp import outline
from ..stacks.webapp.blueprint import Blueprint
from ..store import projects, runs
from ..store.reviews import DESIGN_KEY, EDITS_KEY
from .work import Work

if TYPE_CHECKING:
    from ..agents.tasks import Crew

Design = Blueprint | Plan
LEFT_OUT = "What did the author take out of the plan, and so no longer wants?"
ROWS = TypeAdapter(Rows)
_LONGEST_LIST = 3000


class Designed(Frozen):
    """What a run had when it stopped for the review."""

    brief: Brief
    design: Design = Field(discriminator="kind")

    def rows(self, edits: str | None) -> Rows:
        if edits is not None:
            return ROWS.validate_json(edits)
        if isinstance(self.design, Plan):
            return plan_rows.rows_of(self.design)
        return outline.rows_of(self.design)

    def under(self, rows: Rows) -> Reviewed[Design]:
        if isinstance(self.design, Plan):
            return plan_rows.applied(self.design, rows)
        return outline.applied(self.design, rows)


def packed(brief: Brief, design: Design) -> str:
    return Designed(brief=brief, design=design).model_dump_json()


def designed_in(memo: Memo) -> Designed:
    return Designed.model_validate_json(memo.recall(DESIGN_KEY) or "")


def reviewed(work: Work, crew: "Crew") -> Design:
    """Any answer approves the plan with the edits that are stored, unless one cannot work."""
    first = designed_in(work.ledger)
    project = work.run.project_id
    if projects.latest_revision(work.database, project) is None:
        projects.retitle(work.database, project, first.design.title, first.design.kind)
    rows = first.rows(work.ledger.recall(EDITS_KEY))
    result = first.under(rows)
    for number in count(1):
        work.ask(Question(sort="review", key=f"review:{number}", text="The plan is ready to read."))
        if not result.remarks.problems:
            break
    if rows == first.rows(None):
        return first.design
    brief = _with_decisions(first.brief, rows, result)
    runs.set_brief(work.database, work.run, brief)
    for note in result.remarks.notes:
        work.notify("mend", note)
    design = _fitted(first, rows, result, brief, crew)
    for need in design.requirements:
        if need.id in result.asked and not need.met_by and not need.fixed:
            text = f"Nothing in the plan meets “{need.text}”, so it will be listed as unproven."
            work.notify("notice", text)
    return design


def _fitted(
    first: Designed, rows: Rows, result: Reviewed[Design], brief: Brief, crew: "Crew"
) -> Design:
    from ..agents.designer.interview.ties import with_ties
    from ..agents.planner.extending import extended
    from .reviewing_apps import revised_for

    design = result.design
    if not result.asked and not result.stale:
        return design
    try:
        if crew.model.profile.grammar:
            return design if isinstance(design, Plan) else with_ties(design)
        if isinstance(design, Plan):
            return extended(design, result.asked, brief, crew.model, crew.notify)
        return revised_for(design, result, first.rows(None), rows, brief, crew)
    except ReplyError:
        crew.notify("notice", "The model could not add to the plan, so it is built as you left it.")
        return design


def _with_decisions(brief: Brief, rows: Rows, result: Reviewed[Design]) -> Brief:
    """Every role reads the brief, which must not go on asking for what its author took out."""
    needs = of_sort(rows, "need")
    written = [row.name for row in needs if row.id in result.asked]
    out = [row for row in rows if not row.new and (row.removed or row.key in result.remarks.gone)]
    dropped = {text for row in out if row.sort == "need" for text in (row.name, row.about)}
    listed = "; ".join(
        row.name.rstrip(".")
        if row.sort == "need"
        else f"the {row.sort} {row.id if row.sort == 'file' else row.name}"
        + (f" of {row.table}" if row.sort == "field" else "")
        for row in out
    )
    given = (text for text in brief.requirements if text not in dropped)
    answers = (*brief.answers, (LEFT_OUT, f"{listed[:_LONGEST_LIST]}.")) if out else brief.answers
    requirements = tuple(dict.fromkeys([*given, *written]))
    return brief.model_copy(update={"requirements": requirements, "answers": answers})
