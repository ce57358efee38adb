"""Works out who can use a block or follow a link, so that nobody is offered what would fail."""

from collections.abc import Iterable

from ...blueprint import USER, Block, Blueprint
from ...names import NamedApp

Grants = tuple[str, ...]
"""Only those that need no row. With none, it is for the admin alone."""
ANYONE: Grants = ("anyone",)
SIGNED_IN: Grants = ("signed_in",)


def without_row(blueprint: Blueprint, grants: Iterable[str]) -> Grants:
    """A grant that depends on the row may hold for anybody who is signed in."""
    given = tuple(grants)
    if not blueprint.sign_in or "anyone" in given:
        return ANYONE
    roles = all(grant.startswith("role:") for grant in given)
    return tuple(sorted(set(given))) if roles else SIGNED_IN


def within_reach(blueprint: Blueprint, grants: Grants) -> bool:
    """Whether a visitor could get in by registering."""
    open_roles = {f"role:{role.id}" for role in blueprint.roles if role.open}
    return grants == SIGNED_IN or not open_roles.isdisjoint(grants)


def audience_of(app: NamedApp, block: Block) -> Grants:
    if not block.entity or block.type in ("hero", "text", "features"):
        return ANYONE
    entity = app.entity(block.entity).entity
    permissions = app.blueprint.permissions(entity)
    if block.type == "form":
        return without_row(app.blueprint, permissions.create)
    grants = without_row(app.blueprint, permissions.read)
    fields = (entity.field(condition.field) for condition in block.where)
    personal = any(field is None or field.target == USER for field in fields)
    return SIGNED_IN if personal and grants == ANYONE else grants


def destination(app: NamedApp, link: str) -> tuple[str, Grants]:
    """A link's path, and who can open it."""
    blueprint = app.blueprint
    kind, _, target = link.partition(":")
    if kind == "register":
        return "/register", ANYONE
    if kind == "page":
        page = next(page for page in blueprint.pages if page.id == target)
        return page.path, without_row(blueprint, page.access)
    named = app.entity(target)
    permissions = blueprint.permissions(named.entity)
    path = f"/{named.slug}" if kind == "list" else f"/{named.slug}/new"
    grants = permissions.read if kind == "list" else permissions.create
    # A page at that path takes the standard one's place.
    grants = next((page.access for page in blueprint.pages if page.path == path), grants)
    return path, without_row(blueprint, grants)
