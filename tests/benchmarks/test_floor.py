from datetime import UTC, datetime

from benchmarks.floor import parts_of
from engine.core.events import Event
from engine.verify.webapp.acceptance import PROVING


def test_the_parts_of_a_run_add_up_and_only_proving_is_set_apart():
    journal = [
        (101, "phase", "", {"phase": "design"}),
        (103, "phase", "", {"phase": "design"}),
        (103, "phase", "", {"phase": "frame"}),
        (106, "phase", "", {"phase": "verify"}),
        (108, "check", "", {}),
        (116, "check", "", {}),
        (117, "activity", PROVING, {}),
        (137, "round", "", {}),
        (138, "phase", "", {"phase": "verify"}),
    ]
    events = [
        Event(number=n, at=datetime.fromtimestamp(at, UTC), kind=kind, text=text, data=data)
        for n, (at, kind, text, data) in enumerate(journal)
    ]
    parts = parts_of(events, 100, 140)
    assert [*parts.values()] == [1, 2, 3, 10, 20, 4]
    assert parts["proving"] == 20
