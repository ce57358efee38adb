"""How a test fails, so that its message tells the cause."""

import re
from contextlib import contextmanager
from types import SimpleNamespace

from playwright.sync_api import TimeoutError as BrowserTimeout


class Refused(AssertionError):
    """The app answered with a status of 400 to 499."""

    def __init__(self, message, response):
        super().__init__(message)
        self.status, self.text = response.status_code, response.text


class ServerError(Exception):
    """The server crashed or did not answer, which no test can have expected."""


class Reply(dict):
    """A JSON object that the app sent."""

    def __missing__(self, key):
        raise AssertionError(f"The reply has no {key!r}. It has: {', '.join(self) or 'nothing'}.")


@contextmanager
def refused(*statuses, key=None):
    """The call in this block must be refused, with one of these statuses and about this key."""
    refusal = SimpleNamespace(status=None, text="")
    wanted = " or ".join(map(str, statuses)) or "any status"
    try:
        yield refusal
    except Refused as error:
        refusal.status, refusal.text = error.status, error.text
        if statuses and error.status not in statuses:
            raise AssertionError(f"Expected {wanted}, but {error}") from None
        if key and not re.search(rf'"{re.escape(key)}(_id)?"', error.text):
            raise AssertionError(f"Expected a refusal about {key!r}, but {error}") from None
    else:
        raise AssertionError(f"Expected a refusal with {wanted}, but the app accepted the call.")


@contextmanager
def explaining(visit):
    """Adds to a failure what the server and the pages have to say about it."""
    try:
        yield
    except Exception as error:
        failure = error
        wanted = re.search(r"waiting for (.*)", str(error))
        # An element that is missing is as much a failed expectation in a click as in `expect`.
        if isinstance(error, BrowserTimeout) and wanted and "resolved to" not in str(error):
            failure = AssertionError(f"The page has nothing that matches {wanted[1]}.")
        for note in visit.troubles() if visit else ():
            failure.add_note(note)
        if failure is error:
            raise
        raise failure.with_traceback(error.__traceback__) from None
