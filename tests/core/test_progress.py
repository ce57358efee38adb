"""Folding a run's events."""

from datetime import UTC, datetime

from engine.core.events import Event
from engine.core.progress import Progress
from engine.runs.watching import Journals
from engine.store import journal

KINDS = ("notice", "mend", "action", "file", "round")


def events(*told):
    at = datetime.now(UTC)
    return [
        Event(number=number, at=at, kind=kind, text=text, data=data)
        for number, (kind, text, data) in enumerate(told, 1)
    ]


def task(title, role, status="started"):
    return "task", title, {"role": role, "status": status}


def test_agents_at_work_together_each_have_a_lane_with_their_files_and_tokens():
    progress = Progress().after(
        events(
            task("Pages", "team/frontend"),
            task("Actions", "team/backend"),
            ("activity", "Pages", {"tokens": 900}),
            ("activity", "Actions", {"tokens": 200}),
            ("file", "screens/Home.tsx", {"task": "Pages"}),
            ("call", "", {"model": "m", "calls": 1, "input_tokens": 50, "output_tokens": 230}),
            (
                "action",
                "team/backend: write",
                {"task": "Actions", "arguments": {"paths": ["a.py"]}},
            ),
            task("Actions", "team/backend", "finished"),
        )
    )
    assert [(lane.role, lane.working, lane.paths) for lane in progress.lanes] == [
        ("Front end", True, ("screens/Home.tsx",)),
        ("Back end", False, ("a.py",)),
    ]
    assert (progress.tokens, progress.written) == (900 + 280, ("screens/Home.tsx", "a.py"))
    later = progress.after(events(task("Mending", "team/backend"), ("state", "Paused", {})))
    assert [(lane.task, lane.working) for lane in later.lanes] == [
        ("Pages", False),
        ("Mending", False),
    ]


def test_what_is_kept_does_not_grow_with_the_journal():
    def size(count):
        told = [(kind, f"{n:05}", {"task": "t"}) for n in range(count) for kind in KINDS]
        return len(Progress().after(events(*told)).model_dump_json(exclude={"cursor"}))

    assert size(250) == size(500)


def test_watchers_share_one_reading_of_each_event(monkeypatch):
    stored, read = events(*[("notice", str(number), {}) for number in range(5)]), []

    def reading(_database, _run, after):
        read.extend(stored[after:])
        return stored[after:]

    monkeypatch.setattr(journal, "read", reading)
    journals = Journals(None)
    assert journals.progress("run").notices == journals.progress("run").notices == tuple("01234")
    assert read == stored
