"""Decides what each entity's pages show, and with which components."""

from dataclasses import dataclass

from ..blueprint import USER, FieldType
from ..names import NamedApp, NamedEntity, NamedField, pascal
from . import reserved
from .looks import icon_for, tones_for
from .source import attribute

_MAX_COLUMNS = 5
# Per type: the stem of its components' names, and its TypeScript type.
_KINDS: dict[FieldType, tuple[str, str]] = {
    "text": ("Text", "string"),
    "long_text": ("LongText", "string"),
    "integer": ("Integer", "number"),
    "number": ("Number", "number"),
    "money": ("Money", "string"),
    "boolean": ("Boolean", "boolean"),
    "date": ("Date", "string"),
    "datetime": ("DateTime", "string"),
    "email": ("Email", "string"),
    "url": ("Url", "string"),
    "phone": ("Phone", "string"),
    "choice": ("Choice", "string"),
    "reference": ("Reference", "number"),
}
# What says most at a glance comes first.
_GLANCE: tuple[FieldType, ...] = ("choice", "money", "date", "datetime")


@dataclass(frozen=True)
class FieldView:
    app: NamedApp
    owner: NamedEntity
    named: NamedField

    @property
    def name(self) -> str:
        return self.named.name

    @property
    def key(self) -> str:
        return self.named.key

    @property
    def label(self) -> str:
        return self.named.field.name

    @property
    def type(self) -> FieldType:
        return self.named.field.type

    @property
    def numeric(self) -> bool:
        return self.type in ("integer", "number", "money")

    @property
    def choices(self) -> str | None:
        """The name of the constant that lists them."""
        return f"{self.name.upper()}_CHOICES" if self.type == "choice" else None

    @property
    def tones(self) -> list[tuple[str, str]]:
        return tones_for(self.named.field.choices)

    @property
    def target(self) -> NamedEntity | None:
        """The entity that it refers to. The built-in accounts are none."""
        target = self.named.field.target
        return self.app.entity(target) if target and target != USER else None

    @property
    def source(self) -> tuple[str, str]:
        """The name and the module of the API that a reference picks from."""
        if self.target:
            return _api(self.target), f"{_folder(self.target)}/api"
        return "usersApi", "@/auth/api"

    @property
    def ts_type(self) -> str:
        base = f'(typeof {self.choices})[number]["value"]' if self.choices else _KINDS[self.type][1]
        return f"{base} | null" if self.named.nullable else base

    @property
    def value_tag(self) -> str:
        return "NumberValue" if self.type == "integer" else f"{_KINDS[self.type][0]}Value"

    @property
    def value_props(self) -> list[str]:
        row = _row(self.owner)
        props = [f"value={{{row}.{self.name}}}"]
        if self.choices:
            props.append(f"choices={{{self.choices}}}")
        if target := self.target:
            path = f'"/{target.slug}"'
            # A private row opens only for whoever could pick it; for others it is a 404.
            private = self.app.blueprint.sign_in and target.entity.access == "private"
            props.append(
                f"path={{{row}.can_edit ? {path} : undefined}}" if private else f"path={path}"
            )
        return props

    @property
    def input_tag(self) -> str:
        return f"{_KINDS[self.type][0]}Field"

    @property
    def input_props(self) -> list[str]:
        props = ["control={control}", *self._shared_props()]
        if self.type == "reference":
            props.append(f"known={{{_row(self.owner)}?.{self.name}}}")
        if self.named.field.required and self.type != "boolean":
            props.append("required")
        if self.named == self.owner.label_field:
            props.append("wide")
        return props

    @property
    def filter_tag(self) -> str:
        return "RangeFilter" if self.named.ranged else f"{_KINDS[self.type][0]}Filter"

    @property
    def filter_props(self) -> list[str]:
        return self._shared_props() + ([f'kind="{self.type}"'] if self.named.ranged else [])

    @property
    def filter_needs_user(self) -> bool:
        """Whether visitors see the list, but may not see the rows that this filter offers."""
        offered_to_all = self.target is not None and _public(self.app, self.target)
        return self.type == "reference" and _public(self.app, self.owner) and not offered_to_all

    def _shared_props(self) -> list[str]:
        props = [f'name="{self.key}"', f"label={attribute(self.label)}"]
        if self.choices:
            props.append(f"choices={{{self.choices}}}")
        if self.type == "reference":
            props.append(f"source={{{self.source[0]}}}")
        return props


@dataclass(frozen=True)
class EntityView:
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
    public: bool
    lead_key: str
    lead_header: str
    fields: list[FieldView]
    references: list[FieldView]
    sources: list[tuple[str, str]]
    """The other APIs that its references pick from."""
    columns: list[FieldView]
    shows_added: bool
    filters: list[FieldView]
    details: list[FieldView]
    note: str | None
    """The expression under a row's label on the home page."""
    aside: FieldView | None
    """The value at the row's end there."""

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


@dataclass(frozen=True)
class Relation:
    """The rows of `view` that point, by `key`, at the row on show."""

    view: EntityView
    key: str
    title: str | None
    needs_user: bool


def view_entity(app: NamedApp, named: NamedEntity) -> EntityView:
    entity, lead, row = named.entity, named.label_field, _row(named)
    fields = [FieldView(app, named, field) for field in named.fields]
    rest = [field for field in fields if field.named != lead]
    references = [field for field in fields if field.type == "reference"]
    columns = _columns(rest)
    notes = [f"{row}.{field.name}?.label" for field in references]
    notes += [f"{row}.{field.name}" for field in rest if field.type in ("text", "email")]
    return EntityView(
        cls=named.cls,
        slug=named.slug,
        folder=_folder(named),
        api=_api(named),
        routes=f"{_camel(named.singular)}Routes",
        list_page=_list_page(named),
        row=row,
        title=entity.plural,
        singular=_in_sentence(entity.name),
        plural=_in_sentence(entity.plural),
        description=entity.description,
        icon=icon_for(entity.name),
        public=_public(app, named),
        lead_key=lead.key if lead else "id",
        lead_header=lead.field.name if lead else entity.name,
        fields=fields,
        references=references,
        sources=sorted({f.source for f in references if f.target != named}, key=lambda s: s[1]),
        columns=columns,
        shows_added=len(columns) < _MAX_COLUMNS - 1,
        filters=[f for f in fields if f.named.exact] + [f for f in fields if f.named.ranged],
        # The label is the page's heading, so it is repeated only when nothing else is left.
        details=sorted(rest or fields, key=lambda field: field.type == "long_text"),
        note=next(iter(notes), None),
        aside=next((field for kind in _GLANCE for field in rest if field.type == kind), None),
    )


def relations_to(app: NamedApp, named: NamedEntity, views: dict[str, EntityView]) -> list[Relation]:
    references = app.references_to(named.entity.id)
    relations = []
    for other, field in references:
        ambiguous = other == named or sum(each == other for each, _ in references) > 1
        title = f"{other.entity.plural} ({_in_sentence(field.field.name)})" if ambiguous else None
        needs_user = _public(app, named) and not _public(app, other)
        relations.append(Relation(views[other.slug], field.key, title, needs_user))
    return relations


def _columns(fields: list[FieldView]) -> list[FieldView]:
    """The few fields that fit a table: first one of each telling type, then the earliest."""
    short = [field for field in fields if field.type != "long_text"]
    firsts = [
        f for kind in ("reference", *_GLANCE) for f in [f for f in short if f.type == kind][:1]
    ]
    keys = list(dict.fromkeys(field.key for field in firsts + short))[:_MAX_COLUMNS]
    return [field for field in short if field.key in keys]


def _public(app: NamedApp, named: NamedEntity) -> bool:
    return not app.blueprint.sign_in or named.entity.access == "public"


def _in_sentence(name: str) -> str:
    """`Job Post` becomes `job post`, while `FAQ` and `iPhone` keep their capitals."""
    return " ".join(w.lower() if len(w) > 1 and w.istitle() else w for w in name.split(" "))


def _camel(identifier: str) -> str:
    return identifier[0] + pascal(identifier)[1:]


def _api(named: NamedEntity) -> str:
    return f"{_camel(named.plural)}Api"


def _folder(named: NamedEntity) -> str:
    return f"@/features/{named.slug}"


def _row(named: NamedEntity) -> str:
    name = _camel(named.singular)
    return f"{name}Row" if name in reserved.LOCALS or name.endswith(("Api", "Choices")) else name


def _list_page(named: NamedEntity) -> str:
    name, cls = pascal(named.plural), named.cls
    taken = name.lower() in (other.lower() for other in (f"{cls}Detail", f"New{cls}", f"Edit{cls}"))
    return f"{cls}ListPage" if taken else f"{name}Page"
