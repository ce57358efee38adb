"""The pages that a small model's tables call for: home, a dashboard and a contact form."""

from collections.abc import Iterator
from contextlib import suppress

from ....stacks.webapp.blueprint import Block, Blueprint, Entity, Item, Page
from ....stacks.webapp.names import name_app
from ...wording import NAME_LENGTH, line
from ..growing import changed, with_entity
from .access import Audience
from .signs import is_enquiry, last_word

_MOST = 4
_SUMMED = ("amount", "total", "cost", "budget")


def with_pages(
    app: Blueprint, audience: Audience, lead: Entity | None, featured: Entity | None
) -> Blueprint:
    """`lead` has the main board or calendar, and `featured` is what a site shows first."""
    form = next((e for e in app.entities if is_enquiry(e) and audience != "personal"), None)
    pages = [_home(app, lead) if lead else None]
    if audience == "public" and not lead:
        pages = [_landing(app, featured)]
        app = changed(app, theme=changed(app.theme, layout="topbar"))
    if audience != "public" or any(e.access == "private" and e != form for e in app.entities):
        pages.append(_dashboard(app))
    if form:
        block = Block(type="form", title="Send us a message", entity=form.id)
        pages.append(Page(id="contact", title="Contact us", path="/contact-us", blocks=(block,)))
    taken = {f"/{named.slug}" for named in name_app(app).entities}
    for page in pages:
        if page and page.path not in taken:
            with suppress(ValueError):
                app = changed(app, pages=(*app.pages, page))
    if lead and lead.view("board"):
        letters = "".join(filter(str.isalpha, lead.id.upper()))
        app = with_entity(app, lead.id, prefix=letters if len(letters) <= 5 else letters[:3])
    return app


def _home(app: Blueprint, lead: Entity) -> Page:
    block = Block(type="rows", entity=lead.id)
    title = lead.views[0].type.capitalize()
    is_open = "anyone" in app.permissions(lead).read
    return Page(
        id="home",
        title=title,
        path="/",
        access=("anyone" if is_open else "signed_in",),
        icon="square-kanban" if title == "Board" else "calendar-days",
        blocks=(block,),
    )


def _landing(app: Blueprint, featured: Entity | None) -> Page:
    shown = [e for e in app.entities if e.access == "public" and not e.parent]
    shown.sort(key=lambda entity: (entity != featured, not entity.views))
    first = next(iter(shown), app.entities[0])
    browse = line(f"Browse {first.plural.lower()}", NAME_LENGTH)
    buttons = [Item(title=browse, link=f"list:{first.id}")]
    buttons += [Item(title="Create an account", link="register")] if app.sign_in else []
    blocks = [
        Block(type="hero", title=app.title, text=app.summary, items=tuple(buttons)),
        Block(type="search", title="Search"),
    ]
    for entity in shown[:3]:
        views = (view.type for view in entity.views if view.type in ("cards", "feed"))
        rows = {"title": entity.plural, "entity": entity.id, "view": next(views, "table")}
        limit = 6 if entity == first else 3
        blocks.append(Block.model_validate({"type": "rows", "limit": limit, **rows}))
    return Page(id="home", title="Home", path="/", blocks=tuple(blocks))


def _dashboard(app: Blueprint) -> Page | None:
    listed = [entity for entity in app.entities if entity.nav and not is_enquiry(entity)]
    # Each table gets its first chart before any gets a second.
    ranked = [pair for entity in listed for pair in enumerate(_charts(entity))]
    charts = [chart for _, chart in sorted(ranked, key=lambda pair: pair[0])][:_MOST]
    if not charts:
        return None
    sums = [
        Block(
            type="figure",
            title=f"{field.name} of all {entity.plural.lower()}",
            entity=entity.id,
            measure="sum",
            field=field.id,
        )
        for entity in listed
        for field in entity.fields
        if field.type == "money" and last_word(field) in _SUMMED
    ][:1]
    counts = [Block(type="figure", title=entity.plural, entity=entity.id) for entity in listed]
    return Page(
        id="dashboard",
        title="Dashboard",
        path="/dashboard",
        access=("signed_in" if app.sign_in else "anyone",),
        icon="layout-dashboard",
        blocks=(*counts[: _MOST - len(sums)], *sums, *charts),
    )


def _charts(entity: Entity) -> Iterator[Block]:
    choices = [field for field in entity.fields if field.choices]
    choices.sort(key=lambda field: not field.default)
    for field in choices[:2]:
        title = f"{entity.plural} by {field.name.lower()}"
        kind = "donut" if field.default else "bar"
        yield Block.model_validate(
            {"type": "chart", "title": title, "entity": entity.id, "by": field.id, "chart": kind}
        )
    if date := next((f for f in entity.fields if f.type in ("date", "datetime")), None):
        is_plain = date.name.lower() in ("date", "time", "timestamp")
        title = f"{entity.plural} {'over time' if is_plain else f'by {date.name.lower()}'}"
        yield Block(type="chart", title=title, entity=entity.id, by=date.id, chart="line")
