"""Turns any draft into a valid blueprint with no model, and tells each mend in plain words."""

from functools import partial

from ....core.errors import ReplyError
from ....core.events import Notify
from ....stacks.webapp.blueprint import Blueprint
from ..draft import Draft
from .accounts import fold_user_tables, settle_access
from .assemble import assemble, tell_renames
from .fields import drop_supplied_fields, settle_types
from .links import break_cycles, resolve_links, turn_lists_round
from .tables import fill_and_trim, merge_repeats, tidy_names

# Each step relies on those before it.
_STEPS = (
    tidy_names,
    merge_repeats,
    fold_user_tables,
    settle_types,
    drop_supplied_fields,
    resolve_links,
    turn_lists_round,
    fill_and_trim,
    break_cycles,
    settle_access,
)


def mend(draft: Draft, description: str, notify: Notify) -> Blueprint:
    """Raises `ReplyError` only if the draft names no table other than the accounts."""
    note = partial(notify, "mend")
    for step in _STEPS:
        draft = step(draft, note)
    if not draft.entities:
        raise ReplyError(
            "The model's design has no kind of record to keep. Say in the description what the "
            "app should store, or choose a stronger model."
        )
    blueprint = assemble(draft, description, note)
    tell_renames(blueprint, note)
    return blueprint
