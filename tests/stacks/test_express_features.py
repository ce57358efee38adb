"""An Express app's features, as far as they can be judged without running the app."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.agents.changing.design import edited
from engine.agents.prompts import prompt
from engine.agents.team.members import backend_member, owners_of
from engine.core.errors import InputError
from engine.core.tree import File
from engine.stacks.webapp import source
from engine.stacks.webapp.acceptance.switching import Switchboard
from engine.stacks.webapp.evolving import evolve, frame_of, with_origins
from engine.stacks.webapp.express.features.contracts import signature
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.integrating import integrate
from engine.stacks.webapp.layouts import EXPRESS
from engine.stacks.webapp.names import name_app
from engine.verify.findings import findings_in
from tests.apps import blueprint_of, guide_for, written_for
from tests.stacks import express_slots

PLAN = blueprint_of("shop-express")
APP, SRC = name_app(PLAN), EXPRESS.server
CHECKOUT, RULE = EXPRESS.feature("checkout"), EXPRESS.feature("within_stock")
frame = cache(lambda: render(PLAN))
shop = cache(lambda: {**frame(), **written_for("shop-express")})


def said(path, data):
    return [f.message for f in source.inspect(path, shop() | {path: File(data)}, APP)]


def test_sound_files_have_no_findings():
    tree, app = express_slots.tree(), name_app(express_slots.blueprint())
    assert [f for path in express_slots.written() for f in source.inspect(path, tree, app)] == []
    own = [path for path in tree if path.startswith((f"{SRC}calling/", f"{SRC}services/"))]
    assert own and [f for path in own for f in source.inspect_edit(app, path, tree)] == []


@pytest.mark.parametrize(
    ("old", "new", "sign"),
    [
        ("let total = 0;", "let total = (0;", "Syntax error"),
        ("function checkout", "function checkOut", "must `export async function checkout(context"),
        ("export async", "async", "must `export async function checkout("),
        ("  input: Ch", "  cart: models.CartItem,\n  input: Ch", "called with other arguments"),
        ("toolkit.ts", "toolkit", "Write the file's ending: `../toolkit.ts`"),
        ("../toolkit.ts", "./toolkit.ts", "There is no file `./toolkit.ts`"),
        ("../toolkit.ts", "lodash", "The app has no package `lodash`"),
        ("  money,\n", "  money,\n  select,\n", "does not export `select`"),
        ("  Refused,\n", "", "`Refused` is not imported"),
        ("  type CheckoutOutput,\n", "", "`CheckoutOutput` is not imported"),
        ("models.orderLines", "models.order_lines", "Did you mean `orderLines`?"),
        ("records.remove", "records.delete", "`records` has no `delete`"),
        ("await records.remove", "records.remove", "Nothing waits for this call"),
        ("let total = 0;", "let total = 0; async function tax() {} tax();", "Nothing waits"),
        ("await context.services", "context.services", "Nothing waits for this call"),
        ("let total = 0;", "let total = 0; items.forEach(async () => {});", "`forEach` waits"),
        ("let total = 0;", "let total = 0; context.db.transaction();", "Remove `transaction()`"),
    ],
)
def test_a_slip_is_found_as_the_file_arrives(old, new, sign):
    text = shop()[CHECKOUT].data.decode()
    assert old in text
    [message] = said(CHECKOUT, text.replace(old, new, 1).encode())
    assert sign in message


def test_own_names_may_be_those_of_the_toolkit():
    code = b"""import type { Context } from "../toolkit.ts";
        export const withinStock = async ({ now: today }: Context, { sql }: any) => {
          for (const money of [today, sql]) [money].map((records) => records.length);
        };"""
    assert said(RULE, code) == []


@settings(max_examples=40)
@given(st.data())
def test_inspection_takes_any_damage(data):
    whole = shop()[CHECKOUT].data
    start = data.draw(st.integers(0, len(whole)))
    assert all(
        said(CHECKOUT, whole[:start] + data.draw(st.binary(max_size=4)) + whole[start + 9 :])
    )


def test_the_guide_gives_each_signature_and_no_python():
    guide = guide_for("backend", APP)
    assert all(signature(APP, named) in guide for named in (*APP.actions, *APP.rules))
    assert "price: Cents (≥0)" in guide and "product_id: number (of products)" in guide
    note = prompt("change/notes/frame", app=APP, member=backend_member(PLAN))
    assert SRC in note and not any(word in guide + note for word in ("Python", ".py", "FastAPI"))


@pytest.mark.parametrize(
    ("output", "path", "line"),
    [
        (
            "TypeError: Cannot read properties of null (reading 'id')\n"
            f"    at save (/project/{SRC}records.ts:9:3)\n"
            f"    at async checkout (file:///project/{CHECKOUT}:17:5)\n"
            f"    at async <anonymous> (/project/{SRC}actions.ts:30:20)\n",
            CHECKOUT,
            17,
        ),
        (
            "TypeError: src/features/checkout.ts returned no valid output. order: expected a row\n"
            f"    at reply (/project/{SRC}calling/index.ts:60:9)\n",
            CHECKOUT,
            None,
        ),
        (
            " error: division by zero\n"
            "    at /project/app/backend/node_modules/pg/lib/client.js:545:17\n"
            f"    at async all (/project/{SRC}rows.ts:32:15)\n"
            f"    at async <anonymous> (/project/{SRC}routes/orders.ts:30:20) {{\n  code: 1\n}}",
            f"{SRC}rows.ts",
            32,
        ),
        (
            f"{SRC}hooks.ts(4,10): error TS2305: Module '\"./features/within_stock.ts\"' has no x.",
            RULE,
            None,
        ),
    ],
)
def test_a_fault_is_laid_at_its_feature(output, path, line):
    [finding] = findings_in(output, shop())
    assert (finding.path, finding.line) == (path, line)
    owners = [member.name for member in owners_of([path], shop(), APP)]
    assert owners == ["backend"] * path.startswith(EXPRESS.features)


def test_a_feature_with_no_file_is_taken_out_with_its_helper():
    files = {path: file for path, file in written_for("shop-express").items() if path != RULE}
    helper = File(b"export const RATE = 2;\n", origin="agent")
    files |= {EXPRESS.feature("tax"): helper, EXPRESS.feature("spare"): helper}
    files[CHECKOUT] = replace(helper, data=b'import "./tax.ts";\n' + files[CHECKOUT].data)
    tree, plan = integrate(PLAN, files, "nobody wrote it")
    assert (plan.backend, plan.rules, f"{SRC}hooks.ts" in tree) == ("express", (), False)
    assert EXPRESS.feature("tax") in tree and EXPRESS.feature("spare") not in tree


@pytest.mark.parametrize(
    ("part", "place"),
    [
        ("action:checkout", "features/checkout.ts:checkout"),
        ("rule:within_stock", "features/within_stock.ts:withinStock"),
        ("accounts", "routes/auth.ts:POST /auth/login"),
        ("add:cart_item", "routes/cart-items.ts:POST /cart-items"),
        ("read:order", "routes/orders.ts:GET /orders/:order_id"),
        ("export:order", "routes/orders.ts:GET /orders/export.csv"),
        ("search:order", "routes/orders.ts:GET /orders"),
        ("field:order.address", "schemas/order.ts:showOrder.address"),
        ("field:order.total", "models/formulas.ts:"),
        ("access:cart_item", "models/cart-item.ts:cartItems.visibleTo"),
    ],
)
def test_each_part_is_a_real_definition(part, place):
    board = Switchboard(APP, shop())
    [files] = board.variants([part])
    assert any(found.startswith(SRC + place) for found in board.places(part)), board.places(part)
    assert all(file != shop().get(path) for path, file in files.items())


def test_a_change_moves_edits_with_their_entity_and_adds_one_migration():
    path, mine = f"{SRC}routes/enquiries.ts", b"// Mine.\n"
    old = with_origins(shop() | {path: File(mine + shop()[path].data)}, frame())
    patch = {"entities": {"enquiry": {"name": "Open question", "plural": "Open questions"}}}
    new = edited(PLAN, patch)
    assert (new.backend, new.database) == ("express", "postgres")
    after = evolve(old, frame(), PLAN, new, {})
    assert after.conflicts == () and path not in after.tree
    assert after.tree[f"{SRC}routes/open-questions.ts"].data.startswith(mine)
    assert after.tree[CHECKOUT] == old[CHECKOUT]
    first, added = (path for path in after.tree if path.startswith(EXPRESS.migrations))
    assert after.tree[first] == old[first] and added.endswith("/0002_rename_enquiries.sql")
    assert b'ALTER TABLE "enquiries" RENAME TO "open_questions";' in after.tree[added].data
    assert frame_of(after.tree)[first] == old[first]


def test_a_change_never_switches_the_stack():
    with pytest.raises(ValueError, match="keeps its back end"):
        edited(PLAN, {"backend": "fastapi"})
    with pytest.raises(InputError, match="back to express and postgres"):
        evolve(shop(), frame(), PLAN, blueprint_of("shop"), {})
