"""Draws the tables and their links in Mermaid."""

import re
from collections.abc import Collection

from ...rows import Row, Rows, of_sort
from ..blueprint import USER
from ..blueprint.data import LINKS
from .listing import LONGEST_NAME, TYPE_NAMES

# Mermaid refuses a text of over 50,000 characters, or 500 links, and far less is unreadable.
_MOST_FIELDS = 12
_MOST_IN_ALL = 240
_ALIKE = str.maketrans('"`<>(){}:;*_~\\|', "”’‹›[][]∶,∗ˍ∼∖¦")
_ACTS_WITH_MORE = re.compile(r"[!#$%&@]|direction|www", re.IGNORECASE)
_JOINER = "\u2060"


def diagram_of(rows: Rows, gone: Collection[str]) -> str:
    """From the rows, so that it also follows an edit that is not complete yet."""
    live = [row for row in rows if not row.removed and row.key not in gone]
    tables = of_sort(live, "table")
    nodes = {table.id: f"t{number}" for number, table in enumerate(tables)}
    most = min(_MOST_FIELDS, _MOST_IN_ALL // max(len(tables), 1))
    lines = ["classDiagram", "direction LR"]
    for table in tables:
        fields = of_sort(live, "field", table.id)
        shown = [f"{_text(row.name)} · {_holds(row)}" for row in fields[:most]]
        shown += [f"and {len(fields) - most} more"] if len(fields) > most else []
        lines += [f'class {nodes[table.id]}["{_text(table.plural)}"] {{', *shown, "}"]
    links = [row for row in of_sort(live, "field") if row.type in LINKS and row.table in nodes]
    if any(row.target == USER for row in links):
        nodes[USER] = "people"
        lines.append('class people["People who sign in"]')
    lines += [
        f"{nodes[row.table]} --> {nodes[row.target]} : {_text(row.name)}"
        for row in links[:_MOST_IN_ALL]
        if row.target in nodes
    ]
    return "\n".join(lines)


def _holds(row: Row) -> str:
    return TYPE_NAMES.get(row.type, "").lower()


def _text(name: str) -> str:
    """Mermaid reads its own syntax, Markdown, HTML and TeX in a label, and shows its own escapes
    as they are typed. So a sign that acts alone gives way to one that common fonts draw much like
    it, and an invisible joiner parts those that act together."""
    alike = name[:LONGEST_NAME].translate(_ALIKE)
    return _JOINER + _ACTS_WITH_MORE.sub(rf"{_JOINER}\g<0>{_JOINER}", alike)
