"""What `@/kit` offers in one app, in the few words that the front-end role's guide has room for."""

from dataclasses import dataclass

from ..names import NamedApp
from .actions import ActionView
from .fields import FieldView
from .navigation import Path, kit_exports, paths_of
from .source import ts
from .views import EntityView, view_entity


@dataclass(frozen=True)
class KitEntity:
    view: EntityView
    api: str
    row_type: str
    members: list[str]
    needed: list[str]
    """The keys that a new row must have."""
    components: list[str]
    choices: list[str]


@dataclass(frozen=True)
class Kit:
    entities: list[KitEntity]
    signatures: list[tuple[ActionView, str]]
    paths: list[Path]
    uploads: bool


def kit_of(app: NamedApp) -> Kit:
    views = [view_entity(app, named) for named in app.entities]
    names = {slug: exports.names for slug, exports in kit_exports(views).items()}
    types = {view.cls: names[view.slug][view.cls] for view in views}
    actions = [ActionView(app, named) for named in app.actions]
    return Kit(
        entities=[_entity(view, names[view.slug]) for view in views],
        signatures=[(action, _signature(action, types)) for action in actions],
        paths=paths_of(app),
        uploads=any(f.type in ("image", "file") for view in views for f in view.fields),
    )


def _entity(view: EntityView, names: dict[str, str]) -> KitEntity:
    choices = [field.choices for field in view.fields if field.choices]
    data = {view.api, view.cls, f"{view.cls}Input", *choices}
    return KitEntity(
        view=view,
        api=names[view.api],
        row_type=names[view.cls],
        members=[_member(field) for field in view.fields],
        needed=[f.key for f in view.fields if f.named.field.written and not f.omissible],
        components=[public for name, public in names.items() if name not in data],
        choices=[names[name] for name in choices],
    )


def _member(view: FieldView) -> str:
    field = view.named.field
    kind = "|".join(map(ts, field.choices)) + "|null" * view.named.nullable
    text = f"{view.key}: {kind if field.choices else view.ts_type.replace(' ', '')}"
    if field.target:
        return f"{text}; {view.name}: {'RowRef[]' if field.type == 'references' else 'RowRef|null'}"
    notes: list[str] = [field.type] * (
        field.type in ("money", "date", "datetime", "markdown", "image", "file")
    )
    notes += ["computed"] * bool(field.formula)
    return f"{text} ({', '.join(notes)})" if notes else text


def _signature(action: ActionView, types: dict[str, str]) -> str:
    arguments = [f"{action.named.entity.singular}_id"] if action.named.entity else []
    if given := action.members(output=False):
        arguments.append(f"{{{'; '.join(given)}}}".replace(" | (string & {})", ""))
    return f"({', '.join(arguments)}) → {{{'; '.join(action.members(True, types))}}}"
