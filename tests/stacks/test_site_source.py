"""What is told of a site's code without running it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH, Service
from engine.stacks.site.inspecting import entry_page, inspect_site, unbuilt
from engine.stacks.site.source import definitions, disabled, inspect, inspect_tests, mend, outline
from tests.verify.conftest import edited, line_of
from tests.verify.site.dice import PLAN, SITE, WRITTEN, files

APP, DICE, CSS, HOME = "js/app.js", "js/dice.js", "css/style.css", "index.html"
SAVE = 'this.storage.setItem("total", this.total);'
FAULTS = {
    "syntax error": (DICE, "this.total += points;", "this.total += ;", "Syntax error"),
    "inline syntax error": ("rules.html", "showYear();", "showYear(;", "Syntax error"),
    "jsx": (APP, "= tally.total;", "= <b>{tally.total}</b>;", "JSX"),
    "missing module": (APP, "./dice.js", "./score.js", "leads to no file"),
    "import without ending": (APP, "./dice.js", "./dice", "leads to no file"),
    "package import": (APP, '"./dice.js"', '"lodash"', "cannot import 'lodash'"),
    "missing export": (APP, "{ roll, Tally }", "{ roll, Tally, reset }", "does not export reset"),
    "missing default": (APP, "{ roll, Tally }", "dice, { roll, Tally }", "not export default"),
    "module as classic": (HOME, '<script type="module" src', "<script src", 'type="module"'),
    "inline import": ("rules.html", "<script>", '<script>import "./js/dice.js";', "Only a module"),
    "todo stub": (DICE, f"save() {{\n    {SAVE}", "save() { // TODO", "Tally.save is only a stub"),
    "throwing stub": (
        APP,
        "function show() {",
        'function undo() { throw new Error("Not implemented"); }\nfunction show() {',
        "undo is only a stub",
    ),
    "empty function that a requirement names": (
        DICE,
        "add(points) {\n    this.total += points;\n    this.save();",
        "add(points) {",
        "Tally.add is only a stub",
    ),
    "dead image": (HOME, "img/die.svg", "img/dice.png", "leads to no file"),
    "dead srcset": (HOME, 'alt=""', 'srcset="img/die.svg 1x, big.png 2x" alt=""', "big.png"),
    "dead link": (HOME, "rules.html#", "help.html#", "leads to no file"),
    "wrong case": (HOME, "css/style.css", "css/Style.css", "leads to no file"),
    "above the root": (HOME, "css/style.css", "../css/style.css", "leads to no file"),
    "dead background": (CSS, "../img/die.svg", "img/die.svg", "leads to no file"),
    "root-absolute script": (HOME, '"js/app.js"', '"/js/app.js"', "sub-path"),
    "root-absolute fetch": (APP, "  stamp();", '  fetch("/rolls.json");', "sub-path"),
    "cdn script": (HOME, '"js/app.js"', '"//cdn.invalid/app.js"', "offline"),
    "web font": (CSS, ":root", "@import url(https://fonts.invalid/a?b;c);:root", "offline"),
    "outside service": (APP, "  stamp();", "  fetch(`https://dice.invalid/${1}`);", "offline"),
    "unclosed script": (HOME, 'app.js"></script>', 'app.js" />', "never closed"),
    "unclosed rule": (CSS, "margin: 2rem; }", "margin: 2em;", "no partner"),
}


def said(findings):
    return "\n".join(map(str, findings))


def text(tree, path):
    return tree[path].data.decode()


@pytest.mark.parametrize("plan", [PLAN, None])
def test_a_sound_site_has_no_findings(plan):
    assert inspect_site(WRITTEN, HOME, plan) == []


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("saved", ["plain", "with a BOM and CRLF"])
def test_a_seeded_fault_is_found_at_its_line(fault, saved):
    path, old, new, words = FAULTS[fault]
    line = text(SITE, path).partition(old)[0].count("\n") + 1
    tree = edited(SITE, path, old, new)
    if saved != "plain":
        tree[path] = File(b"\xef\xbb\xbf" + tree[path].data.replace(b"\n", b"\r\n"))
    findings = inspect(path, tree, PLAN)
    assert [(f.path, f.line) for f in findings] == [(path, line)], said(findings)
    assert words in findings[0].message
    assert findings[0] in inspect_site(tree, HOME, PLAN)


def test_a_statement_may_open_with_an_array_after_a_block():
    code = "const f = () => {\n  g()\n}\n\n[...a, ...b].forEach(f)\nfunction g() { h() }\n"
    assert inspect("a.js", files({"a.js": code})) == []
    assert disabled("a.js", code, ["g"]) == [code.replace("{ h() }", "{}")]


def test_a_planned_file_counts_until_the_whole_site_is_read():
    tree = {path: file for path, file in SITE.items() if path != DICE}
    assert inspect(APP, tree, PLAN) == []
    assert "leads to no file" in said(inspect(APP, tree))
    assert (
        said(inspect_site(tree, HOME, PLAN)) == f"{DICE}: This planned file is missing. Write it."
    )


def test_a_script_that_no_page_loads_is_found():
    tree = edited(SITE, HOME, '<script type="module" src="js/app.js"></script>', "")
    assert {f.path for f in inspect_site(tree, HOME, PLAN)} == {APP, DICE}


def test_a_planned_service_may_be_called():
    plan = PLAN.model_copy(update={"services": (Service(name="Rolls", fake="a fixed roll"),)})
    assert inspect(APP, edited(SITE, *FAULTS["outside service"][:3]), plan) == []


def test_the_habits_of_sound_sites_are_no_faults():
    tree = files(
        {
            "docs/index.html": """<!DOCTYPE html><HTML><HEAD>
                <link rel="shortcut icon" href="/favicon.ico">
                <link rel="canonical" href="https://site.invalid/">
                <LINK REL=stylesheet HREF=a.css?v=2>
                <script type="importmap">{"imports": {"maths": "./m.js", "x/": "./x/"}}</script>
                <script type="application/ld+json">{"@type": "Thing"}</script>
                <script type="text/template"><a href="<%= url %>"></script>
                <script src="vendor/old.js"></script>
                <script type=module>
                  import run, { a as b, c, e, all } from "maths";
                  import { anything } from "./star.js";
                  const later = await import(`./${b}.js`);
                </script>
                <!-- <img src="gone.png"> -->
                <a href="tel:+100">a</a><a href="javascript:void(0)">b</a><a href="#">c</a>
                <a href="guide/">d</a><a href="about">e</a><a href="my%20file.pdf#page=2">f</a>
                <img src="data:image/gif;base64,R0" srcset="data:image/gif;base64,R0 2x">
                <template><a href="{{ link }}">g</a></template>""",
            "docs/a.css": """/* url(gone.png) */ @font-face { src: url(unused.eot?#iefix) }
                .a::after { content: "url(x) {"; fill: url(#shade) }""",
            "docs/m.js": """export default function () {}
                export const a = 1, { c } = { c: 2 }; const d = 3; export { d as e };
                export * as all from "./star.js";
                function noop() {}
                function drop(todo) { console.log("dropped", todo); }
                class Shape { #a; static {} area() { throw new Error("Not implemented"); } }""",
            "docs/star.js": 'export * from "./m.js";',
            "docs/vendor/old.js": "function f() { /* TODO */ }",
            "docs/guide/index.html": '<base href="../"><a href="about.html">About</a>',
            "docs/about.html": "<![if !IE]><p>About<![endif]>",
            "docs/my file.pdf": "",
            "docs/_includes/head.html": '<link rel="stylesheet" href="/gone.css">',
            "gulpfile.js": 'import gulp from "gulp";',
            "package.json": "{}",
        }
    )
    tree["docs/about.html"] = File(tree["docs/about.html"].data + b"caf\xe9")
    assert entry_page(tree) == "docs/index.html"
    assert unbuilt(tree, "docs/index.html") is None
    assert inspect_site(tree, "docs/index.html", None) == []


@pytest.mark.parametrize(
    ("texts", "sign"),
    [
        ({HOME: '<script type="module" src="/src/main.tsx"></script>'}, "loads /src/main.tsx"),
        ({HOME: '<link rel="icon" href="%PUBLIC_URL%/a.ico">'}, "bundler's template"),
        ({HOME: "<app-root></app-root>", "src/main.ts": ""}, "nothing loads src/main.ts"),
        ({HOME: '<script type="module" src="a.js"></script>', "a.js": 'import "vue"'}, "vue"),
    ],
)
def test_an_unbuilt_site_is_named_as_such(texts, sign):
    tree = files({**texts, "package.json": "{}"})
    assert sign in unbuilt(tree, HOME).message
    assert entry_page(tree | files({"dist/index.html": "<h1>Built</h1>"})) == "dist/index.html"


SHAPES = """
const café = "é";
function rows(grid) { const out = []; const inner = () => 1; return out; }
const twice = (n) => n * 2, valid = function (word) { return word.length > 2; };
const store = { save(value) { keep(value); }, load: async () => read() };
class Game extends Base { constructor() { super(); this.go(); } go() { step(); } tick = () => 1; }
Old.prototype.run = function () { step(); };
window.start = () => { step(); };
addEventListener("load", () => { function draw() { step(); } const wipe = () => { step(); }; });
"""


def test_definitions_are_named_as_a_plan_names_them():
    assert definitions("a.js", SHAPES) == {
        *("rows", "twice", "valid", "store.save", "store.load", "Old.run", "start", "draw", "wipe"),
        *("Game", "Game.constructor", "Game.go", "Game.tick"),
    }
    assert definitions("rules.html", text(SITE, "rules.html")) == {"showYear"}
    assert definitions("a.js", "function a( {") == definitions(CSS, "a {}") == set()


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("rows", "function rows(grid) { return []; }\n"),
        ("twice", "twice = (n) => { return 0; }, valid"),
        ("valid", "function (word) { return false; };"),
        ("store.save", "{ save(value) {}, load: async () => read() }"),
        ("save", "{ save(value) {}, load"),
        ("Game", "this.go(); } go() {} tick = () => { return 0; };"),
        ("Game.constructor", "constructor() { super(...arguments); } go() { step(); }"),
        ("Old.run", "run = function () {};"),
        ("draw", "function draw() {} const wipe = () => { step(); }"),
    ],
)
def test_a_definition_is_made_to_do_nothing(name, first):
    variants = disabled("a.js", SHAPES, [name])
    assert first in variants[0]
    assert len(set(variants)) == len(variants)
    assert all(definitions("a.js", v) == definitions("a.js", SHAPES) for v in variants)


def test_definitions_are_switched_off_together_and_inside_pages():
    assert disabled("a.js", SHAPES, ["absent"]) == []
    assert disabled("a.js", SHAPES, ["rows", "inner"]) == disabled("a.js", SHAPES, ["rows"])
    assert "return true;" in disabled("a.js", SHAPES, ["valid", "draw"])[1]
    [page] = disabled("rules.html", text(SITE, "rules.html"), ["showYear"])
    assert "© <span" in page
    assert "function showYear() {}\n      showYear();\n    </script>" in page


def test_outlines_give_the_public_face():
    assert outline(DICE, text(SITE, DICE) + "function hidden() {}").split("\n") == [
        "export const SIDES = 6;",
        "export function roll()",
        "export class Tally",
        "  Tally.constructor(storage)",
        "  Tally.add(points)",
        "  Tally.save()",
    ]
    assert outline(CSS, text(SITE, CSS)) == "classes: card\ncustom properties: --accent"
    assert outline(HOME, text(SITE, HOME)).split("\n")[:5] == [
        "loads: css/style.css, js/app.js (module)",
        "ids: roll",
        "classes: card",
        '<button id="roll" type="button">Roll',
        '<output aria-label="Total">0',
    ]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (HOME, '"js/app.js"', '"/js/app.js"'),
        (HOME, "rules.html#", "/rules.html#"),
        (HOME, "css/style.css", "Style.css"),
        (HOME, '<script type="module" src', '<script type="text/javascript" src'),
        (HOME, "<title>", '<link rel="stylesheet" href="//fonts.googleapis.com/css2"><title>'),
        (CSS, ":root", "@import url('https://fonts.googleapis.com/css2?wght@400;700');:root"),
        (CSS, "../img/die.svg", "/img/die.svg"),
        (APP, "./dice.js", "./dice"),
        (APP, "./dice.js", "dice.js"),
        (APP, "./dice.js", "./js/dice.js"),
        (DICE, "export class", "class"),
    ],
)
def test_a_slip_is_mended_with_no_model(path, old, new):
    plan, mended, sentences = mend(PLAN, edited(WRITTEN, path, old, new), None)
    assert (plan, mended) == (PLAN, WRITTEN)
    assert len(sentences) == 1
    assert path in sentences[0]


@pytest.mark.parametrize("fault", ["missing module", "package import", "cdn script", "dead link"])
def test_what_needs_judgement_is_left_alone(fault):
    tree = edited(WRITTEN, *FAULTS[fault][:3])
    assert mend(PLAN, tree, None) == (PLAN, tree, [])


PIECES = st.sampled_from(
    [
        *(
            "<script>",
            "</script>",
            '<script src="/js/app.js">',
            "<style>",
            "</style>",
            "<![",
            "<!--",
        ),
        *('<script type="importmap">', '{"imports": {"a": 1}}', "<a href=", "<base href=/>", ">"),
        *("<img srcset=", "url(", "@import ", "/img/die.svg", "function add(a) {", "return a", "}"),
        *('import { a } from "./dice"', ";", "export ", "const a = ", "class A {", "() =>", "{"),
        *("(", ")", '"', "'", "`", "/*", "\n", "\r", " ", "é", "😀", "\0", "%", "\\", "fetch("),
    ]
)


@settings(max_examples=150)
@given(st.sampled_from([HOME, APP, CSS]), st.lists(PIECES, max_size=14).map("".join))
def test_any_text_is_read_and_mending_settles(path, code):
    tree = WRITTEN | files({path: code})
    assert all(f.line >= 1 and f.path == path for f in inspect(path, tree, PLAN))
    assert isinstance(outline(path, code), str)
    assert all(disabled(path, code, [name]) for name in definitions(path, code) - {"A"})
    _, mended, _ = mend(PLAN, tree, None)
    assert mend(PLAN, mended, None) == (PLAN, mended, [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('page.locator(".card > button").click()', "brittle"),
        ('page.locator("//button[1]").click()', "brittle"),
        ('page.locator("#total").click()', "brittle"),
        ('page.locator(f"#cell-{1}").click()', "brittle"),
        ('page.click("button")', "brittle"),
        ('page.get_by_role("main").locator("p").click()', "brittle"),
        ('page.get_by_test_id("roll").click()', "test ids"),
        ("page.evaluate(\"document.querySelector('.card')\")", "markup"),
        ('page.goto("/rules.html")', "sub-path"),
        ("import requests", "cannot be imported"),
        ("from playwright.sync_api import sync_playwright", "Start no browser"),
        ('re.compile("a")', "re is not defined"),
        ("fix_random(0.5)", None),
        ('page.locator("body").press("ArrowUp")', None),
        ('page.keyboard.press("ArrowUp")', None),
        ("page.evaluate(\"document.getElementById('roll').id\")", None),
    ],
)
def test_tests_find_elements_as_a_visitor_does(line, words):
    tree = edited(WRITTEN, ACCEPTANCE_PATH, "    page.reload()", f"    {line}")
    tree = edited(tree, ACCEPTANCE_PATH, "kept(page)", "kept(page, fix_random)")
    findings = inspect_tests(tree, PLAN)
    assert len(findings) == bool(words), said(findings)
    for finding in findings:
        assert words in finding.message
        assert finding.line == line_of(tree, ACCEPTANCE_PATH, "total = ") + 1


def test_tests_need_their_file_and_known_fixtures():
    assert "missing" in said(inspect_tests(SITE, PLAN))
    tree = edited(WRITTEN, ACCEPTANCE_PATH, "kept(page)", "kept(page, base_url)")
    assert "no fixture base_url" in said(inspect_tests(tree, PLAN))
