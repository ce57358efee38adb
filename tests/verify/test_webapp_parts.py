"""The parts of a web app's checks that reason without a running app."""

import json
import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.report import Finding
from engine.stacks.webapp.blueprint import Field, Page
from engine.stacks.webapp.checks import steps_for
from engine.stacks.webapp.names import name_app, picture_title
from engine.verify.trial import Failed
from engine.verify.webapp.faults import Faults
from engine.verify.webapp.formulas import Sheet
from engine.verify.webapp.grants import Judge
from engine.verify.webapp.leaks import leaks_in
from engine.verify.webapp.live import NOBODY, Account
from engine.verify.webapp.routes import routes_in
from engine.verify.webapp.schemas import Schemas
from engine.verify.webapp.server import Reply, Unanswered
from engine.verify.webapp.tour import Stop, _told_apart
from engine.verify.webapp.values import beyond, sample
from tests.apps import blueprint_of

SHOP, TRACKER = (name_app(blueprint_of(name)) for name in ("shop", "tracker"))


def test_an_app_of_the_first_release_is_not_asked_for_what_it_lacks():
    old = SHOP.blueprint.model_copy(update={"version": 1})
    names = {step.name for step in steps_for(old, journey=False)}
    every = {step.name for step in steps_for(SHOP.blueprint, journey=True)}
    assert every - names == {"journey", "accessibility"}


def test_repeats_of_a_fault_are_one_finding():
    faults = Faults()
    for where, row in (("By Ann", 3), ("By Bo", 14)):
        with faults.noting(where, "a.py"):
            raise Failed(f"GET /api/jobs/{row} answered 200, not 404.")
    faults.add(Finding(message="GET /api/jobs/3 answered 200, not 401."))
    assert [str(finding) for finding in faults.findings()] == [
        "a.py: By Ann: GET /api/jobs/3 answered 200, not 404.\nAlso: By Bo.",
        "GET /api/jobs/3 answered 200, not 401.",
    ]
    with pytest.raises(Unanswered) as silence, faults.noting():
        raise Unanswered("No answer.")
    assert len(silence.value.findings) == 3


@pytest.mark.parametrize(
    ("request_", "body", "leak"),
    [
        ("GET /api/own", {"a": ["$argon2id$v=19$m=1"]}, "hash"),
        ("GET /api/own", {"rows": [{"id": 1, "cost": None}]}, "Product.Cost"),
        ("GET /api/products/export.csv", "\ufeffName,Cost\r\n", "Product.Cost"),
        ("GET /api/products/export.csv", "\ufeffName\r\nCost\r\n", None),
        ("GET /api/products/1", {"id": 1, "name": "cost"}, None),
    ],
)
def test_secrets_are_told_from_ordinary_replies(request_, body, leak):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    found = list(leaks_in(SHOP, Reply(request_, 200, data)))
    assert [leak in text for text in found] == ([True] if leak else [])


def test_formulas_are_worked_out_from_the_rows():
    product, item = SHOP.entity("product"), SHOP.entity("cart_item")
    reviews = [{"id": n, "product_id": 1, "stars": n} for n in (4, 5)]
    sheet = Sheet(SHOP, {"product": [{"id": 1, "price": "2.50"}], "review": reviews})
    rating, total = product.entity.field("rating"), item.entity.field("total")
    assert sheet.require(product, rating, {"id": 1, "rating": 4.5})
    assert sheet.require(product, rating, {"id": 2, "rating": None})
    row = {"id": 7, "product_id": 1, "quantity": 3}
    assert sheet.require(item, total, row | {"total": "7.50"})
    with pytest.raises(Failed) as wrong:
        sheet.require(item, total, row | {"total": "7.51"})
    assert "`product.price * quantity` is 7.5" in wrong.value.findings[0].message
    assert not Sheet(SHOP, {}).require(item, total, row | {"total": "0.00"})


def test_grants_are_followed_through_parents():
    judge, issue = Judge(SimpleNamespace(app=TRACKER)), TRACKER.entity("issue")
    judge.learn(TRACKER.entity("project"), [{"id": 1, "member_ids": [5], "created_by": {"id": 6}}])
    row = {"id": 1, "project_id": 1, "created_by": {"id": 6}}

    def deleting(user):
        return judge.refusal(user, issue.entity.grants.delete, issue, row)

    people = [NOBODY, *(Account(id=n, token="t") for n in (4, 5, 6))]
    assert [deleting(user) for user in people] == [(401,), (404,), (403,), ()]


def test_routes_that_the_blueprint_lacks_are_told_apart():
    paths = ("products/{product_id}", "products/count", "products/{id}/add-to-cart", "auth/login")
    document = {"paths": {f"/api/{path}": {"get": {}, "post": {}} for path in paths}}
    routes = routes_in(document, SHOP)
    assert [route.action.name for route in routes if route.action] == ["add_to_cart"]
    assert {str(route) for route in routes if not route.declared} == {
        "POST /api/products/{product_id}",
        "GET /api/products/count",
        "POST /api/products/count",
        "GET /api/products/{id}/add-to-cart",
    }


ENDS = st.none() | st.integers(-(10**4), 10**4)


@given(st.sampled_from(["integer", "money", "number"]), ENDS, ENDS, st.integers(0, 500))
def test_made_up_numbers_keep_to_the_range(kind, low, span, variant):
    high = None if span is None else (low or 0) + abs(span)
    field = Field(id="n", name="N", type=kind, min=low, max=high)

    def inside(value):
        return (low is None or low <= float(value)) and (high is None or float(value) <= high)

    assert inside(sample(field, variant))
    assert not any(map(inside, beyond(field)))


WORDS = ["type", "properties", "items", "anyOf", "enum", "$ref", "minimum", "maxLength", "format"]
SCHEMAS = st.recursive(
    st.sampled_from(
        [None, 3, -1.5, "object", "array", "integer", "string", "date", "#", "#/items"]
    ),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(SCHEMAS)
def test_any_schema_gives_values_that_can_be_sent(schema):
    schemas = Schemas(schema if isinstance(schema, dict) else {}, random.Random(0))
    valid = schemas.valid(schema)
    values = [valid, *schemas.edges(schema, valid)]
    assert json.loads(json.dumps(values)) == values


def test_no_other_picture_has_the_title_of_a_custom_pages():
    pages = [
        Page(id=path, title=title, path=f"/{path}", custom="Shows them.")
        for path, title in (("explore", "Products"), ("mine", "Saved"), ("ours", "Saved"))
    ]
    app = name_app(blueprint_of("shop").model_copy(update={"pages": tuple(pages)}))
    stops = [Stop(p.page.path, NOBODY, "custom", picture_title(app, p)) for p in app.pages]
    stops.append(Stop("/products", NOBODY, "table", "Products"))
    titles = [stop.title for stop in _told_apart(stops, app)]
    assert titles == ["Products", "Saved (/mine)", "Saved (/ours)", "Products: table"]
