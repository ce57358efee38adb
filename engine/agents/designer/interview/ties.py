"""Ties a small model's requirements to the frame's parts, where they ask for nothing more."""

from ....stacks.webapp.blueprint import Blueprint, Entity, Requirement
from ...wording import stem, stems, words
from ..growing import changed
from .signs import last_word

_VERBS = {
    "add": "add create post publish record enter write",
    "list": "browse list view see read display show",
    "search": "find search filter",
    "change": "change edit update modify",
    "delete": "delete remove",
    "export": "export",
    "add change delete": "manage",
}
_PARTS = {verb: parts.split() for parts, verbs in _VERBS.items() for verb in verbs.split()}
# "Own" and "their" are not here, since they ask for something about access.
_IDLE = stems("a an and or the of for by new all existing specific information detail detailed")
_ACCOUNTS = stems("register log login sign in up out create account user")
# Rows that people type into such a table are not the feature that it is named after.
_FEATURES = stems(
    "alert analysis board calendar cart chart chat chatbot checkout dashboard game gameplay "
    "generate invoice kanban leaderboard match notification payment performance prediction "
    "ranking recommendation reminder report spin statistic summary wheel"
)


def with_ties(app: Blueprint) -> Blueprint:
    needs = [changed(need, met_by=need.met_by or _parts(need, app)) for need in app.requirements]
    return changed(app, requirements=needs)


def _parts(need: Requirement, app: Blueprint) -> list[str]:
    said = stems(need.text) - _IDLE
    if app.sign_in and said <= _ACCOUNTS and said & stems("register log login sign"):
        return ["accounts"]
    first, *rest = words(need.text) or [""]
    for entity in sorted(app.entities, key=lambda entity: -len(words(entity.name))):
        own = stems(entity.name)
        if first not in _PARTS or not own <= said or last_word(entity) in _FEATURES:
            continue
        verbs = [first, *(word for word in rest if word in _PARTS and stem(word) not in own)]
        parts = list(dict.fromkeys(part for verb in verbs for part in _PARTS[verb]))
        if said - stems(" ".join(verbs)) <= own | _fields(entity, parts):
            one = "detail" in said | stems(need.text) and parts == ["list"]
            return [f"{part}:{entity.id}" for part in (["read"] if one else parts)]
    return []


def _fields(entity: Entity, parts: list[str]) -> set[str]:
    """The words of the fields that these parts handle. A search does not look into every one."""
    unsearched = ("image", "file") if "search" in parts else ()
    names = (
        field.name for field in entity.fields if field.written and field.type not in unsearched
    )
    return stems(" ".join(names)) - _FEATURES
