"""Lays edited rows over a blueprint."""

import re
from collections.abc import Iterator, Mapping

import webcolors

from ...rows import (
    WHOLE,
    Remarks,
    Reviewed,
    Row,
    Rows,
    is_reworded,
    key_of,
    of_sort,
)
from ..acceptance.parts import decisive, in_words
from ..blueprint import Blueprint, Requirement
from ..blueprint.coherence import has_part
from ..names import name_app
from .listing import TYPE_NAMES, rows_of, rule_name
from .objections import problems_in
from .pages import at_new_addresses, with_features, with_fitting_blocks, with_pages
from .tables import entities_of

_ABOUT_COLOURS = re.compile(
    rf"\b(colou?rs?|background|theme|{'|'.join(webcolors.names())})\b|#[0-9a-f]{{6}}", re.IGNORECASE
)


def applied(old: Blueprint, rows: Rows) -> Reviewed[Blueprint]:
    before = {row.key: row for row in rows_of(old)}
    said = Remarks(problems=problems_in(old, rows, before))
    sound = tuple(filter(None, (_sound(row, before, said) for row in rows)))
    try:
        app = _built(old, sound, before, said)
    except ValueError as error:
        if not said.problems:
            said.problems[WHOLE] = _in_general(error)
        return Reviewed(old, said)
    kept = (row for row in of_sort(sound, "need") if not row.removed)
    asked = tuple(row.id for row in kept if is_reworded(row, before))
    return Reviewed(app, said, asked, tuple(_stale(app, sound, before, said)))


def _sound(row: Row, before: Mapping[str, Row], said: Remarks) -> Row | None:
    """One edit's problem must not hide what comes of the others."""
    if row.key not in said.problems:
        return row
    if not row.new:
        return before[row.key]
    if row.sort == "table":
        return row.model_copy(update={"name": row.id, "plural": f"{row.id}s"})
    if row.sort == "field":
        return row.model_copy(update={"name": row.id, "type": "text"})
    return None


def _built(old: Blueprint, rows: Rows, before: Mapping[str, Row], said: Remarks) -> Blueprint:
    theme = old.theme.model_copy(update={"primary": of_sort(rows, "colour")[0].name.lower()})
    title, entities = of_sort(rows, "title")[0].name, entities_of(old, rows, said)
    if not entities:
        said.problems.setdefault(WHOLE, "No table is left. Put one back, or add one.")
    app = old.model_copy(update={"title": title, "theme": theme, "entities": entities})
    app = with_pages(old, with_features(old, app, rows, said), rows, said)
    app = with_fitting_blocks(old, _without_unwanted(old, app, rows, said), said)
    app = app.model_copy(update={"requirements": tuple(_needs(old, app, rows, before, said))})
    if said.gone or any(row.removed and not row.new for row in rows):
        # Its steps may lead through what has gone. With none, QA finds a way of its own.
        app = app.model_copy(update={"journey": ""})
    return at_new_addresses(old, Blueprint.model_validate(app.model_dump()))


def _without_unwanted(old: Blueprint, app: Blueprint, rows: Rows, said: Remarks) -> Blueprint:
    """Without the pages and features that were there only for requirements now removed."""
    removed = {row.id for row in of_sort(rows, "need") if row.removed}
    unwanted = {part for need in old.requirements if need.id in removed for part in need.met_by}
    unwanted -= {part for n in old.requirements if n.id not in removed for part in n.met_by}

    def stays(part: str, key: str, what: str) -> bool:
        if part in unwanted:
            said.drop(key, what, "it was there only for a requirement that you removed")
        return part not in unwanted

    wanted = {table for n in old.requirements if n.id not in removed for table in n.entities}
    spare = {table for n in old.requirements if n.id in removed for table in n.entities} - wanted
    for entity in app.entities:
        # Other tables may link to it, so it is not taken away unasked.
        if entity.id in spare:
            said.note(
                f"No requirement is about the table “{entity.plural}” any more. It stays unless "
                "you remove it under Data."
            )
    pages = tuple(
        page
        for page in app.pages
        if page.path == "/"
        or stays(f"page:{page.id}", key_of("page", page.id), f"The page “{page.title}”")
    )
    screens = _folded(" ".join(page.custom for page in pages))
    actions = tuple(
        action
        for action in app.actions
        if _folded(action.id) in screens
        or stays(f"action:{action.id}", key_of("feature", action.id), f"“{action.name}”")
    )
    rules = tuple(
        rule
        for rule in app.rules
        if stays(f"rule:{rule.id}", key_of("feature", rule.id), f"“{rule_name(rule.id)}”")
    )
    return app.model_copy(update={"pages": pages, "actions": actions, "rules": rules})


def _needs(
    old: Blueprint, app: Blueprint, rows: Rows, before: Mapping[str, Row], said: Remarks
) -> Iterator[Requirement]:
    designed = {need.id: need for need in old.requirements}
    for row in of_sort(rows, "need"):
        if row.removed:
            continue
        if is_reworded(row, before):
            # What met the old words would prove the new ones without doing what they say.
            yield Requirement(id=row.id, text=row.name, quote=row.name)
            continue
        need = designed[row.id]
        tables = tuple(table for table in need.entities if table in app.by_id)
        lost = [in_words(name_app(old), p) for p in decisive(need) if not has_part(app, p)]
        if not need.met_by and need.entities and not tables:
            lost = [old.by_id[need.entities[0]].plural] if need.entities[0] in old.by_id else []
        if lost:
            said.drop(row.key, f"The requirement “{need.text}”", f"it needs {lost[0]}")
            continue
        changes: dict[str, object] = {
            "entities": tuple(t for t in need.entities if t in app.by_id or t not in old.by_id),
            "met_by": tuple(part for part in need.met_by if has_part(app, part)),
        }
        is_of_looks = need.fixed and not need.met_by and _ABOUT_COLOURS.search(need.text)
        if is_of_looks and app.theme != old.theme:
            text = f"The main colour is {app.theme.primary}, on {app.theme.background}."
            said.note(f"The requirement “{need.text}” now reads “{text}”")
            changes |= {"text": text, "quote": ""}
        yield need.model_copy(update=changes)


def _stale(app: Blueprint, rows: Rows, before: Mapping[str, Row], said: Remarks) -> Iterator[str]:
    texts = [
        *(text for page in app.pages for text in (page.custom, page.interface)),
        *(action.description for action in app.actions),
        *(rule.description for rule in app.rules),
    ]
    prose = _folded(" ".join(texts))
    for row in rows:
        was = before.get(row.key)
        if was is None or row.sort not in ("table", "field", "page", "feature"):
            continue
        table = f" of {row.table}" if row.sort == "field" else ""
        now = _what_became(was, row, row.removed or row.key in said.gone)
        if now and any(
            len(word) > 2 and word in prose for word in map(_folded, (was.id, was.name))
        ):
            yield f"The {row.sort} “{was.name}”{table} {now}."


def _what_became(was: Row, row: Row, is_gone: bool) -> str:
    if is_gone:
        return "was removed"
    changes = [
        f"is now called “{row.name}”" * (row.name != was.name),
        f"now holds: {TYPE_NAMES.get(row.type, '').lower()}" * (row.type != was.type),
        f"now has the choices {', '.join(row.choices)}" * (row.choices != was.choices),
    ]
    return ", and ".join(filter(None, changes))


def _folded(text: str) -> str:
    """Equal for `add_to_cart`, `addToCart` and "Add to cart"."""
    return re.sub(r"[\W_]+", "", text).casefold()


def _in_general(error: ValueError) -> str:
    cause = re.search(r"Value error, (.*?)(?: \[type=|$)", str(error))
    why = f" ({cause[1]})" if cause else ""
    return f"These edits do not fit together{why}. Take back the last one."
