import html
import json
import re
from itertools import product
from typing import get_args

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.stacks.webapp.blueprint import Blueprint, Theme
from engine.stacks.webapp.frontend import source
from engine.stacks.webapp.frontend.looks import DEFAULT_ICON, icon_for, tones_for
from engine.stacks.webapp.frontend.palette import contrast, make_palette
from engine.stacks.webapp.frontend.render import render_frontend
from engine.stacks.webapp.names import name_app
from tests.apps import blueprint_of, guide_for
from tests.conftest import FIXTURES

colours = st.integers(0, 0xFFFFFF).map("#{:06x}".format)


def rendered(fixture="job-board.json", **changes):
    plan = json.loads((FIXTURES / fixture).read_text(encoding="utf-8")) | changes
    tree = render_frontend(name_app(Blueprint.model_validate(plan)))
    return {path.removeprefix("app/frontend/"): file.data.decode() for path, file in tree.items()}


@pytest.mark.parametrize("text", ["Closes on", "R&D", "Zoë's café", "客户", "Price ($)"])
def test_plain_text_stays_plain(text):
    assert source.jsx(text) == text
    assert source.attribute(text) == source.ts(text) == f'"{text}"'


@pytest.mark.parametrize(
    ("text", "literal"),
    [
        ("{x}", '"{x}"'),
        ("</script>", '"</script>"'),
        ("&amp;", '"&amp;"'),
        ("two  spaces", '"two  spaces"'),
        ("back\\slash", r'"back\\slash"'),
        ("a\u202eb", r'"a\u{202e}b"'),
    ],
)
def test_text_that_jsx_would_alter_becomes_a_literal(text, literal):
    assert source.jsx(text) == f"{{{literal}}}"


def test_a_quote_cannot_end_an_attribute():
    assert source.attribute('x" onClick="y') == r'{"x\" onClick=\"y"}'


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
@example('%MODE% "a" </title>')
def test_html_text_reads_back_unchanged(text):
    escaped = source.html_text(text)
    assert html.unescape(escaped) == text
    assert not set('<>"%') & set(escaped)


def test_contrast_matches_published_ratios():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#ffffff", "#767676") == pytest.approx(4.54, abs=0.005)


def assert_readable(primary, background):
    palette = make_palette(Theme(primary=primary, background=background))
    assert (palette.primary, palette.background) == (primary, background)
    colour = palette.colours()
    for text, ground in [
        *product(["ink", "muted", "accent"], ["background", "surface", "subtle", "tint"]),
        *product(["danger"], ["surface", "subtle"]),
        *product(["on-primary"], ["primary", "primary-hover"]),
    ]:
        assert contrast(colour[text], colour[ground]) >= 4.5, (text, ground, primary, background)


@given(colours, colours)
@example("#ff8c00", "#ffdab9")
@example("#bc8f8f", "#ffb6c1")
def test_text_is_readable_with_any_theme(primary, background):
    assert_readable(primary, background)


def test_text_is_readable_on_every_grey():
    for level, primary in product(range(256), ["#000000", "#ffffff"]):
        assert_readable(primary, "#" + f"{level:02x}" * 3)


def test_the_theme_reaches_the_style_sheet_exactly():
    css = rendered(theme={"primary": "#FF8C00", "background": "#101014"})["src/theme.css"]
    assert "--color-primary: #ff8c00;" in css
    assert "--color-background: #101014;" in css
    assert "color-scheme: dark;" in css


def test_icons_follow_the_last_known_word():
    assert icon_for("Job application") == icon_for("JobApplication") == icon_for("Application")
    assert icon_for("Job application") != icon_for("Job")
    assert icon_for("客户") == icon_for("Catapult") == DEFAULT_ICON


def test_an_icon_is_taken_by_name_only_if_it_exists():
    assert icon_for("Job", "shopping-cart") == "ShoppingCart"
    assert icon_for("Job", "building-2") == "Building2"
    assert icon_for("Job", "no-such-icon") == icon_for("Job", "icon") == icon_for("Job")


def test_only_a_choice_that_means_it_is_green_or_red():
    tones = dict(tones_for(["Paid", "Not paid", "Cancelled", "Draft"]))
    assert tones == {"Paid": "green", "Not paid": "blue", "Cancelled": "red", "Draft": "violet"}


def test_each_entity_gets_named_pages():
    files = rendered()
    assert {path.rsplit("/")[-1] for path in files if "/features/jobs/" in path} == {
        "api.ts",
        "routes.tsx",
        "JobsPage.tsx",
        "JobDetailPage.tsx",
        "JobForm.tsx",
        "JobList.tsx",
        "JobTable.tsx",
    }
    assert 'name="closes_on" label="Closes on" />' in files["src/features/jobs/JobForm.tsx"]
    assert not [path for path, text in files.items() if "repowright" in text.lower()]


def test_an_app_without_sign_in_has_no_code_for_it():
    note = {"id": "note", "name": "Note", "plural": "Notes", "access": "private"}
    note["fields"] = [{"id": "text", "name": "Text", "type": "text"}]
    files = rendered(sign_in=False, entities=[note], requirements=[])
    code = {path: text for path, text in files.items() if path.startswith("src/")}
    assert not [path for path, text in code.items() if re.search("auth/|token", path + text)]


def test_every_app_has_the_same_pinned_packages():
    files, others = rendered(), rendered("awkward.json")
    assert all(files[name] == others[name] for name in ("package.json", "package-lock.json"))
    manifest = json.loads(files["package.json"])
    locked = json.loads(files["package-lock.json"])["packages"]
    for name, version in (manifest["dependencies"] | manifest["devDependencies"]).items():
        assert locked[f"node_modules/{name}"]["version"] == version
    fetched = [package for name, package in locked.items() if name and "inBundle" not in package]
    assert all("integrity" in package and "resolved" not in package for package in fetched)


def test_the_lock_has_the_native_binaries_for_macs_and_arm():
    locked = json.loads(rendered()["package-lock.json"])["packages"]
    tools = {name.split("linux-x64")[0] for name in locked if "linux-x64" in name}
    assert tools
    for tool, platform in product(tools, ["darwin-arm64", "darwin-x64", "linux-arm64"]):
        assert any(name.startswith(tool + platform) for name in locked), (tool, platform)


SHOP, TRACKER = "blueprints/shop.json", "blueprints/tracker.json"


def test_an_app_ships_only_the_components_that_it_uses():
    def parts(fixture):
        return {path.rsplit("/")[-1].split(".")[0] for path in rendered(fixture)}

    extras = {"uploads", "MarkdownField", "ActionButton", "TopBar", "UsersPage", "OutboxPage"}
    extras |= {"ProductLayout", "ArticleLayout", "MoveButtons", "actions", "kit"}
    assert extras <= parts(SHOP)
    assert not extras & parts("job-board.json")
    assert "HomePage" in parts(TRACKER) - parts(SHOP)


def test_a_secret_is_nowhere_and_a_computed_field_is_in_no_form():
    files = rendered(SHOP)
    products = {path: text for path, text in files.items() if "/products/" in path}
    assert not [path for path, text in products.items() if "cost" in text.lower()]
    assert "rating" in files["src/features/products/ProductDetailPage.tsx"]
    assert "rating" not in files["src/features/products/ProductForm.tsx"]


def test_a_rows_page_shows_related_rows_in_their_own_view_and_comments_last():
    page = rendered(TRACKER)["src/features/projects/ProjectDetailPage.tsx"]
    assert re.findall(r"view=\{(\w+)\}", page) == ["IssueBoard"]
    page = rendered(SHOP, pages=[], requirements=[])["src/features/products/ProductDetailPage.tsx"]
    views = ["CartItemRows", "OrderLineRows", "ReviewComments"]
    assert re.findall(r"view=\{(\w+)\}", page) == views


def test_pages_lead_the_navigation_and_replace_a_list_without_doubling_its_link():
    pages = [{"id": "shop", "title": "Shop", "path": "/products", "custom": "Sells."}]
    files = rendered(SHOP, pages=pages, requirements=[])
    links = re.findall(r'path: "(.*?)", title: "(.*?)"', files["src/navigation.ts"])
    assert links[:3] == [("/", "Home"), ("/products", "Shop"), ("/orders", "Orders")]
    router = files["src/router.tsx"]
    assert router.index("<ShopScreen />") < router.index("...productRoutes")


def test_each_tone_has_a_style_of_its_own():
    tones = get_args(Theme.model_fields["tone"].annotation)
    assert len({rendered(theme={"tone": tone})["src/theme.css"] for tone in tones}) == len(tones)


def test_the_guide_names_only_what_the_kit_exports():
    guide = guide_for("frontend", name_app(blueprint_of("shop")))
    files = rendered(SHOP)
    named = re.findall(r"<([A-Z]\w+)|\b(use[A-Z]\w+|format[A-Z]\w+|\w+Api|[A-Z_]+_CHOICES)", guide)
    names = {name for pair in named for name in pair} - {""}
    assert {"Dialog", "useList", "cartItemsApi", "ORDER_STATUS_CHOICES"} <= names
    assert names <= set(re.findall(r"\w+", files["src/kit.ts"]))
    assert "actions.checkout({address: string}) → {order: Order}" in guide
    assert "cost" not in guide


@pytest.mark.parametrize(
    ("read", "update", "is_told"),
    [
        ("signed_in", ["creator", "role:editor"], True),
        ("anyone", ["creator", "role:editor"], False),
        ("signed_in", ["role:editor"], False),
        ("signed_in", ["creator"], False),
    ],
)
def test_a_colleague_is_told_which_role_lets_them_edit(read, update, is_told):
    roles = [{"id": "editor", "name": "Editor", "open": False}, {"id": "member", "name": "Member"}]
    table = {"id": "tool", "name": "Tool", "plural": "Tools"}
    table["fields"] = [{"id": "name", "name": "Name", "type": "text"}]
    table["permissions"] = {"read": [read], "update": update}
    files = rendered(roles=roles, entities=[table], requirements=[])
    assert any("ask the admin for the role Editor." in text for text in files.values()) is is_told
