"""From the design role's file to a blueprint."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.agents.designer.product import read_product
from engine.agents.designer.sketch import build
from engine.agents.designer.sketch.notation import read_contract, read_field, read_move, read_view
from engine.core.brief import Brief
from engine.stacks.webapp.blueprint import Blueprint

from . import sketches

PRODUCT = read_product(sketches.PRODUCT, Brief(description=sketches.BRIEF))
TEXT = json.dumps(sketches.DESIGN)


def built(old="", new=""):
    assert old in TEXT
    return build(json.loads(TEXT.replace(old, new, 1)), PRODUCT)


def test_names_become_ids_and_short_lines_become_parts():
    outcome = built()
    assert outcome.findings == ()
    app = outcome.blueprint
    route, rating, lesson, booking = app.entities
    assert [f.formula for e in app.entities for f in e.fields if f.formula] == [
        "avg(route_rating.stars)",
        "count(route_rating, would_repeat=true) + count(setters)",
        "places - count(booking)",
        "days(starts, check_out)",
        "1 / class.places",
    ]
    state = route.field("state")
    assert [(move.source, move.target, move.by) for move in state.transitions] == [
        ("Planned", "Open", None),
        ("Planned", "Taken down", ("via:setters",)),
        ("Open", "Taken down", ("via:setters",)),
    ]
    assert state.set_by == route.grants.update == ("role:route_setter",)
    assert rating.grants.delete == ("creator", "via:route.setters")
    assert (rating.parent, rating.unique_together) == ("route", (("route", "creator"),))
    assert (lesson.views[0].end, lesson.field("door_code").secret) == ("check_out", True)
    assert booking.grants.create == ()
    assert [role.open for role in app.roles] == [True, False]
    hero, rows, chart = app.pages[0].blocks
    assert (hero.items[0].link, rows.sort) == ("page:top", "-mean_rating")
    assert chart.where[0].value == "Open"
    assert (app.theme.primary, app.theme.layout) == ("#8b0000", "topbar")


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("Photo: image", "Photo: hologram", "“hologram” is no type or entity"),
        ("Photo: image", "Password: text", "would show a password"),
        ("max 5", "max 0", "min is not above max"),
        ("Class.Places", "Class.Seats", "“Seats” is no field of Class"),
        ("board State", "board Name", "a board needs a choice"),
        ("shoes?: none|small|large", "shoes none", "expected a colon and a type after shoes_none"),
        ('"link": "page:top"', '"link": "page:shop"', "“shop” is no place to link to"),
        ('"page:top"]', '"page:best"]', "met_by of R3"),
        ('"linen"', '"dusk"', "no CSS colour"),
        ('"entities": [', '"entities": [{"name": "User", "fields": []}, ', "accounts are built in"),
        ('"icon": "Mountain"', '"parent": "Gym"', "an entity has only"),
        ('"who": "anyone"', '"whom": "anyone"', "whom: Extra inputs"),
    ],
)
def test_a_fault_gets_one_finding_and_the_rest_stands(old, new, finding):
    outcome = built(old, new)
    (found,) = outcome.findings
    assert finding in found
    assert outcome.mends
    assert outcome.blueprint.by_id["route"].grants.read == ("anyone",)
    assert outcome.blueprint.rules


@pytest.mark.parametrize(
    ("old", "new", "closed"),
    [
        ("creator, Route setter", "creator, Boss", lambda app: app.by_id["booking"].grants.read),
        ('"read": "creator, Route', '"see": "creator, Route', lambda a: a.entities[3].grants.read),
        ("set_by Route setter", "set_by Boss", lambda app: app.entities[0].field("state").set_by),
        ('"who": "anyone"', '"who": "Boss"', lambda app: app.actions[1:]),
        (
            '"Planned > Open: Open it", "Planned|Open > Taken down, by via Setters"',
            '"Planned > Open, by Boss"',
            lambda app: app.entities[0].field("state").set_by,
        ),
    ],
)
def test_a_limit_that_is_not_understood_closes_what_it_guards(old, new, closed):
    outcome = built(old, new)
    assert outcome.findings
    assert closed(outcome.blueprint) == ()


@pytest.mark.parametrize(
    ("old", "new", "mend"),
    [
        ("Photo: image", 'Photo: image", "created_at: datetime', "fills that in by itself"),
        ("Photo: image", "Phone: integer", "stored as a phone number"),
        ("Photo: image", "Best: ref Route rating, required", "no first row"),
        ("Door code: text, secret", "Door code: text, required, secret", "optional"),
        ('["Route setter"]', '["Route setter", "Admin"]', "the app's own admin"),
        ('"open": ["Climber"]', '"open": []', "they are a Member"),
        ('"title": "Crux"', '"title": "Crux", "sign_in": false', "Turned sign-in on"),
        ("cards: Mean rating", "cards: Grade", "no field “Grade”"),
    ],
)
def test_a_plain_slip_is_mended_and_told(old, new, mend):
    outcome = built(old, new)
    assert (outcome.findings, outcome.blueprint.undelivered) == ((), ())
    assert any(mend in text for text in outcome.mends)


def test_an_app_with_no_sign_in_in_another_script():
    fields = ["名称: text, required", "单价: money", "总价: money = 单价 * 2", "状态: 新|旧"]
    entity = {"name": "商品", "fields": fields, "views": ["board 状态"]}
    met_by = {f"R{number}": ["field:商品.总价"] for number in range(1, 5)}
    outcome = build(
        {"title": "店", "sign_in": False, "entities": [entity], "met_by": met_by}, PRODUCT
    )
    assert (outcome.findings, outcome.blueprint.sign_in) == ((), False)
    assert outcome.blueprint.entities[0].fields[2].formula == "dan_jia * 2"


@pytest.mark.parametrize("text", ["S|M, required", "S | M required", "choice(S|M), required"])
def test_a_choice_in_a_bent_form(text):
    said = read_field(f"Size: {text}")
    assert (said.choices, said.options) == (("S", "M"), {"required": ""})


def test_a_contract_in_all_its_forms():
    text = '{bestScore?: int, grid: integer[][], to: ("up"|"down")[], at: {who: Cat|null}[]}'
    score, grid, to, at = read_contract(text, str.lower)
    assert (score.id, score.type, score.required) == ("best_score", "integer", False)
    assert (grid.many, to.many, to.choices) == (2, 1, ("up", "down"))
    assert (at.fields[0].entity, at.fields[0].required) == ("cat", False)


PIECES = [*'{}[]():,|?=> "', "a", "text", "ref ", "min", ", default ", ", by ", "null", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_line_is_read_or_refused(text):
    for read in (read_move, read_view, lambda text: read_contract(text, str.lower)):
        with suppress(ValueError):
            assert read(text) is not None
    with suppress(ValueError):
        assert read_field(f"Size: {text}").name == "Size"


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


JUNK = [None, "", "x", "a: b", "admin", "Route", "/", ":id", 7, True, [], ["|"], {}, {"a": 1}, "\0"]


@settings(max_examples=25, deadline=None)
@given(st.sampled_from([p for p in places(sketches.DESIGN) if len(p) > 1]), st.sampled_from(JUNK))
def test_damage_to_one_part_leaves_a_valid_blueprint(path, junk):
    data = holder = json.loads(TEXT)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = junk
    blueprint = build(data, PRODUCT).blueprint
    assert Blueprint.model_validate_json(blueprint.model_dump_json()) == blueprint
    assert len(blueprint.entities) >= 3


@pytest.mark.parametrize(
    ("wanted", "values"), [(["open", "Planned"], ["Open", "Planned"]), (7, [])]
)
def test_an_action_is_offered_when_its_row_is_in_a_state(wanted, values):
    action = {"id": "brush", "name": "Brush", "on": "Route", "does": "Cleans it."}
    actions = [*sketches.DESIGN["actions"], action | {"when": {"State": wanted}}]
    outcome = build(sketches.DESIGN | {"actions": actions}, PRODUCT)
    [brush] = [action for action in outcome.blueprint.actions if action.id == "brush"]
    assert [condition.value for condition in brush.when] == values
    assert any("Left out the `when`" in mend for mend in outcome.mends) == (not values)
