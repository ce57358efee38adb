"""Valid blueprints, with names and text chosen to break a careless template."""

from typing import get_args

from hypothesis import strategies as st

from engine.stacks.webapp.blueprint import USER, Access, Blueprint, FieldType
from tests.conftest import FIXTURES

AWKWARD = (
    *("class", "Order", "None", "import", "self", "default", "constructor", "__proto__"),
    *("User", "Users", "Session", "Request", "Page", "Record", "Date", "Error", "Object", "List"),
    *("id", "label", "type", "date", "status", "sort", "metadata", "model config", "created by"),
    *("job", "Job create", "job id", "line 1", "line1", "price", "price min", "sqlite master"),
    *('say "hi"', "it's", '"""', "'''", "\\", "\\N{", "{x}", "{{ x }}", "{% if %}", "${x}", "`"),
    *("</script>", "<!--", "*/", "a | b", "100%", "2nd", "_", "a" * 60),
    *("Élan", "Straße", "客户", "заказ", "طلب", "🎉", "a\u202eb"),
)
_CHARACTERS = st.characters(exclude_categories=("Cc", "Cs", "Zl", "Zp"))
_EXAMPLES = ("12", "-3.5", "$1,200.50", "1e999", "NaN", "yes", "2031-02-30", "2031-02-28T09:30Z")


def fixture(name):
    """The blueprint in tests/fixtures/<name>.json."""
    return Blueprint.model_validate_json((FIXTURES / f"{name}.json").read_bytes())


def without_sign_in(blueprint):
    plan = blueprint.model_dump() | {"sign_in": False, "requirements": ()}
    for entity in plan["entities"]:
        entity["fields"] = [field for field in entity["fields"] if field["target"] != USER]
    return Blueprint.model_validate(plan)


def names(extra=()):
    free = st.text(_CHARACTERS, min_size=1, max_size=12).map(str.strip).filter(bool)
    return st.sampled_from((*AWKWARD, *extra)) | free


@st.composite
def blueprints(draw, extra_names=(), max_entities=4, max_fields=7):
    name = names(extra_names)
    sentence = st.lists(name, max_size=4).map(" ".join)

    def distinct(low, high):
        return draw(st.lists(name, min_size=low, max_size=high, unique_by=str.casefold))

    sign_in = draw(st.booleans())
    singulars = distinct(1, max_entities)
    plurals = distinct(len(singulars), len(singulars))
    ids = [f"e{number}" for number in range(len(singulars))]
    # Required references follow this order, so only optional ones close a cycle.
    order = ([USER] if sign_in else []) + draw(st.permutations(ids))

    def field(entity_id, number, text):
        kind = draw(st.sampled_from(get_args(FieldType)) | st.just("reference"))
        plan = {"id": f"f{number}", "name": text, "type": kind, "required": draw(st.booleans())}
        if kind == "choice":
            plan["choices"] = distinct(1, 4)
        if kind == "reference":
            plan["target"] = draw(st.sampled_from(order))
            plan["required"] &= order.index(plan["target"]) < order.index(entity_id)
        plan["examples"] = draw(st.lists(st.sampled_from(_EXAMPLES) | sentence, max_size=3))
        return plan

    entities = [
        {
            "id": id_,
            "name": singular,
            "plural": plural,
            "description": draw(sentence),
            "access": draw(st.sampled_from(get_args(Access))),
            "fields": [field(id_, *pair) for pair in enumerate(distinct(1, max_fields))],
        }
        for id_, singular, plural in zip(ids, singulars, plurals, strict=True)
    ]
    requirement = {"id": "R1", "text": draw(name), "quote": draw(sentence), "entities": ids[:2]}
    return Blueprint.model_validate(
        {
            "title": draw(name),
            "summary": draw(sentence),
            "requirements": [requirement] if draw(st.booleans()) else [],
            "undelivered": draw(st.lists(sentence, max_size=2)),
            "sign_in": sign_in,
            "entities": entities,
        }
    )
