"""Turns one block of a page into JSX."""

from collections.abc import Mapping

from ...blueprint import CREATOR, USER, Block, Item
from ...names import NamedApp
from ..looks import DEFAULT_ICON, icon_for
from ..source import attribute, jsx, strings, ts
from ..views import EntityView
from .audience import ANYONE, destination, within_reach, without_row
from .markup import Node, Slot

BLOCKS = "@/components/blocks"
ME = "viewerId"
"""The variable that holds the id of whoever is signed in."""
_MEASURES = {"sum": "Total", "avg": "Average", "min": "Lowest", "max": "Highest"}


def hero(app: NamedApp, views: Mapping[str, EntityView], block: Block, *, later: bool) -> Node:
    links = [
        Node("HeroLink", f"{BLOCKS}/HeroBlock", _link(app, item), [jsx(item.title)])
        for item in block.items
        if item.link
    ]
    pictures = Slot("pictures", [] if later else _pictures(app, views))
    props = [*_words(block), "later" if later else None, pictures]
    return Node("HeroBlock", f"{BLOCKS}/HeroBlock", props, links)


def text(block: Block) -> Node:
    props = [_optional("title", block.title), f"text={attribute(block.text)}"]
    return Node("TextBlock", f"{BLOCKS}/TextBlock", props)


def features(app: NamedApp, block: Block) -> Node:
    module = f"{BLOCKS}/FeaturesBlock"
    tiles = []
    for item in block.items:
        icon = icon_for(item.title, item.icon)
        icon = f"{'Sparkles' if icon == DEFAULT_ICON and item.icon != 'layers' else icon}Icon"
        props = [*_words(item), f"icon={{{icon}}}", *_link(app, item)]
        tiles.append(Node("FeatureTile", module, props, uses=[(icon, "lucide-react")]))
    return Node("FeaturesBlock", module, _words(block), tiles)


def search(block: Block, view: EntityView | None) -> Node:
    what = f"Search {view.plural if view else 'everything'}"
    props = [
        f"title={attribute(block.title or what)}",
        f'path="/{view.slug if view else "search"}"',
        f"placeholder={attribute(what + '…' if block.title else 'Type a word or two…')}",
    ]
    return Node("SearchBlock", f"{BLOCKS}/SearchBlock", props)


def rows(app: NamedApp, block: Block, view: EntityView, page_title: str, *, alone: bool) -> Node:
    kind = block.view or view.kinds[0]
    params = _filters(block, view)
    if block.sort:
        order, name = "-" * block.sort.startswith("-"), block.sort.removeprefix("-")
        params["sort"] = ts(order + _key(view, name))
    if block.limit:
        tag = view.cls + ("Rows" if kind == "table" else kind.capitalize())
        file, last = view.cls + kind.capitalize(), f"limit={{{block.limit}}}"
    else:
        tag = file = f"{view.cls}List"
        last = f'view="{kind}"'
    inner = Node(tag, f"{view.folder}/{file}", [_object("params", params), last])
    title = block.title or view.title
    path, grants = destination(app, f"list:{view.named.entity.id}")
    readers = without_row(app.blueprint, app.blueprint.permissions(view.named.entity).read)
    props = [
        _optional("title", "" if title == page_title else title),
        "alone" if alone and title != page_title else None,
        f'all="{path}"' if block.limit and grants in (ANYONE, readers) else None,
    ]
    return Node("RowsBlock", f"{BLOCKS}/layout", props, [inner])


def form(block: Block, view: EntityView) -> Node:
    name = f"{view.cls}Form"
    props = [
        f"title={attribute(block.title or f'New {view.singular}')}",
        _optional("text", block.text),
        f"form={{{name}}}",
    ]
    return Node("FormBlock", f"{BLOCKS}/FormBlock", props, uses=[(name, f"{view.folder}/{name}")])


def statistic(block: Block, view: EntityView) -> Node:
    """A figure or a chart."""
    params, title, props = _filters(block, view), view.title, []
    uses = [(view.api, f"{view.folder}/api")]
    if block.field:
        measured = view.field(block.field)
        params |= {"measure": ts(block.measure), "of": ts(measured.key)}
        title = f"{_MEASURES[block.measure]} {measured.label.lower()}"
        props += ["money"] * (measured.type == "money")
    if block.by:
        by = view.field(block.by) if view.named.entity.field(block.by) else None
        params["by"] = ts(_key(view, block.by))
        title += f" by {by.label.lower() if by else 'person' if block.by == CREATOR else 'date'}"
        chart = f"{block.chart.capitalize()}Chart"
        props.append(f"chart={{{chart}}}")
        uses.append((chart, "@/components/charts"))
        tones = [tone for _, tone in by.tones] if by else []
        # Bars have their labels beside them, but slices are told apart by colour alone.
        if tones and (block.chart == "bar" or len(set(tones)) == len(tones)):
            props.append(f"tones={{{strings(tones)}}}")
    head = [f"title={attribute(block.title or title)}", f"resource={{{view.api}}}"]
    tag = "ChartBlock" if block.by else "FigureBlock"
    return Node(tag, f"{BLOCKS}/statistics", [*head, _object("params", params), *props], uses=uses)


def names_viewer(block: Block, view: EntityView) -> bool:
    return block.type in ("rows", "figure", "chart") and ME in _filters(block, view).values()


def _pictures(app: NamedApp, views: Mapping[str, EntityView]) -> list[Node]:
    """Those of the first entity that has some for everybody to see."""
    for view in views.values():
        readers = app.blueprint.permissions(view.named.entity).read
        if view.picture and "anyone" in readers:
            props = [
                f"resource={{{view.api}}}",
                f"cover={{({view.row}) => {view.row}.{view.picture.name}}}",
            ]
            uses = [(view.api, f"{view.folder}/api")]
            return [Node("HeroPictures", f"{BLOCKS}/HeroPictures", props, uses=uses)]
    return []


def _link(app: NamedApp, item: Item) -> list[str]:
    if not item.link:
        return []
    path, grants = destination(app, item.link)
    if grants == ANYONE:
        return [f'to="{path}"']
    inviting = ["inviting"] * within_reach(app.blueprint, grants)
    return [f'to="{path}"', f"grants={{{strings(grants)}}}", *inviting]


def _filters(block: Block, view: EntityView) -> dict[str, str]:
    """Query parameters, with their values as TypeScript."""
    params = {}
    for condition in block.where:
        field = view.named.entity.field(condition.field)
        if field is None:
            params["mine"] = ts("true")
        else:
            params[_key(view, field.id)] = ME if field.target == USER else ts(condition.value)
    return params


def _key(view: EntityView, name: str) -> str:
    if view.named.entity.field(name):
        return view.field(name).key
    return "created_by" if name == CREATOR else name


def _object(name: str, members: Mapping[str, str]) -> str | None:
    pairs = ", ".join(f"{key}: {value}" for key, value in members.items())
    return f"{name}={{{{ {pairs} }}}}" if members else None


def _words(part: Block | Item) -> list[str | None]:
    return [_optional("title", part.title), _optional("text", part.text)]


def _optional(name: str, value: str) -> str | None:
    return f"{name}={attribute(value)}" if value else None
