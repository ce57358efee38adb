"""Lays a page's blocks out: in grids, and behind gates for those who may not use them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from ...blueprint import Block, Page
from ...names import NamedApp, NamedPage
from ..source import attribute, strings
from ..views import EntityView
from . import blocks
from .audience import ANYONE, SIGNED_IN, Grants, audience_of, without_row
from .blocks import BLOCKS
from .markup import Node, component

_LAYOUT = f"{BLOCKS}/layout"
_GRIDS = {"figure": "figures", "chart": "charts"}


@dataclass(frozen=True)
class _Part:
    type: str
    node: Node
    grants: Grants
    """ANYONE, if all who can open the page can use it."""
    invitation: str = ""


def write_page(app: NamedApp, views: Mapping[str, EntityView], named: NamedPage) -> str:
    page = named.page
    landing = any(block.type == "hero" for block in page.blocks)
    root = Node(
        "LandingPage" if landing else "PlainPage",
        _LAYOUT,
        [f"title={attribute(page.title)}"],
        _arranged(_parts(app, views, page)),
    )
    subjects = [(b, views[app.entity(b.entity).slug]) for b in page.blocks if b.entity]
    if not any(blocks.names_viewer(block, view) for block, view in subjects):
        return component(named.cls, "", root)
    root = replace(root, uses=[("useViewerId", "@/lib/access")])
    return component(named.cls, "", root, hooks=[f"const {blocks.ME} = useViewerId();"])


def _parts(app: NamedApp, views: Mapping[str, EntityView], page: Page) -> list[_Part]:
    admitted = without_row(app.blueprint, page.access)
    parts: list[_Part] = []
    for block in page.blocks:
        view = views[app.entity(block.entity).slug] if block.entity else None
        if block.type == "hero":
            titled = block.model_copy(update={"title": block.title or page.title})
            node = blocks.hero(app, views, titled, later=any(p.type == "hero" for p in parts))
        else:
            node = _node(app, page, block, view)
        grants = audience_of(app, block)
        if admitted != ANYONE and (grants == SIGNED_IN or set(admitted) <= set(grants)):
            grants = ANYONE
        invitation = ""
        if view and grants != ANYONE and admitted == ANYONE:
            # A form says what it is for. For all that is only read, one invitation is enough.
            if block.type == "form":
                invitation = f"{block.title or f'New {view.singular}'}: sign in to continue."
            elif not any(part.invitation and part.type != "form" for part in parts):
                invitation = f"Sign in to see {view.plural} and more."
        parts.append(_Part(block.type, node, grants, invitation))
    return parts


def _node(app: NamedApp, page: Page, block: Block, view: EntityView | None) -> Node:
    if block.type == "text":
        return blocks.text(block)
    if block.type == "features":
        return blocks.features(app, block)
    if block.type == "search" or view is None:
        return blocks.search(block, view)
    if block.type == "rows":
        return blocks.rows(app, block, view, page.title, alone=len(page.blocks) == 1)
    return blocks.form(block, view) if block.type == "form" else blocks.statistic(block, view)


def _arranged(parts: list[_Part]) -> list[Node]:
    nodes: list[Node] = []
    previous = ""
    for kind, group in groupby(parts, key=lambda part: part.type):
        run = list(group)
        if kind in _GRIDS:
            nodes.append(_grid(_GRIDS[kind], run))
        elif (previous, kind, len(run)) == ("text", "form", 1):
            nodes[-1] = Node("BlockGrid", _LAYOUT, ['of="pair"'], [nodes[-1], _gated(run[0])])
        else:
            nodes += map(_gated, run)
        previous = kind
    return nodes


def _grid(name: str, run: list[_Part]) -> Node:
    if len({part.grants for part in run}) > 1:
        return Node("BlockGrid", _LAYOUT, [f'of="{name}"'], [_gated(part) for part in run])
    grid = Node("BlockGrid", _LAYOUT, [f'of="{name}"'], [part.node for part in run])
    return _gated(replace(run[0], node=grid))


def _gated(part: _Part) -> Node:
    if part.grants == ANYONE:
        return part.node
    invitation = part.invitation and f"invitation={attribute(part.invitation)}"
    props = [f"grants={{{strings(part.grants)}}}", invitation]
    return Node("Gate", f"{BLOCKS}/Gate", props, [part.node])
