"""The pages and custom features that the rows describe, fitted to the edited entities.

Each function takes `old`, the blueprint as designed, and `app`, the edited one so far, which is
not valid until all of them have run.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

from ...rows import Remarks, Row, Rows, key_of, of_sort
from ..blueprint import (
    USER,
    Action,
    Block,
    Blueprint,
    Condition,
    Entity,
    Page,
    Param,
    View,
    coherence,
)
from ..blueprint.data import DATES
from ..names import name_app
from .fields import renamed_choices
from .listing import VIEW_NAMES, rule_name
from .tables import lasting

_NEEDED = {
    "board": (("choice",), "a field that holds “One of a list”, for its columns"),
    "calendar": (DATES, "a field that holds a date"),
}


def with_features(old: Blueprint, app: Blueprint, rows: Rows, said: Remarks) -> Blueprint:
    kept = {row.id for row in of_sort(rows, "feature") if not row.removed}

    def stays(id_: str, name: str, tables: Iterable[str | None]) -> bool:
        lost = [table for table in tables if table not in (None, USER, *app.by_id)]
        if id_ in kept and lost:
            why = f"it works with {old.by_id[str(lost[0])].plural}"
            said.drop(key_of("feature", id_), f"“{name}”", why)
        return id_ in kept and not lost

    actions = [
        _action(old, app, action, said)
        for action in old.actions
        if stays(action.id, action.name, [action.entity, *_tables(action.input + action.output)])
    ]
    rules = [rule for rule in old.rules if stays(rule.id, rule_name(rule.id), [rule.entity])]
    return app.model_copy(update={"actions": tuple(actions), "rules": tuple(rules)})


def with_pages(old: Blueprint, app: Blueprint, rows: Rows, said: Remarks) -> Blueprint:
    designed = {page.id: page for page in old.pages}
    plurals = {row.id: row.plural for row in of_sort(rows, "table")}
    pages: list[Page] = []
    for row in of_sort(rows, "page"):
        if row.removed:
            continue
        table = row.table if row.new else designed[row.id].entity
        if table and table not in app.by_id:
            said.drop(row.key, f"The page “{row.name}”", f"it shows {plurals[table]}")
        elif not row.new:
            pages.append(designed[row.id].model_copy(update={"title": row.name}))
        elif entity := _with_view(app.by_id[row.table], row, said):
            entities = tuple(entity if e.id == entity.id else e for e in app.entities)
            app = app.model_copy(update={"entities": entities})
            pages.append(_showing(app, entity, row, [*old.pages, *pages]))
    return app.model_copy(update={"pages": tuple(pages)})


def with_fitting_blocks(old: Blueprint, app: Blueprint, said: Remarks) -> Blueprint:
    pages = [_renaming(old, app, page) for page in app.pages]
    app = app.model_copy(update={"pages": tuple(pages)})
    # A page that ends up empty goes, and so then do the links to it.
    while (fitted := tuple(filter(None, (_fitted(app, p, said) for p in app.pages)))) != app.pages:
        app = app.model_copy(update={"pages": fitted})
    return app


def at_new_addresses(old: Blueprint, app: Blueprint) -> Blueprint:
    """A page that takes the place of a table's own follows that table to its new address."""
    was = {named.entity.id: named.slug for named in name_app(old).entities}
    slugs = {was.get(named.entity.id): named.slug for named in name_app(app).entities}
    pages = list(app.pages)
    for at, page in enumerate(pages):
        _, first, *rest = page.path.split("/")
        path = "/".join(["", slugs.get(first, first), *rest])
        if all(other.path != path for other in pages):
            try:
                pages[at] = Page.model_validate({**dict(page), "path": path})
            except ValueError:
                continue
    return app.model_copy(update={"pages": tuple(pages)})


def _tables(params: Sequence[Param]) -> Iterator[str | None]:
    for param in params:
        yield param.entity
        yield from _tables(param.fields)


def _renamed(
    old: Blueprint, app: Blueprint, table: str | None, conditions: Sequence[Condition]
) -> tuple[Condition, ...]:
    def renamed(condition: Condition) -> Condition:
        entities = (blueprint.by_id.get(table or "") for blueprint in (old, app))
        was, now = (entity.field(condition.field) if entity else None for entity in entities)
        names = renamed_choices(was.choices, now.choices) if was and now else {}
        return condition.model_copy(update={"value": names.get(condition.value, condition.value)})

    return tuple(map(renamed, conditions))


def _action(old: Blueprint, app: Blueprint, action: Action, said: Remarks) -> Action:
    if not action.entity:
        return action
    entity = app.by_id[action.entity]

    def holds(condition: Condition) -> bool:
        try:
            coherence.check_when(app, [condition], entity)
        except ValueError:
            said.note(f"“{action.name}” no longer depends on “{condition.value}”, which has gone.")
            return False
        return True

    when = tuple(filter(holds, _renamed(old, app, action.entity, action.when)))
    access = lasting(action.access, entity, app.by_id) if app.sign_in else action.access
    if access != action.access:
        who = "fewer people" if access else "only the admin"
        said.note(f"“{action.name}” is now open to {who}: a link has gone.")
    return action.model_copy(update={"when": when, "access": access})


def _with_view(entity: Entity, row: Row, said: Remarks) -> Entity | None:
    if row.type == "table" or entity.view(row.type):
        return entity
    types, words = _NEEDED.get(row.type, ((), ""))
    field = next((f for f in entity.fields if f.type in types and not f.secret), None)
    if types and not field:
        view = VIEW_NAMES[row.type].lower()
        said.problems[row.key] = (
            f"A {view} needs {words}. Add one to {entity.plural}, or remove this page."
        )
        return None
    added = View.model_validate({"type": row.type, "field": field.id if field else None})
    # The first view is the one that the table's own page opens on, which stays as it was.
    return entity.model_copy(update={"views": (*(entity.views or [View(type="table")]), added)})


def _showing(app: Blueprint, entity: Entity, row: Row, others: Sequence[Page]) -> Page:
    start = "/" + row.id.replace("_", "-")[:34].rstrip("-")
    paths = chain([start], (f"{start}-{number}" for number in count(2)))
    # Whether someone may read a row is decided row by row, so the page only asks them to sign in.
    readers = [
        grant if grant == "anyone" or grant.startswith("role:") else "signed_in"
        for grant in app.permissions(entity).read
    ]
    return Page(
        id=row.id,
        title=row.name,
        path=next(path for path in paths if all(path != page.path for page in others)),
        access=tuple(dict.fromkeys(readers)),
        blocks=(Block.model_validate({"type": "rows", "entity": entity.id, "view": row.type}),),
    )


def _renaming(old: Blueprint, app: Blueprint, page: Page) -> Page:
    blocks = (
        block.model_copy(
            update={
                "title": app.title if block.title == old.title else block.title,
                "where": _renamed(old, app, block.entity, block.where),
            }
        )
        for block in page.blocks
    )
    return page.model_copy(update={"blocks": tuple(blocks)})


def _fitted(app: Blueprint, page: Page, said: Remarks) -> Page | None:
    blocks = tuple(filter(None, (_block(app, page, block, said) for block in page.blocks)))
    if not blocks and not page.custom:
        why = "all that it showed has gone"
        said.drop(key_of("page", page.id), f"The page “{page.title}”", why)
        return None
    for block in page.blocks if len(blocks) < len(page.blocks) else ():
        if not _block(app, page, block, said):
            part = f"“{block.title}”" if block.title else "a part"
            said.note(f"The page “{page.title}” loses {part}, whose data has gone or changed.")
    return page.model_copy(update={"blocks": blocks})


def _block(app: Blueprint, page: Page, block: Block, said: Remarks) -> Block | None:
    """Another look or order will do. Another filter or measure would make its title untrue."""
    items = tuple(i for i in block.items if not i.link or coherence.leads_somewhere(app, i.link))
    for item in block.items:
        if item not in items:
            said.note(f"The page “{page.title}” loses “{item.title}”, which would lead nowhere.")
    if block.type == "features" and block.items and not items:
        return None
    plainer: list[dict[str, object]] = [
        {},
        {"view": None},
        {"sort": ""},
        {"view": None, "sort": ""},
    ]
    for changes in plainer:
        form = block.model_copy(update={"items": items, **changes})
        alone = page.model_copy(update={"blocks": (form.model_copy(update={"items": ()}),)})
        try:
            coherence.check_pages(app.model_copy(update={"pages": (alone,)}))
        except ValueError:
            continue
        if changes:
            said.note(f"The page “{page.title}” shows a list in another look or order.")
        return form
    return None
