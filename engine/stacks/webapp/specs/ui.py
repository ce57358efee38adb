"""design/spec.ui.json: the pages, who sees them, and what they show."""

from collections.abc import Iterator
from typing import Any

from ..names import NamedApp, NamedEntity, NamedField, NamedPage

Json = dict[str, Any]

# Of a field's options, those that change how it looks or is filled in.
_SHOWN = {"choices", "target", "min", "max", "default", "formula", "transitions", "set_by"}


def ui_spec(app: NamedApp) -> Json:
    """A private page has `grants`, which say who sees it."""
    plan = app.blueprint
    pages: dict[str, Json] = {}
    # Of two pages at one path, the first is served.
    for page in (
        *(_own_page(app, named) for named in app.pages),
        {"path": "/", "kind": "home", "access": "public"},
        *(page for entity in app.entities for page in _entity_pages(app, entity)),
        *_standard_pages(app),
    ):
        pages.setdefault(page["path"], page)
    links = {page.path: page.title for page in plan.pages if page.nav and not page.entity}
    for entity in app.entities:
        if entity.entity.nav:
            links.setdefault(f"/{entity.slug}", entity.entity.plural)
    return {
        "title": plan.title,
        "theme": plan.theme.model_dump(),
        "currency": plan.currency,
        "navigation": [{"label": label, "path": path} for path, label in links.items()],
        "pages": list(pages.values()),
        "fields": {e.entity.id: [_field(field) for field in e.visible] for e in app.entities},
    }


def _standard_pages(app: NamedApp) -> Iterator[Json]:
    plan = app.blueprint
    yield {"path": "/search", "kind": "search", "access": "public"}
    if plan.sign_in:
        yield {"path": "/login", "kind": "sign in", "access": "public"}
        yield {"path": "/register", "kind": "register", "access": "public"}
        yield {"path": "/account", "kind": "account", "access": "members"}
    if plan.roles:
        yield {"path": "/users", "kind": "roles", **_audience(app, ())}
    if plan.services:
        yield {"path": "/outbox", "kind": "outbox", **_audience(app, ())}


def _own_page(app: NamedApp, named: NamedPage) -> Json:
    page = named.page
    shown: Json = {"file": named.file, "description": page.custom}
    if not page.custom:
        shown = page.model_dump(mode="json", include={"blocks"}, exclude_defaults=True)
    return {
        "path": page.path.replace(":id", "{id}"),
        "kind": "custom" if page.custom else "blocks",
        "title": page.title,
        **({"entity": page.entity} if page.entity else {}),
        **_audience(app, page.access),
        **shown,
    }


def _entity_pages(app: NamedApp, named: NamedEntity) -> Iterator[Json]:
    entity, may = named.entity, app.blueprint.permissions(named.entity)
    views = [view.model_dump(mode="json", exclude_defaults=True) for view in entity.views]
    if not entity.view("table"):
        views.append({"type": "table"})
    buttons = [a.name for a in app.blueprint.actions if a.button and a.entity == entity.id]
    pages: tuple[tuple[str, str, tuple[str, ...], Json], ...] = (
        ("", "list", may.read, {"views": views}),
        ("/new", "create", tuple("signed_in" if g == "creator" else g for g in may.create), {}),
        ("/{id}", "detail", may.read, {"buttons": buttons} if buttons else {}),
        ("/{id}/edit", "edit", may.update, {}),
    )
    for end, kind, grants, shown in pages:
        path = f"/{named.slug}{end}"
        yield {"path": path, "kind": kind, "entity": entity.id, **_audience(app, grants), **shown}


def _audience(app: NamedApp, grants: tuple[str, ...]) -> Json:
    if not app.blueprint.sign_in or "anyone" in grants:
        return {"access": "public"}
    if "signed_in" in grants:
        return {"access": "members"}
    return {"access": "private", "grants": [*grants, "admin"]}


def _field(named: NamedField) -> Json:
    return {
        "key": named.key,
        "label": named.field.name,
        "type": named.field.type,
        "required": named.field.required,
        **named.field.model_dump(mode="json", include=_SHOWN, exclude_defaults=True),
    }
