"""Lays out the page of one row."""

from dataclasses import dataclass
from typing import Literal

from ..blueprint import CREATOR
from ..names import NamedApp
from .fields import FieldView
from .views import EntityView, in_sentence


@dataclass(frozen=True)
class Relation:
    """The rows of `view` that point, by `key`, at the row on show."""

    view: EntityView
    key: str
    kind: str
    title: str | None
    quiet: bool
    """It serves an action, such as a cart's items, so it shows only once it has rows."""


@dataclass(frozen=True)
class Detail:
    layout: Literal["ProductLayout", "ArticleLayout", "SplitLayout", "RecordLayout"]
    price: FieldView | None
    facts: list[FieldView]
    prose: list[FieldView]
    moves: list[FieldView]
    related: list[Relation]
    """Comments come last."""

    def imports(self, view: EntityView) -> list[tuple[str, str]]:
        """Each name that the page uses, with its module."""
        shown = [*filter(None, [self.price]), *self.facts, *self.prose]
        own = [view.api, *(f.choices for f in shown), *(field.moves for field in self.moves)]
        parts = {
            ("RowLoader", "RowLoader"): True,
            (self.layout, self.layout): True,
            ("DetailItem", "parts"): bool(self.facts),
            ("ProseItem", "parts"): bool(self.prose),
            ("MoveButtons", "MoveButtons"): bool(self.moves),
            ("RelatedSection", "RelatedSection"): bool(self.related),
        }
        found = [(name, f"@/components/detail/{file}") for (name, file), on in parts.items() if on]
        found += [(field.value_tag, "@/components/values") for field in shown]
        found += [(name, "./api") for name in own if name]
        found += [(f"{view.cls}Actions", f"./{view.cls}Actions")] * bool(view.buttons)
        for relation in self.related:
            folder = "." if relation.view is view else relation.view.folder
            name, file = relation.view.component(relation.kind)
            found += [(relation.view.api, f"{folder}/api"), (name, f"{folder}/{file}")]
        return found


def detail_of(app: NamedApp, view: EntityView, views: dict[str, EntityView]) -> Detail:
    related = _relations(app, view, views)
    fields = [field for field in view.fields if field is not view.picture]
    # The label is the page's heading, so it is repeated only when nothing else is left.
    rest = [field for field in fields if field.named != view.named.label_field]
    rest = rest if rest or view.picture else fields
    prose = [field for field in rest if field.prose]
    price = next((field for field in rest if field.type == "money"), None) if view.picture else None
    facts = [field for field in rest if not field.prose and field is not price]
    moves = [field for field in view.fields if field.moves]
    written = any(field.type == "markdown" and field.named.field.required for field in prose)
    article = not price and prose and (view.kinds[0] == "feed" or (written and view.public))
    only_comments = all(relation.kind == "comments" for relation in related)
    if article:
        return Detail("ArticleLayout", price, facts, prose, moves, related)
    if view.picture:
        return Detail("ProductLayout", price, facts, prose, moves, related)
    split = facts and only_comments and (prose or related)
    return Detail("SplitLayout" if split else "RecordLayout", price, facts, prose, moves, related)


def _relations(app: NamedApp, view: EntityView, views: dict[str, EntityView]) -> list[Relation]:
    references = app.references_to(view.named.entity.id)
    relations = []
    for other, field in references:
        theirs, entity = views[other.slug], other.entity
        ambiguous = theirs is view or sum(each is other for each, _ in references) > 1
        title = f"{entity.plural} ({in_sentence(field.field.name)})" if ambiguous else None
        comments = entity.parent == field.field.id and entity.view("comments")
        quiet = bool(view.buttons) and view.public and not theirs.public and not entity.nav
        # Of those, one's own rows and another row's parts have their place on a custom page.
        elsewhere = theirs.readers == (CREATOR,) or entity.parent not in (None, field.field.id)
        if quiet and elsewhere and any(named.page.custom for named in app.pages):
            continue
        kind = "comments" if comments else theirs.kinds[0]
        relations.append(Relation(theirs, field.key, kind, title, quiet))
    return sorted(relations, key=lambda relation: relation.kind == "comments")
