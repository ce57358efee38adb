import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.agents.designer.draft import Draft, DraftEntity, DraftField, DraftRequirement
from engine.agents.designer.mend import mend
from engine.core.errors import ReplyError
from engine.stacks.webapp.blueprint import MAX_ENTITIES, MAX_FIELDS, Blueprint, Theme

from .scripted import Journal


def field(name, type="text", **more):
    return DraftField(name=name, type=type, **more)


def link(name, target, **more):
    return field(name, "reference", target=target, **more)


def table(name, *fields, **more):
    return DraftEntity(name=name, fields=fields or (field("Name"),), **more)


def mended(*tables, description="", **more):
    journal = Journal()
    blueprint = mend(Draft(**{"title": "Harbour", **more}, entities=tables), description, journal)
    return blueprint, journal.texts("mend")


def shape(blueprint):
    return {e.name: {f.name: f.target or f.type for f in e.fields} for e in blueprint.entities}


def test_a_sound_draft_is_kept_as_it_is():
    blueprint, mends = mended(
        table("Boat", field("Name", required=True, examples=("Puffin",)), access="public"),
        table("Mooring", link("Boat", "Boat", required=True), link("Warden", "User")),
        currency="EUR",
    )
    assert mends == []
    assert shape(blueprint) == {
        "Boat": {"Name": "text"},
        "Mooring": {"Boat": "boat", "Warden": "user"},
    }
    boat, mooring = blueprint.entities
    assert (boat.plural, boat.access, boat.fields[0].examples) == ("Boats", "public", ("Puffin",))
    assert mooring.fields[0].required
    assert blueprint.currency == "EUR"


@pytest.mark.parametrize(
    ("slip", "name", "result", "said"),
    [
        (link("Pier", "Pier"), "Pier", "text", "does not exist"),
        (link("Vessel", "Boat"), "Vessel", "sailing_boat", "links to Sailing boat"),
        (link("Sailing boat", "Ship"), "Sailing boat", "sailing_boat", "links to Sailing boat"),
        (field("sailing_boat_id", "integer"), "Sailing boat", "sailing_boat", "a link"),
        (field("sailingBoat"), "Sailing boat", "sailing_boat", "a link"),
        (field("user_id", "integer"), "User", "user", "a link"),
        (field("phone_number", "integer"), "Phone number", "phone", "a phone number"),
        (field("Contact email"), "Contact email", "email", "an email address"),
        (field("zip_code", "integer"), "Zip code", "text", "leading zeros"),
        (field("Nightly fee", "number"), "Nightly fee", "money", "money"),
        (field("Depth", "fathoms"), "Depth", "text", "type that does not exist"),
        (field("Side", "choice"), "Side", "text", "too few options"),
        (field("Side", choices=("Port", "Starboard")), "Side", "choice", "pick from"),
        (field("Side", "choice", choices=("Port", "port", "Bow")), "Side", "choice", "twice"),
        (field("class"), "Class", "text", "called class_value in the code"),
    ],
)
def test_a_slip_in_a_field_is_mended_and_told(slip, name, result, said):
    blueprint, mends = mended(table("SailingBoat"), table("Mooring", slip))
    assert shape(blueprint)["Mooring"] == {name: result}
    assert len(mends) == 1
    assert said in mends[0]


@pytest.mark.parametrize(
    "sound",
    [
        field("Smartphone"),
        field("Coffee", "integer"),
        field("Mooring ID"),
        field("Boat", "boolean"),
    ],
)
def test_a_field_that_only_looks_like_a_slip_stays(sound):
    blueprint, mends = mended(table("Boat"), table("Mooring", sound))
    assert shape(blueprint)["Mooring"] == {sound.name: sound.type}
    assert mends == []


@pytest.mark.parametrize(
    "name",
    ["id", "ID", "boat_id", "created_at", "updatedAt", "Created by", "password_hash", "", "?"],
)
def test_what_the_frame_supplies_or_cannot_keep_is_left_out(name):
    blueprint, mends = mended(table("Boat", field("Name"), field(name, "integer")))
    assert shape(blueprint) == {"Boat": {"Name": "text"}}
    assert len(mends) == 1


def test_repeated_tables_and_fields_are_merged():
    blueprint, mends = mended(
        table("Boat", field("Name"), field("name", "integer")),
        table("boats", field("Name"), field("Length", "float")),
    )
    assert shape(blueprint) == {"Boat": {"Name": "text", "Length": "number"}}
    assert len(mends) == 2


def test_a_second_user_table_becomes_a_profile_without_its_password():
    blueprint, mends = mended(
        table("Users", field("username"), field("email"), field("password"), field("Home port")),
        table("Boat", field("Name"), link("Skipper", "Users")),
        sign_in=False,
    )
    assert shape(blueprint) == {
        "Boat": {"Name": "text", "Skipper": "user"},
        "Profile": {"Account": "user", "Home port": "text"},
    }
    assert blueprint.sign_in
    assert len(mends) == 1


def test_a_user_table_adds_to_a_profile_that_is_already_there():
    blueprint, _ = mended(table("User", field("Home port")), table("Profile", field("Motto")))
    assert shape(blueprint) == {"Profile": {"Motto": "text", "Home port": "text"}}


def test_a_user_table_with_nothing_of_its_own_leaves_no_profile():
    users = table("User", field("Email"), field("created_at"), link("Boats", "Boat"))
    assert shape(mended(users, table("Boat"))[0]) == {"Boat": {"Name": "text"}}


def test_an_account_is_a_user_table_only_with_a_password():
    assert "Account" in shape(mended(table("Account", field("Balance", "money")))[0])
    login = table("Account", field("Email"), field("Password"))
    assert list(shape(mended(login, table("Boat"))[0])) == ["Boat"]


@pytest.mark.parametrize("tables", [(), (table("  "),), (table("User", field("password")),)])
def test_no_usable_table_is_an_error_and_never_a_stock_design(tables):
    with pytest.raises(ReplyError, match="stronger model"):
        mended(*tables)


def test_only_the_link_that_closes_a_required_cycle_is_made_optional():
    blueprint, mends = mended(
        table("Boat", link("Berth", "Berth", required=True), link("Tender", "Boat", required=True)),
        table("Berth", link("Occupant", "Boat", required=True)),
    )
    required = [f.name for e in blueprint.entities for f in e.fields if f.required]
    assert required == ["Berth"]
    assert len(mends) == 2


def test_a_list_of_rows_becomes_a_link_from_the_other_side():
    blueprint, mends = mended(table("Pier", field("Name"), link("Boats", "Boat")), table("Boat"))
    assert shape(blueprint) == {"Pier": {"Name": "text"}, "Boat": {"Name": "text", "Pier": "pier"}}
    assert len(mends) == 1


def test_sign_in_stays_off_unless_something_needs_it():
    blueprint, mends = mended(table("Boat"), sign_in=False)
    assert (blueprint.sign_in, blueprint.entities[0].access, mends) == (False, "public", [])
    for needy in (table("Log", access="private"), table("Log", link("Keeper", "User"))):
        blueprint, mends = mended(needy, sign_in=False)
        assert blueprint.sign_in
        assert "Turned sign-in on" in mends[0]


def test_unclear_access_is_the_narrowest():
    blueprint, mends = mended(table("Log", access="admins"))
    assert blueprint.entities[0].access == "private"
    assert len(mends) == 1


def test_a_quote_is_the_descriptions_own_words_or_nothing():
    blueprint, mends = mended(
        table("Boat"),
        description="Skippers can\nRegister their boat’s name.",
        requirements=(
            DraftRequirement(
                text="Add", quote="can register their boat's", entities=("boats", "X")
            ),
            DraftRequirement(text="Sell", quote="sell a boat"),
        ),
    )
    first, second = blueprint.requirements
    assert (first.quote, first.entities) == ("can Register their boat’s", ("boat",))
    assert (second.id, second.quote) == ("R2", "")
    assert len(mends) == 1


def test_colours_are_names_or_codes_and_anything_else_is_told():
    blueprint, mends = mended(table("Boat"), primary_colour="Sea Green", background_colour="#FED")
    assert (blueprint.theme, mends) == (Theme(primary="#2e8b57", background="#ffeedd"), [])
    blueprint, mends = mended(table("Boat"), primary_colour="nautical", currency="doubloons")
    assert (blueprint.theme, blueprint.currency, len(mends)) == (Theme(), "USD", 2)


def test_what_passes_a_limit_is_listed_as_undelivered():
    wide = table("Wide", *(field(f"Part {n}") for n in range(MAX_FIELDS + 1)))
    blueprint, _ = mended(wide, *(table(f"Hold {n}") for n in range(MAX_ENTITIES)))
    assert len(blueprint.entities) == MAX_ENTITIES
    assert f"Hold {MAX_ENTITIES - 1}" in blueprint.undelivered[0]
    assert f"Part {MAX_FIELDS}" in blueprint.undelivered[1]


def test_names_in_any_script_are_kept():
    blueprint, _ = mended(
        table("船", field("名字"), field("明子")), table("Écluse", link("船", "船"))
    )
    assert shape(blueprint) == {"船": {"名字": "text", "明子": "text"}, "Écluse": {"船": "chuan"}}


AWKWARD = [
    *[
        "User",
        "users",
        "Account",
        "Profile",
        "Boat",
        "boats",
        "Boat ID",
        "boat_id",
        "Pier",
        "Piers",
    ],
    *["id", "password", "class", "Staff", "ß", "SS", "İ", "船", "1", "_", "", " \n", "\ud800"],
    *["x" * 70, "x" * 71, "ŉ" * 60, "long name " * 9, "user_", "Üser", "a\u2028b"],
]
names = st.sampled_from(AWKWARD) | st.text(max_size=12)
texts = names | st.just("word " * 200)


def few(elements, most=4):
    return st.lists(elements, max_size=most).map(tuple)


fields = st.builds(
    DraftField.model_construct,
    name=names,
    type=st.sampled_from(["reference", "ref", "text", "integer", "choice", "boolean", "", "list"]),
    required=st.booleans(),
    target=names,
    choices=few(names) | st.just(tuple(map(str, range(60)))),
    examples=few(texts) | st.just(("x",) * 30),
)
tables = st.builds(
    DraftEntity.model_construct,
    name=names,
    plural=names,
    description=texts,
    access=st.sampled_from(["public", "Members", "private", "staff"]),
    fields=few(fields, 6),
)
drafts = st.builds(
    Draft.model_construct,
    title=texts,
    summary=texts,
    sign_in=st.booleans(),
    currency=names,
    primary_colour=names,
    background_colour=names,
    entities=few(tables, 6),
    requirements=few(
        st.builds(DraftRequirement.model_construct, text=texts, quote=texts, entities=few(names))
    ),
    undelivered=few(texts),
)


@settings(max_examples=300)
@given(drafts, tables, texts)
def test_any_draft_with_a_usable_table_mends_to_a_valid_blueprint(draft, usable, description):
    draft = draft.but(entities=(*draft.entities, usable.but(name="Boat")))
    blueprint = mend(draft, description, Journal())
    assert Blueprint.model_validate_json(blueprint.model_dump_json()) == blueprint
    assert any(entity.name.startswith("Boat") for entity in blueprint.entities)
    assert "Password" not in [f.name for entity in blueprint.entities for f in entity.fields]
