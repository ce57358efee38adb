"""Finds the edits that cannot work, and says of each what to do instead."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...rows import WHOLE, Row, Rows, need_problems, of_sort, text_problem
from ..blueprint import MAX_CHOICES, MAX_ENTITIES, MAX_FIELDS, USER, Blueprint
from ..blueprint.data import LINKS
from .listing import LONGEST_NAME, TYPE_NAMES

_MAX_PAGES = 40


def problems_in(app: Blueprint, rows: Rows, before: Mapping[str, Row]) -> dict[str, str]:
    tables = [row for row in of_sort(rows, "table") if not row.removed]
    ids = {table.id for table in tables}
    fields = [row for row in of_sort(rows, "field") if row.table in ids and not row.removed]
    removed = {row.id for row in of_sort(rows, "table")} - ids
    # A link goes with its table, so it neither has a problem nor holds on to its name.
    lasting = [row for row in fields if not (row.type in LINKS and row.target in removed)]
    pages = [row for row in of_sort(rows, "page") if not row.removed]
    judge = _Judge(app, tables, lasting)
    found = {
        row.key: judge.problem(row)
        for row in (*of_sort(rows, "title"), *of_sort(rows, "colour"), *tables, *lasting, *pages)
        if row != before.get(row.key)
    }
    limits = [(tables, MAX_ENTITIES, "An app", "tables"), (pages, _MAX_PAGES, "An app", "pages")]
    for table in tables:
        own = of_sort(fields, "field", table.id)
        limits.append((own, MAX_FIELDS, "A table", "fields"))
        if all(row.fixed for row in own):
            found[table.key] = "A table needs a field that people fill in. Add one, or remove it."
    for listed, most, holder, what in limits:
        for row in listed[most:]:
            found[row.key] = f"{holder} holds at most {most} {what}. Remove one."
    if not tables:
        found[WHOLE] = "An app needs at least one table. Put one back, or add one."
    return {**need_problems(rows, before), **{key: text for key, text in found.items() if text}}


@dataclass(frozen=True)
class _Judge:
    app: Blueprint
    tables: Sequence[Row]
    fields: Sequence[Row]

    def problem(self, row: Row) -> str:
        if row.sort == "colour":
            is_code = re.fullmatch(r"#[0-9a-fA-F]{6}", row.name)
            return "" if is_code else "Pick a colour, or write it like #4f46e5."
        if problem := text_problem(row.name, LONGEST_NAME):
            return problem
        if row.sort == "table":
            if _twice(row.name, [table.name for table in self.tables]):
                return f"Another table is called “{row.name}”. Choose another name."
            if _twice(row.plural, [table.plural for table in self.tables]):
                return f"Another table is called “{row.plural}”. Choose another plural."
            return text_problem(row.plural, LONGEST_NAME, "a plural")
        return self._of_field(row) if row.sort == "field" else ""

    def _of_field(self, row: Row) -> str:
        if _twice(row.name, [other.name for other in self.fields if other.table == row.table]):
            return f"This table has another field called “{row.name}”. Choose another name."
        if row.type not in TYPE_NAMES:
            return "Choose what this field holds."
        if row.type == "choice" and (problem := _of_choices(row.choices)):
            return problem
        if row.type in LINKS and (problem := self._of_link(row)):
            return problem
        entity = self.app.by_id.get(row.table)
        old = entity.field(row.id) if entity else None
        if old and old.transitions and row.type == "choice" and not row.required:
            return "Each entry moves through these choices step by step, so one is required."
        if old and old.set_by is not None and row.required and row.type != "boolean":
            starts = old.default and (row.type != "choice" or old.default in row.choices)
            stepped = old.transitions and row.type == "choice"
            same = (row.type, row.target) == (old.type, old.target or "")
            if not stepped and not (starts and same):
                return "Only some people may fill this in, so it cannot be required of everyone."
        return ""

    def _of_link(self, row: Row) -> str:
        plurals = {table.id: table.plural for table in self.tables}
        if row.target not in plurals and not (row.target == USER and self.app.sign_in):
            return "Choose the table that it links to."
        reached, waiting = set[str](), [row.target] if _binds(row) else []
        while waiting:
            reached.add(table := waiting.pop())
            links = (other for other in self.fields if other.table == table and _binds(other))
            waiting += [link.target for link in links if link.target not in reached]
        if row.table not in reached:
            return ""
        return (
            f"The first of the {plurals[row.table]} could never be added, because it would need "
            "another to be there already. Untick “Required”."
        )


def _binds(row: Row) -> bool:
    return row.type == "reference" and row.required


def _of_choices(choices: Sequence[str]) -> str:
    if not choices:
        return "Write the choices, one on each line."
    if len(choices) > MAX_CHOICES:
        return f"There are {len(choices)} choices, and at most {MAX_CHOICES} fit. Remove some."
    for choice in choices:
        if len(choice) > LONGEST_NAME:
            return f"A choice has at most {LONGEST_NAME} characters. Shorten “{choice[:30]}…”."
        if _twice(choice, choices):
            return f"The choice “{choice}” is there twice. Remove one."
    return ""


def _twice(name: str, names: Sequence[str]) -> bool:
    return [other.casefold() for other in names].count(name.casefold()) > 1
