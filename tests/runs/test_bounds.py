"""A process that serves run after run holds no more for it."""

import gc
import threading
from pathlib import Path

import pytest

from engine.runs import Request, open_runs
from tests.driving import JOB_BOARD, until

pytestmark = pytest.mark.full
# Idle pool threads and connections come and go; a leak of one a run would be twenty.
SLACK = 8


def held():
    gc.collect()
    return threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))


def serve(runs, count):
    """Queues them all at once, and gives the most that ran together."""
    queued = [runs.start(Request(blueprint=JOB_BOARD, name=f"board-{n}")) for n in range(count)]
    most = 0

    def all_done():
        nonlocal most
        # Newest first: a run seen running cannot then be counted beside the one that it followed.
        states = [runs.run(run.id).state for run in reversed(queued)]
        most = max(most, states.count("running"))
        return set(states) == {"done"}

    until(all_done, 300)
    return most


def test_twenty_runs_queue_and_leave_nothing_behind(monkeypatch, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    with open_runs(serving=True) as runs:
        serve(runs, 4)
        threads, files = held()
        assert 1 <= serve(runs, 20) <= runs.settings.workers
        until(lambda: held()[0] <= threads + SLACK and held()[1] <= files + SLACK, 10)
    assert list(scratch.iterdir()) == []
