"""Valid blueprints, with names and text chosen to break a careless template."""

import random
from itertools import permutations
from typing import get_args

from hypothesis import strategies as st
from pydantic import ValidationError

from engine.stacks.webapp.blueprint import NUMERIC, USER, Access, Blueprint, FieldType
from tests.conftest import FIXTURES

AWKWARD = (
    *("class", "Order", "None", "import", "self", "default", "constructor", "__proto__"),
    *("User", "Users", "Session", "Request", "Page", "Record", "Date", "Error", "Object", "List"),
    *("id", "label", "type", "date", "status", "sort", "metadata", "model config", "created by"),
    *("job", "Job create", "job id", "line 1", "line1", "price", "price min", "sqlite master"),
    *('say "hi"', "it's", '"""', "'''", "\\", "\\N{", "{x}", "{{ x }}", "{% if %}", "${x}", "`"),
    *("</script>", "<!--", "*/", "a | b", "100%", "2nd", "_", "a" * 60),
    *("property", "classmethod", "rank", "moves", "actions", "measure", "mine", "Uploads"),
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


_TYPES = st.sampled_from((*get_args(FieldType), "reference", "reference", "choice", "date"))
_DEFAULTS = {
    **dict.fromkeys(NUMERIC, ("0", "3")),
    **dict.fromkeys(("text", "long_text", "markdown"), AWKWARD),
    "boolean": ("true", "false"),
    "date": ("today", "2031-02-28"),
    "datetime": ("now",),
}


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
        kind = draw(_TYPES)
        plan = {"id": f"f{number}", "name": text, "type": kind, "required": draw(st.booleans())}
        if kind == "choice":
            plan["choices"] = distinct(1, 4)
        if kind in ("reference", "references"):
            plan["target"] = draw(st.sampled_from(order))
            is_earlier = order.index(plan["target"]) < order.index(entity_id)
            plan["required"] &= is_earlier and kind == "reference"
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
    roles = distinct(0, 3) if sign_in else []
    plan = {
        "title": draw(name),
        "summary": draw(sentence),
        "requirements": [requirement] if draw(st.booleans()) else [],
        "undelivered": draw(st.lists(sentence, max_size=2)),
        "sign_in": sign_in,
        "roles": [{"id": f"r{n}", "name": text, "open": n != 1} for n, text in enumerate(roles)],
        "entities": entities,
    }
    return with_options(plan, random.Random(draw(st.integers(0, 2**32))))


def with_options(plan, dice):
    """Tries many options on a plain blueprint, and keeps each that leaves it valid."""

    def attempt(part, chance, **changes):
        if dice.random() < chance:
            before = dict(part)
            part.update(changes)
            try:
                Blueprint.model_validate(plan)
            except ValidationError:
                part.clear()
                part.update(before)

    for entity in plan["entities"]:
        for options in _entity_options(plan, entity, dice):
            attempt(entity, 0.5, **options)
        for field in entity["fields"]:
            for options in _field_options(plan, entity, field, dice):
                attempt(field, 0.3, **options)
    for entity in plan["entities"] * 2:
        number = len(entity["fields"])
        computed = {"id": f"f{number}", "name": f"Result {number}", "type": dice.choice(NUMERIC)}
        computed["formula"] = _formula(plan, entity, dice)
        attempt(entity, 0.7, fields=[*entity["fields"], computed])
    return Blueprint.model_validate(plan)


def _ids(entity, *types):
    return [field["id"] for field in entity["fields"] if field["type"] in types]


def _grants(plan, entity, dice):
    by_id = {other["id"]: other for other in plan["entities"]}

    def paths(start, hops):
        yield "creator"
        for field in start["fields"]:
            if field.get("target") == USER:
                yield field["id"]
            elif field["type"] == "reference" and hops:
                yield from (f"{field['id']}.{p}" for p in paths(by_id[field["target"]], hops - 1))

    known = ["anyone", "signed_in", "creator", *(f"role:{role['id']}" for role in plan["roles"])]
    known += dice.choices([f"via:{path}" for path in paths(entity, 2)], k=4)
    return dice.sample(known, dice.randint(0, 3))


def _entity_options(plan, entity, dice):
    operations = ("read", "create", "update", "delete")
    yield {"permissions": {name: _grants(plan, entity, dice) for name in operations}}
    yield {"anonymous": True}
    yield from ({"parent": link} for link in _ids(entity, "reference"))
    members = [*(field["id"] for field in entity["fields"]), "creator"]
    yield {"unique_together": [dice.sample(members, dice.randint(1, 2))]}
    dates = _ids(entity, "date") or _ids(entity, "datetime")
    views = [
        *({"type": "board", "field": choice} for choice in _ids(entity, "choice")[:1]),
        *({"type": "calendar", "field": start, "end": [*dates, None][1]} for start in dates[:1]),
        *({"type": kind} for kind in ("cards", "feed", "comments")),
    ]
    for view in views:
        yield {"views": [*entity.get("views", ()), view]}


def _field_options(plan, entity, field, dice):
    choices = field.get("choices", ())
    yield {"default": dice.choice(choices or _DEFAULTS.get(field["type"], ("me",)))}
    yield {"min": dice.choice((None, -5, 0, 3)), "max": dice.choice((None, 3, 100))}
    yield {"unique": True}
    yield {"set_by": _grants(plan, entity, dice) if dice.random() < 0.7 else []}
    moves = [
        {"source": source, "target": target, "by": dice.choice((None, _grants(plan, entity, dice)))}
        for source, target in permutations(choices, 2)
    ]
    yield {"required": True, "transitions": moves[::2]} if moves else {}
    yield {"secret": True} if dice.random() < 0.4 else {}


def _formula(plan, entity, dice):
    terms = ["2", "0.075", "0", *_ids(entity, *NUMERIC)]
    terms += (f"count({several})" for several in _ids(entity, "references"))
    terms += (f"days({a}, {b})" for a, b in permutations(_ids(entity, "date", "datetime"), 2))
    for other in plan["entities"]:
        numbers = _ids(other, *NUMERIC)
        for field in entity["fields"]:
            if field["type"] == "reference" and field["target"] == other["id"]:
                terms += (f"{field['id']}.{number}" for number in numbers)
        if any(field.get("target") == entity["id"] for field in other["fields"]):
            only = "".join(f", {truth}=true" for truth in _ids(other, "boolean")[:1])
            function = dice.choice(("sum", "avg", "min", "max"))
            terms.append(f"count({other['id']}{only})")
            terms += (f"{function}({other['id']}.{number})" for number in numbers)
    first, second, third = dice.choices(terms, weights=range(1, len(terms) + 1), k=3)
    left, right = dice.choices("+-*/", k=2)
    return dice.choice((first, f"{first} {left} ({second} {right} {third})"))
