"""A web app's acceptance tests, as far as they can be judged without running the app."""

import ast
import runpy
import subprocess
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.tree import File
from engine.stacks.acceptance import tests_by_requirement as by_requirement
from engine.stacks.acceptance import without_tests
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.acceptance import inspect_tests, plain_tests, render_acceptance
from engine.stacks.webapp.acceptance.casting import Cast
from engine.stacks.webapp.acceptance.journey import plan_journey
from engine.stacks.webapp.acceptance.parts import decisive, is_fixed
from engine.stacks.webapp.acceptance.switching import Switchboard
from engine.stacks.webapp.backend.editing import patched, spans
from engine.stacks.webapp.blueprint import Requirement, Rule
from engine.stacks.webapp.blueprint.coherence import ENTITY_PARTS, has_part
from engine.stacks.webapp.names import name_app
from tests.apps import blueprint_of, guide_for, tree_of, written_for
from tests.stacks.strategies import blueprints

SHOP, TRACKER = name_app(blueprint_of("shop")), name_app(blueprint_of("tracker"))
QA = written_for("shop")[ACCEPTANCE_PATH].data.decode()
SERVER = "app/backend/server"
shop_tree = cache(lambda: tree_of("shop"))


def need(*parts, **more):
    return Requirement(**{"id": "R1", "text": "It works.", "met_by": parts, **more})


def with_every_part(blueprint):
    """One requirement for each part that the frame builds."""
    parts = ["accounts", *(f"page:{page.id}" for page in blueprint.pages if not page.custom)]
    for entity in blueprint.entities:
        parts += [f"{kind}:{entity.id}" for kind in ENTITY_PARTS]
        parts += [f"field:{entity.id}.{field.id}" for field in entity.fields]
        parts += {
            f"view:{entity.id}.{kind}": 0 for kind in ("table", *(v.type for v in entity.views))
        }
    needs = [need(p, id=f"R{n}") for n, p in enumerate(parts, 1) if has_part(blueprint, p)]
    return blueprint.model_copy(update={"requirements": tuple(needs)})


def findings(text, app=SHOP):
    return [f.message for f in inspect_tests({ACCEPTANCE_PATH: File(text.encode())}, app)]


def without_missing(messages):
    return [m for m in messages if "has no test" not in m and "no test_journey" not in m]


@settings(max_examples=6)
@given(blueprints())
def test_any_app_gets_tests_that_pass_inspection(blueprint):
    app = name_app(with_every_part(blueprint))
    tree = render_acceptance(app)
    for path in (path for path in tree if path.endswith(".py")):
        ast.parse(tree[path].data)
    for text in (tree["tests/test_journey.py"].data.decode(), plain_tests(app) or ""):
        said = without_missing(findings(text, app))
        assert [message for message in said if "is for no requirement" not in message] == []
    assert all(f'"{e.plural}"' in guide_for("testing", app) for e in app.entities)


def test_the_journey_takes_the_board_and_an_ordinary_user():
    journey = plan_journey(Cast(TRACKER))
    assert (journey.named.plural, journey.role) == ("issues", "member")
    assert (journey.showing.view, journey.showing.move) == ("board", "In progress")


def test_the_journey_avoids_what_a_rule_could_refuse():
    def ruled(*entities):
        rules = tuple(Rule(id=f"no_{e}", description="Refuses.", entity=e) for e in entities)
        return plan_journey(Cast(name_app(TRACKER.blueprint.model_copy(update={"rules": rules}))))

    assert ruled("project").named.plural == "meetings"
    assert ruled("project", "meeting", "label") is None


def test_only_what_the_frame_builds_gets_plain_tests():
    needs = (
        need("search:product", "view:product.cards"),
        need("action:checkout", "list:order", id="R2"),
        need("page:cart", id="R3"),
        need(id="R4"),
        need(id="R5", fixed=True, text="It has the brand's colours."),
        need(id="R6", fixed=True, text="It tells our story."),
    )

    def written(*needs):
        return plain_tests(name_app(SHOP.blueprint.model_copy(update={"requirements": needs})))

    assert by_requirement(written(*needs)) == {
        "R1": ["test_r1_search_product", "test_r1_view_product_cards"],
        "R5": ["test_r5_colours"],
    }
    assert written(*needs[1:4]) is None


def test_made_up_values_keep_to_limits_and_order(tmp_path):
    (tmp_path / "values.py").write_bytes(render_acceptance(SHOP)["tests/harness/values.py"].data)
    values = runpy.run_path(str(tmp_path / "values.py"))
    needed, sample = values["Needed"], values["sample"]
    seats = needed("seat", "integer", low="-9", high="-2", unique=True)
    assert [sample(seats, serial) for serial in (1, 2, 3)] == [-2, -3, -4]
    assert sample(needed("price", "money", low="2.50"), 7) == "2.50"
    stay = values["Table"]("/api/stays", [needed("arrives", "date"), needed("leaves", "date")])
    assert values["with_dates"](stay, {"arrives": "2099-12-31"}, 1)["leaves"] == "2100-01-01"
    assert values["with_dates"](stay, {"leaves": "2001-01-01"}, 1)["arrives"] == "2000-12-31"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("def test_journey", "def walk", "There is no test_journey"),
        ("def test_r4", "def test_r44", "R4 has no test"),
        ("(admin, stranger)", "(admin, stranger, page)", "There is no fixture page"),
        ("(user, outbox)", "(user)", "outbox is not defined. It is a fixture"),
        ("colours, expect, refused", "colours, expect", "Add: from harness import refused"),
        ("colours, expect,", "colours, login, expect,", "harness has no login"),
        ("from harness", "import server\nfrom harness", "server cannot be imported"),
        ('user.list("orders")', 'user.list("order")', "There is no table 'order'"),
        ('run("checkout"', 'run("pay"', "There is no action or report 'pay'"),
        ('"add_to_cart", fern', '"add_to_cart"', "takes a row of products"),
        ("fern, quantity=2)", "fern, count=2)", "no input of add_to_cart called 'count'"),
        ("stock=2", "cost=2", "no writable key of products called 'cost'"),
        ('q="fern"', 'name="fern"', "no filter of products called 'name'"),
        ("(stranger):", '(stranger, new_user):\n    new_user("boss")', "There is no role 'boss'"),
        ('with refused(422, key="quantity"):', "if item:", "asserts nothing"),
        ("def test_r3", "def test_r3(:", "not valid Python"),
    ],
)
def test_a_slip_is_found_before_any_code_exists(old, new, said):
    assert old in QA
    assert said in "\n".join(findings(QA.replace(old, new, 1)))


def test_sound_tests_have_no_findings():
    assert findings(QA) == []
    assert findings(QA + '    seen = {}\n    assert seen.get("nothing") is None\n') == []
    assert "missing" in inspect_tests({}, SHOP)[0].message


@pytest.mark.parametrize("path", ['"/basket"', 'f"/basket/{user.id}"', 'f"/basket?a={user.id}"'])
def test_a_page_that_the_app_lacks_is_found(path):
    [said] = findings(f"{QA}\n\ndef visit(user):\n    user.open({path})\n")
    assert said.startswith("There is no page '/basket'. There are: /, /cart, ")


@settings(max_examples=40)
@given(st.data())
def test_inspection_takes_any_damage(data):
    start = data.draw(st.integers(0, len(QA)))
    text = QA[:start] + data.draw(st.text('(),=*"\n ab', max_size=3)) + QA[start + 9 :]
    assert all(findings(text))


def test_a_dropped_requirement_loses_its_tests():
    text = without_tests(QA, {"R1", "R5"})
    assert list(by_requirement(text)) == ["R2", "R3", "R4"]
    assert "def test_journey" in text


@pytest.mark.parametrize(
    ("parts", "off"),
    [
        (("add:order", "page:cart", "rule:within_stock"), ("rule:within_stock",)),
        (("access:post", "view:post.feed", "page:cart"), ("view:post.feed", "page:cart")),
        (("list:post", "search:post"), ("search:post",)),
        (("accounts", "add:post", "delete:post"), ("delete:post",)),
        ((), ()),
    ],
)
def test_only_the_most_specific_parts_are_switched_off(parts, off):
    assert decisive(need(*parts)) == off


def test_calling_an_action_fixed_does_not_spare_it_the_proof():
    assert is_fixed(need("page:contact", fixed=True))
    assert not is_fixed(need("action:checkout", fixed=True))


@pytest.mark.parametrize(
    ("part", "place"),
    [
        ("action:checkout", f"{SERVER}/features/checkout.py:checkout"),
        ("rule:within_stock", f"{SERVER}/features/within_stock.py:within_stock"),
        ("page:cart", "app/frontend/src/screens/CartScreen.tsx:CartScreen"),
        ("page:sales", "app/frontend/src/pages/SalesScreen.tsx:SalesScreen"),
        ("view:post.feed", "PostFeed.tsx:PostFeed"),
        ("view:post.table", "PostTable.tsx:PostTable"),
        ("view:review.comments", "ReviewComments.tsx:ReviewComments"),
        ("accounts", f"{SERVER}/routers/auth.py:sign_in"),
        ("add:order", f"{SERVER}/routers/orders.py:create_order"),
        ("list:order", f"{SERVER}/routers/orders.py:list_orders"),
        ("read:order", f"{SERVER}/routers/orders.py:read_order"),
        ("change:order", f"{SERVER}/routers/orders.py:update_order"),
        ("delete:order", f"{SERVER}/routers/orders.py:delete_order"),
        ("export:order", f"{SERVER}/routers/orders.py:export_orders"),
        ("search:order", f"{SERVER}/routers/orders.py:list_orders"),
        ("field:order.address", f"{SERVER}/schemas/order.py:OrderRead.address"),
        ("field:order.total", f"{SERVER}/models/formulas.py:compute_order_total"),
        ("access:order", f"{SERVER}/models/order.py:Order.visible_to"),
    ],
)
def test_each_part_is_a_real_definition(part, place):
    board = Switchboard(SHOP, shop_tree())
    [files] = board.variants([part])
    assert any(found.endswith(place) for found in board.places(part)), board.places(part)
    for path, file in files.items():
        assert file != shop_tree().get(path)
        assert not path.endswith(".py") or ast.parse(file.data)


def test_code_that_is_gone_cannot_be_switched_off():
    gone = {f"{SERVER}/features/checkout.py": File(b"def other(): ...\n")}
    assert Switchboard(SHOP, {**shop_tree(), **gone}).variants(["action:checkout"]) == []


@settings(max_examples=60)
@given(*[st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n"]), max_size=8).map("".join)] * 2)
def test_a_patch_leads_from_the_old_text_to_the_new(old, new):
    assert patched(old, old, new, spans)[0] == new


def test_a_patch_keeps_other_edits_and_refuses_a_clash():
    old = "class A:\n    low = 1\n\n    def f(self):\n        return 1\n"
    new = old.replace("return 1", "return 0")
    assert patched(f"# Mine.\n{old}", old, new, spans) == (f"# Mine.\n{new}", ["A.f"])
    assert patched(old.replace("return 1", "return 2"), old, new, spans) is None


@pytest.mark.parametrize(
    ("arguments", "ends", "ran", "status"),
    [
        (["-k", "a b"], (0, 0), ["backend", "project"], 0),
        ([], (1, 0), ["backend", "project"], 1),
        ([], (0, 1), ["backend", "project"], 1),
        (["-k", "r1"], (5, 0), ["backend", "project"], 0),
        (["-k", "api"], (0, 5), ["backend", "project"], 0),
        (["-k", "none"], (5, 5), ["backend", "project"], 5),
        (["tests/test_journey.py::test_one"], (0, 0), ["project"], 0),
        (["tests/api/test_orders.py"], (0, 0), ["backend"], 0),
    ],
)
def test_the_test_script_runs_both_suites(tmp_path, arguments, ends, ran, status):
    root = tmp_path / "project"
    pytest_ = f'echo "${{PWD##*/}} $#"; [ -d app ] && exit {ends[1]}; exit {ends[0]}'
    files = {path: file.data for path, file in shop_tree().items() if path.startswith("scripts/")}
    files |= dict.fromkeys(
        (".venv/bin/python", ".venv/bin/alembic"), f"#!/bin/sh\n{pytest_}".encode()
    )
    files |= dict.fromkeys(
        ("app/backend/x", "app/frontend/dist/index.html", "tests/test_journey.py"), b""
    )
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
        (root / path).chmod(0o755)
    result = subprocess.run([root / "scripts/test", *arguments], capture_output=True, text=True)
    assert result.stdout.splitlines() == [f"{folder} {2 + len(arguments)}" for folder in ran]
    assert result.returncode == status
