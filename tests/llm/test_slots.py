"""Which calls of the built-in model may be in flight at once."""

from contextlib import ExitStack

import pytest

from engine.core.cancel import CancelToken
from engine.core.errors import Cancelled
from engine.llm.builtin.slots import Slots


def admitted(slots, opening):
    """A call that is already cancelled gives up as soon as it has to wait."""
    cancel = CancelToken()
    cancel.cancel()
    try:
        with slots.taking(opening, cancel) as taken:
            return taken
    except Cancelled:
        return None


@pytest.mark.parametrize("first", [None, "a"])
def test_a_call_is_alone_until_it_opens_the_slots(first):
    slots = Slots()
    with slots.taking(first, CancelToken()) as taken:
        assert taken == (0, True)
        assert admitted(slots, first) is None


def test_only_calls_with_that_opening_join_and_only_while_there_is_a_slot():
    slots = Slots()
    with ExitStack() as held:
        held.enter_context(slots.taking("a", CancelToken()))
        slots.open_to("a", 3)
        assert [admitted(slots, opening) for opening in (None, "b")] == [None, None]
        joined = [held.enter_context(slots.taking("a", CancelToken())) for _ in range(2)]
        assert joined == [(1, False), (2, False)]
        assert admitted(slots, "a") is None
    with slots.taking(None, CancelToken()):
        assert admitted(slots, "a") is None
