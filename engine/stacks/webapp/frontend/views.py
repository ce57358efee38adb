"""Decides what each entity's pages show."""

from dataclasses import dataclass

from ..blueprint import CREATOR, Blueprint, FieldType, Permissions
from ..names import NamedAction, NamedApp, NamedEntity, pascal
from .fields import FieldView, folder_of, row_of, source_of
from .looks import icon_for
from .source import camel

__all__ = ["EntityView", "FieldView", "in_sentence", "view_entity"]

_MAX_COLUMNS = 5
_MAX_TABS = 8
# What says most at a glance comes first.
_GLANCE: tuple[FieldType, ...] = ("choice", "money", "date", "datetime")


@dataclass(frozen=True)
class EntityView:
    named: NamedEntity
    cls: str
    slug: str
    folder: str
    api: str
    routes: str
    list_page: str
    row: str
    """The variable that holds one row."""
    title: str
    singular: str
    plural: str
    description: str
    icon: str
    readers: tuple[str, ...]
    creators: tuple[str, ...]
    edit_note: str
    kinds: tuple[str, ...]
    """The views of its list, the default first."""
    buttons: tuple[NamedAction, ...]
    lead_key: str
    lead_header: str
    fields: list[FieldView]
    """All but the secret ones."""
    picture: FieldView | None
    columns: list[FieldView]
    shows_added: bool
    filters: list[FieldView]
    note: str | None
    """The expression under a row's label on the home page."""
    aside: FieldView | None
    """The value at the row's end there."""

    def field(self, field_id: str) -> FieldView:
        return next(field for field in self.fields if field.named.field.id == field_id)

    @property
    def public(self) -> bool:
        return "anyone" in self.readers

    @property
    def references(self) -> list[FieldView]:
        return [field for field in self.fields if field.named.field.target]

    @property
    def inputs(self) -> list[FieldView]:
        return [field for field in self.fields if field.entered]

    @property
    def tabs(self) -> FieldView | None:
        """The choice by which cards and a feed are browsed."""
        if {"cards", "feed"}.isdisjoint(self.kinds):
            return None
        return next((f for f in self.fields if 1 < len(f.named.field.choices) <= _MAX_TABS), None)

    @property
    def orders(self) -> list[tuple[str, str]]:
        """What cards can be sorted by, and the words for it."""
        if "cards" not in self.kinds:
            return []
        orders = [(self.lead_key, f"{self.lead_header}, A to Z")] if self.lead_key != "id" else []
        for field in [field for field in self.fields if field.named.ranged][:4]:
            low, high = ("lowest", "highest") if field.numeric else ("earliest", "latest")
            orders.append((field.key, f"{field.label}, {low} first"))
            orders.append((f"-{field.key}", f"{field.label}, {high} first"))
        return orders

    def component(self, kind: str) -> tuple[str, str]:
        """The name and the file of the component that fetches rows and shows them as `kind`."""
        name = self.cls + kind.capitalize()
        return (f"{self.cls}Rows" if kind == "table" else name), name

    def sources(self, fields: list[FieldView]) -> list[tuple[str, str]]:
        """The other APIs that these fields pick from."""
        picking = [f for f in fields if f.named.field.target and f.target is not self.named]
        return sorted({field.source for field in picking}, key=lambda source: source[1])

    @property
    def choices_alias(self) -> str:
        """The home page shows choices of several entities, whose names may be the same."""
        return f"{self.aside and self.aside.choices} as {self.api.removesuffix('Api')}Choices"

    @property
    def aside_props(self) -> list[str]:
        props = self.aside.value_props[:1] if self.aside else []
        if self.aside and self.aside.choices:
            props.append(f"choices={{{self.api.removesuffix('Api')}Choices}}")
        return props


def view_entity(app: NamedApp, named: NamedEntity) -> EntityView:
    entity, lead, row = named.entity, named.label_field, row_of(named)
    fields = [FieldView(app, named, field) for field in named.visible]
    rest = [field for field in fields if field.named != lead]
    table = entity.view("table")
    chosen = [f for id_ in (table.fields if table else ()) for f in rest if f.named.field.id == id_]
    columns = list({field.key: field for field in chosen}.values()) or _columns(rest)
    notes = [f"{row}.{field.name}?.label" for field in rest if field.type == "reference"]
    notes += [f"{row}.{field.name}" for field in rest if field.type in ("text", "email")]
    kinds = [view.type for view in entity.views if view.type != "comments"]
    grants = app.blueprint.permissions(entity)
    return EntityView(
        named=named,
        cls=named.cls,
        slug=named.slug,
        folder=folder_of(named),
        api=source_of(named)[0],
        routes=f"{camel(named.singular)}Routes",
        list_page=_list_page(named),
        row=row,
        title=entity.plural,
        singular=in_sentence(entity.name),
        plural=in_sentence(entity.plural),
        description=entity.description,
        icon=icon_for(entity.name, entity.icon),
        readers=grants.read,
        creators=grants.create,
        edit_note=_edit_note(app.blueprint, grants),
        kinds=tuple(dict.fromkeys([*kinds, "table"])),
        buttons=tuple(a for a in app.actions if a.action.button and a.action.entity == entity.id),
        lead_key=lead.key if lead else "id",
        lead_header=lead.field.name if lead else entity.name,
        fields=fields,
        picture=next((field for field in fields if field.type == "image"), None),
        columns=columns,
        shows_added=not chosen and len(columns) < _MAX_COLUMNS - 1,
        filters=[f for f in fields if f.named.exact] + [f for f in fields if f.named.ranged],
        note=next(iter(notes), None),
        aside=next((field for kind in _GLANCE for field in rest if field.type == kind), None),
    )


def _columns(fields: list[FieldView]) -> list[FieldView]:
    """The few fields that fit a table: first one of each telling type, then the earliest."""
    short = [field for field in fields if not field.prose and field.type != "image"]
    firsts = [
        f for kind in ("reference", *_GLANCE) for f in [f for f in short if f.type == kind][:1]
    ]
    people = [field for field in short if field.type == "reference" and not field.target][:1]
    keys = list(dict.fromkeys(field.key for field in firsts + people + short))[:_MAX_COLUMNS]
    return [field for field in short if field.key in keys]


def in_sentence(name: str) -> str:
    """`Job Post` becomes `job post`, while `FAQ` and `iPhone` keep their capitals."""
    return " ".join(w.lower() if len(w) > 1 and w.istitle() else w for w in name.split(" "))


def _list_page(named: NamedEntity) -> str:
    name, cls = pascal(named.plural), named.cls
    own = (f"{cls}Detail", f"New{cls}", f"Edit{cls}", "Form")
    return f"{cls}ListPage" if name.lower() in (other.lower() for other in own) else f"{name}Page"


def _edit_note(blueprint: Blueprint, grants: Permissions) -> str:
    """For a colleague who misses the Edit button. A public site's visitors do not expect one."""
    given = {f"role:{role.id}": role.name for role in blueprint.roles if not role.open}
    roles = [given[grant] for grant in grants.update if grant in given]
    if not roles or "anyone" in grants.read or set(grants.update) - given.keys() != {CREATOR}:
        return ""
    return f"To change what others added, ask the admin for the role {' or '.join(roles)}."
