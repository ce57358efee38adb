import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.stacks.webapp.blueprint import Blueprint, Permissions
from engine.stacks.webapp.blueprint.formulas import Aggregate, Operation, Value, read_formula
from engine.stacks.webapp.names import name_app
from engine.stacks.webapp.reading import read_blueprint
from tests.apps import FOLDER, blueprint_of
from tests.driving import JOB_BOARD

SHOP = blueprint_of("shop")


def test_version_1_keeps_its_access():
    blueprint = read_blueprint(JOB_BOARD.read_bytes(), "it")
    readers = {"public": "anyone", "members": "signed_in", "private": "creator"}
    for entity in blueprint.entities:
        assert blueprint.permissions(entity) == Permissions(
            read=(readers[entity.access],),
            create=("signed_in",),
            update=("creator",),
            delete=("creator",),
        )


@pytest.mark.parametrize("name", ["shop", "tracker"])
def test_it_reads_back_as_it_was_written(name):
    blueprint = blueprint_of(name)
    assert Blueprint.model_validate_json(blueprint.model_dump_json()) == blueprint


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("entities.0.permissions.read", ["role:chef"], "names no role"),
        ("entities.4.permissions.read", ["via:product.name"], "holds accounts"),
        ("entities.0.fields.7.formula", "rating + 1", "depend on each other"),
        ("entities.0.fields.7.formula", "cost * 2", "no integer or number or money field"),
        ("entities.0.fields.7.formula", "__import__('os')", "may hold only"),
        ("entities.0.fields.7.formula", "count(post)", "exactly one reference"),
        ("entities.0.fields.7.formula", "1 / (" * 21 + "stock" + ")" * 21, "too many steps"),
        ("entities.0.fields.5.default", "-1", "does not fit"),
        ("entities.0.fields.5.max", 1.5, "values of the field's type"),
        ("entities.0.fields.4.set_by", [], "optional or has a default"),
        ("entities.0.views", [{"type": "board", "field": "price"}], "needs a choice"),
        ("entities.0.parent", "name", "required reference"),
        ("entities.3.fields.1.transitions", [{"source": "Paid", "target": "Lost"}], "two of its"),
        ("pages.0.path", "/api", "the frame's own"),
        ("pages.0.blocks.0.items.0.link", "page:gone", "leads nowhere"),
        ("pages.3.blocks.1.by", "total", "cannot be grouped"),
        ("pages.1.access", ["creator"], "needs a row"),
        ("actions.1.output.0.entity", "invoice", "not the id of an entity"),
        ("requirements.0.met_by", ["view:product.board"], "does not have"),
    ],
)
def test_a_part_that_does_not_fit_is_refused_with_its_cause(place, value, cause):
    part = document = json.loads((FOLDER / "shop.json").read_bytes())
    *path, last = (int(step) if step.isdigit() else step for step in place.split("."))
    for step in path:
        part = part[step]
    part[last] = value
    with pytest.raises(InputError, match=cause):
        read_blueprint(json.dumps(document).encode(), "it")


def test_a_formula_is_read_into_terms():
    line, order = SHOP.by_id["order_line"], SHOP.by_id["order"]
    assert read_formula("product.price * quantity", line, SHOP.by_id) == Operation(
        "*",
        Value(SHOP.by_id["product"].field("price"), line.field("product")),
        Value(line.field("quantity")),
    )
    assert read_formula("sum(order_line.total)", order, SHOP.by_id) == Aggregate(
        "sum", line, line.field("order"), line.field("total"), ()
    )


@given(
    st.lists(
        st.sampled_from([*"()+-*/.,=\"' \0é", "sum", "count", "review", "stars", "1e999", "7"])
    )
)
def test_any_text_is_a_formula_or_is_refused_plainly(pieces):
    try:
        term = read_formula("".join(pieces), SHOP.by_id["product"], SHOP.by_id)
    except ValueError as error:
        term = str(error)
    assert term


def test_search_finds_named_rows_that_are_not_in_the_navigation():
    hidden = [entity.model_copy(update={"nav": False}) for entity in SHOP.entities]
    app = name_app(SHOP.model_copy(update={"entities": hidden}))
    assert [e.plural for e in app.entities if e.findable] == ["products", "journal", "enquiries"]


def test_several_references_are_written_by_their_ids():
    issue = name_app(blueprint_of("tracker")).entity("issue")
    assert (issue.field("labels").name, issue.field("labels").key) == ("labels", "label_ids")


def test_an_app_of_version_1_is_checked_by_the_names_that_it_was_given():
    fields = [{"id": n.lower(), "name": n, "type": "boolean"} for n in ("Mine", "Locked")]
    entity = {"id": "a", "name": "Query", "plural": "Search", "fields": fields}
    old = Blueprint.model_validate({"version": 1, "title": "Old", "entities": [entity]})
    [then], [now] = name_app(old, as_rendered=True).entities, name_app(old).entities
    assert (then.slug, [f.key for f in then.fields]) == ("search", ["mine", "locked"])
    assert (now.slug, [f.key for f in now.fields]) == ("search-records", ["mine_value", "locked"])
