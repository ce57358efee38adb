"""Has a capable model fit a plan to the requirements that its user wrote in the review."""

from collections.abc import Sequence

from ...core.brief import Brief
from ...core.events import Notify
from ...llm import Model
from ...stacks.plan import Plan
from ..background import for_design
from ..forms import Loose, Text, ask_until_usable
from ..prompts import prompt
from ..replies import read_json
from .draft import FORMS, DraftFile
from .mend import mended


class _Tie(Loose):
    id: Text
    met_by: tuple[Text, ...] = ()
    fixed: bool = False


class _Extension(Loose):
    requirements: tuple[_Tie, ...]
    files: tuple[DraftFile, ...] = ()
    packages: tuple[Text, ...] = ()


def extended(plan: Plan, asked: Sequence[str], brief: Brief, model: Model, notify: Notify) -> Plan:
    """`asked` are those requirements' ids. Raises `ReplyError` when there is no usable answer."""
    return ask_until_usable(
        for_design(model, plan.kind),
        notify,
        system=prompt("review_plan", plan=plan, asked=asked),
        description=brief.text,
        form=_Extension,
        read=lambda reply: _joined(plan, asked, read_json(reply, _Extension), brief),
        what="addition to the plan",
        purpose="Fitting the plan to your requirements",
    )


def _joined(plan: Plan, asked: Sequence[str], more: _Extension, brief: Brief) -> Plan:
    ties = {tie.id: tie for tie in more.requirements if tie.id in asked}
    needs = [need for need in plan.requirements if need.id in ties]
    if not needs:
        return plan
    files = {file.path: file.model_dump() for file in plan.files}
    files |= {file.path: file.model_dump() for file in more.files}
    draft = FORMS[plan.kind].model_validate(
        {
            **plan.model_dump(),
            "files": list(files.values()),
            "packages": [*plan.packages, *more.packages],
            "requirements": [{**ties[need.id].model_dump(), "text": need.text} for need in needs],
        }
    )
    # It goes through the checks of a first plan, but that numbers the requirements anew.
    made, _ = mended(draft, brief.model_copy(update={"requirements": ()}), plan.kind)
    tied = {
        need.id: need.model_copy(update={"met_by": new.met_by, "fixed": new.fixed})
        for need, new in zip(needs, made.requirements, strict=True)
    }
    requirements = tuple(tied.get(need.id, need) for need in plan.requirements)
    changes = {"files": made.files, "packages": made.packages, "requirements": requirements}
    return plan.model_copy(update=changes)
