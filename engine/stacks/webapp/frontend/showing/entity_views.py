"""Writes an entity's board, calendar, cards, feed and comments, each over a shared component."""

from collections.abc import Callable, Sequence

from ...blueprint import Blueprint, View
from ...blueprint.data import PROSE
from ...names import has_names
from ..fields import FieldView
from ..source import attribute, strings
from ..views import EntityView
from .entries import chip_slots, first_of, getter, shown_in
from .markup import Import, Node, Slot, component

_Props = tuple[Sequence[str | Slot | None], Sequence[Import]]


def write_view(blueprint: Blueprint, view: EntityView, plan: View) -> str:
    kind = plan.type.capitalize()
    props, uses = _KINDS[plan.type](blueprint, view, plan)
    props = ["{...props}", f"resource={{{view.api}}}", *props]
    uses = [*uses, (view.api, "./api"), ("type ViewProps", "@/components/views/rows")]
    if plan.type in ("board", "calendar", "comments"):
        props.insert(2, f"form={{{view.cls}Form}}")
        uses.append((f"{view.cls}Form", f"./{view.cls}Form"))
    if plan.type in ("cards", "feed", "comments") and view.buttons:
        props.append(f"actions={{{view.cls}Actions}}")
        uses.append((f"{view.cls}Actions", f"./{view.cls}Actions"))
    root = Node(f"{kind}View", f"@/components/{plan.type}/{kind}View", props, uses=uses)
    return component(f"{view.cls}{kind}", "props: ViewProps", root)


def _board(blueprint: Blueprint, view: EntityView, plan: View) -> _Props:
    by = view.field(plan.field or "")
    field = by.named.field
    shown = shown_in(view, plan, without=[by])
    props: list[str | Slot | None] = [f'by="{by.key}"', f"choices={{{by.choices}}}"]
    if not field.required:
        blank = f"No {field.name.lower()}"
        props.append(f"blank={attribute('—' if blank in field.choices else blank)}")
    if field.transitions or field.set_by == () or (field.set_by and blueprint.sign_in):
        start = field.start if field.transitions else field.default
        props.append(f"start={attribute(start)}" if start else "start={null}")
        if blueprint.sign_in:
            # Grants that depend on the row cannot be tried before there is one.
            grants = () if field.transitions else field.set_by or ()
            props.append(f"setBy={{{strings([g for g in grants if not g.startswith('via:')])}}}")
    props += [
        getter("cover", view, first_of(shown if plan.fields else view.fields, "image")),
        getter("excerpt", view, first_of(shown, *PROSE)),
        *chip_slots(view, shown),
    ]
    return props, [(str(by.choices), "./api")]


def _calendar(_: Blueprint, view: EntityView, plan: View) -> _Props:
    start = view.field(plan.field or "")
    props = [f'start="{start.key}"']
    if plan.end:
        props.append(f'end="{view.field(plan.end).key}"')
    if start.type == "datetime":
        props.append("timed")
    colour = first_of([*shown_in(view, plan), *view.fields], "choice")
    if not colour:
        return props, []
    props += [f'colour="{colour.key}"', f"choices={{{colour.choices}}}"]
    return props, [(str(colour.choices), "./api")]


def _cards(blueprint: Blueprint, view: EntityView, plan: View) -> _Props:
    subject = _subject(blueprint, view)
    shown = [field for field in shown_in(view, plan) if field != subject]
    cover = first_of([*shown, *view.fields], "image")
    public = "anyone" in blueprint.permissions(view.named.entity).read
    # One amount needs no name. Of several, each must say which it is.
    amounts = [field for field in shown if field.type == "money"]
    price = next((f for f in amounts if len(amounts) == 1 or f.name == "price"), None)
    return [
        getter("subject", view, subject),
        getter("cover", view, cover),
        None if cover or public else "plain",
        getter("excerpt", view, first_of([*shown, *view.fields], *PROSE)),
        getter("price", view, price),
        *chip_slots(view, [field for field in shown if field is not price]),
    ], []


def _subject(blueprint: Blueprint, view: EntityView) -> FieldView | None:
    """The reference whose name titles the card of a row that has none."""
    if view.named.label_field:
        return None
    entities = blueprint.by_id
    for field in view.fields:
        plan = field.named.field
        target = entities.get(plan.target or "")
        if plan.type == "reference" and plan.required and target and has_names(target):
            return field
    return None


def _feed(blueprint: Blueprint, view: EntityView, plan: View) -> _Props:
    dated = ("published", "posted", "date")
    dates = [field for field in view.fields if field.type in ("date", "datetime")]
    time = next((f for f in dates if f.name.split("_")[0] in dated), None)
    signature = _signature(view)
    author, uses = _author(blueprint, view, signature)
    shown = shown_in(view, plan, without=[field for field in (time, signature) if field])
    prose = first_of([*shown, *view.fields], *PROSE)
    untitled = prose is not None and view.named.label_field is None
    return [
        author,
        getter("time", view, time),
        f'sort="-{time.key if time else "created_at"}"',
        getter("cover", view, first_of([*shown, *view.fields], "image")),
        _body(view, [prose]) if prose and untitled else getter("excerpt", view, prose),
        *chip_slots(view, shown),
    ], uses


def _comments(blueprint: Blueprint, view: EntityView, plan: View) -> _Props:
    entity, lead = view.named.entity, view.named.label_field
    has_prose = any(field.prose for field in view.fields)
    signature = _signature(view, "name") if has_prose else None
    author, uses = _author(blueprint, view, signature)
    texts = [f for f in view.fields if f.prose or (f.named == lead and f.type == "text")]
    texts = [f for f in texts if f != signature] or [f for f in view.fields if f.type == "text"]
    taken = {field.key for field in (*texts, signature, view.field(entity.parent or "")) if field}
    # A comment is read here and nowhere else, so it shows all but how to reach its author.
    rest = [field for field in view.fields if field.type not in ("email", "phone")]
    shown = [f for f in (shown_in(view, plan) if plan.fields else rest) if f.key not in taken]
    return [
        author,
        _body(view, texts),
        getter("cover", view, first_of(shown, "image")),
        *chip_slots(view, shown),
    ], uses


def _signature(view: EntityView, *more_names: str) -> FieldView | None:
    """The field in which a row says who wrote it."""
    names = ("author", "author_name", "your_name", "nickname", *more_names)
    texts = (f for f in view.fields if f.type in ("text", "reference") and f.name in names)
    return next(texts, None)


def _author(
    blueprint: Blueprint, view: EntityView, signature: FieldView | None
) -> tuple[str | None, list[Import]]:
    row, sources, uses = view.row, [], []
    if signature and signature.type == "text":
        sources.append(f"signedAs({row}.{signature.name})")
        uses.append(("signedAs", "@/components/views/chips"))
    elif signature:
        sources.append(f"{row}.{signature.name}")
    if blueprint.sign_in and not view.named.entity.anonymous:
        sources.append(f"{row}.created_by")
    return (f"author={{({row}) => {' ?? '.join(sources)}}}" if sources else None), uses


def _body(view: EntityView, fields: Sequence[FieldView]) -> Slot:
    nodes = []
    for field in fields:
        text = f"text={{{view.row}.{field.name}}}"
        if field.type == "markdown":
            nodes.append(Node("Markdown", "@/components/Markdown", [text]))
        else:
            leads = "strong" if not field.prose and len(fields) > 1 else None
            nodes.append(Node("Paragraph", "@/components/views/parts", [text, leads]))
    return Slot("body", nodes, view.row)


_KINDS: dict[str, Callable[[Blueprint, EntityView, View], _Props]] = {
    "board": _board,
    "calendar": _calendar,
    "cards": _cards,
    "feed": _feed,
    "comments": _comments,
}
