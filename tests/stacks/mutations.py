"""Changes to blueprints: one said in a line, or many drawn by dice."""

from copy import deepcopy
from typing import get_args

from pydantic import ValidationError

from engine.stacks.webapp.blueprint import USER, Blueprint, FieldType


def field(id_, kind="text", **options):
    return {"id": id_, "name": id_.capitalize(), "type": kind, **options}


def entity(id_, *fields, **options):
    name = id_.capitalize()
    return {"id": id_, "name": name, "plural": f"{name}s", "fields": fields, **options}


def app(*entities, **options):
    plan = {"title": "Board", "sign_in": False, "entities": entities, **options}
    return Blueprint.model_validate(plan)


def mutated(blueprint, dice, count):
    """Tries changes until `count` of them have left it valid."""
    plan = blueprint.model_dump(mode="json")
    for turn in range(count * 20):
        candidate = deepcopy(plan)
        chosen = dice.choice(candidate["entities"])
        word = f"w{turn}_{dice.randrange(1000)}"
        dice.choice(_CHANGES)(candidate, chosen, dice.choice(chosen["fields"]), word, dice)
        try:
            blueprint = Blueprint.model_validate(candidate)
        except ValidationError:
            continue
        count -= candidate != plan
        plan = blueprint.model_dump(mode="json")
        if not count:
            break
    return blueprint


def _any_field(plan, word, dice):
    kind = dice.choice((*get_args(FieldType), "reference", "reference"))
    made = field(word, kind, required=dice.random() < 0.5)
    if kind == "choice":
        made["choices"] = ["Yes", "it's", "100% :x"]
    if kind.startswith("reference"):
        made["target"] = dice.choice([USER, *(other["id"] for other in plan["entities"])])
    return made


def _add_field(plan, chosen, _, word, dice):
    chosen["fields"].append(_any_field(plan, word, dice))


def _remove_field(plan, chosen, one, word, dice):
    chosen["fields"].remove(one)


def _retype(plan, chosen, one, word, dice):
    kept = {"id": one["id"], "name": one["name"]}
    chosen["fields"][chosen["fields"].index(one)] = _any_field(plan, word, dice) | kept


def _replace_field(plan, chosen, one, word, dice):
    one["id"] = word


def _rename_field(plan, chosen, one, word, dice):
    other = dice.choice(chosen["fields"])
    one["name"], other["name"] = other["name"], word if other is one else one["name"]


def _set_option(plan, chosen, one, word, dice):
    several = {"reference": "references", "references": "reference"}
    options = (
        {"required": not one["required"]},
        {"unique": not one["unique"]},
        {"min": dice.choice((None, -5, 1)), "max": dice.choice((None, 10**6))},
        {"formula": "" if one["formula"] else "2", "required": False},
        {"type": several.get(one["type"], one["type"]), "required": False},
        {"choices": [*one["choices"][1:], word]},
        {"choices": [*one["choices"][:-1], word]},
    )
    one.update(dice.choice(options))


def _add_entity(plan, chosen, one, word, dice):
    plan["entities"].append(entity(word, field("name"), _any_field(plan, word, dice)))
    chosen["fields"].append(field(word, "reference", target=word, required=dice.random() < 0.7))


def _remove_entity(plan, chosen, one, word, dice):
    plan["entities"].remove(chosen)
    plan["requirements"] = []
    for other in plan["entities"]:
        other["fields"] = [f for f in other["fields"] if f["target"] != chosen["id"]]
    if dice.random() < 0.5:
        plan["entities"].append(entity(word, field("name"), plural=chosen["plural"]))


def _rename_entity(plan, chosen, one, word, dice):
    other = dice.choice(plan["entities"])
    chosen["plural"], other["plural"] = (
        other["plural"],
        word if other is chosen else chosen["plural"],
    )


def _reshape(plan, chosen, one, word, dice):
    options = (
        {"views": [] if chosen["views"] else [{"type": "board", "field": one["id"]}]},
        {"parent": None if chosen["parent"] else one["id"]},
        {"unique_together": [] if chosen["unique_together"] else [[one["id"], "creator"]]},
    )
    chosen.update(dice.choice(options))


def _change_accounts(plan, chosen, one, word, dice):
    if plan["sign_in"] and dice.random() < 0.5:
        plan["roles"] = [*plan["roles"][dice.randrange(2) :], {"id": word, "name": word}]
        return
    plan.update(sign_in=not plan["sign_in"], roles=[], requirements=[])
    for other in plan["entities"]:
        other["permissions"] = None
        other["fields"] = [f | {"set_by": None} for f in other["fields"] if f["target"] != USER]


_CHANGES = (
    *(_add_field, _remove_field, _retype, _retype, _replace_field, _rename_field),
    *(_set_option, _set_option, _set_option, _set_option),
    *(_add_entity, _remove_entity, _rename_entity, _reshape, _change_accounts),
)
