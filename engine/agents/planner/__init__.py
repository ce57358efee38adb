"""Turns a brief into the plan of a Python project or a site."""

from typing import Literal

from ...core.brief import Brief
from ...core.events import Notify
from ...llm import Model
from ...stacks.plan import Plan
from ..forms import ask_until_usable
from ..prompts import prompt
from ..replies import read_json
from .draft import FORMS
from .mend import mended
from .small import draft_by_example


def make_plan(brief: Brief, kind: Literal["python", "site"], model: Model, notify: Notify) -> Plan:
    """Raises `ReplyError` when the model gives no plan. There is no stock one to fall back on."""
    if model.profile.grammar:
        plan, mends = mended(draft_by_example(brief, kind, model, notify), brief, kind)
    else:
        plan, mends = ask_until_usable(
            model,
            notify,
            system=prompt("planner", kind=kind),
            description=brief.text,
            form=FORMS[kind],
            read=lambda reply: mended(read_json(reply, FORMS[kind]), brief, kind),
            what="plan",
            purpose="Planning the files",
        )
    for mend in mends:
        notify("mend", mend)
    return plan
