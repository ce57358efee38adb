"""The kinds of change that a wish's words allow for, among which a small model then chooses.

Offered them all, it takes most wishes for a renaming.
"""

import re
from typing import Literal

from ...stacks.webapp.blueprint import Blueprint
from ..designer.colours import colours_in
from ..wording import stems

Reading = Literal[
    "add a field",
    "add a table",
    "add an option",
    "add a board or a calendar",
    "rename something",
    "remove something",
    "change the app's colour",
    "change the app's title",
]

QUOTED = re.compile(r"""(?<!\w)["“'‘]([^"“”‘]{1,60}?)["”'’](?!\w)""")
_REMOVING = re.compile(
    r"^(please )?(remove|delete|drop)\b|\b(get rid|no longer|(not|\w+n['’]t) (need|want))\b"
    r"|\b(you|to) (remove|delete|drop) the\b|\bbe (removed|deleted|dropped)\b"
)
_RENAMING = re.compile(
    r"\brenam|^(please )?(call|name|label|replace)\b|\b(be|is) (called|named|labell?ed)\b"
    r"|\bshould (say|read)\b|\b(change|set the title)\b.*\bto\b(?! (an?|be)\b)"
)
_ADDING = re.compile(r"\b(add|needs?|want|have|give|include|store|record|track|new)\b")
# These are parts of a page, which no field or table would be.
_OF_A_PAGE = stems("button page chart graph map filter search menu dashboard banner footer")
_MARKING = stems("show highlight mark")
_OF_THE_APP = stems("app application site website title it")


def readings_of(wish: str, app: Blueprint) -> list[Reading]:
    text = QUOTED.sub("", wish).lower()
    said = stems(text)
    if _REMOVING.search(text):
        return ["remove something"]
    # "Show late issues in red" is about some rows, and not the app's colour.
    is_of_rows = said & _MARKING or any(stems(entity.name) <= said for entity in app.entities)
    found: list[Reading] = []
    if colours_in(text) and not is_of_rows:
        found.append("change the app's colour")
    if _RENAMING.search(text):
        found += ["change the app's title"] if said & _OF_THE_APP else []
        return [*found, "rename something"]
    if said & {"board", "kanban", "calendar"}:
        found.append("add a board or a calendar")
    if _ADDING.search(text) and not said & _OF_A_PAGE:
        found += _additions(said, app)
    return found


def _additions(said: set[str], app: Blueprint) -> list[Reading]:
    if said & {"field", "column"}:
        return ["add a field"]
    choices = (field for entity in app.entities for field in entity.fields if field.choices)
    names_a_list = said & {"option", "choice"} or any(stems(f.name) <= said for f in choices)
    if names_a_list:
        return ["add an option", "add a field"]
    return ["add a field", "add a table"]
