"""Turns a brief into the plan of a Python project or a site."""

from typing import Literal

from ...core.brief import Brief
from ...core.events import Notify
from ...llm import Model
from ...stacks.plan import Plan
from ..background import asked_in, background_of, for_design, widened
from ..forms import ask_until_usable
from ..prompts import prompt
from ..replies import read_json
from .draft import FORMS
from .mend import mended
from .small import draft_by_example


def make_plan(brief: Brief, kind: Literal["python", "site"], model: Model, notify: Notify) -> Plan:
    """Raises `ReplyError` when the model gives no plan. There is no stock one to fall back on."""
    model = for_design(model, kind)
    documents = background_of(model).documents
    if model.profile.grammar:
        read = widened(brief, model)
        plan, mends = mended(draft_by_example(read, kind, model, notify), brief, kind, documents)
        if read != brief:
            plan = plan.model_copy(update={"undelivered": asked_in(brief, plan.undelivered)})
    else:
        plan, mends = ask_until_usable(
            model,
            notify,
            system=prompt("planner", kind=kind),
            description=brief.text,
            form=FORMS[kind],
            read=lambda reply: mended(read_json(reply, FORMS[kind]), brief, kind, documents),
            what="plan",
            purpose="Planning the files",
        )
    for mend in mends:
        notify("mend", mend)
    return plan
