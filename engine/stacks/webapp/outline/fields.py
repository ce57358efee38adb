"""Lays a row over its field, and keeps each of the field's hidden options that still fits."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from pydantic import ValidationError

from ...rows import Remarks, Row
from ..blueprint import Field, Transition
from ..blueprint.data import LINKS

_OPTIONS = {
    "default": "its starting value",
    "min": "its lowest value",
    "max": "its highest value",
    "unique": "the rule that no two are the same",
    "transitions": "its order of steps",
    "set_by": "the limit on who may set it",
}


def renamed_choices(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """A choice that stands where another stood, and is not merely moved, is that one renamed."""
    blocks = SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()
    pairs = (
        pair
        for tag, a, b, c, d in blocks
        if tag == "replace"
        for pair in zip(old[a:b], new[c:d], strict=False)
    )
    return {was: now for was, now in pairs if was not in new and now not in old}


def field_of(row: Row, old: Field | None, what: str, said: Remarks) -> Field:
    """`what` names the field in a sentence."""
    if old and row.fixed:
        return old.model_copy(update={"name": row.name})
    field = Field.model_validate(
        {
            "id": row.id,
            "name": row.name,
            "type": row.type,
            "required": row.required and row.type != "references",
            "choices": row.choices if row.type == "choice" else (),
            "target": row.target if row.type in LINKS else None,
        }
    )
    if old is None:
        return field
    renamed = renamed_choices(old.choices, field.choices)
    wanted = {
        **dict(old),
        "default": renamed.get(old.default, old.default),
        "transitions": _moves(old, field, renamed, what, said) or old.transitions,
    }
    for option, words in _OPTIONS.items():
        try:
            field = Field.model_validate({**dict(field), option: wanted[option]})
        except ValidationError:
            said.note(f"{what} loses {words}, which no longer fits.")
    if (field.type, field.target) != (old.type, old.target):
        return field
    return field.model_copy(update={"examples": tuple(renamed.get(x, x) for x in old.examples)})


def _moves(
    old: Field, new: Field, renamed: Mapping[str, str], what: str, said: Remarks
) -> list[Transition]:
    """No choice is left out of reach, and no new step gets round a limit on who may move."""
    if not old.transitions or not new.choices:
        return []
    moves = [
        _move(move, renamed.get(move.source, move.source), renamed.get(move.target, move.target))
        for move in old.transitions
    ]
    known = [renamed.get(choice, choice) for choice in old.choices]
    for choice in [choice for choice in known if choice not in new.choices]:
        onward = [move for move in moves if move.source == choice]
        into = {move.source: move.by for move in moves if move.target == choice}
        moves = [move for move in moves if choice not in (move.source, move.target)]
        pairs = {(move.source, move.target) for move in moves}
        moves += [
            move.model_copy(update={"source": source, "by": by if move.by is None else move.by})
            for source, by in into.items()
            for move in onward
            if source != move.target and (source, move.target) not in pairs
        ]
        said.note(f"The steps of {what} now pass over “{choice}”.")
    for at, choice in enumerate(new.choices):
        if choice in known:
            continue
        earlier, later = new.choices[:at], [c for c in new.choices[at + 1 :] if c in known]
        neighbours = [*earlier[-1:], *later[:1]]
        if not neighbours:
            continue
        source, target = neighbours[0], neighbours[-1]
        by = next((m.by for m in moves if m.target == target and m.by is not None), None)
        moves += [
            Transition(source=source, target=choice),
            Transition(source=choice, target=target, by=by),
        ]
        said.note(
            f"In the steps of {what}, “{choice}” follows “{source}”, and leads to “{target}”."
        )
    return moves


def _move(move: Transition, source: str, target: str) -> Transition:
    # The button's words were chosen for the old name.
    label = move.label if target == move.target else ""
    return move.model_copy(update={"source": source, "target": target, "label": label})
