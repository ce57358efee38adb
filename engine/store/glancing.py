"""While one page is drawn, a read that is repeated gets its first answer again.

A page's parts each ask for the project, its runs and its files, and each statement costs about a
millisecond. An answer is kept under all its arguments, the owner among them, and for one thread.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

if TYPE_CHECKING:
    from .database import Database

_SECONDS = 0.5
"""So that a page which waits for another thread or process sees what that has written."""
_P = ParamSpec("_P")
_T = TypeVar("_T")


class _Glance(threading.local):
    answers: dict[object, Any] | None = None
    since = 0.0


_glance = _Glance()


@contextmanager
def glance() -> Iterator[None]:
    _glance.answers, _glance.since = {}, time.monotonic()
    try:
        yield
    finally:
        _glance.answers = None


def look_again() -> None:
    """Every write ends with this, so a page always sees what it has done itself."""
    if _glance.answers is not None:
        _glance.answers, _glance.since = {}, time.monotonic()


def once_a_glance(
    read: Callable[Concatenate["Database", _P], _T],
) -> Callable[Concatenate["Database", _P], _T]:
    """For a read that takes text, and gives a frozen value, or a list or dict of them."""

    @wraps(read)
    def remembering(database: "Database", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if time.monotonic() - _glance.since > _SECONDS:
            look_again()
        if (answers := _glance.answers) is None:
            return read(database, *args, **kwargs)
        key = (read, database.process, repr((args, kwargs)))
        if key not in answers:
            answers[key] = read(database, *args, **kwargs)
        answer: _T = answers[key]
        return copy(answer) if isinstance(answer, list | dict) else answer

    return remembering
