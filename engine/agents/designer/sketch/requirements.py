"""Ties each requirement to the parts that meet it."""

from ....stacks.webapp.blueprint import Requirement
from ....stacks.webapp.blueprint.coherence import ENTITY_PARTS, has_part
from ....stacks.webapp.names import snake
from ...wording import stem
from ..growing import changed, explained
from ..product import Product
from .forms import Sketch
from .progress import Progress, Unknown, field_of

_SYNONYMS = {"report": "action", "create": "add", "update": "change", "edit": "change"}
_SYNONYMS |= {"filter": "search"}


def add_requirements(work: Progress, sketch: Sketch, product: Product) -> None:
    given = {key.strip().upper(): parts for key, parts in sketch.met_by.items()}
    if missing := [need.id for need in product.requirements if need.id not in given]:
        work.findings.append(f"met_by lacks {', '.join(missing)}. Give [] if nothing meets one.")
    needs = []
    for need in product.requirements:
        try:
            needs.append(tied(work, need, given.get(need.id) or ()))
        except ValueError as error:
            # What is left of its parts would prove only a part of it.
            needs.append(need)
            work.mends.append(f"{need.id} names a part that the app lacks, so nothing meets it.")
            if not (isinstance(error, Unknown) and stem(snake(error.name, "x")) in work.lost):
                work.findings.append(f"met_by of {need.id}: {explained(error)}")
    work.app = changed(work.app, requirements=needs)


def tied(work: Progress, need: Requirement, said: tuple[str, ...]) -> Requirement:
    texts = [text.strip() for listed in said for text in listed.split(",") if text.strip()]
    parts = list(dict.fromkeys(_part(work, text) for text in texts if text != "fixed"))
    about = (part.partition(":") for part in parts)
    entities = [t.partition(".")[0] for k, _, t in about if k in (*ENTITY_PARTS, "view", "field")]
    fixed = "fixed" in texts and all(part.startswith("page:") for part in parts)
    return changed(need, met_by=parts, entities=list(dict.fromkeys(entities)), fixed=fixed)


def _part(work: Progress, text: str) -> str:
    kind, _, target = (piece.strip() for piece in text.partition(":"))
    kind = _SYNONYMS.get(kind.lower(), kind.lower())
    first, _, second = target.partition(".")
    if kind in ENTITY_PARTS:
        part = f"{kind}:{work.entity(first).id}"
    elif kind == "view":
        part = f"view:{work.entity(first).id}.{second.lower()}"
    elif kind == "field":
        entity = work.entity(first)
        field = field_of(second, entity)
        if stem(snake(field.name, "x")) in work.lost:
            raise Unknown(field.name, "sound field", ())
        part = f"field:{entity.id}.{field.id}"
    else:
        part = f"{kind}:{snake(target, kind)}" if target else kind
    if not has_part(work.app, part):
        app = work.app
        known = [f"action:{action.id}" for action in app.actions]
        known += [f"rule:{rule.id}" for rule in app.rules] + [f"page:{p.id}" for p in app.pages]
        known += [f"view:{e.name}.{view.type}" for e in app.entities for view in e.views]
        raise Unknown(second or target or text, f"part of the design, in “{text}”", known)
    return part
