import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.stacks.webapp.demo.data import demo_data
from engine.stacks.webapp.demo.written import PATH, completed, inspect_demo
from engine.stacks.webapp.names import name_app
from tests.apps import blueprint_of
from tests.stacks.demo_rules import assert_seedable

TRACKER, SHOP = name_app(blueprint_of("tracker")), name_app(blueprint_of("shop"))
PRODUCTS = [["name", "category", "price"], ["Fern", "Plants", 12.5], ["Pot", "pots", "€8"]]


def read(document, app=SHOP):
    text = document if isinstance(document, str) else json.dumps(document)
    result = completed(text, app)
    assert_seedable(json.loads(result), app)
    assert completed(result, app) == result
    assert inspect_demo(result, app) == []
    findings = inspect_demo(text, app)
    assert all(finding.path == PATH for finding in findings)
    return json.loads(result), [finding.message for finding in findings]


def test_short_rows_become_whole_ones():
    tables, findings = read(
        {
            "users": ["Ada Okafor", "Ben Ito"],
            "products": [["name", "photo", "price", "rating"], ["Fern", "🌿", 12.5, 4]],
            "orders": [
                ["address", "status", "created_by", "created_at"],
                ["Hof 1", "shipped", 3, -6],
            ],
            "Order lines": [{"order": 1, "product": "fern", "quantity": 0}],
        }
    )
    assert findings == []
    assert [(u["name"], u["role"]) for u in tables["users"][:2]] == [
        ("Ada Okafor", "customer"),
        ("Ben Ito", "staff"),
    ]
    (product,), (order,), (line,) = (tables[n] for n in ("products", "orders", "order_lines"))
    assert (product["photo"], product["stock"], product["description"]) == ("emoji:🌿", 0, None)
    assert product["created_by_id"] == 2
    assert (order["status"], order["placed"]) == ("Shipped", "today-6 09:00")
    assert (line["product_id"], line["quantity"], line["unit_price"]) == (1, 1, "12.50")
    assert line["created_by_id"] == 3


def test_a_table_is_invented_only_if_it_is_absent_and_needed():
    tables, findings = read({"issues": [["title", "labels"], ["Fix", None]], "labels": []}, TRACKER)
    assert findings == []
    assert tables["issues"][0]["project_id"] == tables["projects"][0]["id"]
    assert tables["labels"] == tables["comments"] == []


def test_an_end_before_its_start_is_mended():
    meetings = [["title", "starts", "ends"], ["A", "+2 14:00", "+2 9:00"], ["B", "tomorrow 23:30"]]
    first, second = read({"meetings": meetings}, TRACKER)[0]["meetings"]
    assert first["ends"] == "today+2 15:00"
    assert second["ends"].startswith("today+2 0")


@pytest.mark.parametrize(
    ("reviews", "kept", "finding"),
    [
        (
            [["Good", "many", 1, 1]],
            0,
            "reviews, row 1: stars is 'many', but must be a valid integer",
        ),
        ([["Good", 5, 9, 1]], 0, "reviews, row 1: product_id is 9, which names no row"),
        (
            [["A", 5, 1, 1], ["B", 4, 1, 1]],
            1,
            "reviews, row 2: an earlier row has the same product_id",
        ),
        ([["A", 5, 1, 1, "more"], ["B", 4, 1, 1]], 1, "reviews, row 1: it must be a list with one"),
    ],
)
def test_a_row_that_cannot_be_mended_is_named_and_dropped(reviews, kept, finding):
    columns = ["text", "stars", "product", "created_by"]
    tables, findings = read({"products": PRODUCTS, "reviews": [columns, *reviews]})
    assert len(tables["reviews"]) == kept
    assert len(findings) == 1
    assert findings[0].startswith(finding)


def test_creators_are_chosen_so_that_unique_groups_hold():
    reviews = [["text", "product"], *([["Good", 1]] * 4)]
    tables, findings = read({"products": PRODUCTS, "reviews": reviews})
    assert (len(tables["reviews"]), findings) == (4, [])


def test_rows_go_with_their_parent_and_others_keep_their_numbers():
    products = [PRODUCTS[0], ["Rock", "Minerals", 1], PRODUCTS[1]]
    tables, findings = read({"products": products, "reviews": [["product"], [1], [2]]})
    assert "must be one of Plants, Pots, Tools" in findings[0]
    assert [row["product_id"] for row in tables["reviews"]] == [2]


def test_a_fence_and_a_trailing_comma_are_no_fault_but_a_cut_is():
    text = json.dumps({"products": PRODUCTS})
    assert read(f"```json\n{text[:-2]},]}}\n```") == (read(text)[0], [])
    tables, findings = read(text[:-20])
    assert tables["products"][0]["name"] == "Fern"
    assert "not valid JSON" in findings[0]


@pytest.mark.parametrize(
    "text", ["", "[1]", "{}", '{"plants": []}', '{"products": [7]}', '{"a":' + "[" * 5000]
)
def test_with_nothing_usable_the_rows_are_invented(text):
    tables, findings = read(text)
    assert tables == demo_data(SHOP)
    assert findings


_LIKELY = ["+3", "-2 10:00", "2031-02-03", "me", "Done", "Plants", "🌿", "staff", "a@b.co", "1"]
_CELLS = st.recursive(
    st.sampled_from([None, True, *_LIKELY])
    | st.integers(-1, 3)
    | st.floats()
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=2,
)


@settings(max_examples=60)
@given(st.data())
def test_whatever_is_written_ends_seedable_and_stable(data):
    app = data.draw(st.sampled_from([TRACKER, SHOP]))
    names = {e.plural: [field.name for field in e.fields] for e in app.entities}
    document = {}
    for table, own in {"users": ["name", "role", "is_admin"], **names}.items():
        if data.draw(st.booleans()):
            known = st.sampled_from([*own, "id", "created_by", "created_at"])
            columns = data.draw(st.lists(known, max_size=3))
            document[table] = [
                columns,
                *data.draw(st.lists(st.lists(_CELLS, max_size=3), max_size=3)),
            ]
    read(document, app)
