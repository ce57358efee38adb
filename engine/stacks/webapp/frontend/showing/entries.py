"""Chooses what a card, a post or a comment shows of its row, and as which small component."""

import re
from collections.abc import Sequence

from ...blueprint import USER, View
from ..fields import FieldView
from ..looks import DEFAULT_ICON, icon_for
from ..source import attribute
from ..views import EntityView
from .markup import Node, Slot

_CHIPS = "@/components/views/chips"
# With no fields named, at most this many of each type are shown, in this order of merit.
_TELLING = {
    "choice": 2,
    "money": 1,
    "people": 1,
    "tags": 1,
    "date": 1,
    "number": 2,
    "reference": 1,
    "text": 1,
    "boolean": 1,
}
_MOST_CHOSEN = 6
_DEADLINE = re.compile(r"\b(due|deadline|expires?|expiry)\b", re.IGNORECASE)
_PLACE = re.compile(r"\b(location|city|address|venue|place)\b", re.IGNORECASE)
_TALK = re.compile(r"\b(comments?|replies|reply)\b", re.IGNORECASE)


def shown_in(view: EntityView, plan: View, *, without: Sequence[FieldView] = ()) -> list[FieldView]:
    """The fields that the view names, or else the few that say most at a glance."""
    lead = view.named.label_field
    taken = {field.key for field in without} | {lead.key if lead else ""}
    if plan.fields:
        named = (view.field(field_id) for field_id in dict.fromkeys(plan.fields))
        return [field for field in named if field.key not in taken]
    free = [field for field in view.fields if field.key not in taken]
    # A row is mostly seen on its parent's page, so any other reference says more.
    free.sort(key=lambda field: field.named.field.id == view.named.entity.parent)
    chosen = [field for field in free if _is_rating(field)][:1]
    for kind, most in _TELLING.items():
        chosen += [f for f in free if _kind(f) == kind and not _is_rating(f)][:most]
    keys = {field.key for field in chosen[:_MOST_CHOSEN]}
    return [field for field in view.fields if field.key in keys]


def first_of(fields: Sequence[FieldView], *types: str) -> FieldView | None:
    return next((field for field in fields if field.type in types), None)


def getter(name: str, view: EntityView, field: FieldView | None) -> str | None:
    """A prop that reads one value from a row."""
    return f"{name}={{({view.row}) => {view.row}.{field.name}}}" if field else None


def chip_slots(view: EntityView, fields: Sequence[FieldView]) -> list[Slot]:
    """Pictures and long texts have places of their own, and are passed over."""
    places: dict[str, list[Node]] = {"badges": [], "facts": [], "people": []}
    for field in sorted(fields, key=lambda field: _kind(field) == "tags"):
        if not field.prose and field.type != "image":
            place = {"choice": "badges", "boolean": "badges", "tags": "badges", "people": "people"}
            places[place.get(_kind(field), "facts")].append(_chip(view, field))
    return [Slot(name, nodes, view.row) for name, nodes in places.items()]


def _kind(field: FieldView) -> str:
    if field.named.field.target == USER:
        return "people"
    same = {"references": "tags", "integer": "number", "datetime": "date"}
    return same.get(field.type, field.type)


def _is_rating(field: FieldView) -> bool:
    plain = field.named.field
    one_to_five = field.type == "integer" and plain.min == 1 and plain.max == 5
    judged = re.search(r"\b(score|overall|quality|satisfaction)\b", field.label, re.IGNORECASE)
    return field.value_tag == "RatingValue" or (one_to_five and judged is not None)


def _chip(view: EntityView, field: FieldView) -> Node:
    tags = {
        "people": "FaceChips",
        "tags": "TagChips",
        "choice": "ChoiceChip",
        "boolean": "FlagChip",
        "number": "StarsChip" if _is_rating(field) else "NumberChip",
        "money": "MoneyChip",
        "date": "DateChip",
        "file": "FileChip",
    }
    tag = tags.get(_kind(field), "TextChip")
    props = [f"label={attribute(field.label)}", f"value={{{view.row}.{field.name}}}"]
    uses = []
    if field.choices:
        props.append(f"choices={{{field.choices}}}")
        uses.append((field.choices, "./api"))
    if tag == "DateChip" and _DEADLINE.search(field.label):
        props.append("deadline")
    if tag in ("TextChip", "NumberChip") and (icon := _icon(field)):
        props.append(f"icon={{{icon}Icon}}")
        uses.append((f"{icon}Icon", "lucide-react"))
    return Node(tag, _CHIPS, props, uses=uses)


def _icon(field: FieldView) -> str | None:
    """Only one that leaves no doubt about what the value is."""
    if field.numeric:
        return "MessageSquare" if _TALK.search(field.label) else None
    if target := field.target:
        icon = icon_for(target.entity.name, target.entity.icon)
        return None if icon == DEFAULT_ICON else icon
    if _PLACE.search(field.label) and field.type == "text":
        return "MapPin"
    return {"email": "Mail", "phone": "Phone", "url": "Link"}.get(field.type)
