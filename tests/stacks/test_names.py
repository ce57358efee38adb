import keyword
import re

import pydantic
import pytest
from hypothesis import given

from engine.stacks.webapp.backend.reserved import ATTRIBUTES
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.names import name_app
from tests.stacks.strategies import blueprints


def named(name, plural, *fields):
    plain = [{"id": f"f{n}", "name": field, "type": "text"} for n, field in enumerate(fields)]
    entity = {"id": "e", "name": name, "plural": plural, "fields": plain}
    return name_app(Blueprint.model_validate({"title": "T", "entities": [entity]})).entities[0]


def test_ordinary_names_stay_as_they_are():
    entity = named("Session", "Sessions", "Type", "Date", "Relationship", "Property", "Prénom")
    assert (entity.cls, entity.singular, entity.slug) == ("Session", "session", "sessions")
    assert [f.key for f in entity.fields] == ["type", "date", "relationship", "property", "prenom"]


def test_the_address_keeps_the_plain_word_when_singular_and_plural_are_alike():
    entity = named("Species", "Species", "Name")
    assert (entity.slug, entity.singular) == ("species", "species_record")


def test_no_field_can_hide_a_member_of_pydantic():
    members = dir(pydantic.BaseModel) + dir(type(pydantic.BaseModel))
    assert {name for name in members if not name.startswith("_")} <= ATTRIBUTES


@given(blueprints())
def test_identifiers_are_plain_and_distinct(blueprint):
    entities = name_app(blueprint).entities
    groups = [[e.cls.lower() for e in entities]]
    groups.append([name for e in entities for name in (e.singular, e.plural)])
    for entity in entities:
        groups.append([name for f in entity.fields for name in {f.name, f.key, *f.filters}])
    for group in groups:
        assert len(set(group)) == len(group)
        assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,62}", name) for name in group)
    assert not [name for group in groups[1:] for name in group if keyword.iskeyword(name)]


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        (["email!", "name!"], "name"),
        (["code!", "company_name!"], "code"),
        (["nickname", "code!"], "code"),
        (["nickname", "venue"], "nickname"),
        (["date", "guest_name"], "guest_name"),
        (["date", "venue"], None),
    ],
)
def test_a_row_is_labelled_by_what_names_it(fields, label):
    """A field that ends in ! is required."""
    plans = [
        {
            "id": f.strip("!"),
            "name": f.strip("!"),
            "type": "date" if f == "date" else "text",
            "required": "!" in f,
        }
        for f in fields
    ]
    entity = {"id": "e", "name": "E", "plural": "Es", "fields": plans}
    blueprint = Blueprint.model_validate({"title": "T", "entities": [entity]})
    found = name_app(blueprint).entities[0].label_field
    assert (found and found.name) == label
