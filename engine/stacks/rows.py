"""A blueprint of any kind as flat rows, which someone who does not program can edit.

The blueprint itself is never changed: the rows are laid over it each time. A removed row only
carries a mark, so putting it back also brings back whatever went with it.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from pydantic import ValidationError

from ..core.errors import InputError
from ..core.frozen import Frozen

Sort = Literal["title", "colour", "need", "table", "field", "page", "feature", "file", "package"]
Design = TypeVar("Design", covariant=True)

WHOLE = ""
"""The key of a problem that belongs to no one row."""
MAX_NEEDS = 200
MAX_ROWS = 8000
LONGEST_SENTENCE = 600
_LONGEST_TYPED = 5000
_EDITABLE: dict[Sort, set[str]] = {
    "title": {"name"},
    "colour": {"name"},
    "need": {"name", "removed"},
    "table": {"name", "plural", "removed"},
    "field": {"name", "type", "required", "choices", "target", "removed"},
    "page": {"name", "removed"},
    "feature": {"removed"},
    "file": {"name", "removed"},
    "package": {"name", "removed"},
}


class Row(Frozen):
    sort: Sort
    id: str = ""
    """The blueprint's own, or a file's path. It never changes."""
    table: str = ""
    """The id of a field's table, or of the table that an added page shows."""
    name: str = ""
    """The row's main text: a name, a requirement, a colour, or what a file is for."""
    plural: str = ""
    type: str = ""
    """Of a field, or the view of an added page."""
    required: bool = False
    choices: tuple[str, ...] = ()
    target: str = ""
    about: str = ""
    """What a reader should know of it. Not editable."""
    fixed: bool = False
    """A computed or hidden field, which can only be renamed or removed."""
    new: bool = False
    removed: bool = False

    @property
    def key(self) -> str:
        return key_of(self.sort, self.id, self.table if self.sort == "field" else "")


Rows = tuple[Row, ...]


@dataclass
class Remarks:
    """What a set of edits comes to, in words for whoever made them."""

    problems: dict[str, str] = field(default_factory=dict)
    """By a row's key. Nothing is built while there is one."""
    gone: dict[str, str] = field(default_factory=dict)
    """By the key of a row that goes with another: why."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def drop(self, key: str, what: str, why: str) -> None:
        self.gone[key] = f"Left out, because {why}."
        self.note(f"{what} is left out, because {why}.")


@dataclass(frozen=True)
class Reviewed(Generic[Design]):
    design: Design
    """Always valid. It lacks the edits that have a problem."""
    remarks: Remarks
    asked: tuple[str, ...] = ()
    """The ids of the requirements that the user wrote or reworded. Nothing meets them yet."""
    stale: tuple[str, ...] = ()
    """Edits to parts that the description of a custom feature still speaks of."""


def key_of(sort: str, id_: str, table: str = "") -> str:
    return f"{sort}:{table}.{id_}" if table else f"{sort}:{id_}"


def of_sort(rows: Iterable[Row], sort: Sort, table: str | None = None) -> list[Row]:
    return [row for row in rows if row.sort == sort and table in (None, row.table)]


def tidy(text: str) -> str:
    """One line. Refuses what is too long even to be kept and shown with its problem."""
    if len(text) > _LONGEST_TYPED:
        raise InputError(f"That has {len(text):,} characters, which is far too long. Shorten it.")
    printable = (" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
    return " ".join("".join(printable).split())


def find(rows: Iterable[Row], key: str) -> Row:
    if found := next((row for row in rows if row.key == key), None):
        return found
    raise InputError("That part is no longer in the plan. Reload the page.")


def edited(rows: Rows, key: str, changes: Mapping[str, object]) -> Rows:
    old = find(rows, key)
    allowed = _EDITABLE[old.sort] & {"name", "removed"} if old.fixed else _EDITABLE[old.sort]
    if refused := set(changes) - allowed:
        raise InputError(f"The {min(refused)} of this {old.sort} cannot be changed.")
    try:
        new = Row.model_validate({**dict(old), **changes})
    except ValidationError as error:
        raise InputError(f"That is no value for “{error.errors()[0]['loc'][0]}”.") from None
    tidied: dict[str, object] = {
        name: tidy(getattr(new, name)) for name in ("name", "plural") if name in changes
    }
    if "choices" in changes:
        tidy("".join(new.choices))
        tidied["choices"] = tuple(filter(None, map(tidy, new.choices)))
    return tuple(new.model_copy(update=tidied) if row is old else row for row in rows)


def moved(rows: Rows, key: str, step: Literal[-1, 1]) -> Rows:
    """Changes places with its neighbour of the same sort. At an end, nothing happens."""
    row = find(rows, key)
    places = [at for at, other in enumerate(rows) if other.sort == row.sort and not other.removed]
    here = rows.index(row)
    beyond = [at for at in places[::step] if (at - here) * step > 0]
    result = list(rows)
    if beyond:
        result[here], result[beyond[0]] = rows[beyond[0]], row
    return tuple(result)


def new_need(rows: Sequence[Row], text: str) -> Row:
    """A removed requirement keeps its number, since it may be put back."""
    number = max((int(row.id[1:]) for row in of_sort(rows, "need")), default=0) + 1
    return Row(sort="need", id=f"R{number}", name=text, new=True)


def is_reworded(row: Row, before: Mapping[str, Row]) -> bool:
    return row.new or row.name.split() != before[row.key].name.split()


def text_problem(text: str, longest: int, what: str = "a name") -> str:
    if not text:
        return f"This needs {what}."
    if len(text) > longest:
        return f"This has {len(text)} characters, and at most {longest} fit. Shorten it."
    return ""


def need_problems(rows: Rows, before: Mapping[str, Row]) -> dict[str, str]:
    needs = [row for row in of_sort(rows, "need") if not row.removed]
    problems = {
        row.key: text_problem(row.name, LONGEST_SENTENCE, "some words. Write them, or remove it")
        for row in needs
        if row != before.get(row.key)
    }
    for row in needs[MAX_NEEDS:]:
        problems[row.key] = f"A plan holds at most {MAX_NEEDS} requirements. Remove one."
    return {key: problem for key, problem in problems.items() if problem}
