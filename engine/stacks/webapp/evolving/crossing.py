"""What becomes of a field's values when the field changes."""

from difflib import SequenceMatcher, get_close_matches
from typing import Literal, NamedTuple

from ..blueprint import NUMERIC, USER, Field
from ..blueprint.data import PROSE, UPLOADS
from ..names import NamedApp, NamedField

_TEXTS = ("text", *PROSE, "email", "url", "phone", "choice")
_YES, _NO = ("yes", "true", "1"), ("no", "false", "0")
_AS_TEXT = {
    **dict.fromkeys(_TEXTS, "value"),
    "integer": "str(value)",
    "number": 'str(value).removesuffix(".0")',
    "money": 'f"{value / 100:.2f}"',
    "boolean": '("Yes" if value else "No")',
    "date": "str(value)[:10]",
    "datetime": "str(value)[:19]",
}
PATTERNS = {
    "email": (r"[^@\s<>,;]{1,64}@[\w-]+(\.[\w-]+)+", "an email address"),
    "url": (r"https?://\S{1,1990}", "a web address"),
    "phone": (r"\+?[0-9 ()./-]{3,39}", "a phone number"),
}
_EXACT = {
    ("integer", "number"): "float(value)",
    ("integer", "money"): "value * 100",
    ("money", "number"): "value / 100",
    ("boolean", "integer"): "int(value)",
    ("boolean", "number"): "float(value)",
    ("date", "datetime"): "moment_in(value)",
}


class Crossing(NamedTuple):
    way: Literal["keep", "convert", "spread", "gather", "link", "label", "drop"]
    """`spread` makes several references of one, and `gather` one of several. `link` makes rows
    of texts, and `label` texts of rows."""
    code: str = ""
    """Converts a stored `value`, in a migration."""
    loss: str = ""
    """Ends a sentence about the field."""


_DROP = Crossing("drop", loss="its values do not fit the new kind, and are deleted")


def crossing(old: Field, new: Field, before: NamedApp, after: NamedApp) -> Crossing:
    """Choices that go are left to `recoded`."""
    if new.formula:
        loss = "it is now calculated, so the values that were entered are deleted"
        return Crossing("drop", loss="" if old.formula else loss)
    if old.target or new.target:
        return _of_references(old, new, before, after)
    kinds = {old.type, new.type}
    if len(kinds) == 1 or kinds == {*UPLOADS}:
        return Crossing("keep")
    if not kinds.isdisjoint(UPLOADS):
        return _DROP
    if code := _EXACT.get((old.type, new.type)):
        return Crossing("convert", code)
    if new.type in _TEXTS:
        return _to_text(old, new)
    if new.type in NUMERIC:
        return _to_number(old, new)
    if new.type == "boolean":
        return _to_boolean(old, new)
    reader = "day_in(value)" if new.type == "date" else "moment_in(value)"
    if old.type == "datetime":
        return Crossing("convert", reader, "the days are kept, and the times of day are deleted")
    if old.type in _TEXTS:
        return Crossing("convert", reader, "values that are not a date like 2031-02-28 are deleted")
    return _DROP


def _of_references(old: Field, new: Field, before: NamedApp, after: NamedApp) -> Crossing:
    if old.target == new.target:
        if old.type == new.type:
            return Crossing("keep")
        if new.type == "references":
            return Crossing("spread")
        return Crossing("gather", loss="where a row has several, only the oldest is kept")
    if old.type in ("text", "choice") and new.type == "reference" and _is_named_only(after, new):
        return Crossing("link")
    if old.type == "reference" and new.type in ("text", *PROSE) and label_of(before, old):
        return Crossing("label", loss="the names are kept as text, but no longer lead to a row")
    return _DROP


def label_of(app: NamedApp, reference: Field) -> NamedField | None:
    """The text that names the rows which a reference points at."""
    if not reference.target or reference.target == USER:
        return None
    label = app.entity(reference.target).label_field
    return label if label and label.field.type == "text" else None


def _is_named_only(app: NamedApp, reference: Field) -> bool:
    """Whether any number of its target's rows can be made from their names alone."""
    if not (label := label_of(app, reference)):
        return False
    target = app.entity(reference.target or "").entity
    groups = [*target.unique_together, *((f.id,) for f in target.fields if f.unique and f.required)]
    return all(label.field.id in group for group in groups)


def _to_text(old: Field, new: Field) -> Crossing:
    text = _AS_TEXT[old.type]
    if new.type == "choice":
        if old.type == "boolean" and (pair := truth_choices(old, new)):
            return Crossing("convert", f"{pair[0]!r} if value else {pair[1]!r}")
        known = {choice.casefold(): choice for choice in new.choices}
        code = f"{known!r}.get({text}.strip().casefold())"
        return Crossing("convert", code, "values that are none of its choices are deleted")
    if new.type in PATTERNS:
        pattern, what = PATTERNS[new.type]
        code = f'matching({text}, r"{pattern}")'
        return Crossing("convert", code, f"values that are not {what} are deleted")
    if new.type == "text" and old.type in (*PROSE, "url"):
        return Crossing("convert", "value[:200]", "texts are cut after 200 characters")
    return Crossing("keep") if old.type in _TEXTS else Crossing("convert", text)


def _to_number(old: Field, new: Field) -> Crossing:
    scale = {"integer": ", scale=1", "money": ", scale=100"}.get(new.type, "")
    rounded = {"integer": "whole numbers", "money": "two decimal places"}.get(new.type)
    if old.type in NUMERIC:
        amount = "value / 100" if old.type == "money" else "value"
        return Crossing("convert", f"number_in({amount}{scale})", f"it is rounded to {rounded}")
    if old.type in _TEXTS:
        loss = "values that are not a number are deleted"
        loss += f", and the rest are rounded to {rounded}" if rounded else ""
        return Crossing("convert", f"number_in(value{scale})", loss)
    return _DROP


def _to_boolean(old: Field, new: Field) -> Crossing:
    loss = "only yes or no is kept of each value"
    if old.type in NUMERIC:
        return Crossing("convert", "value != 0", loss)
    if old.type in _TEXTS:
        return Crossing("convert", f"value.strip().casefold() in {words_for_yes(new)!r}", loss)
    return Crossing("convert", "True", loss)


def words_for_yes(boolean: Field) -> tuple[str, ...]:
    """Its own name is one: a status that is Done makes "Done" true."""
    return (*_YES, boolean.name.casefold())


def truth_choices(boolean: Field, choice: Field) -> tuple[str, str] | None:
    """The choices that stand for yes and for no."""
    yes = next((c for c in choice.choices if c.casefold() in words_for_yes(boolean)), None)
    plain = [c for c in choice.choices if c.casefold() in _NO]
    no = next((c for c in (*plain, choice.start, *choice.choices) if c != yes), None)
    return (yes, no) if yes and no else None


def recoded(old: Field, new: Field) -> dict[str, str | None]:
    """Each choice that has gone, with its new name if it has one.

    Choices have no ids. One is renamed if a new one takes its very place, or reads much the same.
    """
    if not (old.choices and new.choices):
        return {}
    found: dict[str, str | None] = dict.fromkeys(c for c in old.choices if c not in new.choices)
    fresh = {c.casefold(): c for c in new.choices if c not in old.choices}
    for choice in found:
        found[choice] = fresh.pop(choice.casefold(), None)
    renamed = [found.get(choice) or choice for choice in old.choices]
    for _, start, end, first, last in SequenceMatcher(None, renamed, new.choices).get_opcodes():
        if end - start == last - first:
            for choice, name in zip(old.choices[start:end], new.choices[first:last], strict=True):
                if choice in found and found[choice] is None:
                    found[choice] = fresh.pop(name.casefold(), None)
    for choice in [choice for choice, name in found.items() if name is None]:
        if len(alike := get_close_matches(choice.casefold(), fresh, 2, 0.85)) == 1:
            found[choice] = fresh.pop(alike[0])
    return found
