"""Decides with which components a field is shown, entered and filtered."""

from dataclasses import dataclass

from ..blueprint import CREATOR, NUMERIC, USER, FieldType, Transition
from ..names import NamedApp, NamedEntity, NamedField
from . import reserved
from .looks import is_rating, tones_for
from .source import attribute, camel, element, strings, ts

# Per type: the stem of its components' names, and its TypeScript type.
KINDS: dict[str, tuple[str, str]] = {
    "text": ("Text", "string"),
    "long_text": ("LongText", "string"),
    "markdown": ("Markdown", "string"),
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
    "image": ("Image", "string"),
    "file": ("File", "string"),
    "reference": ("Reference", "number"),
    "references": ("References", "number[]"),
}
FIELDS_MODULE = "@/components/form/fields"
# These have files of their own, so that an app without them goes without their code.
_INPUT_MODULES = {
    "markdown": "@/components/form/MarkdownField",
    "image": "@/components/form/uploads",
    "file": "@/components/form/uploads",
    "references": "@/components/form/ReferencesField",
}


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
        return self.type in NUMERIC

    @property
    def prose(self) -> bool:
        return self.type in ("long_text", "markdown")

    @property
    def choices(self) -> str | None:
        """The name of the constant that lists them."""
        return f"{self.name.upper()}_CHOICES" if self.type == "choice" else None

    @property
    def moves(self) -> str | None:
        """The name of the constant that lists its transitions."""
        return f"{self.name.upper()}_MOVES" if self.named.field.transitions else None

    @property
    def transitions(self) -> list[tuple[Transition, bool]]:
        """Each move once, and whether it goes forward to a choice that is no refusal."""
        order, tones = self.named.field.choices.index, dict(self.tones)
        moves = {(move.source, move.target): move for move in self.named.field.transitions}
        return [
            (move, order(target) > order(source) and tones[target] != "red")
            for (source, target), move in moves.items()
        ]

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
        return source_of(self.target)

    @property
    def ts_type(self) -> str:
        """In a row."""
        base = f'(typeof {self.choices})[number]["value"]' if self.choices else KINDS[self.type][1]
        return f"{base} | null" if self.named.nullable else base

    @property
    def omissible(self) -> bool:
        """Whether a new row may leave it out."""
        field = self.named.field
        given = field.default or field.transitions or field.type == "boolean"
        return bool(given) or not field.required

    @property
    def input_member(self) -> str:
        """Its line in the type of a request."""
        base = "string | number" if self.type == "money" else KINDS[self.type][1]
        return f"{self.key}{'?' * self.omissible}: {base}{' | null' * self.named.nullable}"

    @property
    def value_tag(self) -> str:
        field = self.named.field
        out_of_five = field.max == 5 or field.formula.startswith("avg(")
        if self.type in ("integer", "number") and out_of_five and is_rating(field.name):
            return "RatingValue"
        return "NumberValue" if self.type == "integer" else f"{KINDS[self.type][0]}Value"

    @property
    def value_props(self) -> list[str]:
        row = row_of(self.owner)
        props = [f"value={{{row}.{self.name}}}"]
        if self.choices:
            props.append(f"choices={{{self.choices}}}")
        if self.type == "image":
            props.append(f"label={attribute(self.label)}")
        if self.named.field.formula and self.type == "number" and self.value_tag == "NumberValue":
            props.append("rounded")
        if self.named.field.target == USER:
            props.append("person")
        if target := self.target:
            props += self._link_props(target, row)
        return props

    @property
    def value_jsx(self) -> str:
        return element(self.value_tag, self.value_props, 0)

    def _link_props(self, target: NamedEntity, row: str) -> list[str]:
        """A reference is a link only for those who can open the row that it leads to."""
        path = f'"/{target.slug}"'
        mine, theirs = (self.app.blueprint.permissions(e.entity) for e in (self.owner, target))
        roles = [grant for grant in theirs.read if grant.startswith("role:")]
        # The other row's grants, as they read from this one.
        through = f"via:{self.named.field.id}."
        same = {*roles, *(through + grant.removeprefix("via:") for grant in theirs.read)}
        if same.issuperset(mine.read) or not {"anyone", "signed_in"}.isdisjoint(theirs.read):
            return [f"path={path}"]
        if mine.update == (CREATOR,) and not roles:
            # Its creator picked the other row, and so can read it.
            return [f"path={{{row}.can_edit ? {path} : undefined}}"]
        return [f"path={path}", f"readers={{{strings(roles)}}}"]

    @property
    def entered(self) -> bool:
        """Whether anyone at all can set it in a form."""
        field = self.named.field
        return field.written and (self.app.blueprint.sign_in or field.set_by != ())

    @property
    def set_by(self) -> str | None:
        """The grants that guard its control."""
        grants = self.named.field.set_by
        return strings(grants) if grants is not None and self.app.blueprint.sign_in else None

    @property
    def input_tag(self) -> str:
        return f"{KINDS[self.type][0]}Field"

    @property
    def input_import(self) -> tuple[str, str]:
        return self.input_tag, _INPUT_MODULES.get(self.type, FIELDS_MODULE)

    @property
    def input_props(self) -> list[str]:
        field = self.named.field
        props = ["control={control}", *self._shared_props()]
        if field.target:
            props.append(f"known={{props.row?.{self.name}}}")
        limits = (("min", field.min), ("max", field.max))
        props += [
            f"{name}={{{limit.normalize():f}}}" for name, limit in limits if limit is not None
        ]
        if initial := field.start if field.transitions else field.default:
            props.append(f"initial={attribute(initial)}")
        if field.transitions:
            props.append("stepwise")
        if field.required and self.type != "boolean":
            props.append("required")
        if self.named == self.owner.label_field:
            props.append("wide")
        return props

    @property
    def filter_tag(self) -> str:
        if self.named.field.target:
            return "ReferenceFilter"
        return "RangeFilter" if self.named.ranged else f"{KINDS[self.type][0]}Filter"

    @property
    def filter_props(self) -> list[str]:
        return self._shared_props() + ([f'kind="{self.type}"'] if self.named.ranged else [])

    def _shared_props(self) -> list[str]:
        props = [f"name={ts(self.key)}", f"label={attribute(self.label)}"]
        if self.choices:
            props.append(f"choices={{{self.choices}}}")
        if self.named.field.target:
            props.append(f"source={{{self.source[0]}}}")
        return props


def source_of(named: NamedEntity | None) -> tuple[str, str]:
    """The name and the module of an entity's API, or with None of the accounts'."""
    if named:
        return f"{camel(named.plural)}Api", f"{folder_of(named)}/api"
    return "usersApi", "@/auth/api"


def folder_of(named: NamedEntity) -> str:
    return f"@/features/{named.slug}"


def row_of(named: NamedEntity) -> str:
    name = camel(named.singular)
    return f"{name}Row" if name in reserved.LOCALS or name.endswith(("Api", "Choices")) else name
