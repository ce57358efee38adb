"""Chooses the sandbox that the settings and the machine allow."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..core.cancel import CancelToken
from ..core.errors import MissingToolError
from ..core.settings import Settings
from .protocol import Limits, Sandbox

_DEFAULT_LIMITS = Limits()


@contextmanager
def open_sandbox(
    settings: Settings, cancel: CancelToken, limits: Limits = _DEFAULT_LIMITS
) -> Iterator[Sandbox]:
    """An empty sandbox, closed with the block. Raises `MissingToolError` when there is none."""
    if problem := sandbox_problem(settings):
        raise MissingToolError(problem)
    from .bubblewrap import Bubblewrap

    cancel.check()
    with closing(Bubblewrap(settings, cancel, limits)) as sandbox, cancel.calling(sandbox.abort):
        yield sandbox


def sandbox_problem(settings: Settings) -> str | None:
    """Why no sandbox can be opened, and what to do about it. Cheap enough for every page view."""
    if settings.sandbox == "none":
        return "The sandbox is turned off, so nothing is run. Unset REPOWRIGHT_SANDBOX to use it."
    if settings.sandbox == "docker":
        return (
            "This version has no Docker sandbox. "
            "Unset REPOWRIGHT_SANDBOX to use bubblewrap, on Linux or in WSL 2."
        )
    if sys.platform != "linux":
        return (
            "The sandbox needs Linux, so projects are built here but not run. "
            "To have them checked, use Repowright on Linux, in WSL 2 or in a Linux virtual machine."
        )
    from .launch import find_launcher

    try:
        find_launcher()
    except MissingToolError as error:
        return str(error)
    return None
