"""What holds for the whole app: its name, looks, roles and services."""

from typing import get_args

from ....stacks.webapp.blueprint import Role, Service
from ....stacks.webapp.names import snake
from ...wording import NAME_LENGTH, folded, label, line
from ..colours import to_hex
from ..growing import changed
from ..mend.assemble import currency_code
from .forms import Sketch, SketchRoles
from .progress import NOBODY, Progress

# The product role has settled these.
_IGNORED = ("requirements", "journey", "version", "kind")


def outline(work: Progress, sketch: Sketch) -> None:
    work.undelivered += map(line, sketch.undelivered)
    work.app = changed(
        work.app,
        summary=line(sketch.summary),
        currency=currency_code(sketch.currency, work.mends.append),
    )
    if title := line(sketch.title, NAME_LENGTH):
        work.app = changed(work.app, title=title)
    else:
        work.findings.append("The app needs a title.")
    for key in sketch.model_extra or ():
        if key not in _IGNORED:
            with work.part(f"The key “{key}”"):
                raise ValueError(f"a design has only {', '.join(Sketch.model_fields)}")
    for key, value in sketch.theme.items():
        with work.part(f"The theme's {key} “{value}”", instead="the default is used"):
            given = to_hex(value) if key in ("primary", "background") else value.lower()
            if given is None:
                raise ValueError("it is no CSS colour; give it as #rrggbb")
            work.app = changed(work.app, theme=changed(work.app.theme, **{key: given}))
    for service in dict.fromkeys(map(folded, sketch.services)):
        with work.part(f"The service “{service}”"):
            if service not in get_args(Service):
                raise ValueError(f"there are only {', '.join(get_args(Service))}")
            work.app = changed(work.app, services=(*work.app.services, service))
    with work.part("The list of roles", instead="only the admin has their rights"):
        _add_roles(work, SketchRoles.model_validate(sketch.roles or {}))


def _add_roles(work: Progress, given: SketchRoles) -> None:
    roles: dict[str, Role] = {}
    # One that is listed as both stays closed.
    for name in filter(None, map(label, (*given.open, *given.appointed))):
        if folded(name) in NOBODY:
            work.mends.append(f"The role {name} is the app's own admin.")
        else:
            is_open = name not in map(label, given.appointed)
            roles[snake(name, "role")] = Role(id=snake(name, "role"), name=name, open=is_open)
    if roles and not any(role.open for role in roles.values()):
        name = "Guest" if "member" in roles else "Member"
        work.mends.append(f"No role was open to people who register, so they are a {name}.")
        # Last, because the first role's demo account is the one that visitors try.
        roles[name.lower()] = Role(id=name.lower(), name=name)
    work.app = changed(work.app, roles=tuple(roles.values()))
