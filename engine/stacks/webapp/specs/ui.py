"""design/spec.ui.json: the pages, who sees them, and what they show."""

from typing import Any

from ..names import NamedApp, NamedEntity, NamedField

Json = dict[str, Any]

_ACCOUNT_PAGES: tuple[Json, ...] = (
    {"path": "/login", "kind": "sign in", "access": "public"},
    {"path": "/register", "kind": "register", "access": "public"},
    {"path": "/account", "kind": "account", "access": "members"},
)


def ui_spec(app: NamedApp) -> Json:
    plan = app.blueprint
    return {
        "title": plan.title,
        "theme": plan.theme.model_dump(),
        "currency": plan.currency,
        "navigation": [{"label": e.entity.plural, "path": f"/{e.slug}"} for e in app.entities],
        "pages": [
            {"path": "/", "kind": "home", "access": "public"},
            *(_ACCOUNT_PAGES if plan.sign_in else ()),
            *(page for entity in app.entities for page in _pages(entity, plan.sign_in)),
        ],
        "fields": {e.entity.id: [_field(field) for field in e.fields] for e in app.entities},
    }


def _pages(entity: NamedEntity, sign_in: bool) -> list[Json]:
    pages = (
        ("", "list", entity.entity.access),
        ("/new", "create", "members"),
        ("/{id}", "detail", entity.entity.access),
        ("/{id}/edit", "edit", "private"),
    )
    return [
        {
            "path": f"/{entity.slug}{end}",
            "kind": kind,
            "entity": entity.entity.id,
            "access": access if sign_in else "public",
        }
        for end, kind, access in pages
    ]


def _field(named: NamedField) -> Json:
    shown = named.field.model_dump(
        mode="json", include={"choices", "target"}, exclude_defaults=True
    )
    return {
        "key": named.key,
        "label": named.field.name,
        "type": named.field.type,
        "required": named.field.required,
        **shown,
    }
