"""What is known about one demo row, so that its values agree with each other."""

from dataclasses import dataclass, field
from random import Random

from ..blueprint import USER
from ..blueprint.data import LINKS
from ..names import NamedEntity, NamedField, snake
from .examples import Values
from .vocabulary import Words, words

CREATED_AT = "created_at"
CREATED_BY = "created_by_id"

_CITIES = (
    ("Portland", "Oregon", "972", "503"),
    ("Austin", "Texas", "787", "512"),
    ("Chicago", "Illinois", "606", "312"),
    ("Denver", "Colorado", "802", "303"),
    ("Boston", "Massachusetts", "021", "617"),
    ("Seattle", "Washington", "981", "206"),
    ("Nashville", "Tennessee", "372", "615"),
    ("Minneapolis", "Minnesota", "554", "612"),
)
_STREETS = ("Maple Avenue", "Harbor Road", "Oak Street", "Mill Lane", "Park Drive", "Cedar Court")


@dataclass
class Row:
    entity: NamedEntity
    number: int
    """Counts from 0."""
    random: Random
    currency: str
    person: str
    """The person that the row is about, if it turns out to be about one."""
    is_person: bool = False
    id: int = 0
    values: Values = field(default_factory=dict)
    given: set[str] = field(default_factory=set)
    """The keys of the values that were not invented."""
    written: bool = False
    """A model wrote it, so what it left out is filled in only where the app needs it."""
    favoured: int = 0
    """How many of its entity's rows the first account should see."""
    referred: list["Row"] = field(default_factory=list)
    """The rows of other entities that it refers to."""

    def wants(self, named: NamedField) -> bool:
        """Whether a value is to be invented, if none is given. Otherwise the default holds."""
        plan = named.field
        if plan.default in ("me", "now", "today") and plan.type in ("date", "datetime", *LINKS):
            return True
        if plan.default and (self.written or plan.secret or plan.set_by == ()):
            return False
        shown = any(plan.id == view.field for view in self.entity.entity.views)
        shared = plan.target == USER and plan.type == "references"
        return not self.written or plan.required or shown or shared or plan.type == "image"

    @property
    def parent(self) -> str | None:
        """The label of the first row that it refers to."""
        return self.referred[0].label if self.referred else None

    @property
    def kind(self) -> Words:
        """What its entity is called, the most telling word first."""
        return words(self.entity.entity.name)[::-1]

    @property
    def label(self) -> str | None:
        named = self.entity.label_field
        value = self.values.get(named.key) if named else None
        return None if value is None else str(value)

    def facts(self, named: NamedField) -> dict[str, str]:
        """What the {placeholders} in the vocabulary stand for."""
        first, *rest = self.person.split()
        city, state, zip_start, area = _CITIES[self.number % len(_CITIES)]
        noun = self.entity.entity.name.lower()
        slug = snake(self.label or f"{noun} {self.number + 1}", "demo").replace("_", "-")
        handle = snake(self.person, "user")
        mailbox = f"{handle.replace('_', '.')}@example.com"
        is_named = self.label and not self.is_person and "@" not in self.label
        initials = snake(noun if len(words(named.field.name)) < 2 else named.name, "ref")[:3]
        return {
            "label": _mention(self.label) if self.label else f"this {noun}",
            "parent": _mention(self.parent or ""),
            "person": self.person,
            "first": first,
            "last": rest[-1] if rest else first,
            "handle": handle,
            "slug": slug,
            "email": f"hello@{slug}.example.com" if is_named else mailbox,
            "website": f"https://{slug if is_named else handle.replace('_', '-')}.example.com",
            # 555-0100 to 555-0199 are kept for fiction.
            "phone": f"+1 {area} 555 01{self.random.randrange(100):02}",
            "street": f"{self.random.randint(12, 480)} {self.random.choice(_STREETS)}",
            "city": city,
            "state": state,
            "zip": f"{zip_start}{self.random.randint(10, 29)}",
            "code": f"{initials.strip('_').upper()}-{1041 + self.number}",
            "hex": f"#{self.random.randrange(1 << 24):06x}",
            "currency": self.currency,
        }


def _mention(label: str) -> str:
    """A label that reads as a phrase needs quotes to sit inside a sentence."""
    return f"“{label}”" if any(word.islower() for word in label.split()) else label
