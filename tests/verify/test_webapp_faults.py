"""One shop with a fault seeded for each check of the running app, so that they share an install."""

import re

import pytest

from engine.core.tree import File
from tests.apps import tree_of

from .conftest import Checked, appended, edited, line_of

pytestmark = pytest.mark.full

SERVER = "app/backend/server/"
ADD, REPORT = f"{SERVER}features/add_to_cart.py", f"{SERVER}features/best_sellers.py"
CART = "app/frontend/src/screens/CartScreen.tsx"
BAD_CART = """\
import { Link, PageHeader, productsApi, useList } from "@/kit";

export function CartScreen() {
  const { rows, isLoading } = useList(productsApi);
  return (
    <div aria-busy={isLoading}>
      <PageHeader title="Cart" />
      <p style={{ color: "#cccccc", background: "#ffffff" }}>Free delivery</p>
      <Link to="/checkout">Pay</Link>
      <div style={{ width: 800 }}>Wide</div>
      {rows.map((row) => (
        <p key={row.id} dangerouslySetInnerHTML={{ __html: row.name }} />
      ))}
    </div>
  );
}
"""
OWN_ROUTE = """

@router.get("/everything")
def everything(context: Anyone) -> dict:
    product = context.db.scalars(select(models.Product)).all()[0]
    hashes = list(context.db.scalars(select(models.User.password_hash)))
    return {"people": hashes, "product": {"id": product.id, "cost": product.cost}}
"""
VISIBLE, EVERY_ID = "model.visible_to(context.user)", "scalars(select(model.id))"
IMPORTS = "from sqlalchemy import select\nfrom server import models\n"
IMPORTS += "from server.context import Anyone\n"


def faulty_shop():
    tree = {**tree_of("shop"), CART: File(BAD_CART.encode(), origin="agent")}
    tree = appended(tree, f"{SERVER}custom/routes.py", IMPORTS + OWN_ROUTE)
    for path, old, new in (
        ("features/add_to_cart.py", "if quantity < 1:", "if 1 / quantity < 0:"),
        ("models/formulas.py", "* row.quantity", "+ row.quantity"),
        ("models/cart_item.py", "cls.created_by_id == user.id", "sa.true()"),
        ("models/order.py", '"placed": user is not None and user.is_admin', '"placed": True'),
        ("actions.py", "raise Forbidden()", "Forbidden()"),
        ("__main__.py", "demo=demo", "demo=True"),
        ("schemas/auth.py", "role: OpenRole", "role: AnyRole"),
        ("figures.py", VISIBLE, f'*([] if model.__name__ == "Order" else [{VISIBLE}])'),
        ("queries.py", "scalars(_ids(context, model, query, where, sortable))", EVERY_ID),
        ("routers/search.py", "if total:", "if rows := context.db.query(model).all():"),
    ):
        tree = edited(tree, SERVER + path, old, new)
    return tree


def test_each_check_finds_its_fault_and_names_the_features_file(settings):
    tree = faulty_shop()
    checked = Checked(tree, settings, test=False)
    checked.expect(failed="pages accessibility markup api access inputs", skipped="tests journey")

    assert "the link “Pay” to /checkout: It leads nowhere" in checked.about("pages", CART)
    assert "scrolls sideways" in checked.about("pages", CART)
    for part in ("color-contrast", "#cccccc", "#ffffff", "Free delivery"):
        assert part in checked.about("accessibility", CART)
    assert "Markup stored in Product.Name" in checked.about("markup", CART)
    assert {finding.path for finding in checked.checks["markup"].findings} == {CART}
    assert "`product.price * quantity` is" in checked.said("api")

    access = checked.said("access")
    assert "GET /api/cart-items shows a row that they may not read" in access
    assert "GET /api/orders/stats covers more rows" in access
    assert "/export.csv covers more rows" in access
    assert re.search(r"/api/search\S+ finds \w+ that they may not read", access)
    assert "with a new placed answered 200, not 403" in access
    assert "/api/auth/demo still offers accounts" in access
    assert "with {'role': 'staff'} gave the account what it claimed" in access
    assert "answered 200, not 403" in checked.about("access", REPORT)
    assert "GET /api/everything is not in the blueprint" in checked.checks["access"].log

    assert checked.places("inputs").count((ADD, line_of(tree, ADD, "1 / quantity"))) == 1
    assert '{"quantity": 0}' in checked.about("inputs", ADD)
    assert "ZeroDivisionError" in checked.about("inputs", ADD)
    assert "GET /api/everything: The reply holds a password's hash" in checked.said("inputs")
    assert "the secret field Product.Cost" in checked.said("inputs")

    assert sum("never run for real" in note for note in checked.report.notes) == 2
