"""Writes the acceptance tests for what the frame builds, when no capable model is at hand.

Each function gives the lines of one test, or none if it cannot be sure of a valid one.
"""

import re
from textwrap import dedent, indent

from ....core.tree import File
from ...plan import ACCEPTANCE_PATH
from ..blueprint import Requirement
from ..names import NamedApp, NamedEntity
from .casting import ADMIN, Cast, is_free, needed, samples
from .journey import edit_of, is_replaced, shown_in
from .parts import split, tested_as
from .plain_fields import Lines, adding, field_test, person
from .render import TEMPLATES, tidied

_HEAD = '''\
"""The tests of each requirement in design/blueprint.json: those of R2 are named test_r2_…"""

import datetime as dt

import pytest

from harness import colours, expect, refused
'''
_FIXTURES = ("admin", "stranger", "new_user")


def plain_tests(app: NamedApp) -> str | None:
    """The text of the acceptance tests, or None if no requirement can have one this way."""
    cast = Cast(app)
    tests = [test for need in app.blueprint.requirements for test in _tests(cast, need)]
    if not tests:
        return None
    text = "\n\n".join([_HEAD, *tests])
    return tidied({ACCEPTANCE_PATH: File(text.encode())})[ACCEPTANCE_PATH].data.decode()


def _tests(cast: Cast, need: Requirement) -> list[str]:
    bodies = {re.sub(r"\W", "_", part): _exercise(cast, part) for part in need.met_by}
    if need.fixed and not need.met_by and re.search(r"\bcolou?r", need.text, re.IGNORECASE):
        bodies = {"colours": _colours(cast.app)}
    if not all(bodies.values()):
        return []
    tests = []
    for name, lines in bodies.items():
        body = "\n".join(lines)
        code = re.sub(r"""'(\\.|[^'\\])*'|"(\\.|[^"\\])*\"""", "", body)
        fixtures = ", ".join(f for f in _FIXTURES if re.search(rf"\b{f}\b(?!=)", code))
        tests.append(
            f"def test_{tested_as(need).lower()}_{name}({fixtures}):\n{indent(body, '    ')}\n"
        )
    return tests


def _exercise(cast: Cast, part: str) -> Lines:
    kind, first, second = split(part)
    if kind == "accounts":
        return _accounts()
    if kind == "page":
        return _page(cast, first)
    if kind in ("action", "rule", "edits") or first in cast.ruled:
        return []
    named = cast.app.entity(first)
    if kind == "view":
        return _view(cast, named, second)
    if kind == "field":
        return field_test(cast, named, named.field(second))
    return _access(cast, named) if kind == "access" else _operation(cast, named, kind)


def _operation(cast: Cast, named: NamedEntity, kind: str) -> Lines:
    table, edit = repr(named.plural), edit_of(named)
    role = cast.actor(named, *{"change": ["update"], "delete": ["delete"]}.get(kind, []))
    values = {edit[0]: samples(edit[0].field)[0]} if edit else {}
    start = [f"person = {person(role)}", f"row = {adding('person', named, values)}"]
    kept = [f"assert kept[{f.key!r}] == {value!r}" for f, value in values.items()]
    kept = kept or ["assert kept['id'] == row['id']"]
    listed = f"assert row['id'] in [found['id'] for found in person.list({table}%s)]"
    match kind:
        case "add" | "read":
            return [*start, f"kept = person.get({table}, row)", *kept]
        case "list":
            return [*start, listed % ""]
        case "search":
            missed = f"assert person.list({table}, q='xyzzy') == []"
            return [*start, listed % ", q=row['label']", missed]
        case "export":
            texts = [repr(value) for f, value in values.items() if f.field.type == "text"]
            cells = ", ".join(["str(row['id'])", *texts])
            held = f"assert any({{{cells}}} <= set(line.values()) for line in exported)"
            return [*start, f"exported = person.export({table})", held]
        case "change" if edit:
            change = f"person.change({table}, row, {edit[0].key}={edit[1]!r})"
            return [
                *start,
                change,
                f"assert person.get({table}, row)[{edit[0].key!r}] == {edit[1]!r}",
            ]
        case "delete" if all(rule.entity != named.entity.id for rule in cast.app.blueprint.rules):
            gone = ["with refused(404):", f"    person.get({table}, row)"]
            return [*start, f"person.delete({table}, row)", *gone]
    return []


def _access(cast: Cast, named: NamedEntity) -> Lines:
    """A stranger and each role try all that the grants deny them, on a row of the admin's."""
    table, grants = repr(named.plural), cast.app.blueprint.permissions(named.entity)
    edit = edit_of(named)
    calls = {
        "read": f"get({table}, row)",
        "update": f"change({table}, row, {edit[0].key}={edit[1]!r})" if edit else "",
        "delete": f"delete({table}, row)",
        "create": f"add({table})",
    }
    lines: Lines = []
    for role in (None, *cast.roles):
        has = {"anyone"} if role is None else {"anyone", "signed_in", f"role:{role}"}
        denied = [what for what in calls if has.isdisjoint(getattr(grants, what)) and calls[what]]
        # Whoever adds a row is its creator, and a member of what is prepared for it.
        if role is not None and not all(grant.startswith("role:") for grant in grants.create):
            denied = [what for what in denied if what != "create"]
        who = "stranger" if role is None else "other"
        lines += [f"other = {person(role)}"] if denied and role is not None else []
        for what in denied:
            status = "401" if role is None else "404" if what == "read" else "403, 404"
            status = "403, 422" if role is not None and what == "create" else status
            lines += [f"with refused({status}):", f"    {who}.{calls[what]}"]
        if role is not None and "read" in denied:
            lines.append(f"assert row['id'] not in [found['id'] for found in other.list({table})]")
    if not lines:
        return []
    kept = f"assert admin.get({table}, row)['updated_at'] == row['updated_at']"
    return [f"row = admin.add({table})", *lines, kept]


def _view(cast: Cast, named: NamedEntity, kind: str) -> Lines:
    if kind == "comments":
        return _comments(cast, named)
    showing = shown_in(named, kind)
    if showing is None or is_replaced(cast.app, named, ""):
        return []
    role = cast.actor(named, *(["update"] if showing.move else []))
    steps = TEMPLATES.one("@view.j2", named=named, showing=showing).data.decode()
    start = [f"person = {person(role)}", f"row = {adding('person', named, showing.values)}"]
    return [*start, *dedent(steps).strip().split("\n")]


def _comments(cast: Cast, named: NamedEntity) -> Lines:
    link = named.field(str(named.entity.parent))
    parent = cast.app.entity(str(link.field.target))
    values = {f: samples(f.field)[:1] for f in needed(named) if f != link}
    texts = [f for f in named.fields if is_free(f.field) and "text" in f.field.type]
    if not texts or not all(values.values()) or is_replaced(cast.app, parent, "/:id"):
        return []
    typed = {f.field.name: value[0] for f, value in values.items()}
    typed[texts[0].field.name] = "Well said."
    return [
        f"person = {person(cast.actor(named))}",
        f"parent = person.prepare({parent.plural!r})",
        f"page = person.open(f\"/{parent.slug}/{{parent['id']}}\")",
        f"thread = page.get_by_role('region', name={named.entity.plural!r}, exact=True)",
        f"person.fill({typed!r}, within=thread)",
        "person.submit('Post', within=thread)",
        "expect(thread.get_by_role('article')).to_contain_text('Well said.')",
    ]


def _page(cast: Cast, page_id: str) -> Lines:
    page = next(page for page in cast.app.blueprint.pages if page.id == page_id)
    if page.custom:
        return []
    rows: dict[str, str] = {}
    seen: Lines = []
    for block in page.blocks:
        if block.title:
            role = {"figure": "group", "chart": "figure", "search": "searchbox", "form": "form"}
            part = f"main.get_by_role({role.get(block.type, 'heading')!r}, name={block.title!r})"
            seen.append(f"expect({part}.first).to_be_visible()")
        named = cast.app.entity(block.entity) if block.entity else None
        if named and block.type == "rows" and not block.where and block.entity not in cast.ruled:
            kind = block.view or (named.entity.views[0].type if named.entity.views else "table")
            if kind in ("table", "cards", "feed") and not block.limit:
                row = f"{named.singular}_row"
                rows[row] = f"{row} = admin.add({named.plural!r})"
                link = f"main.get_by_role('link', name={row}['label']).first"
                seen.append(f"expect({link}).to_be_visible()")
    opening = f"main = {person(ADMIN)}.open({page.path!r}).get_by_role('main')"
    return [*rows.values(), opening, *seen] if seen else []


def _accounts() -> Lines:
    return [
        "account = new_user()",
        "with refused(401):",
        "    stranger.sign_in(account.email, 'not-the-password')",
        "stranger.sign_in(account.email, account.password)",
        "assert stranger.request('GET', '/api/auth/me')['email'] == account.email",
    ]


def _colours(app: NamedApp) -> Lines:
    theme = app.blueprint.theme
    standard = [named for named in app.entities if not is_replaced(app, named, "/new")]
    if not standard:
        return []
    return [
        f"page = admin.open('/{standard[0].slug}/new')",
        "expect(page.get_by_role('heading', level=1)).to_be_visible()",
        f"assert {{{theme.background!r}, {theme.primary!r}}} <= colours(page)",
    ]
