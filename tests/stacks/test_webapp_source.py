"""What is told of a web app's custom files without running them."""

import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.core.tree import File
from engine.stacks.webapp import source
from engine.stacks.webapp.backend.contracts import attribute
from engine.stacks.webapp.backend.features import render_features
from engine.stacks.webapp.names import SCREENS_FOLDER, name_app
from engine.verify.webapp.locking import lock_frontend
from tests.apps import blueprint_of, guide_for, written_for
from tests.stacks import slots
from tests.stacks.slots import FEATURES_FOLDER
from tests.stacks.strategies import fixture

APP = name_app(slots.blueprint())
RULE, CART = f"{FEATURES_FOLDER}within_stock.py", f"{SCREENS_FOLDER}CartScreen.tsx"
OWED = "\ndef within_stock(context, row):\n    return None\n"
SCREEN = "\nexport function CartScreen() { return <p>Fern & Clay</p>; }\n"
shop = cache(slots.tree)


def inspected(path, text):
    return source.inspect(path, shop() | {path: File(text.encode())}, APP)


def test_sound_files_have_no_findings():
    assert [f for path in written_for("shop") for f in source.inspect(path, shop(), APP)] == []
    assert inspected(RULE, f"import dotenv, sqlalchemy.orm, zoneinfo{OWED}") == []


def test_the_frame_s_own_imports_all_resolve():
    """They are a large sample of valid TypeScript, moved to where it is inspected."""
    files = {p.replace("/src/", "/src/screens/"): file for p, file in shop().items()}
    paths = [path for path in files if path.endswith(".tsx")][::8]
    assert len(paths) > 5
    assert [f for path in paths for f in source.inspect(path, shop() | files, APP)] == []


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("def within_stock(:", 1, "not valid Python"),
        (f"{OWED}x = Decimal(1)", 4, "Undefined name `Decimal`"),
        (f"import requests{OWED}", 1, "no package `requests`"),
        (f"from server.toolkit import Refuse{OWED}", 1, "Use `Refused`."),
        (f"from server.carts import x{OWED}", 1, "no server/carts.py. Use what is there."),
        (f"from toolkit import Refused{OWED}", 1, "Import it as `server.toolkit`"),
        (f"from server.toolkit import models\nmodels.Products{OWED}", 2, "mean `Product`?"),
        ("def other(context, row): ...", None, "`def within_stock(context, cart_item)`"),
        ("def within_stock(row): ...", 1, "called with other arguments"),
        ("def within_stock(a, b, *, c): ...", 1, "called with other arguments"),
        ("async def within_stock(a, b): ...", 1, "no async"),
        ("def within_stock(a, b):\n    a.db.commit()", 2, "Remove `commit()`"),
    ],
)
def test_a_slip_in_a_feature_is_found(text, line, said):
    (finding,) = inspected(RULE, text)
    assert (finding.path, finding.line) == (RULE, line)
    assert said in finding.message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("const a = <div>;", "Syntax error"),
        ('import { x } from "./parts";', "no file `./parts`"),
        ('import { Buton } from "@/kit";', "Did you mean `Button`?"),
        ('import Kit from "@/kit";', "no default export"),
        ('import x from "git+ssh://example.com/x";', "no npm package"),
        ('import fs from "node:fs";', "no npm package"),
        ('import x from "https://example.com/x";', "another site"),
        ("const a = <p dangerouslySetInnerHTML={{ __html: b }} />;", "run as code"),
        ("const a = <img src={`https://example.com/${b}`} />;", "another site"),
        ('const a = <p className="bg-[url(https://example.com/a)]" />;', "another site"),
        ('const a = ["https://example.com/a.jpg?w=3"];', "another site"),
    ],
)
def test_a_slip_in_a_screen_is_found(text, said):
    (finding,) = inspected(CART, text + SCREEN)
    assert finding.line and said in finding.message


def test_a_screen_owes_its_export_and_may_link_out():
    (finding,) = inspected(CART, "export default function CartScreen() {}")
    assert "export function CartScreen()" in finding.message
    links = '<a href="https://example.com/a.png"><svg xmlns="http://www.w3.org/2000/svg" /></a>'
    assert inspected(CART, f"export const CartScreen = () => {links};") == []


def test_valid_code_that_trips_the_grammar_is_no_syntax_error():
    text = 'interface A { a: string\n in_stock: import("react").Key[] }\nexport type * from "@/kit"'
    assert inspected(CART, text + SCREEN) == []


def test_a_page_that_is_still_to_come_may_be_imported():
    path = f"{SCREENS_FOLDER}parts.ts"
    assert source.inspect(path, {path: File(b'import { A } from "./CartScreen";')}, APP) == []


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from([CART, f"{FEATURES_FOLDER}checkout.py"]))
def test_any_damage_gives_findings_with_places(data, path):
    whole = shop()[path].data
    start = data.draw(st.integers(0, len(whole)))
    damaged = whole[:start] + data.draw(st.binary(max_size=6)) + whole[start + 9 :]
    for finding in source.inspect(path, shop() | {path: File(damaged)}, APP):
        assert finding.path == path and 1 <= (finding.line or 1) <= len(damaged.splitlines()) + 1


def test_definitions_are_read_in_both_languages():
    text = "export type A = 1; const { b } = c; export function D() { const e = () => 1, f = 2; }"
    assert source.definitions(CART, text) == {"A", "b", "D", "e"}
    assert source.definitions(RULE, OWED) == {"within_stock"}


def test_python_is_tidied_unless_it_is_broken():
    assert source.tidy(RULE, "import os\nx=( 'a' )") == 'x = "a"\n'
    assert source.tidy(RULE, "x=(") == "x=("


def test_only_new_packages_are_wanted():
    names = ("react", "@/kit", "./a", "date-fns/locale", "@scope/b/c.css", "a.tgz", "fs", "--x")
    text = "".join(f'import "{name}";' for name in names)
    assert source.npm_imports({CART: File(text.encode())}) == ["@scope/b", "date-fns"]


def test_nothing_is_locked_without_a_sandbox(tmp_path):
    none = Settings(home=tmp_path, sandbox="none")
    assert lock_frontend(shop(), ["chess.js"], settings=none, cancel=CancelToken()) == {}


def test_the_guide_names_each_input_as_the_app_does():
    guide = guide_for("backend", APP)
    line = next(line for line in guide.split("\n") if "model_dump" in line)
    assert re.findall(r"(\w+): str", line) == [attribute(key) for key in slots.AWKWARD_KEYS]
    assert "def serve(context: MemberContext, product: models.Product, body: ServeInput)" in guide


def test_an_app_gets_only_the_slots_and_adapters_that_it_uses():
    assert render_features(name_app(fixture("job-board"))) == {}
    paths = render_features(name_app(blueprint_of("shop")))
    adapters = {name for name in ("email", "sms", "payments", "llm") if name in " ".join(paths)}
    assert adapters == {"email", "payments"}
