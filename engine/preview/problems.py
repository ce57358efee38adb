"""Collects what goes wrong in a preview. All of it comes from untrusted code, and is bounded."""

import json
import threading
import time
from collections.abc import Iterable

from ..core.tree import Tree
from ..verify.findings import crashes_in, ending, plain, shortened
from ..verify.trial import Failed
from .state import Problem

MAX_PROBLEMS = 5
MAX_DETAILS = 3000
TRACEBACK = "Traceback (most recent call last):"
_TRACEBACK_WAIT = 3.0
_TAIL = 40_000


def of_failure(failure: Failed) -> Problem:
    details = shortened(plain("\n".join(map(str, failure.findings))), MAX_DETAILS)
    return Problem(what="It could not start.", details=details)


def of_page(report: bytes, version: str) -> Problem | None:
    """From what page.js sent. None if that is something else, or about an earlier version."""
    try:
        sent = json.loads(report)
    except (ValueError, RecursionError):
        return None
    if not isinstance(sent, dict) or sent.get("version") != version:
        return None
    text, page = sent.get("text"), sent.get("page")
    if not (isinstance(text, str) and isinstance(page, str) and (text := plain(text).strip())):
        return None
    page = shortened(" ".join(plain(page).split()), 200)
    details = shortened(f"{text}\nIn the browser, on the page {page}", MAX_DETAILS)
    return Problem(what="Something went wrong on a page.", details=details)


class Problems:
    """Of one running version."""

    def __init__(self, first: Iterable[Problem] = ()) -> None:
        self._lock = threading.Lock()
        self._found: dict[str, Problem] = {}
        self._unexplained: tuple[str, float] | None = None
        self._read = self._length = 0
        for problem in first:
            self.add(problem)

    def add(self, problem: Problem) -> None:
        """The first ones are kept, since later ones tend to follow from them."""
        with self._lock:
            if len(self._found) < MAX_PROBLEMS:
                self._found.setdefault(problem.details.partition("\n")[0], problem)

    def all(self) -> tuple[Problem, ...]:
        with self._lock:
            return tuple(self._found.values())

    def clear(self) -> None:
        with self._lock:
            self._found.clear()

    def server_failed(self, request: str) -> None:
        self._unexplained = self._unexplained or (shortened(plain(request), 300), time.monotonic())

    @property
    def awaits_log(self) -> bool:
        return self._unexplained is not None

    def explain(self, log: str, tree: Tree) -> None:
        """A server answers before it prints why, so the log is read once it has come to rest."""
        if self._unexplained is None:
            return
        request, since = self._unexplained
        # A log that is full no longer grows: it loses its middle.
        fresh = log[-_TAIL:] if "bytes left out …]" in log else log[self._read :][-_TAIL:]
        resting, self._length = len(log) == self._length, len(log)
        if not (resting and TRACEBACK in fresh) and time.monotonic() - since < _TRACEBACK_WAIT:
            return
        self._unexplained, self._read = None, len(log)
        lines = [*map(str, crashes_in(fresh, tree)[-1:]), request]
        if TRACEBACK in fresh:
            lines.append(ending(fresh[fresh.rindex(TRACEBACK) :], MAX_DETAILS // 2))
        details = shortened("\n".join(lines), MAX_DETAILS)
        self.add(Problem(what="The app could not do what it was asked.", details=details))
