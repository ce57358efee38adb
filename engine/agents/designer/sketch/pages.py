"""The pages: those made of the frame's blocks, and those that the front-end role will write."""

from ....stacks.webapp.blueprint import Block, Entity, Item, Page
from ....stacks.webapp.blueprint.coherence import leads_somewhere
from ....stacks.webapp.names import name_app, snake
from ...wording import NAME_LENGTH, folded, label, line
from ..growing import changed
from .forms import Sketch, SketchBlock, SketchItem, SketchPage, name_of
from .progress import Progress, Unknown, column, icon

_STAND_IN = Block(type="text")


def add_pages(work: Progress, sketch: Sketch) -> None:
    """All pages come before any block, since a block may link to a later page."""
    added = []
    for part in sketch.pages:
        with work.part(f"The page “{name_of(part)}”", name=name_of(part)):
            given = SketchPage.model_validate(part)
            work.app = changed(work.app, pages=(*work.app.pages, _page(work, given)))
            added.append(given)
    filled = []
    for page, given in zip(work.app.pages, added, strict=True):
        blocks: list[Block] = []
        for part in () if page.entity else given.blocks:
            with work.part(f"The block “{name_of(part)}” of the page {page.id}"):
                block = _block(work, SketchBlock.model_validate(part))
                trial = changed(page, blocks=[*blocks, block])
                changed(work.app, pages=[trial if p is page else p for p in work.app.pages])
                blocks.append(block)
        if blocks or page.custom:
            filled.append(changed(page, blocks=blocks))
        else:
            work.lost.add(page.id)
    links = {f"page:{page.id}" for page in work.app.pages} - {f"page:{p.id}" for p in filled}
    work.app = changed(work.app, pages=[_without_links(page, links) for page in filled])


def _page(work: Progress, given: SketchPage) -> Page:
    page_id = snake(given.id, "page")
    path = "/" + (given.path or page_id).strip("/").lower().replace("_", "-").replace("{id}", ":id")
    entity = work.entity(given.on).id if given.on and ":id" in path else None
    if ":id" in path and not entity:
        slugs = {f"/{named.slug}/:id": named.entity.id for named in name_app(work.app).entities}
        entity = slugs.get(path)
    return Page(
        id=page_id,
        title=line(given.title, NAME_LENGTH) or label(page_id),
        path=path,
        entity=entity,
        access=work.grants(given.who, None),
        nav=given.nav and not entity,
        icon=icon(given.icon),
        blocks=(_STAND_IN,) if given.blocks and not (entity and given.custom) else (),
        custom=given.custom,
        interface=given.interface,
    )


def _block(work: Progress, given: SketchBlock) -> Block:
    block = given.model_dump(include={"type", "text", "limit", "measure", "chart"})
    block |= {"title": line(given.title), "items": [_item(work, item) for item in given.items]}
    if given.entity:
        entity = work.entity(given.entity)
        sort = given.sort.removeprefix("-")
        counted = given.measure == "count" and "measure" in given.model_fields_set
        block |= {
            "entity": entity.id,
            "view": given.view or None,
            "where": [condition(name, value, entity) for name, value in given.where.items()],
            "sort": sort and given.sort.removesuffix(sort) + column(sort, entity),
            "field": column(given.field, entity) if given.field and not counted else None,
            "by": column(given.by, entity) if given.by else None,
        }
    return Block.model_validate(block)


def condition(name: str, value: str, entity: Entity) -> dict[str, str]:
    field = entity.field(field_id := column(name, entity))
    spelt = {folded(choice): choice for choice in (field.choices if field else ())}
    return {"field": field_id, "value": spelt.get(folded(value), value)}


def _item(work: Progress, given: SketchItem) -> Item:
    item = Item(title=line(given.title, NAME_LENGTH), text=line(given.text), icon=icon(given.icon))
    kind, _, target = given.link.partition(":")
    paths = {page.path: f"page:{page.id}" for page in work.app.pages}
    if kind in ("list", "new"):
        link = f"{kind}:{work.entity(target).id}"
    else:
        link = f"page:{snake(target, 'page')}" if kind == "page" else paths.get(kind, kind)
    if link and not leads_somewhere(work.app, link):
        known = [*paths.values(), "list:Entity", "new:Entity"]
        raise Unknown(target or kind, "place to link to", known)
    return changed(item, link=link)


def _without_links(page: Page, dead: set[str]) -> Page:
    blocks = [changed(b, items=[i for i in b.items if i.link not in dead]) for b in page.blocks]
    return changed(page, blocks=blocks)
