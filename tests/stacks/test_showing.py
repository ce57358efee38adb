"""Boards, calendars, cards, feeds, comments and pages of blocks."""

import re
from pathlib import Path
from typing import get_args

import pytest

from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.core.tree import File
from engine.sandbox import sandbox_problem
from engine.stacks.webapp.blueprint import Blueprint, FieldType
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.frontend.render import render_frontend
from engine.stacks.webapp.names import name_app
from engine.verify.machine import open_machine
from tests.apps import blueprint_of
from tests.stacks.strategies import AWKWARD, fixture

IN_BROWSER = Path(__file__).parents[1] / "fixtures" / "showing" / "in_browser.py"
TONES = ("neutral", "playful", "elegant", "bold", "technical")


def sources(blueprint):
    tree = render_frontend(name_app(blueprint))
    return {
        path.removeprefix("app/frontend/src/"): file.data.decode()
        for path, file in tree.items()
        if path.endswith((".ts", ".tsx"))
    }


def changed(name, **parts):
    return Blueprint.model_validate(blueprint_of(name).model_dump() | parts | {"requirements": ()})


def page(name, *blocks, access=("anyone",)):
    plan = {"id": "extra", "title": "Extra", "path": "/extra", "access": access, "blocks": blocks}
    text = sources(changed(name, pages=[plan]))["pages/ExtraScreen.tsx"]
    return " ".join(text.partition("export")[2].split())


@pytest.fixture(scope="module")
def tracker():
    return sources(blueprint_of("tracker"))


@pytest.fixture(scope="module")
def shop():
    return sources(blueprint_of("shop"))


def test_an_app_ships_only_the_views_that_it_has(tracker, shop):
    def folders(files):
        parts = "board|calendar|cards|feed|comments|blocks|charts|views"
        return {m[1] for path in files if (m := re.match(f"components/({parts})/", path))}

    assert folders(tracker) - folders(shop) == {"board", "calendar"}
    assert folders(shop) - folders(tracker) == {"feed"}
    assert folders(sources(fixture("job-board"))) == {"charts"}
    assert "components/blocks/HeroBlock.tsx" not in tracker


def test_every_import_leads_to_a_file(shop):
    modules = {re.sub(r"(/index)?\.tsx?$", "", path) for path in shop} | {"screens/CartScreen"}
    wanted = {name for text in shop.values() for name in re.findall(r'from "@/(.*)";', text)}
    assert "components/blocks/HeroPictures" in wanted
    assert wanted <= modules


def test_a_board_shows_the_fields_that_it_names(tracker):
    board = tracker["features/issues/IssueBoard.tsx"]
    shown = re.findall(r"<(\w+Chips?)\s+label=\"(.*?)\"", board)
    assert shown == [
        ("ChoiceChip", "Type"),
        ("ChoiceChip", "Priority"),
        ("TagChips", "Labels"),
        ("NumberChip", "Points"),
        ("DateChip", "Due"),
        ("NumberChip", "Comment count"),
        ("FaceChips", "Assignee"),
    ]
    assert 'start="To do"' in board


def test_cards_without_named_fields_choose_telling_ones_and_no_secret():
    entities = blueprint_of("shop").model_dump()["entities"]
    entities[0]["views"] = [{"type": "cards"}]
    cards = sources(changed("shop", entities=entities))["features/products/ProductCards.tsx"]
    read = set(re.findall(r"product\.(\w+)", cards))
    assert read == {"photo", "description", "price", "category", "stock", "rating"}
    assert "<StarsChip" in cards
    assert "actions={ProductActions}" in cards


def test_anonymous_comments_name_no_author(tracker, shop):
    assert "created_by" in tracker["features/comments/CommentComments.tsx"]
    assert "created_by" not in shop["features/reviews/ReviewComments.tsx"]


def test_a_comment_that_gives_a_name_is_signed_with_it():
    entities = blueprint_of("shop").model_dump()["entities"]
    entities[1]["fields"] += ({"id": "name", "name": "Name", "type": "text", "required": True},)
    thread = sources(changed("shop", entities=entities))["features/reviews/ReviewComments.tsx"]
    assert "author={(review) => signedAs(review.name)}" in thread
    assert thread.count("review.name") == 1


def test_neighbouring_figures_and_charts_form_grids(tracker):
    tags = re.findall(r"<(\w+(?: of=\"\w+\")?)", tracker["pages/OverviewScreen.tsx"])
    assert tags == [
        "PlainPage",
        *('BlockGrid of="figures"', *["FigureBlock"] * 3),
        *('BlockGrid of="charts"', *["ChartBlock"] * 3),
        *("RowsBlock", "IssueRows"),
    ]
    assert 'params={{ assignee_id: viewerId, sort: "due" }}' in tracker["pages/OverviewScreen.tsx"]


def test_blocks_are_gated_unless_the_page_already_is():
    enquiries = {"type": "figure", "entity": "enquiry"}
    mine = {"type": "rows", "entity": "product", "where": [{"field": "creator", "value": "me"}]}
    public = page("shop", enquiries, mine, {"type": "rows", "entity": "post"})
    assert re.findall(r"<Gate grants=\{(.*?)\}", public) == ['["role:staff"]', '["signed_in"]']
    assert public.count("invitation=") == 1
    assert "<Gate" not in page("shop", enquiries, mine, access=["role:staff"])
    assert "<Gate grants={[]}" in page("shop", {"type": "form", "entity": "order"})


def test_a_link_invites_only_those_who_could_get_in():
    items = [{"title": "Go", "link": link} for link in ("list:post", "list:order", "new:post")]
    links = re.findall(r"<HeroLink (.*?)>", page("shop", {"type": "hero", "items": items}))
    assert links == [
        'to="/journal"',
        'to="/orders" grants={["signed_in"]} inviting',
        'to="/journal/new" grants={["role:staff"]}',
    ]


def test_only_the_first_hero_is_the_main_heading():
    heroes = re.findall(r"<HeroBlock (.*?)/>", page("tracker", *[{"type": "hero"}] * 2))
    assert heroes == ['title="Extra" ', 'title="Extra" later ']


def test_each_tone_has_a_landing_page_of_its_own():
    apps = [sources(changed("shop", theme={"tone": tone})) for tone in TONES]
    for block in ("HeroBlock", "FeaturesBlock"):
        assert len({app[f"components/blocks/{block}.tsx"] for app in apps}) == len(TONES)


def test_text_cannot_bring_in_code():
    text = 'a"}\nimport { x } from "@/components/board/BoardView";\n'
    plan = {"id": "a", "title": "A", "path": "/a", "blocks": [{"type": "text", "text": text}]}
    files = sources(changed("shop", pages=[plan]))
    assert "components/board/BoardView.tsx" not in files
    assert 'text={"a\\"}\\nimport { x } from' in files["pages/AScreen.tsx"]


def everything(sign_in, tone):
    """Each type of field in each view and block, under awkward names."""
    words = iter(AWKWARD * 9)
    names = ("Board", "Row", "Markdown", "Gate", "Props", "Layout", "Face")

    def entity(number, name):
        fields = [
            {"id": kind, "name": f"{next(words)[:50]} {index}", "type": kind}
            | {"required": number % 2 == 0 and not kind.startswith("reference")}
            | ({"choices": ["__proto__", '"{a}"']} if kind == "choice" else {})
            | ({"target": "e0"} if kind.startswith("reference") else {})
            for index, kind in enumerate(get_args(FieldType))
            if number != 1 or kind not in ("text", "email")
        ]
        if sign_in:
            fields.append({"id": "owner", "name": "Owner", "type": "reference", "target": "user"})
        views = [
            {"type": "board", "field": "choice"},
            {"type": "calendar", "field": "date" if number % 2 else "datetime"},
            {"type": "cards"},
            {"type": "feed"},
        ]
        if number:
            next(field for field in fields if field["id"] == "reference")["required"] = True
            views.append({"type": "comments"})
        for view in views if number > 3 else ():
            view["fields"] = [field["id"] for field in fields[(number - 4) * 4 :][:12]]
        access = ("public", "members", "private")[number % 3]
        plan = {"id": f"e{number}", "name": name, "plural": f"{name}s", "access": access}
        return plan | {"fields": fields, "views": views, "parent": "reference" if number else None}

    links = ("list:e1", "new:e2", "page:all", "register" if sign_in else "", "")
    items = [{"title": next(words), "text": next(words), "link": link} for link in links]
    where = [{"field": "choice", "value": '"{a}"'}, {"field": "boolean", "value": "true"}]
    where += [{"field": field, "value": "me"} for field in ("owner", "creator") if sign_in]
    blocks = [
        *({"type": kind, "items": items} for kind in ("hero", "features", "search", "hero")),
        *({"type": kind, "entity": "e1"} for kind in ("search", "figure", "text", "form", "rows")),
        *(
            {"type": "rows", "entity": "e0", "view": view, "limit": 3, "where": where}
            for view in ("table", "cards", "board", "calendar", "feed")
        ),
        *(
            {"type": "chart", "entity": "e2", "by": by, "measure": "avg", "field": "money"}
            for by in ("choice", "reference", "created_at")
        ),
    ]
    blocks = [block | {"title": next(words), "text": "\n".join(AWKWARD)} for block in blocks]
    return Blueprint.model_validate(
        {
            "title": "Everything",
            "sign_in": sign_in,
            "theme": {"tone": tone},
            "entities": [entity(*pair) for pair in enumerate(names)],
            "pages": [{"id": "all", "title": "All", "path": "/all", "blocks": blocks}],
        }
    )


def test_an_app_without_sign_in_has_no_gates():
    files = sources(everything(False, "neutral"))
    assert "components/comments/CommentsView.tsx" in files
    assert not [path for path, text in files.items() if "@/auth/" in text or "<Gate " in text]


def showcase():
    """The tracker, with a board whose choice is optional and a page for visitors."""
    plan = blueprint_of("tracker").model_dump()
    idea = {
        "id": "idea",
        "name": "Idea",
        "plural": "Ideas",
        "fields": [
            {"id": "title", "name": "Title", "type": "text", "required": True},
            {"id": "stage", "name": "Stage", "type": "choice", "choices": ["New", "Kept"]},
        ],
        "permissions": {"create": ["anyone"]},
        "views": [{"type": "board", "field": "stage"}],
    }
    links = {"See issues": "list:issue", "Start a project": "new:project"}
    story = "# Story\n\n<b>raw</b> ![far](https://example.com/a.png) [a script](javascript:void(0))"
    blocks = [
        {
            "type": "hero",
            "title": "Welcome",
            "items": [{"title": title, "link": link} for title, link in links.items()],
        },
        {"type": "figure", "entity": "issue"},
        {"type": "text", "text": story},
        {"type": "form", "title": "Suggest", "entity": "idea"},
    ]
    about = {"id": "about", "title": "About", "path": "/about", "blocks": blocks}
    return changed("tracker", entities=[*plan["entities"], idea], pages=[*plan["pages"], about])


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"))
    if problem := sandbox_problem(settings):
        pytest.skip(problem)
    tree = {**render(showcase()), "tests/test_views.py": File(IN_BROWSER.read_bytes())}
    with open_machine(tree, "webapp", settings, CancelToken()) as sandbox:
        yield sandbox


@pytest.mark.full
def test_the_views_work_in_a_browser(machine):
    result = machine.run("SUITE=acceptance scripts/test -k test_views", timeout=600)
    assert result.exit_code == 0, result.output
    assert f"{IN_BROWSER.read_text().count('def test_')} passed" in result.output


@pytest.mark.full
@pytest.mark.parametrize(("sign_in", "tone"), [(i % 2 == 0, tone) for i, tone in enumerate(TONES)])
def test_every_field_in_every_view_and_block_typechecks(machine, sign_in, tone):
    # Below the installed app, whose packages it finds from there.
    folder = f"app/frontend/{tone}/"
    tree = render_frontend(name_app(everything(sign_in, tone)))
    machine.put({path.replace("app/frontend/", folder): file for path, file in tree.items()})
    result = machine.run(f"cd {folder} && npm run --silent typecheck", timeout=400)
    assert result.exit_code == 0, result.output
