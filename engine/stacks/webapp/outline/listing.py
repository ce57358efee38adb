"""The rows of a blueprint, and the rows that a user adds to them."""

import re
from collections.abc import Collection, Mapping
from itertools import chain, count

import inflection

from ....core.errors import InputError
from ... import rows as flat
from ...rows import Row, Rows, Sort, find, key_of, new_need, of_sort
from ..blueprint import CREATOR, USER, Blueprint, Entity, Field, Page
from ..names import snake

TYPE_NAMES = {
    "text": "Short text",
    "long_text": "Long text",
    "markdown": "Formatted text",
    "integer": "Whole number",
    "number": "Number",
    "money": "Money",
    "boolean": "Yes or no",
    "date": "Date",
    "datetime": "Date and time",
    "email": "Email address",
    "url": "Web address",
    "phone": "Phone number",
    "choice": "One of a list",
    "image": "Picture",
    "file": "File",
    "reference": "Link to one",
    "references": "Link to several",
}
VIEW_NAMES = {
    "table": "List",
    "cards": "Cards",
    "board": "Board",
    "calendar": "Calendar",
    "feed": "Feed",
}
LONGEST_NAME = 60
# A field with one of these ids would take the place of what the frame keeps for every row.
_KEPT_IDS = (USER, CREATOR, "created_at")
_BLOCK_WORDS = {
    "hero": "a welcome",
    "text": "some text",
    "features": "highlights",
    "search": "a search box",
    "form": "a form",
    "figure": "figures",
    "chart": "charts",
}


def rows_of(app: Blueprint) -> Rows:
    return (
        Row(sort="title", name=app.title),
        Row(sort="colour", name=app.theme.primary),
        *(Row(sort="need", id=n.id, name=n.text, about=n.quote) for n in app.requirements),
        *(Row(sort="table", id=e.id, name=e.name, plural=e.plural, about=e.description)
          for e in app.entities),
        *(_field_row(entity, field) for entity in app.entities for field in entity.fields),
        *(Row(sort="page", id=p.id, name=p.title, about=_about(app, p)) for p in app.pages),
        *(Row(sort="feature", id=a.id, name=a.name, about=a.description) for a in app.actions),
        *(Row(sort="feature", id=r.id, name=rule_name(r.id), about=r.description)
          for r in app.rules),
    )  # fmt: skip


def rule_name(rule_id: str) -> str:
    return rule_id.replace("_", " ").capitalize()


def added(rows: Rows, sort: Sort, name: str, table: str = "", view: str = "") -> Rows:
    """A field needs its `table`. A page needs the `table` that it shows, and the `view`."""
    if sort == "need":
        return (*rows, new_need(rows, name))
    if sort == "table":
        id_ = _free_id(name, "table", {row.id for row in of_sort(rows, sort)})
        return (
            *rows,
            Row(sort=sort, id=id_, name=name, plural=_plural(name), new=True),
            Row(sort="field", id="name", table=id_, name="Name", type="text", required=True,
                new=True),
        )  # fmt: skip
    if sort not in ("field", "page"):
        raise InputError(f"A {sort} cannot be added to this plan. Add a requirement that needs it.")
    owner = find(rows, key_of("table", table))
    if sort == "field":
        id_ = _free_id(name, "field", {row.id for row in of_sort(rows, sort, table)})
        return (*rows, Row(sort=sort, id=id_, table=table, name=name, type="text", new=True))
    if view not in VIEW_NAMES:
        raise InputError(f"A page shows a table as one of these: {', '.join(VIEW_NAMES)}.")
    word = VIEW_NAMES[view].lower()
    title = name or f"{owner.name[:50]} {word}".strip()
    id_ = _free_id(f"{owner.name[:25]} {word}", "page", {row.id for row in of_sort(rows, sort)})
    return (*rows, Row(sort=sort, id=id_, table=table, name=title, type=view, new=True))


def edited(rows: Rows, key: str, changes: Mapping[str, object]) -> Rows:
    """A table's plural follows its name, unless it had been irregular."""
    old, name = find(rows, key), changes.get("name")
    if old.sort == "table" and isinstance(name, str) and old.plural == _plural(old.name):
        changes = {"plural": _plural(flat.tidy(name)), **changes}
    return flat.edited(rows, key, changes)


def _plural(name: str) -> str:
    """By the rules of English. A name in another script stays as it is."""
    return inflection.pluralize(name) if re.search(r"[A-Za-z]$", name) else name


def _free_id(name: str, fallback: str, taken: Collection[str]) -> str:
    start = snake(name, fallback)[:50].rstrip("_")
    ids = chain([start], (f"{start}_{number}" for number in count(2)))
    return next(id_ for id_ in ids if id_ not in taken and id_ not in _KEPT_IDS)


def _field_row(entity: Entity, field: Field) -> Row:
    about = "Worked out from other fields" if field.formula else "Hidden from everyone"
    return Row(
        sort="field",
        id=field.id,
        table=entity.id,
        name=field.name,
        type=field.type,
        required=field.required,
        choices=field.choices,
        target=field.target or "",
        fixed=not field.written,
        about="" if field.written else about,
    )


def _about(app: Blueprint, page: Page) -> str:
    if page.custom:
        return page.custom
    parts = (
        _BLOCK_WORDS.get(block.type) or app.by_id[str(block.entity)].plural.lower()
        for block in page.blocks
    )
    *others, last = dict.fromkeys(parts)
    return f"Shows {', '.join(others)}{' and ' if others else ''}{last}."
