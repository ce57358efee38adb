"""Richer types, views and rights, where a small model's plain tables call for them.

Each inference reads the tables alone. One that the blueprint's validators refuse is passed over.
"""

from collections.abc import Callable
from contextlib import suppress

from ....stacks.webapp.blueprint import (
    CREATOR,
    USER,
    Blueprint,
    Entity,
    Field,
    Permissions,
    Role,
    View,
)
from ....stacks.webapp.names import snake
from ...wording import plural, stem, stems, words
from ..growing import changed, with_entity, with_field
from .access import Audience
from .signs import (
    end_of,
    is_enquiry,
    is_for_sale,
    is_named,
    is_remark,
    last_word,
    links_of,
    start_of,
    types_of,
    workflow_of,
)

_TEXTS = ("text", "long_text", "url")
_NUMBERS = ("integer", "number")
# How a field's name ends, the types that it then has, and what it gets.
_BY_NAME: tuple[tuple[str, tuple[str, ...], dict[str, object]], ...] = (
    ("image photo picture logo avatar cover thumbnail", _TEXTS, {"type": "image", "examples": ()}),
    ("attachment file resume cv", _TEXTS, {"type": "file", "examples": ()}),
    ("content body instruction", ("long_text",), {"type": "markdown"}),
    ("rating star", _NUMBERS, {"min": 1, "max": 5}),
    ("progress percent percentage", _NUMBERS, {"min": 0, "max": 100}),
    ("quantity stock count age capacity duration hour weight", _NUMBERS, {"min": 0}),
    ("price cost fee salary budget", ("money",), {"min": 0}),
    ("timestamp posted published publication", ("datetime",), {"default": "now"}),
    ("posted published publication", ("date",), {"default": "today"}),
)
_PARTS = stems("item line element step entry detail option")
_OPENNESS = ("private", "members", "public")
# Anyone can register, so only those whom the admin trusts share one another's rows.
_COLLEAGUES = (
    Role(id="editor", name="Editor", description="Can also change what others added.", open=False),
    Role(id="member", name="Member", description="Can add records, and change their own."),
)


def inferred(app: Blueprint, audience: Audience) -> Blueprint:
    steps: list[Callable[[Blueprint, Entity, Audience], Blueprint]]
    steps = [_many_to_many, _richer_fields, _parent, _computed, _rights, _views]
    for step in steps:
        for entity_id in app.by_id:
            with suppress(ValueError):
                app = step(app, app.by_id[entity_id], audience)
    return app


def _many_to_many(app: Blueprint, entity: Entity, audience: Audience) -> Blueprint:
    """Not among strangers, where people add links to rows that they may not change."""
    targets = [field.target for field in entity.fields if field.target not in (None, entity.id)]
    is_used = any(f.target == entity.id for other in app.entities for f in other.fields)
    if (
        audience in ("public", "members")
        or is_used
        or not len(entity.fields) == len(set(targets)) == 2
    ):
        return app
    first, second = sorted(entity.fields, key=lambda field: field.target == USER)
    owner, name = app.by_id[str(first.target)], plural(second.name)
    many = Field(id=snake(name, "field"), name=name, type="references", target=second.target)
    app = with_entity(app, owner.id, fields=(*owner.fields, many))
    needs = [
        changed(need, entities=[e for e in need.entities if e != entity.id])
        for need in app.requirements
        if need.entities != (entity.id,)
    ]
    entities = [other for other in app.entities if other.id != entity.id]
    return changed(app, entities=entities, requirements=needs)


def _richer_fields(app: Blueprint, entity: Entity, _: Audience) -> Blueprint:
    for field in entity.fields:
        changes: dict[str, object] = {}
        for endings, types, given in _BY_NAME:
            # The first field names the row, which a picture cannot.
            names_it = field == entity.fields[0] and "examples" in given
            if last_word(field) in stems(endings) and field.type in types and not names_it:
                changes |= given
        if field.choices and (field == workflow_of(entity) or "status" in words(field.name)):
            changes |= {"default": field.choices[0], "required": True}
        if changes:
            app = with_field(app, entity.id, field.id, **changes)
    entity = app.by_id[entity.id]
    is_shown = entity.access == "public" and is_for_sale(entity)
    if (is_shown or last_word(entity) in ("photo", "picture")) and "image" not in types_of(entity):
        photo = Field(id="photo", name="Photo", type="image")
        app = with_entity(app, entity.id, fields=(*entity.fields, photo))
    return app


def _parent(app: Blueprint, entity: Entity, _: Audience) -> Blueprint:
    """A small model's links are loose, so only what means nothing alone is deleted with a row."""
    links = links_of(entity)
    if len(links) != 1:
        return app
    is_part = entity.id.startswith(f"{links[0].target}_") and last_word(entity) in _PARTS
    return with_entity(app, entity.id, parent=links[0].id) if is_part or is_remark(entity) else app


def _computed(app: Blueprint, entity: Entity, _: Audience) -> Blueprint:
    """Counts and mean ratings of its rows in another table, unless that is more secret."""
    for child in app.entities:
        links = [f for f in child.fields if f.type == "reference" and f.target == entity.id]
        is_hidden = _OPENNESS.index(child.access) < _OPENNESS.index(entity.access)
        if len(links) != 1 or child.id == entity.id or is_hidden:
            continue
        names = (stem(child.name), stem(f"{child.name} count"), stem(f"{child.plural} count"))
        typed = [f for f in entity.fields if f.type == "integer" and stem(f.name) in names]
        if typed or child.parent or child.view("board"):
            name = typed[0].name if typed else f"{child.name} count"
            app = _with_formula(app, entity.id, name, "integer", f"count({child.id})")
        ratings = (f for f in child.fields if f.type in _NUMBERS and last_word(f) == "rating")
        if is_remark(child) and (rating := next(ratings, None)):
            formula = f"avg({child.id}.{rating.id})"
            app = _with_formula(app, entity.id, "Rating", "number", formula)
    return app


def _with_formula(app: Blueprint, entity_id: str, name: str, kind: str, formula: str) -> Blueprint:
    """In place of a number of that name, which people would have had to keep up to date."""
    field = Field.model_validate(
        {"id": snake(name, "field"), "name": name, "type": kind, "formula": formula}
    )
    kept = [f for f in app.by_id[entity_id].fields if f.id != field.id or f.type not in _NUMBERS]
    return with_entity(app, entity_id, fields=(*kept, field))


def _rights(app: Blueprint, entity: Entity, audience: Audience) -> Blueprint:
    if not app.sign_in:
        return app
    if is_enquiry(entity) and audience != "personal":
        # Anyone can register, so what strangers send is for the admin.
        sent = Permissions(read=(CREATOR,), create=("anyone",))
        return with_entity(app, entity.id, access="private", permissions=sent)
    is_signed = any(field.target == USER and field.required for field in entity.fields)
    is_shared = audience == "internal" or (audience == "members" and bool(entity.view("board")))
    if is_shared and not is_signed and not is_remark(entity):
        shared = Permissions(update=(CREATOR, "role:editor"))
        return with_entity(changed(app, roles=_COLLEAGUES), entity.id, permissions=shared)
    is_order = entity.access == "private" and "money" in types_of(entity)
    if audience == "public" and is_order:
        for field in entity.fields:
            if field.default and field.choices:
                app = with_field(app, entity.id, field.id, set_by=())
    return app


def _views(app: Blueprint, entity: Entity, audience: Audience) -> Blueprint:
    if entity.views:
        return app
    if entity.parent and is_remark(entity):
        is_section = last_word(entity) not in ("comment", "reply")
        return with_entity(app, entity.id, views=(View(type="comments"),), nav=is_section)
    views = []
    types, named = types_of(entity), is_named(entity)
    is_shown = entity.access == "public" and not types.isdisjoint({"money", "long_text"})
    if named and "markdown" in types and not workflow_of(entity):
        views.append(View(type="feed"))
    elif (named and is_shown) or "image" in types:
        views.append(View(type="cards"))
    if (status := workflow_of(entity)) and status.set_by is None:
        views.append(View(type="board", field=status.id))
    if start := start_of(entity):
        end = end_of(entity, start)
        views.append(View(type="calendar", field=start.id, end=end.id if end else None))
    # Cards that only have a number, or a row with a date in passing, read better as a table.
    if views and not named and views[0].type != "cards":
        views.insert(0, View(type="table"))
    return with_entity(app, entity.id, views=views)
